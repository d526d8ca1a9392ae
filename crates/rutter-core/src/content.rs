//! What one version of a memory says, and the limits on that.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::rules::Rule;
use crate::{Kind, MemoryId, Origin, Severity, State, text};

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
    /// Other memories and things that it refers to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    /// The one project that it is for, among the memories of a daemon.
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

/// Format 1 says that a record without an origin is a person's.
fn origin_of_record_without_one() -> Origin {
    Origin::Person
}

/// A reference that a memory had in another tool.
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
    /// A link whose target has not been looked for.
    pub fn named(name: &str, relation: Option<&str>) -> Self {
        Self { name: name.to_owned(), id: None, relation: relation.map(str::to_owned) }
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.relation.iter().try_for_each(|relation| write!(f, "{relation}: "))?;
        self.id.iter().try_for_each(|id| write!(f, "{} ", id.short()))?;
        f.write_str(&self.name)
    }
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
            (_, None) => {}
        }
        // Whether a rule is pending follows from its records, and is never stored.
        if self.state == State::Pending {
            self.state = State::Active;
        }
        let scopes = self.rule.as_ref().map_or(&[][..], |rule| &rule.scopes);
        let longest = |items: &[String]| items.iter().map(String::len).max().unwrap_or(0);
        let limits = [
            ("characters in the title", self.title.chars().count(), Self::MAX_TITLE),
            ("bytes in the body", self.body.len(), 1 << 20),
            ("tags", self.tags.len(), Self::MAX_ITEMS),
            ("bytes in a tag", longest(&self.tags), 1024),
            ("paths", self.paths.len(), Self::MAX_ITEMS),
            ("bytes in a path", longest(&self.paths), 1024),
            ("scopes", scopes.len(), Self::MAX_ITEMS),
            ("bytes in a scope", longest(scopes), 1024),
            ("bytes in the project's id", longest(self.project_id.as_slice()), 1024),
            ("links", self.links.len(), 1000),
            (
                "bytes in a link",
                self.links.iter().map(|link| link.to_string().len()).max().unwrap_or(0),
                1024,
            ),
            ("items of evidence", self.evidence.len(), 10_000),
        ];
        match limits.into_iter().find(|(_, size, limit)| size > limit) {
            Some((what, size, limit)) => Err(Invalid::TooLarge { what, size, limit }),
            None => Ok(self),
        }
    }

    /// Whether it is a rule that is not retired, and so needs consent.
    pub(crate) fn is_live_rule(&self) -> bool {
        self.kind == Kind::Rule && self.state != State::Retired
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
