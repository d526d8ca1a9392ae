//! The content of one version of a memory, and the limits on it.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::guard::{Guard, InvalidGuard};
use crate::rules::Rule;
use crate::{Digest, Kind, MemoryId, Origin, Severity, State, limits, text};

/// Everything that one version of a memory says.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// What sort of thing it is.
    #[serde(default)]
    pub kind: Kind,
    /// A summary on one line.
    pub title: String,
    /// The details, as plain text or Markdown.
    #[serde(default)]
    pub body: String,
    /// Labels of the author's choice.
    #[serde(default)]
    pub tags: Vec<String>,
    /// Files, folders and globs that it concerns, relative to the project's root.
    #[serde(default)]
    pub paths: Vec<String>,
    /// Other memories and things that it refers to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    /// The project that it belongs to, if a daemon keeps it and it is not for all projects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project_id: Option<String>,
    /// How bad the failure is.
    #[serde(default)]
    pub severity: Option<Severity>,
    /// Who wrote it.
    #[serde(default = "origin_of_record_without_one")]
    pub origin: Origin,
    /// The commit that was checked out when it was written.
    #[serde(default)]
    pub commit: Option<String>,
    /// The calls that it was learned from or confirmed by, starting with the first failure.
    #[serde(default)]
    pub evidence: Vec<Evidence>,
    /// The failures and commands that recall it by an exact match.
    #[serde(default, skip_serializing_if = "Cues::is_empty")]
    pub cues: Cues,
    /// The fields that only a rule has.
    #[serde(flatten)]
    pub rule: Option<Rule>,
    /// The calls that a rule forbids.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard: Option<Guard>,
    /// What is known of a captured lesson's fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
    /// When the user last said it to an agent. If this is set, the body is their words, unchanged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub said: Option<Timestamp>,
    /// What an agent made of the user's words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// The last moment at which it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
    /// Whether it is in use.
    #[serde(default)]
    pub state: State,
    /// Fields from a newer version of Rutter, which an edit carries over.
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

/// Format 1 says that a record without an origin is a person's.
fn origin_of_record_without_one() -> Origin {
    Origin::Person
}

/// A reference to a memory that this one replaces, or one that it had in another tool.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    /// What that tool called the target.
    pub name: String,
    /// The target, if it was imported too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<MemoryId>,
    /// How they are related.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relation: Option<String>,
}

impl Link {
    /// The relation of a memory to an earlier one that it retired.
    pub const REPLACES: &str = "replaces";

    /// The link to a memory that is replaced. It has no name, because that memory's title could be
    /// private, or be purged later.
    pub fn replacing(id: MemoryId) -> Self {
        Self { id: Some(id), ..Self::named("", Some(Self::REPLACES)) }
    }

    /// Creates a link whose target has not been resolved yet.
    pub fn named(name: &str, relation: Option<&str>) -> Self {
        Self { name: name.to_owned(), id: None, relation: relation.map(str::to_owned) }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(relation) = &self.relation {
            write!(f, "{relation}: ")?;
        }
        if let Some(id) = &self.id {
            let gap = if self.name.is_empty() { "" } else { " " };
            write!(f, "{}{gap}", id.short())?;
        }
        f.write_str(&self.name)
    }
}

/// A reference to one tool call or prompt in one session.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Evidence {
    /// The host's id for the session.
    pub session: String,
    /// The host's id for the call or the prompt, which is empty if there is none.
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

/// The failures that capture saw, in a form that matches when they happen again.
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
    const MAX_ERRORS: usize = 16;
    const MAX_COMMANDS: usize = 2;

    /// Whether there are no errors and no commands.
    pub fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.commands.is_empty()
    }

    /// Adds the cues of `other` that are new, up to the limits.
    pub(crate) fn absorb(&mut self, other: &Self) {
        add_new(&mut self.errors, &other.errors, Self::MAX_ERRORS);
        add_new(&mut self.commands, &other.commands, Self::MAX_COMMANDS);
    }
}

fn add_new(own: &mut Vec<String>, others: &[String], limit: usize) {
    let room = limit.saturating_sub(own.len());
    let new: Vec<_> = others.iter().filter(|cue| !own.contains(cue)).take(room).cloned().collect();
    own.extend(new);
}

/// How a captured fix is recognised, and whether it has failed since.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fix {
    /// The words that show that a command applies the fix, each as `PROGRAM: WORDS`.
    pub marks: Vec<String>,
    /// The score that it was captured with.
    #[serde(serialize_with = "crate::score::serialize")]
    pub score: f32,
    /// The id of the pack's rule that gave the advice, or else of the reason for which it was kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The folder that it is for, if that is not the project's root and can matter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The host in which it was learned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// Whether a checkout needs it only once.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub once: bool,
    /// The calls since the last failure in which the command passed without the fix.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needless: Vec<Evidence>,
    /// The calls in which the failure happened even though the fix was applied.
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
    /// A memory that is not a rule has fields that only a rule can have.
    #[error(
        "only a rule has a category, an authority, a priority, scopes and a guard, and this is a {0}"
    )]
    NotARule(Kind),
    /// A rule's guard could not do its job.
    #[error(transparent)]
    Guard(#[from] InvalidGuard),
    /// It has an end, which the daemon's protocol has no field for.
    #[error("a daemon's memory cannot have a date on which it ends")]
    EndsInDaemon,
    /// Its record would not parse.
    #[error("a value that could not be read back, such as a huge number or very deep nesting")]
    Unreadable,
    /// A field is past its limit.
    #[error("too many {what}: {size}, and the limit is {limit}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        size: usize,
        /// The most that is allowed.
        limit: usize,
    },
}

