//! A memory on its way in.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rutter_core::redact::Redactor;
use rutter_core::{Content, Kind, MemoryId, Origin, SourceKey, Store, text};

use crate::Source;

/// One thing in a source.
#[derive(Debug)]
pub struct Item {
    /// Where it is: a file, a line, a note or a row.
    pub place: String,
    /// Its memory, or why it is skipped.
    pub entry: Result<Entry, String>,
}

/// What a source says of one memory.
#[derive(Debug, Clone)]
pub struct Entry {
    /// What it says. Its links have names, and no ids yet.
    pub content: Content,
    /// Its id, if it comes from Rutter.
    pub id: Option<MemoryId>,
    /// What it was made from. An entry without an id has one.
    pub source: Option<SourceKey>,
    /// What links in the same source call it.
    pub names: Vec<String>,
    /// Who it was for.
    pub reach: Reach,
    /// When it was first written.
    pub created: Option<Timestamp>,
    /// When it was last changed.
    pub updated: Option<Timestamp>,
    /// Whether a person had looked at it.
    pub reviewed: bool,
    /// Its fields that Rutter has no place for, or could not read.
    pub ignored: BTreeSet<String>,
}

/// Who a memory was for, which decides its store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The project.
    Project,
    /// One person in the project.
    Private,
    /// One person, in every project.
    User,
    /// Rutter had it in this store.
    Was(Store),
}

impl Reach {
    /// Its store, where the user has `chosen` one or has not. What was private never goes to the team.
    pub fn store(self, chosen: Option<Store>) -> Store {
        match (self, chosen) {
            (Self::User, _) | (Self::Was(Store::User), Some(Store::Team)) => Store::User,
            (Self::Private, Some(store)) => store.private(),
            (Self::Was(store @ (Store::Team | Store::User)), None) | (_, Some(store)) => store,
            (_, None) => Store::Local,
        }
    }
}

impl Entry {
    /// An entry that is the same memory as any other of `tool` with that `identity`.
    pub(crate) fn new(tool: Source, identity: &str, content: Content) -> Self {
        // By pattern only, so that the key does not change with the project's `.env`.
        Self::of(Some(SourceKey::new(tool.name(), &Redactor::default().text(identity))), content)
    }

    pub(crate) fn of(source: Option<SourceKey>, content: Content) -> Self {
        Self {
            content: Content { origin: Origin::Import, ..content },
            id: None,
            source,
            names: Vec::new(),
            reach: Reach::Project,
            created: None,
            updated: None,
            reviewed: false,
            ignored: BTreeSet::new(),
        }
    }

    /// Takes another tool's word for its type, in the singular or the plural. One that Rutter lacks becomes a tag.
    pub(crate) fn set_type(&mut self, word: &str) {
        let word = word.trim().to_lowercase();
        match word.strip_suffix('s').unwrap_or(&word).parse::<Kind>() {
            Ok(kind) => self.content.kind = kind,
            Err(_) => self.content.tags.push(word),
        }
    }

    /// Anchors it by its `file:`, `dir:` and `pattern:` tags, whose paths start from the folder `base`.
    pub(crate) fn anchor_by_tags(&mut self, base: &str) {
        let anchor = |tag: &String| {
            let path = ["file:", "dir:", "pattern:"]
                .iter()
                .find_map(|mark| tag.strip_prefix(mark))?
                .trim()
                .trim_start_matches("./");
            Some(if base.is_empty() || path.starts_with('/') {
                path.to_owned()
            } else {
                format!("{base}/{path}")
            })
        };
        self.content.paths.extend(self.content.tags.iter().filter_map(anchor));
    }

    /// The entry within Rutter's limits. A title that is too long is cut, and stands whole in the body.
    pub(crate) fn checked(mut self) -> Result<Self, String> {
        let content = &mut self.content;
        if content.title.chars().count() > Content::MAX_TITLE {
            content.body = format!("{}\n\n{}", content.title, content.body);
            content.title = text::clip(&content.title, Content::MAX_TITLE / 5).into_owned();
        }
        Ok(Self { content: self.content.checked().map_err(|invalid| invalid.to_string())?, ..self })
    }
}
