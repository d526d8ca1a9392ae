//! Deciding what a hook does at each moment of a session.

use super::Search;
use crate::Store;
use crate::conversation::Question;
use crate::event::{Action, Capabilities, Event, Moment, Start};
use crate::handoff::{Due, Wish};
use crate::session::{ProjectKey, SessionState};
use crate::settings::Settings;

/// The steps of one hook, in order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan {
    /// The steps that the reply depends on.
    pub before_reply: Vec<Step>,
    /// The steps that run once the host has the reply, so that no fault in them can hold it back.
    pub after_reply: Vec<Step>,
}

impl Plan {
    /// Whether lost refs are mended and the backup is exchanged with first. That comes before an
    /// opening, which a new clone must not get empty, and at a session's end, after which the clone
    /// may be deleted. Other hooks have no time for it.
    pub fn needs_restored_stores(&self) -> bool {
        self.before_reply.iter().chain(&self.after_reply).any(|step| match step {
            Step::Deliver(request) => request.occasion != Occasion::Ongoing,
            Step::LearnLeftovers | Step::CleanUp => true,
            _ => false,
        })
    }
}

/// One thing for the engine to do. A step that fails does not stop the next.
#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Add the event to the journal.
    Record,
    /// Add to the journal what only the transcript shows: the agent's remarks, and denied calls.
    CopyTranscript,
    /// Mask the session's new secrets, if it has any, in what it stored earlier.
    MaskEarlier,
    /// Refresh the cache of the daemon's rules.
    FetchDaemonRules,
    /// Empty the host's rules file, since rules are switched off.
    ClearRulesFile,
    /// Inject rules and memories.
    Deliver(Request),
    /// Inject a hand-off, or say that there is one.
    GiveHandoff(Offer),
    /// Read the journal on into the session's hand-offs.
    WriteHandoff,
    /// Inject the passages of the history that answer the prompt, unless something else has.
    GivePassages(Question),
    /// Read the journal on into the history. If that is turned off, the entries are passed over, so
    /// that turning it on again does not store them.
    KeepTurns,
    /// Note the command line among the context's latest failures, and perhaps ask about one of those.
    Watch {
        /// Whether the agent may be asked.
        may_ask: bool,
    },
    /// Look for words worth keeping in the prompt, and perhaps ask about them or about a finding.
    Hear {
        /// Whether the agent may be asked.
        may_ask: bool,
    },
    /// Learn from this session's journal now, if the prompt had such words. The turn may never end.
    LearnWhatWasHeard,
    /// Learn from this session's journal.
    Learn,
    /// Learn from what any session of the project has left unread, as after a crash.
    LearnLeftovers,
    /// Import what has changed in Claude Code's own memory folder.
    FollowClaudeMemory,
    /// Tell the user what was kept since the last notice.
    Announce,
    /// Note that the host ran a hook, for `rutter doctor`.
    NoteRun,
    /// Start a sync of this store in the background.
    Sync(Store),
    /// Remove the session's journal, and the files of sessions that have long been idle.
    CleanUp,
}

/// What to inject.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    /// Where the context stands, which decides which rules are due.
    pub occasion: Occasion,
    /// Whether to inject the rules that are due.
    pub wants_rules: bool,
    /// Whether to inject the brief.
    pub wants_brief: bool,
    /// The searches for memories that concern this event.
    pub searches: Vec<Search>,
    /// The most bytes that the host takes from this hook.
    pub max_bytes: usize,
}

/// What the main agent's context may be given of hand-offs.
#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    /// What has been due since its start.
    pub due: Option<Due>,
    /// What the prompt says about going on with earlier work.
    pub wish: Option<Wish>,
}

/// Where a context stands. Its *opening* is the standing rules and the brief.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// The context starts, and gets its opening.
    Start {
        /// The page of rules that this hook carries. Page 0 is the start's own hook.
        page: usize,
        /// Whether the context still holds the pages of its last start.
        is_resumed: bool,
    },
    /// The context gets its opening with a prompt or a call: the host takes none at a start or
    /// after compaction, the index was not ready then, or the session has just entered another repository.
    LateOpening,
    /// The context has had its opening.
    Ongoing,
}

