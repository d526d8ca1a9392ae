//! The immutable unit of storage. `docs/storage.md` is the format's definition.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::limits::MAX_AUTHOR_BYTES;
use crate::{Content, Digest, Evidence, MemoryId, Receipt, SourceKey, text};

/// The format version that this build writes, and the only one that it reads.
const FORMAT: u32 = 1;

/// One thing that happened to one memory.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    #[serde(rename = "v")]
    format: u32,
    /// The memory that it happened to.
    #[serde(flatten)]
    pub subject: Subject,
    /// The time by the writer's clock. Clocks can be wrong, so it never decides between records.
    pub at: Timestamp,
    /// In the team's store, the git identity that its writer gave, as `Name <address>`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// How it came to this clone. Only the index's copy of a pulled record has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
    /// What happened.
    #[serde(flatten)]
    pub change: Change,
}

impl Record {
    /// A record in the current format.
    pub fn new(subject: Subject, at: Timestamp, change: Change) -> Self {
        Self { format: FORMAT, subject, at, author: None, receipt: None, change }
    }

    /// Reads a record, or gives `None` for text that this build does not understand.
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok().filter(|record: &Self| record.format == FORMAT)
    }

    /// The digest by which other records refer to the record in `text`.
    pub fn digest(text: &str) -> Digest {
        // Storing a record appends a newline, which must not change its digest.
        Digest::of(text.trim_end_matches('\n'))
    }

    /// Its author, within the limit.
    pub(crate) fn shown_author(&self) -> Option<String> {
        self.author.as_deref().map(|author| text::clip(author, MAX_AUTHOR_BYTES).into_owned())
    }

    /// When its memory was first written, as far as this record says.
    pub(crate) fn first_written(&self) -> Timestamp {
        match self.change {
            Change::Version { created: Some(created), .. } => created,
            _ => self.at,
        }
    }

    /// Moves each date that is later than `latest` back to it.
    pub fn limit_dates(&mut self, latest: Timestamp) {
        self.at = self.at.min(latest);
        if let Change::Version { created: Some(created), .. } = &mut self.change {
            *created = (*created).min(latest);
        }
    }
}

/// The memory that a record is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    /// The memory's id.
    pub id: MemoryId,
    /// Its source, which every record of a captured or imported memory repeats.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceKey>,
}

impl Subject {
    /// The key that all records of one memory share. It is the source if there is one, because
    /// clones that learn the same lesson give it different ids.
    pub fn key(&self) -> &str {
        self.source.as_ref().map_or(self.id.as_str(), SourceKey::as_str)
    }
}

/// What a record says.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Change {
    /// The memory's whole content, new or edited.
    Version {
        /// The versions that this one replaces.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        replaces: Vec<Digest>,
        /// When the memory was first written, if that was before this record.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        created: Option<Timestamp>,
        /// Whether this machine's user accepted it as a rule. It only counts in their own stores.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        accepted: bool,
        /// Whether someone made it by hand although its origin is still `import`.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        edited: bool,
        /// The content of this version.
        content: Box<Content>,
    },
    /// The memory proved true again.
    Confirm {
        /// The calls in which it proved true.
        evidence: Vec<Evidence>,
    },
    /// A person looked at the memory and kept it.
    Review {
        /// The version that they saw.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        version: Option<Digest>,
    },
    /// This user hid the memory from themselves, or showed it again. It only counts in their own stores.
    Hide {
        /// Whether it is hidden from now on.
        hidden: bool,
        /// One more than that of any such record before it. The highest decides.
        number: u32,
        /// Whether the memory was a rule then. Only such a record can hide a rule.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        rule: bool,
    },
    /// The memory is gone, whatever other records say.
    Forget,
    /// The memory is forgotten, and its text is taken out of the store's history.
    Purge {
        /// The records to drop, and the versions that those replaced.
        blobs: Vec<Digest>,
        /// The number of the history that starts here. A store's first history is 0.
        history: u32,
        /// Whether no person asked for it, so that no sync may repeat it in the team's store.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        private: bool,
    },
}

impl Change {
    /// The first version of a memory.
    pub fn first(content: Content) -> Self {
        Self::first_since(None, content)
    }

    /// The first version that a store has of a memory that may have been `created` elsewhere.
    pub fn first_since(created: Option<Timestamp>, content: Content) -> Self {
        Self::Version {
            replaces: Vec::new(),
            created,
            accepted: false,
            edited: false,
            content: Box::new(content),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: &str = r#""id":"qvbtflunqvbtflunqvbtflunqs","at":"2026-01-02T03:04:05Z""#;

    #[test]
    fn every_type_of_format_one_is_read() {
        for rest in [
            r#""type":"version","content":{"title":"t"}"#,
            r#""type":"confirm","evidence":[{"session":"s","call":"c"}]"#,
            r#""type":"review""#,
            r#""type":"forget","reason":"a field from the future""#,
            r#""type":"purge","blobs":["00ff"],"history":1"#,
        ] {
            assert!(Record::parse(&format!(r#"{{"v":1,{HEAD},{rest}}}"#)).is_some(), "{rest}");
        }
    }

    #[test]
    fn newer_formats_and_types_are_not_guessed_at() {
        assert_eq!(Record::parse(&format!(r#"{{"v":2,{HEAD},"type":"forget"}}"#)), None);
        assert_eq!(Record::parse(&format!(r#"{{"v":1,{HEAD},"type":"pin"}}"#)), None);
    }

    #[test]
    fn unknown_content_is_written_back() {
        let text =
            format!(r#"{{"v":1,{HEAD},"type":"version","content":{{"title":"t","x":[1]}}}}"#);
        let written = serde_json::to_value(Record::parse(&text).unwrap()).unwrap();
        assert_eq!(written["content"]["x"], serde_json::json!([1]));
    }
}
