//! What a session carries from one hook to the next.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::folder_before;
use super::{ContextState, PrivateTurn};
use crate::event::{Action, Call, Capabilities, Event, Moment, Start};
use crate::handoff::Due;
use crate::redact::Fingerprint;
use crate::{Digest, HostId, MemoryId, Traces};

/// Every hook reads the whole state, so only the latest subagents are kept. An older one that is
/// still running may be given a memory a second time.
const MAX_SUBAGENTS: usize = 50;

/// For the same reason, only the latest secrets and lessons are kept.
const MAX_SECRETS: usize = 1024;
const MAX_LESSONS: usize = 256;

/// Closing words of this length answer more than a greeting, so "continue" may be about them.
const MIN_ANSWER_BYTES: usize = 200;

/// Identifies a project on this machine. All worktrees of one repository have the same key.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ProjectKey(Digest);

impl ProjectKey {
    /// The key of the project that keeps its state in `state_dir`.
    pub fn of(state_dir: &Path) -> Self {
        Self(Digest::of(state_dir.as_os_str().as_encoded_bytes()))
    }

    /// The key as hexadecimal digits.
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

/// The state of one session. Paths are kept as text, because JSON cannot hold every path.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionState {
    /// The folder that the session started in, which decides its project.
    started_in: Option<String>,
    /// The host that runs it.
    pub host: Option<HostId>,
    /// The session's journal in each project. Only a session that started outside any repository
    /// has more than one.
    pub journals: BTreeMap<ProjectKey, JournalState>,
    /// The host's transcript, and how much of it the journal has taken in.
    pub transcript: Option<TranscriptState>,
    /// The secrets that the session has shown or read, the oldest first. They are masked wherever
    /// they appear.
    pub secrets: Vec<Fingerprint>,
    /// Whether some of them have yet to be masked in what the session stored earlier.
    pub has_new_secrets: bool,
    /// The memories that were kept since the user last got a notice.
    pub unannounced: Vec<MemoryId>,
    /// The source of the agent's latest finding, which the next prompt may ask about.
    pub finding: Option<String>,
    /// Whether the session has had its one ask about a finding.
    pub was_asked_about_finding: bool,
    /// Whether the current turn has touched a private path.
    pub private_turn: PrivateTurn,
    /// Whether the main agent has work of its own, which a bare "continue" is then about.
    pub has_worked: bool,
    /// The kinds of fault that the user has been told of.
    pub warned_of: BTreeSet<Digest>,
    /// The latest compaction that only the transcript showed.
    compacted_at: Option<u64>,
    main: ContextState,
    /// Each subagent's context under the digest of its id, the oldest first.
    subagents: VecDeque<(Digest, ContextState)>,
}

/// Where a journal is, and how far each of its readers has come.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct JournalState {
    /// The root of the project that holds the journal.
    pub root: String,
    /// The byte offset up to which lessons have been learned and stored.
    pub learned_to: u64,
    /// The byte offset up to which its turns are in the history.
    pub kept_to: u64,
    /// The digest of what the journal last says is checked out.
    pub head: Option<Digest>,
    /// The keys of the memories that were written from it, the oldest first.
    lessons: Vec<String>,
}

/// Where a transcript is, and how far it has been read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TranscriptState {
    /// The host that writes it, which decides its format.
    pub host: HostId,
    /// The transcript's file.
    pub path: String,
    /// The byte offset up to which its remarks and denials are in the journal.
    pub copied_to: u64,
}

impl SessionState {
    /// The folder that the session of `event` started in, if that is known.
    pub fn start_dir<'a>(&'a self, event: &'a Event) -> Option<&'a Path> {
        let is_launch = event.agent.is_none()
            && matches!(event.moment, Moment::Start(start) if start != Start::Compacted);
        match &event.started_in {
            Some(reported) => Some(reported),
            None if is_launch => Some(&event.cwd),
            // Events without an id may come from any number of sessions.
            None if event.session.as_str().is_empty() => None,
            None => self.started_in.as_deref().map(Path::new),
        }
    }

    /// The folder that the call of `event` started in. This is the event's `cwd`, unless the host
    /// reports the folder that a command ended in.
    pub fn call_dir(&self, event: &Event, host: Capabilities) -> PathBuf {
        if host.reports_cwd_after_call
            && let Moment::Tool(Call { action: Action::Shell(line), .. }) = &event.moment
        {
            let context = self.context(event.agent.as_deref());
            let previous = context.and_then(|context| context.shell_dir.as_deref());
            return folder_before(line, &event.cwd, previous.map(Path::new));
        }
        event.cwd.clone()
    }

