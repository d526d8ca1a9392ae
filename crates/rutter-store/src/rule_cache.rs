//! A cache of the daemon's rules for a project. Hooks read the daemon's memories only from here.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rutter_core::redact::{Redacted, Redactor};
use rutter_core::{Digest, Memory, Record};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::discovery::copies;
use crate::error::{Error, Result};
use crate::files;
use crate::project::Project;
use crate::time_budget::TimeBudget;

/// The hooks that a host runs for one start of a session all begin within this time.
const SAME_START_WINDOW: Duration = Duration::from_secs(5);

/// The cached rules, in two files. Each file has a line that identifies the daemon, and then a line
/// of `[anchors, record]` for each rule. Rules with anchors have their own file, because the hook
/// of a tool call needs only those.
#[derive(Debug)]
pub struct RuleCache {
    dir: PathBuf,
    source: Digest,
}

/// The outcome of fetching rules from the daemon.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum FetchOutcome {
    /// The cache is current.
    Answered,
    /// The answer is too large for a hook's time budget.
    TooLarge,
    /// The answer did not come in time. The text is the error message.
    Slow(String),
    /// The request failed. The text is the error message.
    Failed(String),
}

/// The last fetch, which the hooks of one start share.
#[derive(Serialize, Deserialize)]
struct LastFetch {
    session: Digest,
    /// The pages whose hooks have used this fetch. If one comes again, a new start has begun.
    pages: Vec<usize>,
    #[serde(rename = "attempt")]
    outcome: FetchOutcome,
}

impl RuleCache {
    /// The size limit of the cache.
    pub const MAX_BYTES: usize = 100_000_000;

    /// The cache of `project`. Rules cached from a daemon other than `source` are ignored.
    pub fn new(project: &Project, source: &str) -> Self {
        Self { dir: project.state_dir().join("daemon"), source: Digest::of(source) }
    }

    /// Calls `fetch` in only one of the hooks that run in parallel at a start. They then all see
    /// the same rules, and the session waits for the daemon only once.
    pub fn fetch_once(
        &self,
        session: &str,
        page: usize,
        wait: Duration,
        fetch: impl FnOnce() -> FetchOutcome,
    ) -> Result<FetchOutcome> {
        let began = Instant::now();
        let session = Digest::of(session);
        let path = self.dir.join("attempt");
        let _lock = files::lock(&self.dir.join("ask.lock"), wait)?;
        let age = files::age(&path);
        let is_same_start = |last: &LastFetch| {
            last.session == session && !last.pages.contains(&page) && age < SAME_START_WINDOW
        };
        let mut shared = match files::read_lines::<LastFetch>(&path)?.pop() {
            Some(last) if is_same_start(&last) => last,
            // Another process fetched while this one waited for the lock.
            Some(last) if !age.is_zero() && age < began.elapsed() => return Ok(last.outcome),
            _ => LastFetch { session, pages: Vec::new(), outcome: fetch() },
        };
        shared.pages.push(page);
        files::replace(&path, &[Redactor::default().json(&shared)])?;
        Ok(shared.outcome)
    }

    /// Takes the lock for fetching in the background. Fails at once if another process has it.
    pub fn lock_background(&self) -> Result<File> {
        files::lock(&self.dir.join("background.lock"), Duration::ZERO)
    }

    /// Replaces the cached rules with `rules`, which are sorted by rank.
    pub fn replace(&self, rules: &[Memory]) -> Result<()> {
        let redactor = Redactor::default();
        let mut unanchored = vec![redactor.json(&self.source)];
        let mut anchored = vec![redactor.json(&self.source)];
        for rule in rules {
            let anchors: Vec<_> = rule.content.anchors().collect();
            let lines = if anchors.is_empty() { &mut unanchored } else { &mut anchored };
            lines.push(redactor.json(&(anchors, rule.to_record())));
        }
        let size_with_newline = |line: &Redacted| line.as_str().len() + 1;
        let size: usize = unanchored.iter().chain(&anchored).map(size_with_newline).sum();
        if size > Self::MAX_BYTES {
            return Err(Error::CacheFull);
        }
        let _lock = files::lock(&self.dir.join("write.lock"), TimeBudget::HookWrite.wait())?;
        files::replace(&self.path(false), &unanchored)?;
        files::replace(&self.path(true), &anchored)
    }

    /// Whether the cache holds an answer from the daemon, even one with no rules.
    pub fn is_filled(&self) -> bool {
        self.lines(false).is_some()
    }

    /// The lines of rules in one file, unless it is another daemon's or came in an archive.
    fn lines(&self, is_anchored: bool) -> Option<impl Iterator<Item = String> + use<>> {
        let path = self.path(is_anchored);
        if copies::was_copied(&path) {
            return None;
        }
        let mut lines = files::lines(&path);
        let source: Digest = serde_json::from_str(&lines.next()?).ok()?;
        (source == self.source).then_some(lines)
    }

    /// The rules without anchors, sorted by rank. They are parsed lazily.
    pub fn unanchored(&self) -> impl Iterator<Item = Memory> + use<> {
        self.read(false, |_| true)
    }

    /// The rules with an anchor that is `wanted`.
    pub fn anchored(&self, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Memory> {
        self.read(true, move |anchors| anchors.iter().any(|anchor| wanted(anchor)))
    }

    fn read<F: Fn(&[String]) -> bool>(
        &self,
        is_anchored: bool,
        wanted: F,
    ) -> impl Iterator<Item = Memory> + use<F> {
        self.lines(is_anchored).into_iter().flatten().filter_map(move |line| {
            let (anchors, record): (Vec<String>, &RawValue) = serde_json::from_str(&line).ok()?;
            if !wanted(&anchors) {
                return None;
            }
            Memory::from_daemon_record(Record::parse(record.get())?, 0)
        })
    }

    fn path(&self, is_anchored: bool) -> PathBuf {
        self.dir.join(if is_anchored { "anchored.jsonl" } else { "rules.jsonl" })
    }
}
