//! The rules that a daemon last gave for a project, which is all that hooks read of it.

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
use crate::stores::TimeBudget;

/// The hooks of one start all begin within this time.
const ONE_START: Duration = Duration::from_secs(5);

/// Two files, each of a line that names the source and then a line of `[anchors, record]` for each
/// rule. Those with anchors stand apart, for a tool hook reads no others.
#[derive(Debug)]
pub struct RuleCache {
    dir: PathBuf,
    source: Digest,
}

/// What came of asking the daemon.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum FetchOutcome {
    /// The cache is current.
    Answered,
    /// The answer is more than a hook has time for.
    TooLarge,
    /// It did not come in time, as this says.
    Slow(String),
    /// There is none, for this reason.
    Failed(String),
}

/// The last attempt, and which hooks of which session have had it.
#[derive(Serialize, Deserialize)]
struct Shared {
    session: Digest,
    pages: Vec<usize>,
    attempt: FetchOutcome,
}

impl RuleCache {
    /// The most that it holds.
    pub const MAX_BYTES: usize = 100_000_000;

    /// The cache of `project`. What a `source` other than this one gave is not read.
    pub fn new(project: &Project, source: &str) -> Self {
        Self { dir: project.state_dir().join("daemon"), source: Digest::of(source) }
    }

    /// Has one of the hooks that start side by side `ask`, so that all see the same rules and the
    /// wait is paid once.
    pub fn fetch_once(
        &self,
        session: &str,
        page: usize,
        wait: Duration,
        ask: impl FnOnce() -> FetchOutcome,
    ) -> Result<FetchOutcome> {
        let (began, session, path) =
            (Instant::now(), Digest::of(session), self.dir.join("attempt"));
        let _lock = files::lock(&self.dir.join("ask.lock"), wait)?;
        let age = files::age(&path);
        let mut shared = match files::read_lines::<Shared>(&path)?.pop() {
            Some(last)
                if last.session == session && !last.pages.contains(&page) && age < ONE_START =>
            {
                last
            }
            Some(last) if !age.is_zero() && age < began.elapsed() => return Ok(last.attempt),
            _ => Shared { session, pages: Vec::new(), attempt: ask() },
        };
        shared.pages.push(page);
        files::replace(&path, &[Redactor::default().json(&shared)])?;
        Ok(shared.attempt)
    }

    /// Makes this process the only one that waits for the daemon in the background, unless another is.
    pub fn lock_background(&self) -> Result<File> {
        files::lock(&self.dir.join("background.lock"), Duration::ZERO)
    }

    /// Puts `rules`, which come by rank, in place of what it holds.
    pub fn replace(&self, rules: &[Memory]) -> Result<()> {
        let redactor = Redactor::default();
        let mut files: [Vec<Redacted>; 2] = [(); 2].map(|()| vec![redactor.json(&self.source)]);
        for rule in rules {
            let anchors: Vec<_> = rule.content.anchors().collect();
            files[usize::from(!anchors.is_empty())]
                .push(redactor.json(&(anchors, rule.to_record())));
        }
        if files.iter().flatten().map(|line| line.as_str().len() + 1).sum::<usize>()
            > Self::MAX_BYTES
        {
            return Err(Error::CacheFull);
        }
        let _lock = files::lock(&self.dir.join("write.lock"), TimeBudget::HookWrite.wait())?;
        files::replace(&self.path(false), &files[0])?;
        files::replace(&self.path(true), &files[1])
    }

    /// Whether it holds an answer, be that one with no rules.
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

    /// The rules that wait for no path, by rank. Each is only parsed when it is reached.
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
            Memory::from_daemon_record(Record::parse(wanted(&anchors).then_some(record.get())?)?, 0)
        })
    }

    fn path(&self, is_anchored: bool) -> PathBuf {
        self.dir.join(if is_anchored { "anchored.jsonl" } else { "rules.jsonl" })
    }
}
