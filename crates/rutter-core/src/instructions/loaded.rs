//! What a host has in its context without Rutter.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::split::negates;
use super::{Instruction, Wording, split};
use crate::{Content, text};

/// Where the files are that a host has loaded for one agent. Some of them may not exist.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct HostFiles {
    /// The instruction files, each with the most bytes that the host reads of it.
    pub files: Vec<(PathBuf, usize)>,
    /// The folders of rule files, each with the folder that their globs start from.
    pub rule_folders: Vec<(PathBuf, PathBuf)>,
    /// The files that the agent has just opened, which bring in the rules whose globs match them.
    pub opened: Vec<PathBuf>,
    /// The folders in which the host follows an `@path` import without asking the user.
    pub import_roots: Vec<PathBuf>,
    /// The names of the files whose imports it follows, if that is not all of them.
    pub importers: Option<&'static [&'static str]>,
    /// The folder that `~` stands for in an import.
    pub home: Option<PathBuf>,
    /// Globs for the absolute paths of the files that the user keeps the host from loading.
    pub excluded: Vec<String>,
    /// The folder of the host's own memory, whose index it loads and whose topics it looks up.
    pub memory_folder: Option<PathBuf>,
}

impl HostFiles {
    /// Whether the host follows the imports in `file`.
    pub fn follows_imports_of(&self, file: &Path) -> bool {
        self.importers.is_none_or(|names| names.iter().any(|name| file.ends_with(name)))
    }

    /// Whether the user keeps the host from loading `file`.
    pub fn excludes(&self, file: &Path) -> bool {
        self.excluded
            .iter()
            .any(|glob| fast_glob::glob_match(glob, crate::path_text::with_slashes(file)))
    }
}

/// All that some instruction files say.
#[derive(Debug, Default)]
pub struct Statements {
    words: Vec<String>,
    /// The positions in `words` at which a statement can start.
    starts: Vec<usize>,
    /// The positions at which one can end.
    ends: BTreeSet<usize>,
}

impl Statements {
    /// Adds what `instruction` says, and what each item below it says by itself.
    pub fn add(&mut self, instruction: &Instruction) {
        self.add_whole(instruction);
        let is_negated = instruction.is_negated() || negates(&instruction.lead);
        if !is_negated {
            for child in split(&instruction.details) {
                self.add_whole(&child);
            }
        }
    }

    fn add_whole(&mut self, instruction: &Instruction) {
        let mut is_negated = false;
        for context in &instruction.context {
            self.add_part(context, !is_negated);
            is_negated |= negates(context);
        }
        for sentence in text::sentences(&instruction.lead) {
            self.add_part(sentence, !is_negated);
            self.ends.insert(self.words.len());
        }
        self.add_part(&instruction.details, false);
        self.ends.insert(self.words.len());
    }

    fn add_part(&mut self, text: &str, can_start: bool) {
        self.starts.extend(can_start.then_some(self.words.len()));
        self.words.extend(Wording::of(text).0);
    }

    /// Whether the files have all the words of `content`, in order and as whole sentences. So
    /// "Never use tabs" does not say "Use tabs".
    pub fn include(&self, content: &Content) -> bool {
        let has = |wording: Wording| {
            let is_at = |&start: &usize| {
                wording.opens(&self.words[start..])
                    && self.ends.contains(&(start + wording.0.len()))
            };
            !wording.is_empty() && self.starts.iter().any(is_at)
        };
        !self.words.is_empty()
            && (has(Wording::of_content(content)) || has(Wording::of(&content.text())))
    }
}
