//! What a session's findings mean for a memory that is already there.
//!
//! Journals are read with some overlap and transcripts may be read twice, so every rule here gives
//! nothing the second time.

use super::{Lesson, Setback};
use crate::session::journal::Entry;
use crate::{Content, Evidence, Kind, Memory, Origin, State};

/// By how much a fix must outscore the known one to replace it.
const BETTER: f32 = 0.1;

/// However often a fix has worked, it is retired once it has failed in this many sessions.
const MAX_REFUTATIONS: usize = 2;

/// What to record of a memory.
#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// It proved true again.
    Confirm(Vec<Evidence>),
    /// It should now say this.
    Revise(Box<Content>),
}

/// `lesson` was learned again.
pub fn relearned(memory: &Memory, lesson: &Lesson) -> Option<Verdict> {
    let (known, new) = (&memory.content, &lesson.content);
    if new.evidence.iter().all(|evidence| known.evidence.contains(evidence)) {
        return None;
    }
    let mut revised = if is_outdone(memory, lesson) {
        // A person may have set any of these, so capture leaves them as they are. It changes the
        // kind only of a blocker of its own, which has now been solved.
        Content {
            kind: if is_captured_blocker(known) { new.kind } else { known.kind },
            severity: known.severity,
            tags: known.tags.clone(),
            paths: known.paths.clone(),
            unknown: known.unknown.clone(),
            ..new.clone()
        }
    } else {
        Content { evidence: [&known.evidence[..], &new.evidence].concat(), ..known.clone() }
    };
    revised.cues = known.cues.clone();
    revised.cues.absorb(&new.cues);
    let is_same = Content { evidence: known.evidence.clone(), ..revised.clone() } == *known;
    if is_same { confirmation(known, &new.evidence) } else { Some(Verdict::Revise(revised.into())) }
}

/// Whether capture made `content` a blocker. A lesson with a fix is one only if a person said so.
fn is_captured_blocker(content: &Content) -> bool {
    content.kind == Kind::Blocker && content.origin == Origin::Capture && content.fix.is_none()
}

/// Whether `lesson` should be told in place of `memory`. What a person has reworded stays.
fn is_outdone(memory: &Memory, lesson: &Lesson) -> bool {
    let (known, is_later) = (&memory.content, lesson.at >= memory.updated);
    known.origin == Origin::Capture
        && match (&known.fix, &lesson.content.fix) {
            (Some(old), Some(new)) => {
                let is_undone = old.marks.iter().any(|mark| lesson.undone.contains(mark));
                new.score >= old.score + BETTER && known.state == State::Active
                    || is_later && (is_undone || !old.refuted.is_empty())
            }
            (None, Some(_)) => true,
            (Some(_), None) => false,
            (None, None) => {
                is_later && known.kind == Kind::Blocker && known.state == State::Retired
            }
        }
}

/// The failure that `memory` is about happened again. In spite of its fix, that counts against it.
pub fn recurred(memory: &Memory, setback: &Setback) -> Option<Verdict> {
    let known = &memory.content;
    let is_followed = |marks: &[String]| {
        !marks.is_empty() && marks.iter().all(|mark| setback.despite.contains(mark))
    };
    let Some(mut fix) = known.fix.clone().filter(|fix| is_followed(&fix.marks)) else {
        return confirmation(known, std::slice::from_ref(&setback.evidence));
    };
    let is_counted = fix.refuted.iter().any(|earlier| earlier.session == setback.evidence.session);
    let taught_it =
        known.evidence.first().is_some_and(|first| first.session == setback.evidence.session);
    if is_counted || taught_it || setback.at < memory.updated {
        return None;
    }
    fix.refuted.push(setback.evidence.clone());
    let is_spent = fix.refuted.len() >= known.sessions().min(MAX_REFUTATIONS)
        && known.origin == Origin::Capture;
    let state = if is_spent { State::Retired } else { known.state };
    Some(Verdict::Revise(Content { fix: Some(fix), state, ..known.clone() }.into()))
}

/// Closes a blocker whose command has since passed, given each passing command's shape.
pub fn passed(blocker: &Memory, passes: &[(String, &Entry)]) -> Option<Verdict> {
    let known = &blocker.content;
    if !is_captured_blocker(known) || known.state != State::Active {
        return None;
    }
    let is_blocked = |shape: &String| {
        known.cues.commands.iter().any(|failed| crate::text::find_phrase(shape, failed).is_some())
    };
    let (_, entry) = passes.iter().find(|(shape, entry)| {
        let is_own_session =
            known.evidence.last().is_some_and(|last| last.session == entry.session.as_str());
        is_blocked(shape)
            && (entry.at > blocker.updated || entry.at == blocker.updated && !is_own_session)
    })?;
    let evidence = [&known.evidence[..], &[entry.evidence()]].concat();
    Some(Verdict::Revise(Content { state: State::Retired, evidence, ..known.clone() }.into()))
}

/// One session confirms a memory once, and one in which the fix failed does not.
fn confirmation(known: &Content, evidence: &[Evidence]) -> Option<Verdict> {
    let session = &evidence.first()?.session;
    let refuted = known.fix.iter().flat_map(|fix| &fix.refuted);
    let is_new = known.evidence.iter().chain(refuted).all(|seen| seen.session != *session);
    (is_new && known.state == State::Active).then(|| Verdict::Confirm(evidence.to_vec()))
}