/// Plans the hook for `event`, which happens in `project`. `session` has already
/// [taken the event in](SessionState::advance).
pub fn plan(
    event: &Event,
    session: &SessionState,
    project: &ProjectKey,
    host: Capabilities,
    settings: &Settings,
) -> Plan {
    let context = session.context(event.agent.as_deref());
    let awaits_opening = context.is_some_and(|context| context.awaits_opening(project));
    let occasion = if awaits_opening { Occasion::LateOpening } else { Occasion::Ongoing };
    let is_main_agent = event.agent.is_none();

    let mut planner = Planner { host, settings, plan: Plan::default() };
    match &event.moment {
        Moment::Start(Start::Compacting) => return Plan::default(),
        Moment::Start(start) if is_main_agent => {
            planner.prepare_rules();
            planner.deliver_at_start(*start);
            planner.give_handoff(event, session);
            planner.after_reply_if_capturing([Step::LearnLeftovers]);
            planner.plan.after_reply.push(Step::NoteRun);
            planner.sync();
        }
        Moment::Start(start) => planner.deliver_at_start(*start),
        Moment::Prompt(prompt) => {
            planner.before_reply_if_capturing([Step::Record]);
            planner.after_reply_if_capturing([Step::MaskEarlier]);
            let stands_in_for_start = awaits_opening && !host.injects_at_start;
            let max_bytes =
                if stands_in_for_start { host.start_bytes } else { Capabilities::PORTABLE_BYTES };
            planner.deliver(occasion, Vec::from_iter(Search::for_prompt(&prompt.typed)), max_bytes);
            if is_main_agent {
                planner.give_handoff(event, session);
                planner.give_passages(&prompt.typed);
                let may_ask = settings.injects() && settings.capture.asks;
                planner.before_reply_if_capturing([Step::Hear { may_ask }]);
                planner.after_reply_if_capturing([Step::LearnWhatWasHeard]);
            }
        }
        Moment::Tool(call) => {
            planner.before_reply_if_capturing([Step::Record]);
            planner.after_reply_if_capturing([Step::MaskEarlier]);
            let searches = Search::for_call(&call.action, &settings.injection);
            planner.deliver(occasion, searches, Capabilities::PORTABLE_BYTES);
            planner.give_handoff(event, session);
            if matches!(call.action, Action::Shell(_)) && settings.injects() {
                let may_ask = settings.captures() && settings.capture.asks;
                planner.plan.before_reply.push(Step::Watch { may_ask });
            }
        }
        Moment::TurnEnd(_) if is_main_agent => {
            // Nothing is injected here, and the reply is the notice of what was learned.
            let steps = [
                Step::CopyTranscript,
                Step::Record,
                Step::MaskEarlier,
                Step::Learn,
                Step::Announce,
            ];
            planner.before_reply_if_capturing(steps);
            planner.write_handoff();
            planner.after_reply_if_capturing([Step::KeepTurns]);
            planner.plan.after_reply.push(Step::NoteRun);
        }
        Moment::TurnEnd(_) | Moment::Remark(_) | Moment::Todos(_) => {
            planner.before_reply_if_capturing([Step::Record]);
            planner.after_reply_if_capturing([Step::MaskEarlier]);
        }
        Moment::End if is_main_agent => {
            planner.after_reply_if_capturing([
                Step::CopyTranscript,
                Step::MaskEarlier,
                Step::Learn,
            ]);
            planner.write_handoff();
            planner.after_reply_if_capturing([Step::KeepTurns]);
            planner.plan.after_reply.extend([Step::CleanUp, Step::NoteRun]);
            planner.sync();
        }
        // An attempt goes to the guards, and never has a plan.
        Moment::End | Moment::Attempt(_) | Moment::OtherCall(_) => {}
    }
    planner.follow_claude_memory(event);
    planner.plan
}

