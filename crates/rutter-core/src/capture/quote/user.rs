//! What to quote of the user's words: requests and decisions, which are kept at once, and the one
//! passage that is most likely to last, which is a suggestion.

use super::prose::{self, span};
use super::sign::{Sentence, Sign};
use super::{Gist, Quote, Reason, points};
use crate::heading::before_own_output;
use crate::{Kind, text};

/// A longer prompt is mostly a pasted log, review or plan, so only its first paragraph is heard.
const MAX_TYPED_BYTES: usize = 3000;

/// Later sentences are not heard, which bounds the time that a prompt takes.
const MAX_SENTENCES: usize = 60;

/// A longer sentence was rarely typed, and makes a poor quote. A request can be of any length.
const MAX_SENTENCE_BYTES: usize = 400;

/// One sentence that the user wrote and meant.
struct Said<'a> {
    sentence: Sentence<'a>,
    /// The number of its paragraph.
    paragraph: usize,
}

/// The user's own part of a prompt.
struct Typed<'a> {
    text: &'a str,
    paragraphs: Vec<&'a str>,
    said: Vec<Said<'a>>,
}

pub(super) fn in_prompt(prompt: &str) -> Vec<Quote<'_>> {
    Typed::of(prompt).quotes(points::SUGGESTION)
}

/// A comment on a rejected call is a correction however it is worded, so it needs no points.
pub(super) fn in_rejection(comment: &str) -> Vec<Quote<'_>> {
    Typed::of(comment).quotes(0)
}

impl<'a> Typed<'a> {
    fn of(prompt: &'a str) -> Self {
        let text = before_own_output(prompt).trim();
        let paragraphs = prose::paragraphs(text);
        let heard = if text.len() > MAX_TYPED_BYTES { 1 } else { paragraphs.len() };
        let mut said = Vec::new();
        // A heading starts a document, such as a plan.
        let before_heading = paragraphs.iter().take(heard).take_while(|it| !it.starts_with('#'));
        'prompt: for (number, paragraph) in before_heading.enumerate() {
            let mut is_last = false;
            for sentence in prose::own_sentences(paragraph).into_iter().map(Sentence::new) {
                let is_by_program = said.is_empty() && sentence.has(Sign::Program);
                if is_by_program || said.len() == MAX_SENTENCES || introduces_pasted_text(&sentence)
                {
                    break 'prompt;
                }
                // The text that it is about is pasted on a later line.
                is_last |= sentence.has(Sign::AboutText) && !is_request(&sentence);
                if is_last && paragraph.contains('\n') {
                    break 'prompt;
                }
                if sentence.has(Sign::Supposition) {
                    break;
                }
                said.push(Said { sentence, paragraph: number });
            }
            if is_last {
                break;
            }
        }
        Self { text, paragraphs, said }
    }

    fn quotes(&self, min_points: i32) -> Vec<Quote<'a>> {
        let mut quotes: Vec<Quote<'a>> = Vec::new();
        let is_quoted = |quotes: &[Quote<'_>], said: &Said<'_>| {
            let start = said.sentence.text.as_ptr();
            quotes.iter().any(|quote| quote.words.as_bytes().as_ptr_range().contains(&start))
        };
        for (number, said) in self.said.iter().enumerate() {
            if is_quoted(&quotes, said) {
                continue;
            }
            let words = if is_request(&said.sentence) {
                self.request_at(number)
            } else if is_reasoned_decision(&said.sentence) {
                said.sentence.text
            } else {
                continue;
            };
            if !Gist::of(words).is_empty() {
                quotes.push(Quote {
                    words,
                    kind: kind_of(&said.sentence),
                    reason: Reason::UserSaid,
                });
            }
        }
        let others: Vec<_> = self.said.iter().filter(|said| !is_quoted(&quotes, said)).collect();
        quotes.extend(self.likeliest(&others, min_points));
        quotes
    }

    /// The whole of the request in sentence `number`.
    fn request_at(&self, number: usize) -> &'a str {
        let request = &self.said[number];
        let words = request.sentence.text;
        let is_near = |other: &&Said<'_>| other.paragraph == request.paragraph;
        let is_bare = Gist::of(words).is_empty();
        let has_colon = words.ends_with([':', '：']);
        // "We deploy from tags. Remember that."
        if let Some(previous) = self.said[..number].last().filter(|_| is_bare && !has_colon) {
            let is_part =
                |other: &&Said<'_>| other.paragraph == previous.paragraph && !other.turns_to_work();
            let first = self.said[..number].iter().rev().take_while(is_part).last();
            return span(self.text, first.unwrap_or(previous).sentence.text, words);
        }
        let rest = self.said[number + 1..].iter().take_while(is_near);
        let last = match rest.clone().find(|other| other.turns_to_work() && !has_colon) {
            Some(_) => {
                rest.take_while(|other| !other.turns_to_work()).last().map(|it| it.sentence.text)
            }
            None if is_bare || has_colon || self.paragraphs[request.paragraph].ends_with(':') => {
                Some(self.end_of_list(request.paragraph, is_bare))
            }
            None => rest.last().map(|other| self.with_its_list(other)),
        };
        span(self.text, words, last.unwrap_or(words))
    }

    /// The sentence, or its paragraph if that goes on with what the sentence announces.
    fn with_its_list(&self, said: &Said<'a>) -> &'a str {
        let text = said.sentence.text;
        if text.ends_with(':') { self.paragraphs[said.paragraph] } else { text }
    }

    /// The last paragraph of the list that paragraph `number` announces or holds.
    fn end_of_list(&self, number: usize, is_bare: bool) -> &'a str {
        let own = self.paragraphs[number].trim_end();
        let is_only_opening = own.ends_with([':', '：']) || is_bare && Gist::of(own).is_empty();
        let announced = number + usize::from(is_only_opening);
        let is_item = |paragraph: &&&str| prose::list_item(paragraph).is_some();
        let more_items = self.paragraphs.iter().skip(announced + 1).take_while(is_item);
        more_items.last().or(self.paragraphs.get(announced)).unwrap_or(&own)
    }

    /// The sentence with the most points, with its neighbours if they have enough too.
    fn likeliest(&self, candidates: &[&Said<'a>], min_points: i32) -> Option<Quote<'a>> {
        let of_prompt = points::of_prompt(self.text);
        let points_of = |said: &&Said<'_>| {
            let sentence = &said.sentence;
            let points = of_prompt + points::of_sentence(sentence);
            let is_suggestion = points >= min_points
                && sentence.text.len() <= MAX_SENTENCE_BYTES
                && is_meant(sentence)
                && Gist::of(sentence.text).can_stand_alone(sentence);
            is_suggestion.then_some(points)
        };
        let points: Vec<_> = candidates.iter().map(points_of).collect();
        let most = points.iter().flatten().max()?;
        let best = points.iter().position(|it| it.as_ref() == Some(most))?;
        let belongs = |&other: &usize| {
            points[other].is_some() && candidates[other].paragraph == candidates[best].paragraph
        };
        let first = (0..best).rev().take_while(belongs).last().unwrap_or(best);
        let last = (best..candidates.len()).take_while(belongs).last().unwrap_or(best);
        let best = &candidates[best].sentence;
        let words = if first == last && min_points > 0 {
            habit_in(best).unwrap_or(best.text)
        } else {
            span(self.text, candidates[first].sentence.text, candidates[last].sentence.text)
        };
        Some(Quote { words, kind: kind_of(best), reason: Reason::MayLast })
    }
}

