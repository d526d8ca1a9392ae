//! A glob that the user wrote for a guard or for `private_paths`, and the paths that it covers.

use std::path::Path;

use fast_glob::glob_match;

use crate::path_text;
use crate::shell::{Extent, Write};

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];

/// Each `{a,b}` multiplies the work of a match.
const MAX_BRACES: usize = 4;

/// A glob that is read much as a line of `.gitignore` is.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PathPattern<'a> {
    base: Base<'a>,
    glob: &'a str,
}

/// Where a pattern starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Base<'a> {
    AnyFolder,
    Root,
    Home,
    /// This top folder of a file system, such as `/` or `C:/`.
    FileSystem(&'a str),
}

impl<'a> PathPattern<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let top = if path_text::split_drive(text).is_some() { &text[.."C:/".len()] } else { "/" };
        let prefixes = [("./", Base::Root), ("~/", Base::Home), (top, Base::FileSystem(top))];
        let explicit =
            prefixes.into_iter().find_map(|(start, base)| Some((base, text.strip_prefix(start)?)));
        let (base, glob) = explicit.unwrap_or(if text.contains('/') {
            (Base::Root, text)
        } else {
            (Base::AnyFolder, text)
        });
        Self { base, glob: glob.trim_end_matches('/') }
    }

    /// Why `text` cannot be a pattern, if it cannot.
    pub(crate) fn problem(text: &str) -> Option<&'static str> {
        let count = |character| text.matches(character).count();
        let glob = PathPattern::new(text).glob;
        Some(if text.starts_with('!') {
            "a glob cannot be negated"
        } else if count('[') != count(']') || count('{') != count('}') {
            "a bracket is not closed"
        } else if count('{') > MAX_BRACES {
            "it has more than four pairs of braces"
        } else if glob.split('/').any(|part| matches!(part, "" | "." | "..")) {
            "write it from the project's root, without `.` or `..`; `**` is every file"
        } else if text.contains(char::is_control) {
            "it has a line break or another control character"
        } else {
            return None;
        })
    }

    /// The globs in `text`, if it is read as a list that lacks its brackets. A comma or a semicolon
    /// ends one, and so does a space where no name would have it.
    pub(crate) fn listed_in(text: &str) -> Vec<&str> {
        let mut globs = Vec::new();
        let mut start = 0;
        let mut depth = 0_usize;
        for (at, character) in text.char_indices() {
            let is_end = match character {
                '{' | '[' => {
                    depth += 1;
                    false
                }
                '}' | ']' => {
                    depth = depth.saturating_sub(1);
                    false
                }
                ',' | ';' => true,
                ' ' => is_gap_between_globs(&text[start..at], &text[at + 1..]),
                _ => false,
            };
            if is_end && depth == 0 {
                globs.push(&text[start..at]);
                start = at + 1;
            }
        }
        globs.push(&text[start..]);
        let bare = globs.into_iter().map(|glob| glob.trim_matches([' ', '"', '\'']));
        bare.filter(|glob| !glob.is_empty()).collect()
    }

    /// Whether `path`, or a folder that it is in, matches.
    pub(crate) fn contains(self, path: &Path, root: &Path, home: &Path) -> bool {
        let Ok(relative) = path.strip_prefix(self.start(root, home)) else { return false };
        let matches = |glob: &str, path: &Path| glob_match(glob, path_text::with_slashes(path));
        if self.base == Base::AnyFolder {
            // As in `.gitignore`, `*.lock` is not about git's own files.
            let is_gits = relative.starts_with(".git") && self.glob != ".git";
            return !is_gits && relative.iter().any(|name| matches(self.glob, name.as_ref()));
        }
        // All that is in a folder is as good as the folder.
        let glob = self.glob.strip_suffix("/**").unwrap_or(self.glob);
        let mut folders = relative.ancestors().filter(|folder| !folder.as_os_str().is_empty());
        folders.any(|folder| matches(glob, folder))
    }

    /// Whether `write` touches something that matches.
    pub(crate) fn covers(self, write: &Write, root: &Path, home: &Path) -> bool {
        self.contains(&write.path, root, home) || self.is_reached_by(write, root, home)
    }

    /// Whether `write` takes in the pattern's fixed start, by a wildcard or by removing a folder above it.
    fn is_reached_by(self, write: &Write, root: &Path, home: &Path) -> bool {
        let is_tree = write.extent == Extent::Tree;
        let is_literal = !self.glob.contains(GLOB_CHARACTERS);
        let mut fixed = self.start(root, home).to_owned();
        fixed.extend(self.glob.split('/').take_while(|part| !part.contains(GLOB_CHARACTERS)));
        let mut fixed_parts = fixed.iter().map(|part| part.to_string_lossy());
        let leads_there = write.path.iter().map(|part| part.to_string_lossy()).all(|written| {
            fixed_parts.next().is_some_and(|part| {
                // A shell's wildcard does not match the dot of a hidden file.
                let is_hidden = part.starts_with('.') && !written.starts_with('.');
                part == written
                    || !is_hidden && is_plain_glob(&written) && glob_match(&*written, &*part)
            })
        });
        leads_there && (is_tree || is_literal && fixed_parts.next().is_none())
    }

    fn start(self, root: &'a Path, home: &'a Path) -> &'a Path {
        match self.base {
            Base::AnyFolder | Base::Root => root,
            Base::Home => home,
            Base::FileSystem(top) => Path::new(top),
        }
    }

    /// Where it holds, to follow the pattern in a sentence.
    pub(crate) fn details(self) -> &'static str {
        match self.base {
            Base::AnyFolder => ", in any folder of the project",
            Base::Root => ", from the project's root",
            Base::Home => "",
            Base::FileSystem(_) => ", from the root of the file system",
        }
    }
}

/// Whether a space comes after a whole folder or a name with a wildcard, or before what can only
/// start a glob.
fn is_gap_between_globs(before: &str, after: &str) -> bool {
    let last_name = before.rsplit('/').next().unwrap_or(before);
    let starts = ["**", "*.", "./", "~/", "/"];
    last_name.is_empty()
        || last_name.contains('*')
        || starts.iter().any(|start| after.starts_with(start))
}

/// Whether a word from a command is a glob that is quick to match, and that means the same to a shell.
fn is_plain_glob(word: &str) -> bool {
    !word.starts_with('!') && word.matches('{').count() <= MAX_BRACES
}
