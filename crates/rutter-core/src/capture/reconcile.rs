//! Deciding how a session's findings change an existing memory.
//!
//! Journals are read with some overlap and transcripts may be read twice, so every function here
//! returns `None` for a finding that it has already applied.

use super::{Lesson, Setback};
use crate::session::journal::Entry;
use crate::{Content, Evidence, Kind, Memory, Origin, State};

/// By how much a fix must outscore the known one to replace it.
const REPLACEMENT_MARGIN: f32 = 0.1;

/// However often a fix has worked, it is retired once it has failed in this many sessions.
const MAX_REFUTATIONS: usize = 2;

/// The change to record for a memory.
#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// The memory proved true again in these calls.
    Confirm(Vec<Evidence>),
    /// The memory gets this new content.
    Revise(Box<Content>),
}

/// Decides what changes when the lesson behind `memory` is learned again.
pub fn relearned(memory: &Memory, lesson: &Lesson) -> Option<Verdict> {
    let known = &memory.content;
    let new = &lesson.content;
    if new.evidence.iter().all(|evidence| known.evidence.contains(evidence)) {
        return None;
    }
    let mut revised = if should_replace(memory, lesson) {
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

/// Whether `content` is a blocker that capture created. A memory with a fix can only be a blocker
/// because a person made it one.
fn is_captured_blocker(content: &Content) -> bool {
    content.kind == Kind::Blocker && content.origin == Origin::Capture && content.fix.is_none()
}

/// Whether `lesson` should replace the content of `memory`. Text that a person has reworded is
/// never replaced.
fn should_replace(memory: &Memory, lesson: &Lesson) -> bool {
    let known = &memory.content;
    if known.origin != Origin::Capture {
        return false;
    }
    let is_later = lesson.at >= memory.updated;
    match (&known.fix, &lesson.content.fix) {
        (Some(old), Some(new)) => {
            let is_better =
                new.score >= old.score + REPLACEMENT_MARGIN && known.state == State::Active;
            let is_undone = old.marks.iter().any(|mark| lesson.undone.contains(mark));
            let has_failed = is_undone || !old.refuted.is_empty();
            is_better || is_later && has_failed
        }
        (None, Some(_)) => true,
        (Some(_), None) => false,
        // A closed blocker is reopened when its failure comes back.
        (None, None) => is_later && known.kind == Kind::Blocker && known.state == State::Retired,
    }
}

/// Decides what changes when the failure behind `memory` happens again. That refutes the fix if the
/// command had applied it, and otherwise confirms the memory.
pub fn recurred(memory: &Memory, setback: &Setback) -> Option<Verdict> {
    let known = &memory.content;
    let is_followed = |marks: &[String]| {
        !marks.is_empty() && marks.iter().all(|mark| setback.despite.contains(mark))
    };
    let Some(mut fix) = known.fix.clone().filter(|fix| is_followed(&fix.marks)) else {
        return confirmation(known, std::slice::from_ref(&setback.evidence));
    };
    let is_counted = fix.refuted.iter().any(|earlier| earlier.session == setback.evidence.session);
    let is_first_session =
        known.evidence.first().is_some_and(|first| first.session == setback.evidence.session);
    if is_counted || is_first_session || setback.at < memory.updated {
        return None;
    }
    fix.refuted.push(setback.evidence.clone());
    let should_retire = fix.refuted.len() >= known.sessions().min(MAX_REFUTATIONS)
        && known.origin == Origin::Capture;
    let state = if should_retire { State::Retired } else { known.state };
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

/// Confirms a memory, unless the session has confirmed it already or saw its fix fail.
fn confirmation(known: &Content, evidence: &[Evidence]) -> Option<Verdict> {
    let session = &evidence.first()?.session;
    let refuted = known.fix.iter().flat_map(|fix| &fix.refuted);
    let is_new = known.evidence.iter().chain(refuted).all(|seen| seen.session != *session);
    if !is_new || known.state != State::Active {
        return None;
    }
    Some(Verdict::Confirm(evidence.to_vec()))
}
