//! What a quote says, reduced so far that two wordings of it can be compared.

use std::collections::{BTreeMap, BTreeSet};

use super::points;
use super::sign::{CLAUSE_ENDS, Sentence, Sign};
use crate::recall::terms;
use crate::{Content, Kind, text, words};

/// Only this much of a long request is compared.
const MAX_BYTES: usize = 2000;

/// Search ignores these words, but they change what an instruction means.
const TELLING_STOP_WORDS: &str = "after before";

/// The terms of a quote, without those of its reason.
#[derive(Debug, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct Gist {
    /// Each term with whether it is wanted. In "pnpm, not npm", only the first is.
    terms: BTreeMap<String, bool>,
    /// The terms that say what a choice is for.
    subject: BTreeSet<String>,
    is_choice: bool,
    is_change: bool,
    is_addition: bool,
    is_view: bool,
}

/// How a later quote relates to an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::capture) enum Relation {
    /// It says all that the earlier says, and at most a little more.
    Restates,
    /// It says the same with less detail, or in passing.
    Repeats,
    /// It is on the same subject, and the two cannot both hold.
    Replaces,
    /// It may be on the same subject.
    Unclear,
    Unrelated,
}

impl Gist {
    /// The gist of the user's words in `content`, if it has any or is a rule that was made of them.
    pub(crate) fn of_content(content: &Content) -> Option<Self> {
        if content.kind == Kind::Rule && content.tags.iter().any(|tag| tag == words::TAG) {
            return Some(Self::of(&content.text()));
        }
        words::of(content).map(Self::of)
    }

    pub(super) fn of(words: &str) -> Self {
        let words = text::head(words, MAX_BYTES);
        let whole = Sentence::new(words);
        let mut gist = Self {
            is_choice: [Sign::Decision, Sign::Choice, Sign::Means]
                .into_iter()
                .any(|sign| whole.has(sign)),
            is_change: whole.has(Sign::Change),
            is_addition: whole.has(Sign::Addition),
            is_view: points::states_a_view(&whole) || whole.has(Sign::Request),
            ..Self::default()
        };
        let sentences = words.split('\n').flat_map(|line| line.split(". "));
        for sentence in sentences.map(Sentence::with_quotes) {
            let mut lower = sentence.lower().to_owned();
            // A reason that opens the sentence is followed by what it is the reason for.
            if let Some(reason) = sentence.find(Sign::Reason).filter(|it| it.start > 0) {
                lower.truncate(reason.start);
            }
            if let Some(request) = sentence.find(Sign::Request).filter(|it| it.end <= lower.len()) {
                lower.replace_range(request, ",");
            }
            for clause in lower.split(CLAUSE_ENDS).flat_map(|clause| clause.split(" but ")) {
                gist.add_clause(&Sentence::with_quotes(clause));
            }
        }
        gist
    }

