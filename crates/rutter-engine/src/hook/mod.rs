//! Carrying out the core's [plan](rutter_core::hook::plan) for one event.
//!
//! [`Hook::reply`] runs the steps that the reply depends on. The caller prints the reply, and then
//! [`Hook::finish`] runs the rest. So nothing that goes wrong in learning can hold back an injection.

mod activity;
mod announce;
mod conversations;
mod deliver;
mod follow;
mod guard;
mod handoff;
mod hear;
mod journal;
mod learn;
mod loaded;
mod mask;
mod project;
mod report;
mod warn;
mod watch;

use std::cell::OnceCell;
use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use rutter_core::Store;
use rutter_core::event::{Capabilities, Event, Reply, Transcript};
use rutter_core::hook::{self, Plan, Step};
use rutter_core::instructions::HostFiles;
use rutter_core::redact::Redactor;
use rutter_core::session::{Observation, TranscriptState};
use rutter_import::Loaded;
use rutter_store::{Checkout, FetchOutcome, Journal, LastRun, Project, Session, Sessions};
use tracing::debug;

pub use self::guard::answer_attempt;
pub(crate) use self::journal::missing_entries;
pub use self::report::{HookReport, Job, Task};
use crate::daemon_rules::DaemonRules;
use crate::learner::Source;
use crate::{Environment, Mode, Result, Rulebook, Workspace, secrets};

/// What the host gave a hook.
pub struct HookInput<'a> {
    /// What happened. Its `cwd` is absolute.
    pub event: Event,
    /// What the host lets a hook do.
    pub host: Capabilities,
    /// 0, or for one of the further hooks of a start, the page of rules that it carries.
    pub page: usize,
    /// Reads a transcript on from where the last read stopped.
    pub read_transcript: &'a dyn Fn(&TranscriptState) -> Option<Transcript>,
    /// Finds the hosts' own files.
    pub files: &'a dyn FindFiles,
}

/// Where the hosts keep their own files, which the engine does not know.
pub trait FindFiles {
    /// The files that the hook's host has loaded by the time of `event`, in a session that started in
    /// `start_dir`. `touched_paths` are those of the event's call.
    fn loaded(
        &self,
        project: &Project,
        start_dir: &Path,
        event: &Event,
        touched_paths: &[String],
    ) -> HostFiles;

    /// The folder of Claude Code's own memory of `project`.
    fn claude_memory(&self, project: &Project) -> Option<PathBuf>;
}

/// One run of a hook.
pub struct Hook<'a> {
    input: HookInput<'a>,
    workspace: Workspace,
    sessions: Sessions,
    session: Session,
    /// Knows every secret that the session had shown when it was made.
    redactor: Redactor,
    observation: Observation,
    /// What the host has from its own files. Most hooks have nothing to inject, and never ask.
    loaded: OnceCell<Loaded>,
    /// The journal's size before the event was added to it.
    entry_offset: u64,
    /// Whether the prompt has words that may be worth keeping.
    has_heard: bool,
    /// Whether a memory or a hand-off has answered the prompt.
    is_answered: bool,
    /// The estimated size of the memories in the reply.
    memory_tokens: usize,
    plan: Plan,
    reply: Reply,
    report: HookReport,
}

impl<'a> Hook<'a> {
    /// Finds the session and its project, takes the event into the session's state, and plans.
    pub fn new(mut input: HookInput<'a>, env: Environment) -> Self {
        let reported_cwd = input.event.cwd.clone();
        let project_at_cwd = env.project_at(&reported_cwd);
        let sessions = Sessions::new(&project_at_cwd);
        let mut session = sessions.open(&input.event.session.digest());
        input.event.cwd = session.state().call_dir(&input.event, input.host);

        let HookInput { event, host, page, .. } = &input;
        let start_dir = session.state().start_dir(event);
        let project = project::of_event(event, start_dir, &reported_cwd, project_at_cwd);
        let workspace = Workspace::open(project, env, Mode::Hook);
        let project = workspace.project();
        debug!(root = %project.root().display(), refusal = ?project.refusal(), "project");

        let mut report = HookReport::default();
        let plan = if *page == 0 {
            let secrets = secrets::exposed_by(event);
            let first_head = journal::first_head(&session, event, project);
            let updated = session.update_if_needed(|state| {
                state.advance(event, *host, &reported_cwd);
                state.enter(&project.key(), project.root(), first_head.as_ref());
                state.add_secrets(&secrets);
            });
            report.errors.extend(updated.err().map(Into::into));
            report.warnings = workspace.warnings().to_vec();
            hook::plan(event, session.state(), &project.key(), *host, workspace.settings())
        } else {
            hook::plan_extra_page(event, *page, *host, workspace.settings())
        };
        debug!(?plan);

        let redactor = secrets::redactor(project.root(), &session.state().secrets);
        let mut observation =
            workspace.with_observer(&redactor, |observer| observer.observe(event, workspace.now()));
        if *page == 0 && !workspace.settings().private_paths.is_empty() {
            let mut turn = session.state().private_turn;
            turn.screen(event, &mut observation);
            // The state is written only if this event changed it, so a parallel call cannot undo that.
            if turn != session.state().private_turn {
                let updated = session.update(|state| state.private_turn = turn);
                report.errors.extend(updated.err().map(Into::into));
            }
        }
        observation.entry.take_if(|entry| workspace.conversations().is_erased(&entry.session));
        let reply = Reply::default();
        Self {
            input,
            workspace,
            sessions,
            session,
            redactor,
            observation,
            loaded: OnceCell::new(),
            entry_offset: 0,
            has_heard: false,
            is_answered: false,
            memory_tokens: 0,
            plan,
            reply,
            report,
        }
    }

