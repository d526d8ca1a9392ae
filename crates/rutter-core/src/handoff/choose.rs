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

/// A term that more tasks than this have is just a word of the project.
const MAX_TASKS_WITH_TERM: usize = 2;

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

    /// The hand-off of each branch, the latest first. A work tree that is on no branch has one too.
    pub fn of_each_branch(&self) -> Vec<&Handoff> {
        let is_the_branchs = |handoff: &&Handoff| {
            let on_branch = self.handoffs.iter().filter(|it| it.head.is_same_branch(&handoff.head));
            heaviest(on_branch) == Some(handoff)
        };
        self.handoffs.iter().filter(is_the_branchs).collect()
    }

    /// The latest hand-off on this branch that a fresh start should hear of.
    pub fn recent(&self) -> Option<&Handoff> {
        heaviest(self.on_this_branch().filter(|handoff| self.is_recent_work(handoff)))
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
        if wish.urge > Urge::None || own.is_none() {
            let about = self.about(&subject, wish.urge);
            if about.iter().all(|it| Some(&it.session) != own) && !about.is_empty() {
                return about.first().copied();
            }
        }

        let is_bare = wish.urge == Urge::GoOn && subject.is_empty() && own.is_none();
        if !is_bare && wish.urge != Urge::TakeOver {
            return None;
        }
        // A context that has changed something since is itself where the work was left.
        let own_changes = own_work().find(|it| it.weight() == Weight::Changes).map(|it| it.started);
        let names_host = others().any(|it| wish.points_to(it.host));
        let news = || {
            let meant = others().filter(|it| !names_host || wish.points_to(it.host));
            meant.filter(|it| own_changes.is_none_or(|started| it.at > started))
        };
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

    /// The hand-offs that `subject` names, the best first. They have half of its terms. If the prompt
    /// does not ask, they are also recent, and have two of its terms in a row that few tasks have.
    fn about(&self, subject: &[String], urge: Urge) -> Vec<&Handoff> {
        let asks = urge > Urge::None;
        let is_eligible = |it: &&Handoff| match urge {
            Urge::None => self.is_recent_work(it),
            // A session that only got its prompt has nothing to tell.
            Urge::AboutThePast => it.weight() > Weight::Talk || !it.is_mid_turn,
            Urge::GoOn | Urge::TakeOver => true,
        };
        let eligible = self.handoffs.iter().filter(is_eligible).filter(|_| !subject.is_empty());
        let known: Vec<_> = eligible.map(|handoff| (handoff, outline(handoff))).collect();
        let is_rare = |term: &String| {
            let having = known.iter().filter(|(_, outline)| may_have(outline, term));
            having.map(|(it, _)| &it.task).collect::<BTreeSet<_>>().len() <= MAX_TASKS_WITH_TERM
        };
        let wanted: BTreeSet<_> = subject.iter().collect();
        let mut named = Vec::new();
        for (handoff, outline) in &known {
            // Stemming every hand-off would keep the prompt waiting.
            if 2 * wanted.iter().filter(|term| may_have(outline, term)).count() < wanted.len() {
                continue;
            }
            let terms: Vec<_> = subject_texts(handoff).flat_map(subject_terms).collect();
            let shared = wanted.iter().filter(|term| terms.contains(term)).count();
            let is_telling = |pair: &[String]| {
                terms.windows(2).any(|other| other == pair) && pair.iter().all(is_rare)
            };
            if 2 * shared >= wanted.len() && (asks || subject.windows(2).any(is_telling)) {
                named.push((Reverse((shared, handoff.weight())), *handoff));
            }
        }
        named.sort_by_key(|(rank, _)| *rank);
        named.into_iter().map(|(_, handoff)| handoff).collect()
    }

    fn is_recent_work(&self, handoff: &Handoff) -> bool {
        handoff.weight() > Weight::Talk && self.now.duration_since(handoff.at) <= RECENT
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

/// The texts that say what `handoff` is about.
fn subject_texts(handoff: &Handoff) -> impl Iterator<Item = &str> {
    let prompts = handoff.prompts().map(|prompt| text::head(prompt, SUBJECT_BYTES));
    let todos = handoff.todos.iter().filter(|todo| todo.is_open()).map(|todo| todo.text.as_str());
    prompts.chain(todos).chain(handoff.head.branch.as_deref())
}

/// Those texts as one, spelled as terms are.
fn outline(handoff: &Handoff) -> String {
    subject_texts(handoff).collect::<Vec<_>>().join(" ").to_lowercase().replace('_', "")
}

/// Whether a word of `outline` may have `term` as its stem, whose last letter can differ from the word's.
fn may_have(outline: &str, term: &str) -> bool {
    outline.contains(term.strip_suffix(['e', 'i']).unwrap_or(term))
}
