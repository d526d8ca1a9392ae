//! A memory as people and programs see it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::record::{Change, Record, Subject};
use crate::rules::Rule;
use crate::{Kind, MemoryId, Origin, Severity, SourceKey, State, Store, text};

/// The present state of a memory: the fold of its [`History`](crate::History).
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Memory {
    /// Its identity.
    pub id: MemoryId,
    /// What it says.
    #[serde(flatten)]
    pub content: Content,
    /// Where its present version is kept.
    pub store: Store,
    /// What it was captured or imported from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceKey>,
    /// When it was first written.
    pub created: Timestamp,
    /// When it was last edited or confirmed.
    pub updated: Timestamp,
    /// Whether a person has looked at it and kept it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reviewed: bool,
    /// Whether the files that it is anchored to were deleted or largely rewritten.
    pub stale: bool,
    /// Which, and how.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale_because: Option<String>,
    /// For each of its paths that follows a rename, the path that it was written with.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub moved_from: BTreeMap<String, String>,
    /// Its anchored files, if they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<File>,
    /// How many versions it has had.
    #[serde(skip)]
    pub version: u64,
    /// Whether its present words may have been written on another machine.
    #[serde(skip)]
    pub is_pulled: bool,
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
    /// The memory that one version makes in a daemon, which keeps no history.
    pub fn served(record: Record, version: u64) -> Option<Self> {
        let Change::Version { created, accepted, mut content, .. } = record.change else {
            return None;
        };
        if content.kind == Kind::Rule && !accepted && content.origin != Origin::Person {
            content.state = State::Pending;
        }
        let memory =
            Self::new(record.subject, *content, Store::Daemon, created.unwrap_or(record.at));
        Some(Self { updated: record.at, version, is_pulled: true, ..memory })
    }

    /// The one record from which [`Self::served`] makes it again.
    pub fn to_record(&self) -> Record {
        let change = Change::Version {
            replaces: Vec::new(),
            created: Some(self.created),
            accepted: self.content.state != State::Pending,
            content: Box::new(self.content.clone()),
        };
        Record::new(self.subject(), self.updated, change)
    }

    /// A memory as it is when it is first written.
    pub fn new(subject: Subject, content: Content, store: Store, created: Timestamp) -> Self {
        Self {
            id: subject.id,
            content,
            store,
            source: subject.source,
            created,
            updated: created,
            reviewed: false,
            stale: false,
            stale_because: None,
            moved_from: BTreeMap::new(),
            files: Vec::new(),
            version: 1,
            is_pulled: false,
        }
    }

    /// Whether it is a rule that has a person's consent.
    pub fn binds(&self) -> bool {
        self.content.kind == Kind::Rule && self.content.state != State::Pending
    }

    /// How further records refer to this memory.
    pub fn subject(&self) -> Subject {
        Subject { id: self.id.clone(), source: self.source.clone() }
    }
}

/// Everything that one version of a memory says.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// What sort of thing it is.
    #[serde(default)]
    pub kind: Kind,
    /// One line.
    pub title: String,
    /// The rest, as plain text or Markdown.
    #[serde(default)]
    pub body: String,
    /// Free labels.
    #[serde(default)]
    pub tags: Vec<String>,
    /// Files, folders and globs that it concerns, relative to the project's root.
    #[serde(default)]
    pub paths: Vec<String>,
    /// The one project that it is for, among the memories of a daemon.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project_id: Option<String>,
    /// How bad the failure is.
    #[serde(default)]
    pub severity: Option<Severity>,
    /// Who wrote it.
    #[serde(default)]
    pub origin: Origin,
    /// The commit that was checked out when it was written.
    #[serde(default)]
    pub commit: Option<String>,
    /// The calls that show it, the first failure first.
    #[serde(default)]
    pub evidence: Vec<Evidence>,
    /// The exact failures and commands that bring it back.
    #[serde(default, skip_serializing_if = "Cues::is_empty")]
    pub cues: Cues,
    /// What it has if it is a rule.
    #[serde(flatten)]
    pub rule: Option<Rule>,
    /// What is known of a captured lesson's fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
    /// Whether it is in use.
    #[serde(default)]
    pub state: State,
    /// Fields from a newer version of Rutter, which an edit carries over.
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

/// One tool call in one conversation, by the host's ids.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Evidence {
    /// The conversation.
    pub session: String,
    /// The call.
    #[serde(default)]
    pub call: String,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.call.as_str() {
            "" => write!(f, "session {}", self.session),
            call => write!(f, "session {}, call {call}", self.session),
        }
    }
}

/// What capture saw go wrong, in a form that recognises a repeat.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cues {
    /// Signatures of failures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    /// Commands as they were when they failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
}

