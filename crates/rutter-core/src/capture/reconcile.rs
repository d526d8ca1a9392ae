//! Deciding how a session's findings change an existing memory.
//!
//! Journals are read with some overlap and transcripts may be read twice, so every function here
//! returns `None` for a finding that it has already applied.

use super::findings::{Occurrence, Pass};
use super::lesson::STEP_MARK;
use super::{Cause, Lesson, Setting};
use crate::{Content, Evidence, Fix, Kind, Memory, Origin, State, Store};

/// However often a fix has worked, it is retired once it has failed in this many sessions.
const MAX_REFUTATIONS: usize = 2;

/// A lesson is retired once its command has passed without it in this many sessions, or in one more
/// if the lesson was seen in several.
const MIN_NEEDLESS_SESSIONS: usize = 2;

/// The change to record for a memory.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Update {
    /// The memory proved true again in these calls.
    Confirm(Vec<Evidence>),
    /// The memory gets this new content.
    Revise(Box<Content>),
}

/// Whether `lesson` found the fix that `known` holds. A pack's cure, and a fix in someone's own
/// words, have no marks to differ from.
pub(super) fn has_same_fix(known: &Content, lesson: &Lesson) -> bool {
    let marks = known.fix.as_ref().map_or(&[][..], |fix| &fix.marks);
    marks.is_empty() || marks.iter().any(|mark| lesson.marks().contains(mark))
}

/// Decides what changes when the lesson behind `memory` is learned again, and is proven.
pub(super) fn relearned(memory: &Memory, lesson: &Lesson) -> Option<Update> {
    let known = &memory.content;
    let new = &lesson.content;
    let is_blocker_solved = is_captured_blocker(known) && new.fix.is_some();
    if !is_blocker_solved && new.evidence.iter().all(|seen| known.evidence.contains(seen)) {
        return None;
    }
    let mut revised = if should_replace(memory, lesson) {
        // A person may have set any of these, so capture leaves them as they are. It changes the
        // kind only of a blocker of its own, which has now been solved.
        Content {
            kind: if is_captured_blocker(known) { new.kind } else { known.kind },
            severity: known.severity,
            tags: known.tags.clone(),
            paths: [&known.paths[..], &new.paths].concat(),
            unknown: known.unknown.clone(),
            ..new.clone()
        }
    } else if has_same_fix(known, lesson) && known.state == State::Active {
        Content { evidence: [&known.evidence[..], &new.evidence].concat(), ..known.clone() }
    } else {
        // Another fix says nothing for this one.
        return None;
    };
    revised.cues = known.cues.clone();
    revised.cues.absorb(&new.cues);
    let is_same = Content { evidence: known.evidence.clone(), ..revised.clone() } == *known;
    if is_same { confirmation(known, &new.evidence) } else { Some(Update::Revise(revised.into())) }
}

/// Whether `content` is a blocker that capture created. A memory with a fix can only be a blocker
/// because a person made it one.
fn is_captured_blocker(content: &Content) -> bool {
    content.kind == Kind::Blocker && content.origin == Origin::Capture && content.fix.is_none()
}

/// Whether `lesson` should replace the content of `memory`. Text that someone has written is never
/// replaced, and nor is a fix that nothing has spoken against.
fn should_replace(memory: &Memory, lesson: &Lesson) -> bool {
    let known = &memory.content;
    if known.origin != Origin::Capture {
        return false;
    }
    let is_later = lesson.at >= memory.updated;
    match (&known.fix, &lesson.content.fix) {
        (Some(old), Some(new)) => {
            let is_undone = old.marks.iter().any(|mark| lesson.undone.contains(mark));
            let was_needless = known.state == State::Retired && !old.needless.is_empty();
            let has_failed = is_undone || !old.refuted.is_empty() || was_needless;
            let is_only_seen_once = known.sessions() == 1 && known.state == State::Active;
            is_later && has_failed || is_only_seen_once && new.score > old.score
        }
        (None, Some(_)) => true,
        (Some(_), None) => false,
        // A closed blocker is reopened when its failure comes back.
        (None, None) => is_later && known.kind == Kind::Blocker && known.state == State::Retired,
    }
}