impl Said<'_> {
    /// Whether it is no longer part of a request before it.
    fn turns_to_work(&self) -> bool {
        let sentence = &self.sentence;
        let is_task = sentence.has(Sign::NextTask)
            || sentence.has(Sign::Polite)
            || sentence.has(Sign::Passing);
        sentence.has_question_mark() || is_task && !sentence.has(Sign::Standing)
    }
}

/// The one step of a chain of tasks that says how the user likes things done. Of "commit, push and
/// open a draft PR", only the last part may pass for a standing instruction.
fn habit_in<'a>(sentence: &Sentence<'a>) -> Option<&'a str> {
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

fn introduces_pasted_text(sentence: &Sentence<'_>) -> bool {
    opening(sentence).is_some_and(|it| {
        let is_own = it.has_any(&[Sign::Request, Sign::Correction, Sign::Standing]);
        !is_own && (it.has(Sign::Source) || it.has(Sign::AboutText))
    })
}

/// Whether the user means it to hold, and not as a question, a guess or a recollection.
fn is_meant(sentence: &Sentence<'_>) -> bool {
    let is_for_now = sentence.has(Sign::Passing)
        || sentence.has(Sign::Unfinished) && !sentence.has(Sign::Request);
    !sentence.is_question()
        && !sentence.has(Sign::Doubt)
        && !sentence.has(Sign::Recollection)
        && (!is_for_now || sentence.has(Sign::Standing))
}

/// Whether it is a request that is sure enough to be kept at once.
fn is_request(sentence: &Sentence<'_>) -> bool {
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
fn is_reasoned_decision(sentence: &Sentence<'_>) -> bool {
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

fn kind_of(sentence: &Sentence<'_>) -> Kind {
    let is_choice =
        sentence.has(Sign::Decision) || sentence.has(Sign::Choice) && sentence.has(Sign::Reason);
    if is_choice { Kind::Decision } else { Kind::Learning }
}