    /// Takes in what `event` says about the session itself: where it started, where its transcript
    /// is, and whether a context has lost what was injected. `reported_cwd` is the host's own `cwd`.
    pub fn advance(&mut self, event: &Event, host: Capabilities, reported_cwd: &Path) {
        self.host = Some(host.id);
        self.started_in = self.start_dir(event).map(path_text);
        if let (None, Some(path)) = (&event.agent, &event.transcript) {
            self.follow_transcript(host.id, path_text(path));
        }

        let is_main_agent = event.agent.is_none();
        match &event.moment {
            Moment::Start(start) if is_main_agent => self.has_worked = *start != Start::Fresh,
            Moment::Tool(_) => self.has_worked = true,
            Moment::TurnEnd(words) => self.has_worked |= words.len() >= MIN_ANSWER_BYTES,
            _ => {}
        }

        if event.compacted_at.is_some() && event.compacted_at != self.compacted_at {
            self.compacted_at = event.compacted_at;
            self.main.clear();
            self.main.due = Some(Due::OwnWork);
            self.main.expects_opening = true;
        }

        let context = self.context_mut(event.agent.as_deref());
        match event.moment {
            Moment::Start(start) => {
                // A host that injects with the first prompt drops that text when it resumes.
                if start != Start::Resumed || !host.injects_at_start {
                    context.clear();
                }
                context.opened_for.clear();
                context.due = match start {
                    Start::Fresh if is_main_agent => Some(Due::Mention),
                    Start::Compacted | Start::Compacting if is_main_agent => Some(Due::OwnWork),
                    _ => None,
                };
                context.expects_opening = host.injects_at_start;
            }
            Moment::Prompt(_) if !host.injects_at_start => context.expects_opening = true,
            _ => {}
        }
        if host.reports_cwd_after_call {
            context.shell_dir = Some(path_text(reported_cwd));
        }
    }

    /// Records that the session works in `project`, whose root is `root`. `first_head` is the digest
    /// of the head with which its journal there will begin.
    pub fn enter(&mut self, project: &ProjectKey, root: &Path, first_head: Option<&Digest>) {
        let journal = self.journals.entry(project.clone()).or_default();
        journal.root = path_text(root);
        journal.head = journal.head.take().or_else(|| first_head.cloned());
    }

    /// Adds those of `secrets` that the session does not know yet.
    pub fn add_secrets(&mut self, secrets: &[Fingerprint]) {
        self.has_new_secrets |= add_latest(&mut self.secrets, secrets, MAX_SECRETS);
    }

    /// The keys of the memories that were written from the journal in `project`.
    pub fn lessons(&self, project: &ProjectKey) -> &[String] {
        self.journals.get(project).map_or(&[], |journal| &journal.lessons)
    }

    /// Records that the memories with these `keys` were written from the journal in `project`.
    pub fn add_lessons(&mut self, project: &ProjectKey, keys: &[String]) {
        let journal = self.journals.entry(project.clone()).or_default();
        add_latest(&mut journal.lessons, keys, MAX_LESSONS);
    }

    /// The offset up to which lessons have been learned from the journal in `project`.
    pub fn learned_to(&self, project: &ProjectKey) -> u64 {
        self.journals.get(project).map_or(0, |journal| journal.learned_to)
    }

    /// Records that lessons have been learned from the journal in `project` up to `offset`.
    pub fn set_learned_to(&mut self, project: &ProjectKey, offset: u64) {
        self.journals.entry(project.clone()).or_default().learned_to = offset;
    }

    /// The offset up to which the turns of the journal in `project` are in the history.
    pub fn kept_to(&self, project: &ProjectKey) -> u64 {
        self.journals.get(project).map_or(0, |journal| journal.kept_to)
    }

    /// Records that the turns of the journal in `project` are in the history up to `offset`.
    pub fn set_kept_to(&mut self, project: &ProjectKey, offset: u64) {
        self.journals.entry(project.clone()).or_default().kept_to = offset;
    }

    /// The context of a subagent, if it is known, or with `None` that of the main agent.
    pub fn context(&self, agent: Option<&str>) -> Option<&ContextState> {
        let Some(key) = agent.map(Digest::of) else { return Some(&self.main) };
        self.subagents.iter().find(|(id, _)| *id == key).map(|(_, context)| context)
    }

    /// Like [`Self::context`], but a subagent that is not known yet gets an empty context.
    pub fn context_mut(&mut self, agent: Option<&str>) -> &mut ContextState {
        let Some(key) = agent.map(Digest::of) else { return &mut self.main };
        let known = self.subagents.iter().position(|(id, _)| *id == key);
        let position = known.unwrap_or_else(|| {
            if self.subagents.len() >= MAX_SUBAGENTS {
                self.subagents.pop_front();
            }
            self.subagents.push_back((key, ContextState::default()));
            self.subagents.len() - 1
        });
        &mut self.subagents[position].1
    }