impl Cues {
    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.commands.is_empty()
    }

    /// Adds those of `other`, while there is room.
    pub(crate) fn absorb(&mut self, other: &Self) {
        for (own, theirs, most) in
            [(&mut self.errors, &other.errors, 16), (&mut self.commands, &other.commands, 2)]
        {
            let new: Vec<_> = theirs.iter().filter(|cue| !own.contains(cue)).cloned().collect();
            own.extend(new.into_iter().take(usize::saturating_sub(most, own.len())));
        }
    }
}

/// How a captured fix is recognised, and how it has fared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fix {
    /// What a command has when it follows the fix, each as `PROGRAM: WORDS`.
    pub marks: Vec<String>,
    /// The score that it was captured with.
    #[serde(serialize_with = "crate::score::serialize")]
    pub score: f32,
    /// Where the failure came back in spite of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub refuted: Vec<Evidence>,
    /// Whether a language model has been offered the title to reword.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tidied: bool,
}

/// Why content cannot be stored.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    /// The title is blank.
    #[error("the title is empty")]
    NoTitle,
    /// A rule's priority is out of range.
    #[error("the priority is {0}, and must be from 0 to 100")]
    Priority(u8),
    /// Another kind has what only a rule can.
    #[error("only a rule has a category, an authority, a priority and scopes, and this is a {0}")]
    NotARule(Kind),
    /// A field is past its limit.
    #[error("too many {what}: {size}, and the limit is {limit}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The count.
        size: usize,
        /// The most that is allowed.
        limit: usize,
    },
}

impl Content {
    /// Puts the title on one line, drops blank and repeated list items, and checks the limits.
    pub fn tidy(mut self) -> Result<Self, Invalid> {
        self.title = text::one_line(&self.title);
        self.body = self.body.trim_end().replace("\r\n", "\n");
        self.tags = distinct(&self.tags);
        self.paths = distinct(&self.paths);
        if self.title.is_empty() {
            return Err(Invalid::NoTitle);
        }
        match (self.kind, &mut self.rule) {
            (Kind::Rule, rule) => {
                let rule = rule.get_or_insert_default();
                rule.scopes = distinct(&rule.scopes);
                if rule.priority > Rule::MAX_PRIORITY {
                    return Err(Invalid::Priority(rule.priority));
                }
            }
            (kind, Some(_)) => return Err(Invalid::NotARule(kind)),
            (_, None) => {}
        }
        // Whether a rule is pending follows from its records, and is never stored.
        if self.state == State::Pending {
            self.state = State::Active;
        }
        let scopes = self.rule.as_ref().map_or(&[][..], |rule| &rule.scopes);
        let longest = |items: &[String]| items.iter().map(String::len).max().unwrap_or(0);
        let limits = [
            ("characters in the title", self.title.chars().count(), 1000),
            ("bytes in the body", self.body.len(), 1 << 20),
            ("tags", self.tags.len(), 256),
            ("bytes in a tag", longest(&self.tags), 1024),
            ("paths", self.paths.len(), 256),
            ("bytes in a path", longest(&self.paths), 1024),
            ("scopes", scopes.len(), 256),
            ("bytes in a scope", longest(scopes), 1024),
            ("bytes in the project's id", longest(self.project_id.as_slice()), 1024),
            ("items of evidence", self.evidence.len(), 10_000),
        ];
        match limits.into_iter().find(|(_, size, limit)| size > limit) {
            Some((what, size, limit)) => Err(Invalid::TooLarge { what, size, limit }),
            None => Ok(self),
        }
    }

    /// The files, folders and globs that it concerns, a rule's scopes among them.
    pub fn anchors(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str).chain(self.rule.iter().flat_map(Rule::paths))
    }

    /// What it says, as one text.
    pub fn text(&self) -> String {
        format!("{}\n{}", self.title, self.body)
    }

    /// In how many conversations it was met.
    pub fn sessions(&self) -> usize {
        self.evidence.iter().map(|evidence| &evidence.session).collect::<BTreeSet<_>>().len()
    }
}

fn distinct(items: &[String]) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let items = items.iter().map(|item| item.trim());
    items.filter(|item| !item.is_empty() && seen.insert(*item)).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn titled(title: &str) -> Content {
        Content { title: title.to_owned(), ..Content::default() }
    }

    #[test]
    fn tidying_normalises_white_space_and_lists() {
        let tags = ["db", " db ", "", "ci"].map(String::from).to_vec();
        let content = Content { body: "a\r\nb\n".into(), tags, ..titled(" Two\nlines ") };
        let content = content.tidy().unwrap();
        assert_eq!((&*content.title, &*content.body), ("Two lines", "a\nb"));
        assert_eq!(content.tags, ["db", "ci"]);
    }

    #[test]
    fn a_title_must_be_there_and_within_its_limit() {
        assert_eq!(titled(" \n").tidy(), Err(Invalid::NoTitle));
        assert!(titled(&"é".repeat(1000)).tidy().is_ok());
        let error = titled(&"é".repeat(1001)).tidy().unwrap_err().to_string();
        assert_eq!(error, "too many characters in the title: 1001, and the limit is 1000");
    }
}
