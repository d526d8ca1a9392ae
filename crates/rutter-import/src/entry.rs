//! An imported memory, before it is stored.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rutter_core::redact::Redactor;
use rutter_core::{Content, Kind, MemoryId, Origin, SourceKey, Store, text};

use crate::Source;

/// One file, line, note or row of a source, and the result of reading it.
#[derive(Debug)]
pub struct Item {
    /// Where the item is, for the report: a path, `line 3` or `observation 12`.
    pub place: String,
    /// The memory that it holds, or the reason why it is skipped.
    pub entry: Result<Entry, String>,
}

/// One memory as it was read from a source.
#[derive(Debug, Clone)]
pub struct Entry {
    /// The content. Its links only have names, which the import later resolves to ids.
    pub content: Content,
    /// Its id, if it comes from Rutter.
    pub id: Option<MemoryId>,
    /// The key by which a repeated import recognises it. Every entry without an id has one.
    pub source: Option<SourceKey>,
    /// The names by which links in the same source refer to it.
    pub names: Vec<String>,
    /// Who could see it in the source.
    pub audience: Audience,
    /// When it was first written.
    pub created: Option<Timestamp>,
    /// When it was last changed.
    pub updated: Option<Timestamp>,
    /// Whether a person had looked at it.
    pub reviewed: bool,
    /// The names of the fields that Rutter does not store or could not read.
    pub ignored: BTreeSet<String>,
}

/// Who a memory was for, which decides its store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Everyone who works on the project.
    Project,
    /// One person in the project.
    Private,
    /// One person, in every project.
    User,
    /// It comes from an export of Rutter's, and was in this store.
    Exported(Store),
}

impl Audience {
    /// The store to import into, given the store that the user has `chosen`, if any.
    /// A private memory never goes to the `team` store.
    pub fn store(self, chosen: Option<Store>) -> Store {
        match (self, chosen) {
            (Self::User, _) | (Self::Exported(Store::User), Some(Store::Team)) => Store::User,
            (Self::Private, Some(store)) => store.private(),
            (Self::Exported(store @ (Store::Team | Store::User)), None) | (_, Some(store)) => store,
            (_, None) => Store::Local,
        }
    }
}

impl Entry {
    /// Creates an entry. Entries from the same `tool` with the same `identity` count as one memory.
    pub(crate) fn new(tool: Source, identity: &str, content: Content) -> Self {
        Self::with_key(Self::key(tool, identity), content)
    }

    pub(crate) fn key(tool: Source, identity: &str) -> SourceKey {
        // Redact by pattern only. With the project's known secrets, the key would change with its `.env`.
        SourceKey::new(tool.name(), &Redactor::default().text(identity))
    }

    pub(crate) fn with_key(source: SourceKey, content: Content) -> Self {
        Self {
            content: Content { origin: Origin::Import, ..content },
            id: None,
            source: Some(source),
            names: Vec::new(),
            audience: Audience::Project,
            created: None,
            updated: None,
            reviewed: false,
            ignored: BTreeSet::new(),
        }
    }

    /// Sets the kind from another tool's name for the type, in the singular or the plural.
    /// A type that is not one of Rutter's kinds becomes a tag.
    pub(crate) fn set_type(&mut self, word: &str) {
        let word = word.trim().to_lowercase();
        match word.strip_suffix('s').unwrap_or(&word).parse::<Kind>() {
            Ok(kind) => self.content.kind = kind,
            Err(_) => self.content.tags.push(word),
        }
    }

    /// Adds a path for each `file:`, `dir:` or `pattern:` tag. A relative path starts from the folder `base`.
    pub(crate) fn anchor_by_tags(&mut self, base: &str) {
        let anchor = |tag: &String| {
            let path =
                ["file:", "dir:", "pattern:"].iter().find_map(|prefix| tag.strip_prefix(prefix))?;
            let path = path.trim().trim_start_matches("./");
            Some(if base.is_empty() || rutter_core::path_text::is_absolute(path) {
                path.to_owned()
            } else {
                format!("{base}/{path}")
            })
        };
        self.content.paths.extend(self.content.tags.iter().filter_map(anchor));
    }

    /// Validates the entry against Rutter's limits. A title that is too long is shortened, and its
    /// full text is put at the start of the body.
    pub(crate) fn checked(mut self) -> Result<Self, String> {
        let content = &mut self.content;
        if content.title.chars().count() > Content::MAX_TITLE {
            content.body = format!("{}\n\n{}", content.title, content.body);
            content.title = text::clip(&content.title, Content::MAX_TITLE / 5).into_owned();
        }
        let content = self.content.checked().map_err(|invalid| invalid.to_string())?;
        Ok(Self { content, ..self })
    }
}
