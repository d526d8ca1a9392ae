//! Hand-offs: where a session left its work on a branch, so that another session can go on with it.
//!
//! [`Work`] reads a session's journal into one [`Handoff`] for each branch. [`Wish`] is what a prompt
//! says about going on, [`Candidates`] picks the hand-offs that answer it, and [`render`] writes them out.

mod choose;
pub mod render;
#[cfg(test)]
mod tests;
mod wish;
mod work;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub use choose::Candidates;
pub use wish::{Urge, Wish};
pub use work::Work;

use crate::event::SessionId;
use crate::session::Head;
use crate::todo::Todo;
use crate::{Digest, HostId};

/// How long a hand-off is kept after its last change.
pub const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

/// Where one session left its work on one branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Handoff {
    /// The session.
    pub session: SessionId,
    /// The host that ran it.
    pub host: HostId,
    /// What was checked out when it last worked there.
    #[serde(flatten)]
    pub head: Head,
    /// When it began to work there.
    pub started: Timestamp,
    /// The commit that was checked out then.
    pub first_commit: Option<String>,
    /// When it last did anything there.
    pub at: Timestamp,
    /// The first prompt that said what to do.
    pub task: String,
    /// The session in which the user gave the task, if this one only continued it.
    pub task_from: Option<SessionId>,
    /// The latest prompts after that, the oldest first.
    pub later_prompts: Vec<String>,
    /// The plan that the user approved.
    pub plan: String,
    /// The agent's to-do list.
    pub todos: Vec<Todo>,
    /// The agent's last words in the last turn that did any work.
    pub closing_words: String,
    /// Its last words in a later turn that only talked.
    pub later_words: String,
    /// Whether the last turn has no end, because it was cut off or is still running.
    pub is_mid_turn: bool,
    /// The files that were changed, the latest last.
    pub files: Vec<String>,
    /// The latest commands that did work, the latest last.
    pub runs: Vec<Run>,
}

/// A command line and how it last ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// The line.
    pub command: String,
    /// The folder that it started in, which is empty for the project's root.
    pub dir: String,
    /// Whether it builds, tests or lints.
    pub is_check: bool,
    /// How it ended.
    pub state: RunState,
    /// The line of its output that explains a failure.
    pub error: String,
    /// Whether a file was edited after it ran.
    pub is_outdated: bool,
}

/// How a command line ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// It passed.
    Passed,
    /// Its output shows no failure, but a pipe or a `;` hides the exit code.
    NoFailureShown,
    /// It failed.
    Failed,
    /// It was interrupted or left running, or its result could not be told.
    Unknown,
}

/// What has changed on a branch since a hand-off.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Since {
    /// The latest new commits, each as its short id and its subject.
    pub commits: Vec<String>,
    /// Whether there are more new commits than those.
    pub has_more_commits: bool,
    /// Whether the hand-off's commit has left the branch, as after a rebase or a reset.
    pub is_rewritten: bool,
    /// The files that have changed.
    pub files: Vec<String>,
}

/// A hand-off as it is given out.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Account {
    /// The hand-off. Its files include those that only the work tree shows to have changed.
    #[serde(flatten)]
    pub handoff: Handoff,
    /// What has changed since.
    pub since: Since,
    /// The hand-offs of other sessions that belong with it.
    pub others: Vec<Handoff>,
}

/// What a context is still to be given, apart from what its prompts ask for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Due {
    /// After a fresh start, the line that says that recent work exists.
    Mention,
    /// After compaction, the session's own commands and files.
    OwnWork,
}

impl Handoff {
    fn new(session: SessionId, host: HostId, head: Head, at: Timestamp) -> Self {
        Self {
            session,
            host,
            first_commit: head.commit.clone(),
            head,
            started: at,
            at,
            task: String::new(),
            task_from: None,
            later_prompts: Vec::new(),
            plan: String::new(),
            todos: Vec::new(),
            closing_words: String::new(),
            later_words: String::new(),
            is_mid_turn: false,
            files: Vec::new(),
            runs: Vec::new(),
        }
    }

    /// Identifies it as it is now, so that a context gets it again only after it has changed.
    pub fn digest(&self) -> Digest {
        Digest::of(format!("{}{}", self.session, self.at))
    }

    /// How much work it holds.
    pub fn weight(&self) -> Weight {
        if !self.files.is_empty() || !self.todos.is_empty() || !self.plan.is_empty() {
            Weight::Changes
        } else if self.runs.is_empty() {
            Weight::Talk
        } else {
            Weight::Commands
        }
    }

    /// Whether it is too old to be kept.
    pub fn has_expired(&self, now: Timestamp) -> bool {
        now.duration_since(self.at) > KEPT_FOR
    }

    /// The user's prompts in it, the oldest first.
    fn prompts(&self) -> impl Iterator<Item = &String> {
        [&self.task].into_iter().chain(&self.later_prompts).filter(|text| !text.is_empty())
    }
}

/// How much work a hand-off holds. A lighter one never takes the place of a heavier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// The agent only read and answered.
    Talk,
    /// It ran commands.
    Commands,
    /// It changed files or made a plan.
    Changes,
}