impl Content {
    /// The most characters in a title.
    pub const MAX_TITLE: usize = 1000;

    /// The most tags, paths and scopes, each.
    pub const MAX_ITEMS: usize = 256;

    /// Puts the title on one line, drops blank and repeated list items, and checks the limits.
    pub fn checked(mut self) -> Result<Self, Invalid> {
        self.title = text::one_line(&self.title);
        self.body = self.body.trim_end().replace("\r\n", "\n");
        self.tags = distinct(&self.tags);
        self.paths = distinct(&self.paths);
        self.links.sort();
        self.links.dedup();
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
            // An earlier release leaves the guard in place when it makes a rule another kind of memory.
            (_, None) => self.guard = None,
        }
        if let Some(guard) = &mut self.guard {
            guard.commands = distinct(&guard.commands);
            guard.paths = distinct(&guard.paths);
            guard.check()?;
        }
        // Whether a rule is pending follows from its records, and is never stored.
        if self.state == State::Pending {
            self.state = State::Active;
        }
        limits::check_stored(&self)?;
        Ok(self)
    }

    /// Takes in what `other` says, and what recalls it. Its words follow the body as a paragraph.
    pub fn absorb(&mut self, other: &Self) {
        let said = self.text();
        let words = [&other.title, &other.body].map(String::as_str);
        let new: Vec<_> = words
            .into_iter()
            .filter(|words| !format!("\n{said}\n").contains(&format!("\n{words}\n")))
            .collect();
        let body = format!("{}\n\n{}", self.body, new.join("\n"));
        body.trim_matches('\n').clone_into(&mut self.body);
        self.tags.extend_from_slice(&other.tags);
        self.paths.extend_from_slice(&other.paths);
        self.links.extend_from_slice(&other.links);
        self.evidence.extend_from_slice(&other.evidence);
        self.cues.absorb(&other.cues);
        self.severity = self.severity.into_iter().chain(other.severity).min();
        self.until = self.until.zip(other.until).map(|(own, others)| own.max(others));
    }

    /// Whether it is a rule that is not retired, and so needs consent.
    pub(crate) fn is_live_rule(&self) -> bool {
        self.kind == Kind::Rule && self.state != State::Retired
    }

    /// The files, folders and globs that it concerns, including a rule's path scopes.
    pub fn anchors(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str).chain(self.rule.iter().flat_map(Rule::paths))
    }

    /// The memories that it takes the place of.
    pub fn replaced(&self) -> impl Iterator<Item = &MemoryId> {
        let replaces = |link: &&Link| link.relation.as_deref() == Some(Link::REPLACES);
        self.links.iter().filter(replaces).filter_map(|link| link.id.as_ref())
    }

    /// Whether it is past its date.
    pub fn has_ended(&self, now: Timestamp) -> bool {
        has_ended(self.until, now)
    }

    /// The title and the body as one text.
    pub fn text(&self) -> String {
        format!("{}\n{}", self.title, self.body)
    }

    /// What two memories share if their words differ only in letter case, spacing and a final stop.
    pub fn wording_digest(&self) -> Digest {
        let plain = |text: &str| text::one_line(text).trim_end_matches(['.', '!']).to_lowercase();
        Digest::of(format!("{}\n{}", plain(&self.title), plain(&self.body)))
    }

    /// The number of sessions in its evidence.
    pub fn sessions(&self) -> usize {
        self.evidence.iter().map(|evidence| &evidence.session).collect::<BTreeSet<_>>().len()
    }
}

/// Whether something that holds up to the second `until` is over.
pub(crate) fn has_ended(until: Option<Timestamp>, now: Timestamp) -> bool {
    until.is_some_and(|until| until.as_second() < now.as_second())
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
    fn checking_normalises_white_space_and_lists() {
        let tags = ["db", " db ", "", "ci"].map(String::from).to_vec();
        let content = Content { body: "a\r\nb\n".into(), tags, ..titled(" Two\nlines ") };
        let content = content.checked().unwrap();
        assert_eq!((&*content.title, &*content.body), ("Two lines", "a\nb"));
        assert_eq!(content.tags, ["db", "ci"]);
    }

    #[test]
    fn a_title_must_be_there_and_within_its_limit() {
        assert_eq!(titled(" \n").checked(), Err(Invalid::NoTitle));
        assert!(titled(&"é".repeat(1000)).checked().is_ok());
        let error = titled(&"é".repeat(1001)).checked().unwrap_err().to_string();
        assert_eq!(error, "too many characters in the title: 1001, and the limit is 1000");
    }
}