    /// Drops the postponed pages of each context in which one has `traces`. Such a context waits for
    /// its opening again, so that it still gets the other rules.
    pub fn drop_pages_with(&mut self, traces: &Traces) {
        let subagents = self.subagents.iter_mut().map(|(_, context)| context);
        for context in subagents.chain([&mut self.main]) {
            if context.postponed_pages.iter().any(|page| traces.are_in(page)) {
                *context = ContextState::default();
                context.expects_opening = true;
            }
        }
    }

    fn follow_transcript(&mut self, host: HostId, path: String) {
        if self.transcript.as_ref().is_none_or(|known| known.path != path) {
            self.transcript = Some(TranscriptState { host, path, copied_to: 0 });
        }
    }
}

/// Adds those of `items` that `list` lacks, and keeps its last `max`. Returns whether it lacked any.
fn add_latest<T: Clone + PartialEq>(list: &mut Vec<T>, items: &[T], max: usize) -> bool {
    let old_len = list.len();
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
    let has_grown = list.len() > old_len;
    list.drain(..list.len().saturating_sub(max));
    has_grown
}

fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MemoryId;
    use crate::hook::examples::{CLAUDE, CODEX, GEMINI, event};

    fn in_dir(dir: &str, moment: Moment) -> Event {
        Event { cwd: dir.into(), ..event(moment) }
    }

    #[test]
    fn a_session_belongs_to_the_folder_that_it_was_last_launched_in() {
        let mut state = SessionState::default();
        let subagent_start =
            Event { agent: Some("a".into()), ..in_dir("/sub", Moment::Start(Start::Fresh)) };
        for (event, expected) in [
            (in_dir("/unseen", Moment::Prompt("".into())), None),
            (in_dir("/first", Moment::Start(Start::Fresh)), Some("/first")),
            (in_dir("/elsewhere", Moment::Prompt("".into())), Some("/first")),
            (in_dir("/elsewhere", Moment::Start(Start::Compacted)), Some("/first")),
            (subagent_start, Some("/first")),
            (in_dir("/second", Moment::Start(Start::Resumed)), Some("/second")),
            (Event { started_in: Some("/said".into()), ..event(Moment::End) }, Some("/said")),
            (Event { session: "".into(), ..event(Moment::End) }, None),
        ] {
            assert_eq!(state.start_dir(&event), expected.map(Path::new), "{event:?}");
            state.advance(&event, CODEX, &event.cwd);
        }
    }

    #[test]
    fn a_start_empties_the_context_unless_the_host_resumes_it_whole() {
        for (host, start, is_kept) in [
            (CLAUDE, Start::Fresh, false),
            (CLAUDE, Start::Compacted, false),
            (CLAUDE, Start::Resumed, true),
            (CLAUDE, Start::Reopened, false),
            (GEMINI, Start::Resumed, false),
        ] {
            let mut state = SessionState::default();
            for agent in [None, Some("helper")] {
                state.context_mut(agent).memories.insert(MemoryId::from_random([1; 16]));
            }
            state.advance(&event(Moment::Start(start)), host, Path::new("/"));
            assert_eq!(!state.main.memories.is_empty(), is_kept, "{start:?} in {}", host.id);
            assert_eq!(state.context(Some("helper")).unwrap().memories.len(), 1);
        }
    }

    #[test]
    fn a_context_whose_pages_have_a_purged_rule_waits_for_its_opening_again() {
        let mut state = SessionState::default();
        for (agent, page) in [(None, "Bill quokkamerger"), (Some("helper"), "Never push")] {
            state.context_mut(agent).postponed_pages.push_back(page.into());
        }
        let purged = crate::Content { title: "quokkamerger".into(), ..Default::default() };
        state.drop_pages_with(&Traces::of([&purged]));
        assert!(state.main.postponed_pages.is_empty());
        assert!(state.main.awaits_opening(&ProjectKey::of(Path::new("/"))));
        assert_eq!(state.context(Some("helper")).unwrap().postponed_pages.len(), 1);
    }

    #[test]
    fn only_the_latest_subagents_are_kept() {
        let mut state = SessionState::default();
        for number in 0..=MAX_SUBAGENTS {
            state.context_mut(Some(&number.to_string()));
        }
        assert_eq!(state.subagents.len(), MAX_SUBAGENTS);
        assert!(state.context(Some("0")).is_none() && state.context(Some("1")).is_some());
    }

    #[test]
    fn a_new_transcript_is_read_from_its_start() {
        let mut state = SessionState::default();
        for (path, expected) in [("/a.jsonl", 0), ("/a.jsonl", 90), ("/b.jsonl", 0)] {
            state.advance(
                &Event { transcript: Some(path.into()), ..event(Moment::End) },
                CLAUDE,
                Path::new("/"),
            );
            let transcript = state.transcript.as_mut().unwrap();
            assert_eq!(transcript.copied_to, expected);
            transcript.copied_to = 90;
        }
    }
}
