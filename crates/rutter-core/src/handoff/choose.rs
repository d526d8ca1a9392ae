//! Picking the hand-offs that answer a prompt.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::wish::subject_terms;
use super::{Handoff, Urge, Weight, Wish};
use crate::event::SessionId;
use crate::session::Head;
use crate::text::{self, listed};

/// A fresh start is told of work that is at most this old.
const RECENT: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Sessions that ended this close to each other may have worked side by side.
const SIDE_BY_SIDE: SignedDuration = SignedDuration::from_hours(24);

/// How many other hand-offs come with the one that answers.
const MAX_OTHERS: usize = 2;

/// How much of each prompt of a hand-off counts as its subject.
const SUBJECT_BYTES: usize = 300;

/// Prompts name these branches in passing.
const TRUNKS: &str = "dev develop main master trunk";

/// A project's hand-offs, as seen from one work tree.
#[derive(Debug)]
pub struct Candidates {
    /// The latest first.
    handoffs: Vec<Handoff>,
    head: Head,
    now: Timestamp,
}

impl Candidates {
    /// Those of `handoffs` that have not expired, seen from where `head` is checked out.
    pub fn new(mut handoffs: Vec<Handoff>, head: Head, now: Timestamp) -> Self {
        handoffs.retain(|it| {
            !it.has_expired(now) && (it.weight() > Weight::Talk || it.prompts().next().is_some())
        });
        handoffs.sort_by_key(|handoff| Reverse(handoff.at));
        Self { handoffs, head, now }
    }

    /// The hand-off of the branch that is checked out.
    pub fn here(&self) -> Option<&Handoff> {
        heaviest(self.on_this_branch())
    }

    /// The hand-off of the branch called `name`.
    pub fn of_branch(&self, name: &str) -> Option<&Handoff> {
        heaviest(self.handoffs.iter().filter(|it| it.head.branch.as_deref() == Some(name)))
    }

    /// The latest hand-off on this branch that a fresh start should hear of.
    pub fn recent(&self) -> Option<&Handoff> {
        let is_recent = |handoff: &&Handoff| self.now.duration_since(handoff.at) <= RECENT;
        heaviest(self.on_this_branch().filter(is_recent)).filter(|it| it.weight() > Weight::Talk)
    }

    /// The hand-off that answers `wish`. `own` is the asking session, if its context has work of its own.
    pub fn answer(&self, wish: &Wish, own: Option<&SessionId>) -> Option<&Handoff> {
        let others = || self.handoffs.iter().filter(move |it| Some(&it.session) != own);
        // Someone who is at work on a branch names it for many reasons.
        let is_in_passing = |handoff: &Handoff| {
            own.is_some() && wish.urge == Urge::None && handoff.head.is_same_branch(&self.head)
        };
        let named = others().filter(|it| names_branch(wish, it) && !is_in_passing(it));
        if let Some(handoff) = heaviest(named) {
            return Some(handoff);
        }

        let subject = subject_terms(&wish.subject);
        let own_work = || self.handoffs.iter().filter(|it| Some(&it.session) == own);
        let is_own_subject = own_work().any(|it| overlap(&subject, wish.urge, it).is_some());
        if !is_own_subject {
            let matches = others().filter_map(|it| Some((overlap(&subject, wish.urge, it)?, it)));
            let best = matches.min_by_key(|(shared, it)| Reverse((*shared, it.weight())));
            if let Some((_, handoff)) = best {
                return Some(handoff);
            }
        }

        let is_bare = wish.urge == Urge::GoOn && subject.is_empty() && own.is_none();
        if !is_bare && wish.urge != Urge::TakeOver {
            return None;
        }
        // A context that has changed something since is itself where the work was left.
        let own_changes = own_work().find(|it| it.weight() == Weight::Changes).map(|it| it.started);
        let news = || others().filter(|it| own_changes.is_none_or(|started| it.at > started));
        let here = heaviest(news().filter(|it| it.head.is_same_branch(&self.head)));
        let elsewhere = || news().find(|it| it.weight() == Weight::Changes);
        here.or_else(|| elsewhere().filter(|_| !is_bare))
    }

    /// The other hand-offs on the branch of `first` that its reader should know of: those that came
    /// later, ran beside it or had the same task.
    pub fn beside(&self, first: &Handoff, own: Option<&SessionId>) -> Vec<Handoff> {
        let belongs = |other: &&Handoff| {
            let is_near = first.at.duration_since(other.at) <= SIDE_BY_SIDE;
            other.session != first.session
                && Some(&other.session) != own
                && other.head.is_same_branch(&first.head)
                && (other.at > first.at
                    || other.weight() > Weight::Talk && (is_near || other.task == first.task))
        };
        let mut others: Vec<_> = self.handoffs.iter().filter(belongs).collect();
        others.sort_by_key(|other| Reverse(other.weight()));
        others.into_iter().take(MAX_OTHERS).cloned().collect()
    }

    fn on_this_branch(&self) -> impl Iterator<Item = &Handoff> {
        self.handoffs.iter().filter(|handoff| handoff.head.is_same_branch(&self.head))
    }
}

/// The first of those `handoffs` that hold the most work.
fn heaviest<'a>(handoffs: impl Iterator<Item = &'a Handoff>) -> Option<&'a Handoff> {
    handoffs.min_by_key(|handoff| Reverse(handoff.weight()))
}

fn names_branch(wish: &Wish, handoff: &Handoff) -> bool {
    let Some(branch) = handoff.head.branch.as_deref() else { return false };
    let words = wish.start.split(|c: char| c.is_whitespace() || "`'\"(),;:?!".contains(c));
    let words: Vec<_> =
        words.map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty()).collect();
    let is_name = |word: &str| word.trim_start_matches("origin/").eq_ignore_ascii_case(branch);
    let follows = |lead: &str| words.windows(2).any(|it| listed(lead, it[0]) && is_name(it[1]));
    let is_called_branch =
        || follows("branch") || words.windows(2).any(|it| is_name(it[0]) && it[1] == "branch");
    if listed(TRUNKS, branch) {
        wish.urge >= Urge::GoOn && (follows("on") || is_called_branch())
    } else if branch.chars().all(char::is_alphabetic) {
        is_called_branch() || wish.urge >= Urge::GoOn && follows("on")
    } else {
        words.iter().any(|word| is_name(word))
    }
}

/// How many of the terms of `subject` are about `handoff`, if they are enough to name it. Half of
/// them must be. A prompt that does not ask must also have two in a row as the hand-off has them.
fn overlap(subject: &[String], urge: Urge, handoff: &Handoff) -> Option<usize> {
    let asks = urge > Urge::None;
    if subject.is_empty() || !asks && handoff.weight() == Weight::Talk {
        return None;
    }
    let prompts = handoff.prompts().map(|prompt| text::head(prompt, SUBJECT_BYTES));
    let todos = handoff.todos.iter().filter(|todo| todo.is_open()).map(|todo| todo.text.as_str());
    let texts = prompts.chain(todos).chain(handoff.head.branch.as_deref());
    let known: Vec<_> = texts.flat_map(subject_terms).collect();

    let wanted: BTreeSet<_> = subject.iter().collect();
    let shared = wanted.iter().filter(|term| known.contains(term)).count();
    let has_pair = || subject.windows(2).any(|pair| known.windows(2).any(|other| other == pair));
    (2 * shared >= wanted.len() && (asks || has_pair())).then_some(shared)
}
