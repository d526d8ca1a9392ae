//! What Rutter does at each moment of a conversation.

use std::collections::{BTreeMap, BTreeSet};

use rutter_core::Store;
use rutter_core::event::{Capabilities, Event, Moment, Reply};
use rutter_core::recall::Cue;
use rutter_core::recall::render::Layout;
use rutter_core::redact::Redactor;
use rutter_core::text::counted;
use rutter_store::{FetchOutcome, Index, IndexCheck, LastRun, Queue, Sessions, TimeBudget};

use crate::deliver::Audience;
use crate::flush::Transcript;
use crate::learn::Learned;
use crate::{Engine, Error, Result, StoreError};

/// What came of an event. The parts of the work do not depend on each other, so there is a reply
/// even if some of them failed.
#[derive(Debug, Default)]
pub struct Handled {
    /// What to tell the host.
    pub reply: Reply,
    /// What went wrong.
    pub errors: Vec<Error>,
    /// What is left for a process that nobody waits for.
    pub chores: BTreeSet<Chore>,
}

/// Work that takes longer than a hook may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chore {
    /// [`Engine::reindex`].
    Reindex,
    /// [`Engine::tidy`].
    Tidy,
    /// [`Engine::sync_team`], [`Engine::sync_user`] or [`Engine::pull_rules`].
    Sync(Store),
}

impl Handled {
    fn lacks_git(&self) -> bool {
        self.errors.iter().any(|error| matches!(error, Error::Store(StoreError::NoGit(_))))
    }

    fn note<T>(&mut self, result: Result<T, impl Into<Error>>) -> Option<T> {
        match result.map_err(Into::into) {
            Ok(value) => return Some(value),
            Err(Error::Store(StoreError::TooMuchForAHook)) => {
                self.chores.insert(Chore::Reindex);
            }
            Err(error) => {
                self.chores.extend(
                    matches!(error, Error::Store(StoreError::Index(_))).then_some(Chore::Reindex),
                );
                self.errors.push(error);
            }
        }
        None
    }
}

impl Engine {
    /// Answers an event.
    pub fn on(&self, event: &Event, host: Capabilities, transcript: Transcript<'_>) -> Handled {
        let (settings, mut handled) = (&self.env.settings, Handled::default());
        let Some(redactor) = handled.note(self.session_redactor(event)) else { return handled };
        let (queue, sessions) = (Queue::new(&self.project), Sessions::new(&self.project));
        let seen = self.observe(event, self.env.now, &redactor);
        for step in seen.steps.iter().filter(|_| settings.captures()) {
            handled.note(queue.push(&event.session, &redactor.json(step)));
        }

        let is_boundary = event.agent.is_none()
            && matches!(event.moment, Moment::Start { .. } | Moment::TurnEnd { .. } | Moment::End);
        if is_boundary && settings.captures() {
            let learned = handled.note(self.flush(&event.session, transcript)).unwrap_or_default();
            handled.reply.notice = notice(&learned).filter(|_| event.moment != Moment::End);
            handled.chores.extend(
                (!learned.kept.is_empty() && settings.chat_model.is_some()).then_some(Chore::Tidy),
            );
        }
        match event.moment {
            // Where the next prompt opens a conversation, one that is resumed is opened again too.
            Moment::Start { keeps_context } if !keeps_context || !host.speaks_at_start => {
                handled.note(sessions.reset(&event.session, event.agent.as_deref()));
            }
            Moment::End => {
                handled.note(queue.close(&event.session).and_then(|()| sessions.prune()));
            }
            _ => {}
        }

        if is_boundary {
            handled.note(LastRun::new(&self.env.data_dir, host.id).record(self.env.now));
            if settings.auto_sync && !matches!(event.moment, Moment::TurnEnd { .. }) {
                handled.chores.insert(Chore::Sync(Store::Team));
                handled
                    .chores
                    .extend(settings.user_remote.is_some().then_some(Chore::Sync(Store::User)));
            }
        }

        let has_audience = match event.moment {
            Moment::Start { .. } => host.speaks_at_start,
            Moment::Prompt(_) | Moment::Tool(_) => true,
            Moment::Remark(_) | Moment::TurnEnd { .. } | Moment::End => false,
        };
        let is_start = matches!(event.moment, Moment::Start { .. });
        if is_start && !self.gives_rules(host.id) {
            handled.note(self.write_rules(host.id, ""));
        }
        if is_start && self.gives_rules(host.id) {
            self.take_served_rules(event, 0, &mut handled);
        }
        if !has_audience || !(settings.injects() || self.gives_rules(host.id)) {
            return handled;
        }
        let index = self.index_for(event, &mut handled).or_else(|| self.last_index(&handled));
        if is_start && event.agent.is_none() {
            report_damage(index.as_ref(), &mut handled);
        }
        if let Some(index) = index {
            let room = Capabilities::PORTABLE_BYTES;
            let audience =
                Audience { engine: self, index: &index, event, host, redactor: &redactor, room };
            self.address(audience, &seen.cue, &mut handled);
        } else if is_start {
            handled.note(sessions.owe_opening(&event.session, event.agent.as_deref()));
        }
        handled
    }

