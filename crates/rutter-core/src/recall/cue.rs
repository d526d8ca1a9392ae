//! A cue is the part of an event or a query that memories are looked up by.

use std::collections::BTreeSet;
use std::fmt;

use super::topic::Topic;
use super::{Key, names, terms};
use crate::capture::{Failure, current_signatures};
use crate::shell::{Role, Script, Word};
use crate::{Content, text};

/// Only this much of a question, prompt or edit is looked at.
const MAX_TEXT_BYTES: usize = 16 * 1024;
const MAX_PATHS: usize = 8;
const MAX_IDENTIFIERS: usize = 32;
const MAX_IDENTIFIER_TOPICS: usize = 4;
const MAX_JOBS: usize = 4;

/// Whether someone asked for memories, which decides how much evidence a match needs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Intent {
    /// Someone wants the best matches, so one shared word is worth showing.
    Question,
    /// Rutter would inject the memory without being asked, so it needs more evidence.
    #[default]
    Unprompted,
}

/// One thing that a command line did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Job {
    /// The program and its verbs, such as `npm run build`.
    pub name: String,
    /// The uncommon terms in its other arguments.
    pub(super) terms: Vec<String>,
}

/// A question, a prompt or a tool call.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cue {
    /// Whether someone asked for memories.
    pub intent: Intent,
    /// The words to match, which are the question, the prompt or the error line of a failure.
    pub text: String,
    /// The files concerned, relative to the project's root.
    pub paths: Vec<String>,
    /// The jobs that a command ran.
    pub jobs: Vec<Job>,
    /// What the file, the identifiers of an edit or the branch are about.
    pub topics: Vec<Topic>,
    /// The folder that a failed command ran in, unless that is the project's root.
    pub folder: Option<String>,
    /// The first command of a command line.
    command: Option<String>,
    /// The failure's signature, and the names in an edit.
    exact: Vec<Key>,
}

impl Cue {
    /// The cue of an explicit search.
    pub fn question(text: &str) -> Self {
        Self { intent: Intent::Question, ..Self::prompt(text) }
    }

    /// The cue of a user's prompt.
    pub fn prompt(text: &str) -> Self {
        let text = text::head(text, MAX_TEXT_BYTES);
        let words = text.split(|c: char| c.is_whitespace() || "`'\"(),@".contains(c));
        let paths = words.map(|word| word.trim_end_matches(['.', '?', '!', ':']));
        let paths = paths.filter(|word| names::is_file(word)).take(MAX_PATHS);
        Self { text: text.to_owned(), paths: paths.map(str::to_owned).collect(), ..Self::default() }
    }

    /// The cue of a file that was read or changed.
    pub fn file(path: String) -> Self {
        let topics = Vec::from_iter(Topic::of_path(&path));
        Self { paths: vec![path], topics, ..Self::default() }
    }

    /// The cue of the branch that is checked out.
    pub fn branch(name: &str) -> Self {
        Self { topics: Vec::from_iter(Topic::of_branch(name)), ..Self::default() }
    }

    /// The cue of an edit. `text` is what was added or removed.
    pub fn edit(path: String, text: &str) -> Self {
        let mut identifiers = names::telling_identifiers(text::head(text, MAX_TEXT_BYTES));
        identifiers.truncate(MAX_IDENTIFIERS);
        let keys = identifiers.iter().flat_map(|it| Key::for_name(names::Name(it.to_lowercase())));
        let mut cue = Self { exact: keys.collect(), ..Self::file(path) };
        let topics = identifiers.into_iter().filter_map(Topic::of_identifier);
        cue.topics.extend(topics.take(MAX_IDENTIFIER_TOPICS));
        cue
    }

    /// The cue of a fetch. The site is looked up as a name, as a file would be.
    pub fn site(host: &str) -> Self {
        Self { exact: Key::for_name(names::Name(host.to_lowercase())).into(), ..Self::default() }
    }

    /// Adds the failure of the call to this cue.
    pub fn with_error(mut self, failure: &Failure) -> Self {
        self.text.clone_from(&failure.line);
        self.exact.push(Key::Error(failure.signature.clone()));
        self
    }

    /// The cue of a command line. `locate` takes a command's folder and a path in it, and returns
    /// the path relative to the project's root.
    pub fn command(script: &Script, locate: impl Fn(Option<&str>, &str) -> String) -> Self {
        let mut cue =
            Self { command: script.commands.first().map(ToString::to_string), ..Self::default() };
        for command in &script.commands {
            let files = command.words().iter().filter(|word| !word.is_flag());
            let files = files.filter(|word| !word.text.contains(' ') && names::is_file(&word.text));
            cue.paths.extend(files.map(|word| locate(command.dir.as_deref(), &word.text)));
            if command.role() == Role::Work {
                let is_detail = |word: &&Word| {
                    !word.text.contains(' ') && !command.verbs().contains(&word.text.as_str())
                };
                let details = command
                    .arguments()
                    .iter()
                    .filter(is_detail)
                    .flat_map(|word| terms::of(text::file_name(&word.text)));
                cue.jobs.push(Job {
                    name: command.job(),
                    terms: details.filter(|term| !terms::is_common(term)).collect(),
                });
            }
        }
        cue.paths.truncate(MAX_PATHS);
        cue.jobs.truncate(MAX_JOBS);
        cue
    }

    /// The index keys of the memories that match this cue exactly.
    pub fn keys(&self) -> BTreeSet<Key> {
        let mut keys: BTreeSet<Key> = self.exact.iter().cloned().collect();
        for path in &self.paths {
            keys.extend(Key::for_path(path));
            keys.extend(names::of_path(path).flat_map(Key::for_name));
        }
        keys
    }

    /// Whether `key` is a name that occurs in the text of an edit but does not name the edited
    /// file.
    pub fn is_incidental(&self, key: &Key) -> bool {
        let file_names = self.paths.iter().flat_map(|path| names::of_path(path));
        let mut file_keys = file_names.flat_map(Key::for_name);
        matches!(key, Key::Titled(_) | Key::Mentioned(_))
            && !self.paths.is_empty()
            && self.exact.contains(key)
            && !file_keys.any(|file_key| file_key == *key)
    }

    /// Whether this cue is the same failure that `content` was learned from.
    pub fn is_failure_of(&self, content: &Content) -> bool {
        self.signature().is_some_and(|signature| current_signatures(content).contains(signature))
    }

    /// Whether it is a command line.
    pub(crate) fn is_command(&self) -> bool {
        self.command.is_some()
    }

    pub(crate) fn signature(&self) -> Option<&String> {
        self.exact
            .iter()
            .find_map(|key| if let Key::Error(signature) = key { Some(signature) } else { None })
    }
}

/// Describes the cue for a person who asks why a memory was injected.
impl fmt::Display for Cue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.signature(), self.exact.first()) {
            (Some(_), _) => write!(f, "failure: {}", self.text),
            _ if !self.text.is_empty() => write!(f, "prompt: {}", text::one_line(&self.text)),
            _ if let Some(command) = &self.command => {
                write!(f, "command: {}", text::one_line(command))
            }
            _ if !self.paths.is_empty() => write!(f, "file: {}", self.paths.join(", ")),
            (_, Some(Key::Titled(site))) => write!(f, "site: {site}"),
            _ if self.intent == Intent::Question => f.write_str("prompt"),
            _ => f.write_str("session start"),
        }
    }
}
