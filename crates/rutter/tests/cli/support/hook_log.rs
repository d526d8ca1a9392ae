//! Failing a test on what its hooks logged.
//!
//! A hook exits 0 and prints nothing even when it panics, so its log is the only trace of a crash.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

/// The current log, and the name that it gets when it is full.
const FILE_NAMES: [&str; 2] = ["hook.log", "hook.old"];

/// How Rust starts the message of every panic.
const PANIC: &str = "panicked at";

/// The messages that a test's hooks have logged, and those that the test has declared.
#[derive(Debug, Default)]
pub(super) struct HookLog {
    messages: BTreeSet<String>,
    /// Texts that must each occur in a message.
    pub(super) expected: Vec<String>,
    /// Texts that may occur, because they depend on timing or on the machine.
    pub(super) allowed: Vec<String>,
    /// Parts of the paths of source files that may panic.
    pub(super) allowed_panics: Vec<String>,
}

impl HookLog {
    /// Reads the logs in `dir`. Their messages count even if the files are deleted later.
    pub(super) fn read_dir(&mut self, dir: &Path) {
        for name in FILE_NAMES {
            let bytes = fs::read(dir.join(name)).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            self.messages.extend(text.lines().filter(|line| !line.is_empty()).map(message_of));
        }
    }

    /// Reads the logs in `dir` and in every folder below it, since a test can have several homes.
    pub(super) fn read_tree(&mut self, dir: &Path) {
        self.read_dir(dir);
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.read_tree(&entry.path());
            }
        }
    }

    /// Whether a message that was read so far contains `text`.
    pub(super) fn contains(&self, text: &str) -> bool {
        self.messages.iter().any(|message| message.contains(text))
    }

    /// Panics on a message that was not declared, and on an expected one that never came.
    pub(super) fn assert_as_declared(&self) {
        let unexpected: Vec<_> =
            self.messages.iter().filter(|message| !self.is_declared(message)).collect();
        assert!(unexpected.is_empty(), "unexpected lines in hook.log: {unexpected:#?}");
        let missing: Vec<_> = self.expected.iter().filter(|text| !self.contains(text)).collect();
        assert!(missing.is_empty(), "expected lines are not in hook.log: {missing:#?}");
    }

    /// A panic can quote an ordinary error, so it is judged only by where it happened.
    fn is_declared(&self, message: &str) -> bool {
        match message.strip_prefix(PANIC).and_then(|rest| rest.lines().next()) {
            Some(place) => self.allowed_panics.iter().any(|path| place.contains(path)),
            None => self.expected.iter().chain(&self.allowed).any(|text| message.contains(text)),
        }
    }
}

/// The message in a line of the log, or the whole line if it is not in the log's format.
fn message_of(line: &str) -> String {
    let entry: Value = line.parse().unwrap_or_default();
    entry["message"].as_str().unwrap_or(line).to_owned()
}
