//! Rewriting a session's hand-offs, and giving a context those that it should have.

use rutter_core::event::Capabilities;
use rutter_core::handoff::{Due, Urge, Wish, render};
use rutter_core::hook::Offer;
use rutter_store::Handoffs;
use tracing::debug;

use super::Hook;
use crate::{HandoffReader, Result};

/// The room that is left for an ask, which may follow in the same reply.
const ASK_RESERVE: usize = 320;

impl Hook<'_> {
    /// Reads the session's journal on into its hand-offs, in each project that it has visited.
    pub(super) fn write_handoff(&mut self) -> Result<()> {
        let visited = self.other_visited_projects();
        let workspaces = [&self.workspace].into_iter().chain(&visited);
        for workspace in workspaces.filter(|workspace| workspace.settings().hands_off()) {
            let reader = HandoffReader::new(workspace, self.input.read_transcript);
            reader.update_own(&self.journal_in(workspace.project()), false)?;
        }
        Ok(())
    }

    /// Adds what `offer` names to the reply. What is due and finds no room waits for the next hook.
    pub(super) fn give_handoff(&mut self, offer: &Offer) -> Result<()> {
        let has_answered = match &offer.wish {
            Some(wish) => self.answer_wish(wish)?,
            None => false,
        };
        // A hand-off on the subject may still lack the answer to a question, which an earlier turn has.
        let is_question = offer.wish.as_ref().is_some_and(|wish| wish.urge == Urge::AboutThePast);
        self.is_answered |= has_answered && !is_question;
        let Some(due) = offer.due else { return Ok(()) };
        let reader = HandoffReader::new(&self.workspace, self.input.read_transcript);
        let text = match due {
            Due::Mention if has_answered => None,
            Due::Mention => {
                let candidates = reader.latest_candidates(&self.input.event.session.digest());
                candidates.recent().map(|handoff| {
                    render::mention(
                        handoff,
                        self.workspace.settings().roster(),
                        self.workspace.now(),
                    )
                })
            }
            Due::OwnWork => {
                let work = reader.update_own(&self.journal_in(self.workspace.project()), true)?;
                let room = self.room_for_handoff().max(render::MIN_BYTES);
                work.handoffs.last().and_then(|handoff| render::own_work(handoff, room))
            }
        };
        if text.as_ref().is_some_and(|text| text.len() > self.room_for_handoff()) {
            return Ok(());
        }
        // Of several parallel hooks, only one finds it still due.
        let was_due = self.session.update(|state| state.context_mut(None).due.take().is_some())?;
        if let Some(text) = text.filter(|_| was_due) {
            debug!(?due, bytes = text.len(), "injected");
            self.reply.add_context(text.trim_end());
        }
        Ok(())
    }

    /// Returns whether a hand-off answered.
    fn answer_wish(&mut self, wish: &Wish) -> Result<bool> {
        let session = &self.input.event.session;
        let own = self.session.state().has_worked.then_some(session);
        let reader = HandoffReader::new(&self.workspace, self.input.read_transcript);
        let candidates = reader.candidates(Some(&session.digest()));
        let is_new = |digest| !self.context().handoffs.contains(&digest);
        let Some(handoff) = candidates.answer(wish, own).filter(|it| is_new(it.digest())) else {
            return Ok(false);
        };
        let now = self.workspace.now();
        let roster = self.workspace.settings().roster();
        let room = self.room_for_handoff();
        debug!(urge = ?wish.urge, session = %handoff.session, room, "hand-off");
        if room >= render::MIN_BYTES {
            let text =
                render::account(&reader.account(&candidates, handoff, own), roster, now, room);
            self.reply.add_context(text.trim_end());
            self.session
                .update(|state| state.context_mut(None).handoffs.insert(handoff.digest()))?;
        } else if let Some(line) =
            Some(render::mention(handoff, roster, now)).filter(|it| it.len() <= room)
        {
            self.reply.add_context(&line);
        }
        let takes_over = wish.urge == Urge::TakeOver || wish.urge == Urge::GoOn && own.is_none();
        if takes_over && handoff.session != *session {
            Handoffs::new(self.workspace.project()).update(&session.digest(), |work| {
                work.carry_on(handoff);
                Ok(self.redactor.clone())
            })?;
        }
        Ok(true)
    }

    fn room_for_handoff(&self) -> usize {
        self.room().min(render::MAX_BYTES)
    }

    /// The bytes that the reply still has room for.
    pub(super) fn room(&self) -> usize {
        let used = self.reply.context.as_ref().map_or(0, |text| text.len() + 1);
        // A reply that is already past the portable size is one of a host that takes more.
        let is_large = used > Capabilities::PORTABLE_BYTES;
        let limit =
            if is_large { self.input.host.start_bytes } else { Capabilities::PORTABLE_BYTES };
        limit.saturating_sub(used + ASK_RESERVE)
    }
}