    /// Runs the steps that the reply depends on, and returns the reply.
    pub fn reply(&mut self) -> Reply {
        if self.plan.needs_restored_stores() {
            let restored = self.workspace.restore();
            self.note(restored);
        }
        for step in mem::take(&mut self.plan.before_reply) {
            self.run(&step);
        }
        self.announce_pause();
        let announced = self.announce_changes();
        self.note(announced);
        self.warn_of_faults();
        self.log_other_tokens();
        mem::take(&mut self.reply)
    }

    /// Runs the remaining steps.
    pub fn finish(mut self) -> HookReport {
        for step in mem::take(&mut self.plan.after_reply) {
            self.run(&step);
        }
        // The hook for page 0 meets the same conditions, and starts the jobs once.
        if self.input.page != 0 {
            self.report.jobs.clear();
        }
        self.report
    }

    /// Runs one step. The steps are independent, so a failure is noted and the next one runs.
    fn run(&mut self, step: &Step) {
        match panic::catch_unwind(AssertUnwindSafe(|| self.try_run(step))) {
            Ok(result) => drop(self.note(result)),
            // The process's panic hook has logged it. The likeliest cause is damage in the index.
            Err(_) => self.start_job(Task::Reindex),
        }
    }

    fn try_run(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Record => self.record(),
            Step::CopyTranscript => self.copy_transcript(),
            Step::MaskEarlier => self.mask_earlier(),
            Step::FetchDaemonRules => self.fetch_daemon_rules(),
            Step::ClearRulesFile => Rulebook::write_file(&self.workspace, self.input.host.id, ""),
            Step::Deliver(request) => self.deliver(request),
            Step::GiveHandoff(offer) => self.give_handoff(offer),
            Step::WriteHandoff => self.write_handoff(),
            Step::GivePassages(question) => self.give_passages(question),
            Step::KeepTurns => self.keep_turns(),
            Step::Watch { may_ask } => self.watch(*may_ask),
            Step::Hear { may_ask } => self.hear(*may_ask),
            Step::LearnWhatWasHeard if !self.has_heard => Ok(()),
            Step::Learn | Step::LearnWhatWasHeard => self.learn(),
            Step::LearnLeftovers => self.learn_leftovers(),
            Step::FollowClaudeMemory => self.follow_claude_memory(),
            Step::Announce => self.announce(),
            Step::NoteRun => {
                let last_run = LastRun::new(&self.workspace.env().data_dir, self.input.host.id);
                Ok(last_run.record(self.workspace.now())?)
            }
            Step::Sync(store) => {
                self.start_job(Task::Sync(*store));
                Ok(())
            }
            Step::CleanUp => self.clean_up(),
        }
    }

    fn record(&mut self) -> Result<()> {
        let Some(entry) = &self.observation.entry else { return Ok(()) };
        let line = self.redactor.json(entry);
        let project = self.workspace.project();
        let journal = self.journal_in(project);
        let noted = journal::note_head(&journal, entry, project, &mut self.session);
        self.entry_offset = journal.size();
        journal::append(&journal, &[line], project, &mut self.session).and(noted)
    }

    fn fetch_daemon_rules(&mut self) -> Result<()> {
        let Some(rules) = DaemonRules::of(&self.workspace) else { return Ok(()) };
        let outcome = rules.refresh_at_start(&self.input.event.session, self.input.page);
        // The hook for page 0 gets the same outcome, and reports it.
        if self.input.page != 0 {
            return Ok(());
        }
        let outcome = outcome?;
        debug!(?outcome, "asked the daemon for rules");
        if let FetchOutcome::Slow(problem) | FetchOutcome::Failed(problem) = &outcome {
            let which = if rules.cache().is_filled() { "only cached" } else { "no" };
            self.reply.add_notice(&format!("Rutter has {which} rules from {problem}."));
        }
        if matches!(outcome, FetchOutcome::TooLarge | FetchOutcome::Slow(_)) {
            self.start_job(Task::Sync(Store::Daemon));
        }
        Ok(())
    }

    /// This session as a source of lessons in `workspace`.
    fn source(&self, workspace: &Workspace) -> Source {
        let session = self.input.event.session.digest();
        let is_fresh_checkout = Checkout::of(workspace.project()).is_fresh_for(&session);
        Source { host: self.input.host.id, is_fresh_checkout }
    }

    fn journal_in(&self, project: &Project) -> Journal {
        Journal::new(project, self.input.event.session.digest())
    }

    /// The value of `result`, or `None` after its error has been added to the report.
    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        self.report.note(result, self.workspace.project())
    }

    fn start_job(&mut self, task: Task) {
        self.report.add_job(task, self.workspace.project());
    }
}