    fn add_clause(&mut self, clause: &Sentence<'_>) {
        let lower = clause.lower();
        let negation = clause.find(Sign::Negation).filter(|_| !clause.has(Sign::NotNegation));
        let (wanted, unwanted) = match negation {
            Some(negation) => (&lower[..negation.start], &lower[negation.end..]),
            None => (lower, ""),
        };
        // "Switch from Redis to Postgres" wants what comes last.
        let is_from = lower[..lower.len() - unwanted.len()].ends_with("from");
        let (unwanted, instead) =
            unwanted.split_once(" to ").filter(|_| is_from).unwrap_or((unwanted, ""));
        for (part, is_wanted) in [(wanted, true), (unwanted, false), (instead, true)] {
            for term in terms_of(part) {
                self.terms.entry(term).or_insert(is_wanted);
            }
        }
        if let Some(marker) = clause.find(Sign::Subject) {
            self.subject.extend(terms_of(&lower[marker.end..]));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// Whether `sentence`, of which this is the gist, says enough to be understood later.
    pub(super) fn can_stand_alone(&self, sentence: &Sentence<'_>) -> bool {
        let names_its_object = self.is_choice || sentence.has(Sign::Preference);
        self.terms.len() > usize::from(!names_its_object)
    }

    /// Its terms, under which a quote is filed.
    pub(crate) fn terms(&self) -> impl Iterator<Item = &String> {
        self.terms.keys()
    }

    /// Whether it says something earlier no longer holds.
    pub(in crate::capture) fn is_change(&self) -> bool {
        self.is_change
    }

    /// Whether the user's words in `content` say what these do, give or take as much again. That is
    /// enough to show that the user had to say it twice.
    pub(in crate::capture) fn is_said_by(&self, content: &Content) -> bool {
        // Most quotes lack even the start of any term, which is much quicker to find than their gist.
        let lower = words::of(content).unwrap_or_default().to_lowercase();
        let may_share_term = self.terms().any(|term| lower.contains(text::head(term, 3)));
        let Some(other) = may_share_term.then(|| Self::of_content(content)).flatten() else {
            return false;
        };
        let fewer = self.terms.len().min(other.terms.len());
        let more = self.terms.len().max(other.terms.len());
        fewer > 0 && self.agreeing(&other) == fewer && 2 * fewer >= more
    }

    pub(in crate::capture) fn relation_to(&self, earlier: &Self) -> Relation {
        let agreeing = self.agreeing(earlier);
        let shared = self.terms.keys().filter(|term| earlier.terms.contains_key(*term)).count();
        let most = self.terms.len().max(earlier.terms.len());
        if shared == 0 {
            Relation::Unrelated
        } else if agreeing == earlier.terms.len() && 4 * agreeing >= 3 * most {
            Relation::Restates
        } else if agreeing == self.terms.len() && 2 * agreeing >= most {
            Relation::Repeats
        } else if self.reverses(earlier) || self.chooses_anew(earlier, agreeing) {
            Relation::Replaces
        } else if !self.is_view && !self.is_change {
            // One more task in the same words shows a habit, and ends nothing.
            let is_habit = agreeing == earlier.terms.len() && 2 * agreeing >= most;
            if is_habit { Relation::Repeats } else { Relation::Unrelated }
        } else if agreeing < shared && 3 * shared >= most
            || 2 * shared >= most && (shared > 1 || self.is_change)
        {
            Relation::Unclear
        } else {
            Relation::Unrelated
        }
    }

    /// How many terms both want, or both do not want.
    fn agreeing(&self, other: &Self) -> usize {
        self.terms
            .iter()
            .filter(|(term, is_wanted)| other.terms.get(*term) == Some(is_wanted))
            .count()
    }

    /// Whether it turns all that `earlier` asks for around. With more terms than that takes, it may
    /// only be an exception: "never use tabs in YAML" after "use tabs".
    fn reverses(&self, earlier: &Self) -> bool {
        let wants_something = earlier.terms.values().any(|is_wanted| *is_wanted);
        let mut asked =
            earlier.terms.iter().filter(|(_, is_wanted)| **is_wanted == wants_something);
        let is_turned =
            asked.clone().any(|(term, was_wanted)| self.terms.get(term) == Some(&!was_wanted));
        let new: Vec<_> =
            self.terms.iter().filter(|(term, _)| !earlier.terms.contains_key(*term)).collect();
        let is_only_successor = match new[..] {
            [] => true,
            [(_, is_wanted)] => *is_wanted && wants_something,
            _ => false,
        };
        is_turned && is_only_successor && asked.all(|(term, _)| self.terms.contains_key(term))
    }

    /// Whether it puts one thing in the place of another, for the same purpose.
    fn chooses_anew(&self, earlier: &Self, agreeing: usize) -> bool {
        if self.is_addition || self.subject != earlier.subject {
            return false;
        }
        let differs_in = |gist: &Self| gist.terms.len() - agreeing;
        if self.subject.is_empty() {
            return self.is_change
                && agreeing > 1
                && differs_in(self) == 1
                && differs_in(earlier) == 1;
        }
        let are_choices = earlier.is_choice && (self.is_choice || self.is_change);
        are_choices && (1..=2).contains(&differs_in(self)) && (1..=2).contains(&differs_in(earlier))
    }
}

fn terms_of(lower: &str) -> impl Iterator<Item = String> {
    let words = lower.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words = words.filter(|word| {
        !word.is_empty() && !Sign::Filler.lists(word) && !Sign::Negation.lists(word)
    });
    words.flat_map(|word| {
        if text::listed(TELLING_STOP_WORDS, word) { vec![word.to_owned()] } else { terms::of(word) }
    })
}
