//! The keys under which the index files a memory for exact look-up.

use std::collections::BTreeSet;

use super::names::{self, Name};
use super::topic;
use crate::Content;
use crate::capture::{Gist, current_signatures};

/// Limits the keys of one path, since each folder costs a copy of it. Real projects are never this
/// deep.
const MAX_DEPTH: usize = 32;

/// Something by which a memory is looked up exactly.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    /// The signature of a failure that it was learned from.
    Error(String),
    /// The shape of a command that failed without its fix.
    Command(String),
    /// A [mark](crate::Fix::marks) of its fix.
    Fix(String),
    /// A file or folder that it is anchored to; for a glob, the folder that the glob starts in.
    Path(String),
    /// A file or identifier in its title or tags.
    Titled(String),
    /// A file or identifier in its body.
    Mentioned(String),
    /// A term of one of its tags.
    Tagged(String),
    /// A term of its title, or of a short body.
    Worded(String),
    /// A term of the user's words, by which capture finds what they said before.
    Said(String),
}

impl Key {
    /// The keys of the user's words in `content`. They outlast the memory's use, so that words which
    /// were replaced or forgotten are recognised when they are read again.
    pub fn of_words(content: &Content) -> Vec<Self> {
        let gist = Gist::of_content(content).unwrap_or_default();
        gist.keys().map(|key| Self::Said(key.to_owned())).collect()
    }

    /// Every key by which a memory is recalled.
    pub fn all_of(content: &Content) -> BTreeSet<Self> {
        let mut keys = BTreeSet::new();
        keys.extend(current_signatures(content).into_iter().map(Self::Error));
        keys.extend(content.cues.commands.iter().cloned().map(Self::Command));
        keys.extend(content.fix.iter().flat_map(|fix| &fix.marks).cloned().map(Self::Fix));
        keys.extend(content.anchors().map(|anchor| Self::Path(fixed_part(anchor).to_owned())));
        // The files in a captured command are incidental to its lesson.
        if content.cues.is_empty() && content.rule.is_none() {
            let headings = content.tags.iter().chain([&content.title]);
            keys.extend(headings.flat_map(|text| names::in_text(text)).map(|n| Self::Titled(n.0)));
            let mentions = names::in_text(&content.body).filter(|name| !name.is_generic());
            keys.extend(mentions.map(|name| Self::Mentioned(name.0)));
        }
        keys.extend(topic::keys(content));
        keys
    }

    /// The keys of every anchor that may contain `path`.
    pub fn for_path(path: &str) -> impl Iterator<Item = Self> {
        let folders = path.match_indices('/').take(MAX_DEPTH).map(|(at, _)| &path[..at]);
        folders.chain(["", path]).map(|anchor| Self::Path(anchor.to_owned()))
    }

    pub(super) fn for_name(name: Name) -> [Self; 2] {
        [Self::Titled(name.0.clone()), Self::Mentioned(name.0)]
    }
}

/// The folders of `anchor` before its first wildcard.
fn fixed_part(anchor: &str) -> &str {
    match anchor.find(['*', '?', '[', '{']) {
        Some(wildcard) => anchor[..wildcard].rsplit_once('/').map_or("", |(folder, _)| folder),
        None => anchor.trim_end_matches('/'),
    }
}