/// Refutes the fix of `memory`, if `failure` happened although the command had applied it.
pub(super) fn refuted(memory: &Memory, failure: &Occurrence) -> Option<Update> {
    let known = &memory.content;
    let mut fix = known.fix.clone().filter(|fix| failure.has_applied(&fix.marks))?;
    let is_counted = fix.refuted.iter().any(|earlier| earlier.session == failure.evidence.session);
    let is_later = failure.at >= memory.updated && !known.evidence.contains(&failure.evidence);
    if is_counted || !is_later {
        return None;
    }
    fix.refuted.push(failure.evidence.clone());
    let is_beaten = fix.refuted.len() >= known.sessions().min(MAX_REFUTATIONS);
    Some(with_fix(known, fix, is_beaten && known.origin == Origin::Capture))
}

/// Decides what changes when the failure behind `memory` happens again, and no other fix was found.
pub(super) fn recurred(
    memory: &Memory,
    failure: &Occurrence,
    setting: &Setting<'_>,
) -> Option<Update> {
    let known = &memory.content;
    // A test runner's stock words are the same whatever went wrong.
    if failure.cause == Cause::Code {
        return None;
    }
    let confirmation = confirmation(known, std::slice::from_ref(&failure.evidence))?;
    let Some(old) = &known.fix else { return Some(confirmation) };
    // A step that a checkout needs a second time is not one that it needs only once.
    let once = old.once && setting.is_fresh_checkout;
    let fix = Fix { once, needless: Vec::new(), ..old.clone() };
    if fix == *old {
        return Some(confirmation);
    }
    let evidence = [&known.evidence[..], std::slice::from_ref(&failure.evidence)].concat();
    Some(Update::Revise(Content { fix: Some(fix), evidence, ..known.clone() }.into()))
}

/// Decides what changes when the command behind `memory` passes as it once failed.
pub(super) fn passed(memory: &Memory, pass: &Pass, setting: &Setting<'_>) -> Option<Update> {
    let known = &memory.content;
    let is_own_session = |seen: &Evidence| seen.session == pass.evidence.session;
    let is_later = pass.at > memory.updated
        || pass.at == memory.updated && !known.evidence.last().is_some_and(is_own_session);
    if known.state != State::Active || !is_later {
        return None;
    }
    if is_captured_blocker(known) {
        let evidence = [&known.evidence[..], std::slice::from_ref(&pass.evidence)].concat();
        let closed = Content { state: State::Retired, evidence, ..known.clone() };
        return Some(Update::Revise(closed.into()));
    }
    let mut fix = known.fix.clone().filter(|_| known.origin != Origin::Person)?;
    let is_machine = memory.store == Store::Machine;
    let is_same_place = (is_machine || fix.folder == pass.folder)
        && fix.host.as_deref().is_none_or(|host| host == setting.host.as_str());
    let may_have_had_fix = pass.has_unknown_variables
        || fix.marks.iter().any(|mark| pass.after.contains(variable_in(mark).unwrap_or(mark)));
    if !is_same_place || may_have_had_fix || fix.once || fix.needless.iter().any(is_own_session) {
        return None;
    }
    fix.needless.push(pass.evidence.clone());
    // One run of a program shows that this machine has it now.
    let is_ended = is_machine
        || fix.needless.len() >= MIN_NEEDLESS_SESSIONS + usize::from(known.sessions() > 1);
    // A step may only be needless because its effect lasts, so it is still given with its error.
    let is_step = fix.marks.iter().any(|mark| mark.starts_with(STEP_MARK));
    fix.once = is_ended && is_step;
    Some(with_fix(known, fix, is_ended && !is_step))
}

/// The name of the variable in a mark such as `make: CC=clang`.
fn variable_in(mark: &str) -> Option<&str> {
    Some(mark.split_once(": ")?.1.split_once('=')?.0)
}

fn with_fix(known: &Content, fix: Fix, is_retired: bool) -> Update {
    let state = if is_retired { State::Retired } else { known.state };
    Update::Revise(Content { fix: Some(fix), state, ..known.clone() }.into())
}

/// Confirms a memory, unless the session has confirmed it already or saw its fix fail.
fn confirmation(known: &Content, evidence: &[Evidence]) -> Option<Update> {
    let session = &evidence.first()?.session;
    let refuted = known.fix.iter().flat_map(|fix| &fix.refuted);
    let is_new = known.evidence.iter().chain(refuted).all(|seen| seen.session != *session);
    (is_new && known.state == State::Active).then(|| Update::Confirm(evidence.to_vec()))
}