    /// Answers one of the further hooks of a start, which only carry a page of rules each.
    pub fn page(&self, event: &Event, host: Capabilities, number: usize) -> Handled {
        let mut handled = Handled::default();
        if !matches!(event.moment, Moment::Start { .. }) || !self.gives_rules(host.id) {
            return handled;
        }
        // The start's own hook tells the user how this went.
        self.take_served_rules(event, number, &mut Handled::default());
        if let Some(index) =
            handled.note(self.current_index()).or_else(|| self.last_index(&handled))
        {
            let redactor = &Redactor::default();
            let audience = Audience { engine: self, index: &index, event, host, redactor, room: 0 };
            handled.reply.context = handled.note(audience.page_of_rules(number)).flatten();
        }
        // The start's own hook sees to the chores.
        Handled { chores: BTreeSet::new(), ..handled }
    }

    /// Refreshes the cache of the daemon's rules. A subagent gets those of its session.
    fn take_served_rules(&self, event: &Event, page: usize, handled: &mut Handled) {
        let asked = event.agent.is_none().then(|| self.ask_for_rules(&event.session, page));
        let Some(attempt) = asked.and_then(|asked| handled.note(asked)) else { return };
        if matches!(attempt, FetchOutcome::TooLarge | FetchOutcome::Slow(_)) {
            handled.chores.insert(Chore::Sync(Store::Daemon));
        }
        if let FetchOutcome::Slow(problem) | FetchOutcome::Failed(problem) = attempt {
            let is_cached = self.rule_cache().is_some_and(|cache| cache.is_filled());
            let has = if is_cached { "only cached" } else { "no" };
            let notice = format!("Rutter has {has} rules from {problem}.");
            handled.reply.add(Reply { context: None, notice: Some(notice) });
        }
    }

    /// Rules come first, and memories take the room that they leave.
    fn address(&self, mut audience: Audience<'_>, cue: &Cue, handled: &mut Handled) {
        let Event { session, agent, moment, .. } = audience.event;
        let is_owed = Sessions::new(&self.project).take_owed_opening(session, agent.as_deref());
        if is_owed && !matches!(moment, Moment::Start { .. }) {
            let start_bytes = Capabilities::PORTABLE_BYTES;
            audience.host = Capabilities { start_bytes, extra_pages: 0, ..audience.host };
        }
        let host = audience.host;
        let is_opening = match moment {
            Moment::Start { .. } => true,
            Moment::Prompt(_)
                if !host.speaks_at_start && (audience.index.size() > 0 || self.has_daemon()) =>
            {
                let is_first = audience.told().and_then(|mut told| Ok(told.mark("opened")?));
                handled.note(is_first).unwrap_or(true)
            }
            _ => is_owed,
        };
        if self.gives_rules(host.id) {
            let rules = if is_opening {
                audience.opening_rules()
            } else {
                audience.due_rules(cue).map(|context| Reply { context, notice: None })
            };
            let rules = handled.note(rules).unwrap_or_default();
            handled.reply.add(rules);
        }
        if !self.env.settings.injects() {
            return;
        }
        let limit = if is_opening { host.start_bytes } else { Capabilities::PORTABLE_BYTES };
        let room = |reply: &Reply| {
            limit.saturating_sub(reply.context.as_ref().map_or(0, |text| text.len() + 1))
        };
        audience.room = room(&handled.reply);
        let answer = match moment {
            Moment::Prompt(prompt) => audience.answer(prompt),
            Moment::Tool(call) => audience.warn(&call.action, cue),
            _ => Ok(None),
        };
        let context = handled.note(answer).flatten();
        handled.reply.add(Reply { context, notice: None });
        if is_opening && room(&handled.reply) >= Layout::Brief.budget() {
            let context = handled.note(audience.brief()).flatten();
            handled.reply.add(Reply { context, notice: None });
        }
    }

    /// What is indexed already can be told without git.
    fn last_index(&self, handled: &Handled) -> Option<Index> {
        handled.lacks_git().then(|| self.stores.last_index())?
    }

    /// The start of a conversation has time to check the index, and what became of anchored files.
    fn index_for(&self, event: &Event, handled: &mut Handled) -> Option<Index> {
        if !matches!(event.moment, Moment::Start { .. }) {
            return handled.note(self.index(IndexCheck::Opens));
        }
        // The hooks of a start must see the same rules, so none takes an index that is behind. Where
        // nothing can be written, this one is built in memory. If it fails, the last step says why.
        let current = self.current_index().ok();
        if event.agent.is_none()
            && let Some(index) = handled.note(self.index(IndexCheck::Quick))
        {
            let followed = handled.note(self.stores.refresh_anchors(&index, TimeBudget::HookRead));
            return Some(followed.flatten().unwrap_or(index));
        }
        current.or_else(|| handled.note(self.index(IndexCheck::Opens)))
    }
}

fn report_damage(index: Option<&Index>, handled: &mut Handled) {
    let damage = index.map(Index::damage).unwrap_or_default();
    if !damage.is_empty() || handled.lacks_git() {
        let notice = "Rutter cannot read one of its stores. See `rutter doctor`.".to_owned();
        handled.reply.add(Reply { context: None, notice: Some(notice) });
    }
    for error in damage {
        // The store may have been mended since.
        handled.chores.insert(Chore::Reindex);
        handled.errors.push(error.into());
    }
}

fn notice(learned: &Learned) -> Option<String> {
    let mut kinds = BTreeMap::<_, usize>::new();
    for memory in &learned.kept {
        *kinds.entry(memory.content.kind).or_default() += 1;
    }
    let counts: Vec<_> = kinds.iter().map(|(kind, &count)| counted(count, kind.as_str())).collect();
    (!counts.is_empty()).then(|| format!("Rutter kept {}. See `rutter list`.", counts.join(", ")))
}
