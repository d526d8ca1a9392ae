//! A memory as people and programs see it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::record::{Change, Record, Subject};
use crate::{Content, HostId, Kind, LostEdit, MemoryId, Origin, SourceKey, State, Store};

/// The current state of a memory, folded from its [`History`](crate::History).
#[derive(Debug, Clone, PartialEq, Serialize)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Memory {
    /// The id, which stays the same across edits.
    pub id: MemoryId,
    /// The content of its current version.
    #[serde(flatten)]
    pub content: Content,
    /// Where its present version is kept.
    pub store: Store,
    /// What it was captured or imported from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceKey>,
    /// The git identity that its current version claims, if that is in the team's store.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// When it was first written.
    pub created: Timestamp,
    /// When it was last edited or confirmed.
    pub updated: Timestamp,
    /// Whether a person has looked at it and kept it. If its words are pulled, that means that this
    /// user wrote or kept an earlier version.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reviewed: bool,
    /// Whether the files that it is anchored to were deleted or largely rewritten.
    pub stale: bool,
    /// Which files made it stale, and what happened to them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale_because: Option<String>,
    /// Whether it is past its date.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ended: bool,
    /// Whether this user has hidden it from themselves.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
    /// The memories that took its place, if it is retired and was read by its id.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replaced_by: Vec<Successor>,
    /// For each of its paths that follows a rename, the path that it was written with.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub moved_from: BTreeMap<String, String>,
    /// The edits that were made at the same time as the current version, and lost to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<LostEdit>,
    /// Its anchored files, if they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<File>,
    /// How many versions it has had.
    #[serde(skip)]
    pub version: u64,
    /// Whether its current version may have been written on another machine.
    #[serde(skip)]
    pub is_pulled: bool,
    /// Whether it says what someone else pushed, and this user has not kept it in a review. Such a
    /// memory ranks after all others.
    #[serde(skip)]
    pub is_unvetted: bool,
    /// Whether it quotes what this user said on this machine, and so has [their standing](crate::words).
    #[serde(skip)]
    pub is_users_words: bool,
}

/// Why a memory waits for a person to look at it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Review {
    /// Someone else wrote its present words.
    Pulled,
    /// Its files were deleted or largely rewritten.
    Stale,
    /// A program wrote it.
    New,
}

/// A memory that has replaced another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Successor {
    /// Its id.
    pub id: MemoryId,
    /// Its title.
    pub title: String,
}

/// An anchored file as it was when its memory was written.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct File {
    /// Its path from the project's root.
    pub path: String,
    /// Its text, redacted.
    pub text: String,
}

impl Memory {
    /// The JSON fields that are written beside those of the content. An unknown content field must
    /// not shadow one of them.
    pub(crate) const OWN_FIELDS: &str = "author conflicts created ended explanation files form hidden id moved_from proposal replaced_by reviewed score source stale stale_because store updated";

    /// Builds a memory from a daemon's record. A daemon keeps only the latest version.
    pub fn from_daemon_record(record: Record, version: u64) -> Option<Self> {
        let Change::Version { created, accepted, mut content, .. } = record.change else {
            return None;
        };
        if content.is_live_rule() && !accepted && content.origin != Origin::Person {
            content.state = State::Pending;
        }
        let memory =
            Self::new(record.subject, *content, Store::Daemon, created.unwrap_or(record.at));
        Some(Self { updated: record.at, version, is_pulled: true, ..memory })
    }

    /// The record from which [`Self::from_daemon_record`] rebuilds this memory.
    pub fn to_record(&self) -> Record {
        let change = Change::Version {
            replaces: Vec::new(),
            created: Some(self.created),
            accepted: self.content.state != State::Pending,
            edited: false,
            content: Box::new(self.content.clone()),
        };
        Record::new(self.subject(), self.updated, change)
    }

    /// Creates the first version of a memory.
    pub fn new(subject: Subject, content: Content, store: Store, created: Timestamp) -> Self {
        Self {
            id: subject.id,
            content,
            store,
            source: subject.source,
            author: None,
            created,
            updated: created,
            reviewed: false,
            stale: false,
            stale_because: None,
            ended: false,
            hidden: false,
            replaced_by: Vec::new(),
            moved_from: BTreeMap::new(),
            conflicts: Vec::new(),
            files: Vec::new(),
            version: 1,
            is_pulled: false,
            is_unvetted: false,
            is_users_words: false,
        }
    }

    /// The memory with [`Self::ended`] as it is at `now`.
    #[must_use]
    pub fn at(self, now: Timestamp) -> Self {
        Self { ended: self.content.has_ended(now), ..self }
    }

    /// Whether it is neither retired, nor pending, nor hidden, nor past its date.
    pub fn is_in_use(&self) -> bool {
        self.content.state == State::Active && !self.ended && !self.hidden
    }

    /// Why it waits for a review, if it does. A conflict is not one of these, and goes before them.
    pub fn review_due(&self) -> Option<Review> {
        let is_by_program =
            matches!(self.content.origin, Origin::Capture | Origin::Agent | Origin::Sync);
        if !self.is_in_use() || !self.conflicts.is_empty() {
            None
        } else if self.stale {
            Some(Review::Stale)
        } else if self.is_unvetted {
            Some(Review::Pulled)
        } else {
            (is_by_program && !self.reviewed).then_some(Review::New)
        }
    }

    /// Whether it is a rule that is not waiting for the user's consent.
    pub fn binds(&self) -> bool {
        self.content.kind == Kind::Rule && self.content.state != State::Pending
    }

    /// Whether it holds in every project, and not only in this one.
    pub fn is_for_all_projects(&self) -> bool {
        matches!(self.store, Store::User | Store::Daemon) && self.content.project_id.is_none()
    }

    /// The word that marks it as not this user's own, wherever it is shown.
    pub fn pulled_mark(&self) -> Option<&'static str> {
        match self.store {
            _ if !self.is_pulled => None,
            Store::Local | Store::Team => Some("team"),
            Store::User | Store::Machine => Some("pulled"),
            Store::Daemon => Some("daemon"),
        }
    }

    /// The one host that it holds in, if it is about the machine.
    pub fn only_host(&self) -> Option<HostId> {
        self.content
            .fix
            .as_ref()
            .filter(|_| self.store == Store::Machine)?
            .host
            .as_ref()?
            .parse()
            .ok()
    }

    /// The subject for new records about this memory.
    pub fn subject(&self) -> Subject {
        Subject { id: self.id.clone(), source: self.source.clone() }
    }
}