/// Plans one of the further hooks of a start. It carries one page of rules, and does nothing else.
pub fn plan_extra_page(
    event: &Event,
    page: usize,
    host: Capabilities,
    settings: &Settings,
) -> Plan {
    let Moment::Start(start) = event.moment else { return Plan::default() };
    if page > host.extra_pages || !settings.gives_rules(host.id) {
        return Plan::default();
    }
    let mut planner = Planner { host, settings, plan: Plan::default() };
    if event.agent.is_none() {
        planner.prepare_rules();
    }
    planner.plan.before_reply.push(Step::Deliver(Request {
        occasion: Occasion::Start { page, is_resumed: start == Start::Resumed },
        wants_rules: true,
        wants_brief: false,
        searches: Vec::new(),
        max_bytes: host.start_bytes,
    }));
    planner.plan
}

/// Adds steps to a plan, as far as the host and the settings allow them.
struct Planner<'a> {
    host: Capabilities,
    settings: &'a Settings,
    plan: Plan,
}

impl Planner<'_> {
    fn before_reply_if_capturing(&mut self, steps: impl IntoIterator<Item = Step>) {
        if self.settings.captures() {
            self.plan.before_reply.extend(steps);
        }
    }

    fn after_reply_if_capturing(&mut self, steps: impl IntoIterator<Item = Step>) {
        if self.settings.captures() {
            self.plan.after_reply.extend(steps);
        }
    }

    fn prepare_rules(&mut self) {
        if !self.settings.gives_rules(self.host.id) {
            self.plan.before_reply.push(Step::ClearRulesFile);
        } else if self.settings.daemon.url.is_some() {
            self.plan.before_reply.push(Step::FetchDaemonRules);
        }
    }

    fn deliver_at_start(&mut self, start: Start) {
        if self.host.injects_at_start {
            let occasion = Occasion::Start { page: 0, is_resumed: start == Start::Resumed };
            self.deliver(occasion, Vec::new(), self.host.start_bytes);
        }
    }

    fn deliver(&mut self, occasion: Occasion, searches: Vec<Search>, max_bytes: usize) {
        let wants_rules = self.settings.gives_rules(self.host.id);
        let wants_memories = self.settings.injects();
        if wants_rules || wants_memories {
            self.plan.before_reply.push(Step::Deliver(Request {
                occasion,
                wants_rules,
                wants_brief: wants_memories && occasion != Occasion::Ongoing,
                searches: if wants_memories { searches } else { Vec::new() },
                max_bytes,
            }));
        }
    }

    /// Reading hand-offs takes time, so a context that is at work gets them only if its prompt points elsewhere.
    fn give_handoff(&mut self, event: &Event, session: &SessionState) {
        if event.agent.is_some() || !self.settings.hands_off() || !self.settings.injects() {
            return;
        }
        let wish = match &event.moment {
            Moment::Prompt(prompt) if !prompt.is_rejection => Some(Wish::of(&prompt.typed)),
            _ => None,
        };
        let can_inject = self.host.injects_at_start || wish.is_some();
        let due = session.context(None).and_then(|context| context.due).filter(|_| can_inject);
        let wish = wish.filter(|wish| !session.has_worked || wish.looks_elsewhere());
        if due.is_some() || wish.is_some() {
            self.plan.before_reply.push(Step::GiveHandoff(Offer { due, wish }));
        }
    }

    fn give_passages(&mut self, prompt: &str) {
        if self.settings.history.enabled && self.settings.injects() {
            self.plan.before_reply.extend(Question::in_prompt(prompt).map(Step::GivePassages));
        }
    }

    fn write_handoff(&mut self) {
        if self.settings.hands_off() {
            self.plan.after_reply.push(Step::WriteHandoff);
        }
    }

    /// Claude Code's memory is read where Claude stops working, so that the next host's opening has
    /// it. Any host's start catches up with what changed in other ways.
    fn follow_claude_memory(&mut self, event: &Event) {
        let is_due = match event.moment {
            Moment::Start(_) => true,
            Moment::TurnEnd(_) | Moment::End => self.host.writes_followed_memory,
            _ => false,
        };
        if is_due && event.agent.is_none() && self.settings.capture.claude_memory {
            self.after_reply_if_capturing([Step::FollowClaudeMemory]);
        }
    }

    fn sync(&mut self) {
        if self.settings.auto_sync {
            self.plan.after_reply.push(Step::Sync(Store::Team));
            if self.settings.user_remote.is_some() {
                self.plan.after_reply.push(Step::Sync(Store::User));
            }
        }
    }
}

#[cfg(test)]
mod tests;
