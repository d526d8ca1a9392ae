//! Keeping the paths that the user lists as private out of the journal, and so out of all that is
//! made from it.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Observation;
use super::observe::MAX_READ_BYTES;
use crate::event::{Action, Call, Event, Moment};
use crate::path_pattern::PathPattern;
use crate::redact::MASK;
use crate::{shell, text};

/// Only this much of a word is taken for a path, which bounds the work on a long one.
const MAX_PATH_BYTES: usize = 512;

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
    pub fn masked(self, text: &str) -> Cow<'_, str> {
        let mut masked = String::new();
        let mut done = 0;
        for path in self.named_in(text, self.root) {
            masked.extend([&text[done..path.start], MASK]);
            done = path.end;
        }
        if done == 0 { text.into() } else { (masked + &text[done..]).into() }
    }

    /// Whether `event` may have shown the agent a private file. A host attaches one that a prompt
    /// mentions, and a search of the whole project prints lines after their files' paths.
    pub fn are_shown_by(self, event: &Event) -> bool {
        let names =
            |text: &str| !self.named_in(text::head(text, MAX_READ_BYTES), &event.cwd).is_empty();
        self.covers(event)
            || match &event.moment {
                Moment::Prompt(prompt) => names(&prompt.typed) || names(&prompt.attached),
                Moment::Tool(Call { action: Action::Shell(_), output, .. }) => names(output),
                Moment::OtherCall(text) => names(text),
                _ => false,
            }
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

    /// Where `text` names a private path, from `dir` or from the root.
    fn named_in(self, text: &str, dir: &Path) -> Vec<Range<usize>> {
        if self.globs.is_empty() {
            return Vec::new();
        }
        let mut found = self.named_with_slashes_in(text, dir);
        // A backslash either starts an escape, which ends a path, or separates folders on Windows.
        if text.contains('\\') {
            found.extend(self.named_with_slashes_in(&text.replace('\\', "/"), dir));
            found.sort_by_key(|range| range.start);
            found.dedup_by(|next, last| {
                let overlaps = next.start <= last.end;
                if overlaps {
                    last.end = last.end.max(next.end);
                }
                overlaps
            });
        }
        found
    }

    fn named_with_slashes_in(self, text: &str, dir: &Path) -> Vec<Range<usize>> {
        // A space ends a path, unless it is one that a glob spells out.
        let names =
            self.globs.iter().flat_map(|glob| glob.split(['/', '*'])).filter(|it| it.contains(' '));
        let joined =
            names.fold(text.to_owned(), |text, name| text.replace(name, &name.replace(' ', "_")));
        let mut found = Vec::new();
        let mut start = 0;
        for piece in joined.split_inclusive(ends_path) {
            let word =
                start..start + piece.trim_end_matches(ends_path).trim_end_matches(['.', ',']).len();
            start += piece.len();
            found.extend(self.is_named_by(&text[word.clone()], dir).then_some(word));
        }
        found
    }

    /// In prose, a word with no slash or dot in it is just a word. A path may have anything before it,
    /// as in the `b/` of a diff.
    fn is_named_by(self, word: &str, dir: &Path) -> bool {
        let word = text::head(word, MAX_PATH_BYTES);
        let mut ends = word.match_indices(['/', ',']).map(|(at, _)| &word[at + 1..]).chain([word]);
        let is_private =
            |path: &str| [dir, self.root].iter().any(|dir| self.contains_from(dir, path.as_ref()));
        ends.any(|end| end.contains(['/', '.']) && is_private(end))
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
        let line = text::head(line, MAX_READ_BYTES);
        !self.named_in(line, cwd).is_empty() || shell::words(line).any(is_in_word)
    }

    fn contains_from(self, dir: &Path, path: &Path) -> bool {
        let path = self.resolved(dir, path);
        self.globs.iter().any(|glob| {
            // On Windows, a backslash in a glob separates folders and escapes nothing.
            let slashed = cfg!(windows).then(|| glob.replace('\\', "/"));
            let pattern = PathPattern::new(slashed.as_deref().unwrap_or(glob));
            pattern.contains(&path, self.root, self.home)
        })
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
    character.is_whitespace() || "\"'`()[]<>;:=@|&?!*\\“”‘’".contains(character)
}

/// Whether the agent may have seen a private file in the current turn. If so, whatever else it says
/// and does in that turn may repeat what the file says, and is left out too.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PrivateTurn(bool);

impl PrivateTurn {
    /// Takes in the `observation` of `event`, and removes the agent's part from it if the turn is private.
    pub fn screen(&mut self, event: &Event, observation: &mut Observation) {
        self.0 |= observation.is_private;
        if self.0 {
            observation.leave_out_agents_part();
        }
        // A prompt does not end it, since the user can send one in the middle of a turn.
        self.0 &= event.agent.is_some() || !matches!(event.moment, Moment::TurnEnd(_));
    }
}
