//! Keeping the paths that the user lists as private out of the journal, and so out of all that is
//! made from it.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Observation;
use super::journal::Item;
use crate::event::{Action, Event, Moment};
use crate::path_pattern::PathPattern;
use crate::redact::MASK;
use crate::shell;

/// The setting `private_paths`, with the folders that its globs start from.
#[derive(Debug, Clone, Copy)]
pub struct PrivatePaths<'a> {
    /// The globs.
    pub globs: &'a [String],
    /// The project's root.
    pub root: &'a Path,
    /// The user's home folder.
    pub home: &'a Path,
}

impl PrivatePaths<'_> {
    /// No path is private.
    pub fn none() -> Self {
        Self { globs: &[], root: Path::new(""), home: Path::new("") }
    }

    /// Whether `path`, which is absolute or starts at the project's root, is private.
    pub fn contains(self, path: &Path) -> bool {
        self.contains_from(self.root, path)
    }

    /// `text` with a mask in place of each private path.
    pub(super) fn masked<'t>(self, text: &'t str, dir: &Path) -> Cow<'t, str> {
        if !self.is_named_in(text, dir) {
            return text.into();
        }
        let mut masked = String::new();
        for piece in text.split_inclusive(ends_path) {
            let word = piece.trim_end_matches(ends_path);
            masked.push_str(if self.is_named_by(word, dir) { MASK } else { word });
            masked.push_str(&piece[word.len()..]);
        }
        masked.into()
    }

    /// Whether `event` takes place in a private folder, or is a call that touches a private path.
    pub(super) fn covers(self, event: &Event) -> bool {
        if self.globs.is_empty() {
            return false;
        }
        let touches = |action: &Action| match action {
            Action::Shell(line) => self.is_in_command(line, &event.cwd),
            _ => action.files().iter().any(|file| self.contains_from(&event.cwd, file)),
        };
        self.contains(&event.cwd)
            || matches!(&event.moment, Moment::Tool(call) if touches(&call.action))
    }

    /// Whether prose names a private path.
    pub(super) fn is_named_in(self, text: &str, dir: &Path) -> bool {
        !self.globs.is_empty() && text.split(ends_path).any(|word| self.is_named_by(word, dir))
    }

    /// In prose, a word with no slash or dot in it is just a word.
    fn is_named_by(self, word: &str, dir: &Path) -> bool {
        let word = word.trim_end_matches('.');
        word.contains(['/', '.'])
            && [dir, self.root].iter().any(|dir| self.contains_from(dir, word.as_ref()))
    }

    /// Any word of a command may be a path, from any folder that the command has changed to.
    fn is_in_command(self, line: &str, cwd: &Path) -> bool {
        let mut dir = cwd.to_owned();
        let mut follows_cd = false;
        let is_in_word = |word: &str| {
            let is_private = self.contains_from(&dir, word.as_ref());
            if std::mem::replace(&mut follows_cd, super::folder::is_cd(word)) {
                dir = self.resolved(&dir, word.as_ref());
            }
            is_private
        };
        let line = crate::text::head(line, super::observe::MAX_READ_BYTES);
        self.is_named_in(line, cwd) || shell::words(line).any(is_in_word)
    }

    fn contains_from(self, dir: &Path, path: &Path) -> bool {
        let path = self.resolved(dir, path);
        self.globs.iter().any(|glob| PathPattern::new(glob).contains(&path, self.root, self.home))
    }

    fn resolved(self, dir: &Path, path: &Path) -> PathBuf {
        let in_home = ["~", "$HOME"].iter().find_map(|home| path.strip_prefix(home).ok());
        let mut resolved = PathBuf::new();
        for part in in_home.map_or_else(|| dir.join(path), |rest| self.home.join(rest)).components()
        {
            match part {
                Component::ParentDir => drop(resolved.pop()),
                _ => resolved.push(part),
            }
        }
        resolved
    }
}

fn ends_path(character: char) -> bool {
    character.is_whitespace() || "\"'`()[]<>,;:=@|&?!".contains(character)
}

/// Whether the agent may have seen a private file in the current turn. If so, its words may repeat
/// what the file says, and are left out too.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PrivateTurn(bool);

impl PrivateTurn {
    /// Takes in the `observation` of `event`, and removes the agent's words from it if the turn is private.
    pub fn screen(&mut self, event: &Event, observation: &mut Observation) {
        let is_new_turn = event.agent.is_none()
            && matches!(&event.moment, Moment::Prompt(prompt) if !prompt.is_rejection && !prompt.typed.is_empty());
        self.0 = observation.is_private || self.0 && !is_new_turn;
        let item = observation.entry.as_mut().map(|entry| &mut entry.item).filter(|_| self.0);
        if let Some(Item::Remark { text, .. } | Item::TurnEnd { text }) = item {
            text.clear();
        }
    }
}
