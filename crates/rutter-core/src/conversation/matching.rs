//! A turn cut into lines, each with the terms of the query that it has.

use super::{Query, Turn};
use crate::recall::terms;
use crate::text;

/// A longer line is cut between words, so that a passage can begin inside a paragraph.
const MAX_LINE_BYTES: usize = 250;

/// Two terms stand together if the second is at most this many words after the first.
const MAX_PAIR_DISTANCE: usize = 3;

/// The part of a turn that a line is from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    User,
    Remark,
    ClosingWords,
    Command,
    File,
}

impl Part {
    /// What stands before it in a passage.
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::User => "User: ",
            Self::Remark | Self::ClosingWords => "Agent: ",
            Self::Command => "Ran: ",
            Self::File => "File: ",
        }
    }
}

#[derive(Debug)]
pub(super) struct Line<'a> {
    pub(super) part: Part,
    /// Whether it is the first line of a prompt, a reply or a command.
    pub(super) is_first: bool,
    /// The text, with the space or line break that follows it.
    pub(super) text: &'a str,
    /// How many characters it takes in a passage, with its label if it is a first line.
    pub(super) width: usize,
    /// The position in the query of each term that it has, with repeats.
    pub(super) hits: Vec<usize>,
    /// The positions of the terms that it has right after the term that precedes them in the query.
    pub(super) pairs: Vec<usize>,
}

/// The lines of `turn`, in the order in which a passage shows them.
pub(super) fn lines<'a>(turn: &'a Turn, query: &Query) -> Vec<Line<'a>> {
    let (remarks, closing) = turn.replies.split_at(turn.replies.len().saturating_sub(1));
    let parts = [
        (Part::User, std::slice::from_ref(&turn.prompt)),
        (Part::User, &turn.comments),
        (Part::Remark, remarks),
        (Part::ClosingWords, closing),
        (Part::Command, &turn.commands),
        (Part::File, &turn.files),
    ];
    let mut lines = Vec::new();
    for (part, texts) in parts {
        for (number, text) in texts.iter().flat_map(|text| short_lines(text).enumerate()) {
            let is_first = number == 0;
            let label = if is_first { 1 + part.label().len() } else { 0 };
            let width = label + text.chars().count();
            let mut line =
                Line { part, is_first, text, width, hits: Vec::new(), pairs: Vec::new() };
            line.find(query);
            lines.push(line);
        }
    }
    lines
}

impl Line<'_> {
    fn find(&mut self, query: &Query) {
        let words = terms::runs(self.text).filter(|word| !word.is_empty()).enumerate();
        let mut previous = None;
        for (position, word) in words.filter(|(_, word)| may_match(word, query)) {
            for stem in terms::findable(word) {
                let Some(term) = query.terms().position(|term| term == stem) else { continue };
                if previous.is_some_and(|(earlier, at)| {
                    earlier + 1 == term && position - at <= MAX_PAIR_DISTANCE
                }) {
                    self.pairs.push(term);
                }
                self.hits.push(term);
                previous = Some((term, position));
            }
        }
    }
}

/// Stemming takes most of a search's time, and it keeps the first two letters of a plain word.
fn may_match(word: &str, query: &Query) -> bool {
    let [first, second, rest @ ..] = word.as_bytes() else { return true };
    let is_plain = second.is_ascii_lowercase()
        && first.is_ascii_alphabetic()
        && rest.iter().all(u8::is_ascii_lowercase);
    let start = [first.to_ascii_lowercase(), *second];
    !is_plain || query.terms().any(|term| term.as_bytes().starts_with(&start))
}

fn short_lines(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let head = text::head(rest, MAX_LINE_BYTES);
        let between_words = || head.rfind(' ').filter(|_| head.len() < rest.len());
        let end = head.find('\n').or_else(between_words).map_or(head.len(), |at| at + 1);
        let (line, after) = rest.split_at(end);
        rest = after;
        (!line.is_empty()).then_some(line)
    })
}
