//! What to quote of the user's words: requests and decisions, which are kept at once, and the one
//! passage that is most likely to last, which is a suggestion.

use super::meaning::{
    MAX_SENTENCE_BYTES, habit_in, introduces_pasted_text, is_meant, is_reasoned_decision,
    is_request, kind_of,
};
use super::prose::{self, span};
use super::sign::{Sentence, Sign};
use super::{Gist, Quote, Reason, points};
use crate::heading::before_own_output;

/// A longer prompt is mostly a pasted log, review or plan, so only its first paragraph is heard.
const MAX_TYPED_BYTES: usize = 3000;

/// Later sentences are not heard, which bounds the time that a prompt takes.
const MAX_SENTENCES: usize = 60;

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
