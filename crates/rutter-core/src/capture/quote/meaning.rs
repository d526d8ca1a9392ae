//! What one sentence of the user's amounts to, going by its signs.

use super::prose::{self, span};
use super::sign::{Sentence, Sign};
use super::{Gist, points};
use crate::{Kind, text};

/// A longer sentence was rarely typed, and makes a poor quote. A request can be of any length.
pub(super) const MAX_SENTENCE_BYTES: usize = 400;

/// The one step of a chain of tasks that says how the user likes things done. Of "commit, push and
/// open a draft PR", only the last part may pass for a standing instruction.
pub(super) fn habit_in<'a>(sentence: &Sentence<'a>) -> Option<&'a str> {
    if points::states_a_view(sentence) {
        return None;
    }
    let mut steps: Vec<&str> = Vec::new();
    for part in sentence.text.split(", ").flat_map(|part| part.split(" and ")) {
        match steps.last_mut().filter(|_| !Sentence::new(part).has(Sign::Step)) {
            Some(step) => *step = span(sentence.text, step, part),
            None => steps.push(part),
        }
    }
    let steps = steps
        .into_iter()
        .map(Sentence::new)
        .filter(|step| Gist::of(step.text).can_stand_alone(step));
    let best = steps.max_by_key(points::of_sentence)?;
    (points::of_sentence(&best) >= points::SUGGESTION).then_some(best.text.trim())
}

/// The part of `sentence` before its first colon, if it has one.
fn opening<'a>(sentence: &'a Sentence<'_>) -> Option<Sentence<'a>> {
    let lower = sentence.lower();
    let end = lower.find(": ").or(lower.strip_suffix(':').map(str::len))?;
    Some(Sentence::new(&lower[..=end]))
}

pub(super) fn introduces_pasted_text(sentence: &Sentence<'_>) -> bool {
    opening(sentence).is_some_and(|it| {
        let is_own = it.has_any(&[Sign::Request, Sign::Correction, Sign::Standing]);
        !is_own && (it.has(Sign::Source) || it.has(Sign::AboutText))
    })
}

/// Whether the user means it to hold, and not as a question, a guess or a recollection.
pub(super) fn is_meant(sentence: &Sentence<'_>) -> bool {
    let is_for_now = sentence.has(Sign::Passing)
        || sentence.has(Sign::Unfinished) && !sentence.has(Sign::Request);
    !sentence.is_question()
        && !sentence.has(Sign::Doubt)
        && !sentence.has(Sign::Recollection)
        && (!is_for_now || sentence.has(Sign::Standing))
}

/// Whether it is a request that is sure enough to be kept at once.
pub(super) fn is_request(sentence: &Sentence<'_>) -> bool {
    let may_be_for_task = || sentence.has(Sign::Reminder) || sentence.has(Sign::Unfinished);
    // In "Bob: from now on…", the request is Bob's.
    let may_be_anothers =
        || opening(sentence).is_some_and(|it| !it.has(Sign::Request) && !it.has(Sign::Preface));
    sentence.has(Sign::Request)
        && is_meant(sentence)
        && (!may_be_for_task() || sentence.has(Sign::Standing))
        && !may_be_anothers()
}

/// Whether it announces the choice of a named thing, and gives a reason.
pub(super) fn is_reasoned_decision(sentence: &Sentence<'_>) -> bool {
    let projects_choice = || sentence.find(Sign::Choice).filter(|_| sentence.has(Sign::Ownership));
    let Some(phrase) = sentence.find(Sign::Decision).or_else(projects_choice) else {
        return false;
    };
    let chosen = sentence.lower()[phrase.end..].split_whitespace().next().unwrap_or_default();
    let is_named =
        !text::listed("a an it that the", chosen) || prose::names_something(sentence.text);
    is_named
        && sentence.find(Sign::Reason).is_some_and(|reason| reason.start > phrase.end)
        && sentence.text.len() <= MAX_SENTENCE_BYTES
        && is_meant(sentence)
        && !sentence.has_question_mark()
        && !sentence.has(Sign::BackReference)
}

/// Whether saying `words` in two sessions shows that they last. "Don't change any code" and "write
/// tests for the parser" can come twice, and still be about the task in hand.
pub(in crate::capture) fn can_be_proven(words: &str) -> bool {
    let sentence = Sentence::new(words);
    let lasting = [Sign::Command, Sign::Standing, Sign::Preference, Sign::Convention, Sign::Manner];
    let is_only_task = sentence.has(Sign::Testing) && !points::states_a_view(&sentence);
    sentence.has_any(&lasting) || Gist::of(words).is_particular() != is_only_task
}

/// Whether `words` say that something has changed for good, and not just for this task.
pub(in crate::capture) fn is_lasting_change(words: &str) -> bool {
    let sentence = Sentence::new(words);
    sentence.has(Sign::Change) || sentence.has(Sign::Turn) && sentence.has(Sign::Standing)
}

pub(super) fn kind_of(sentence: &Sentence<'_>) -> Kind {
    let is_choice =
        sentence.has(Sign::Decision) || sentence.has(Sign::Choice) && sentence.has(Sign::Reason);
    if is_choice { Kind::Decision } else { Kind::Learning }
}
