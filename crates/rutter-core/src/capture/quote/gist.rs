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

/// The key of the choices that have one term, which may be rivals although they share none.
const BARE_CHOICE: &str = "";

/// What a quote asks for.
#[derive(Debug, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct Gist {
    /// Each term with whether it is wanted. In "pnpm, not npm", only the first is.
    terms: BTreeMap<String, bool>,
    /// The first of them, which is usually what a statement is about.
    first: Option<String>,
    /// Those of them that say what a choice is for.
    subject: BTreeSet<String>,
    /// The terms of its reasons, which are not among the others.
    reason: BTreeSet<String>,
    is_choice: bool,
    /// Whether it says that something earlier does not hold.
    is_turn: bool,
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
            is_choice: whole.has_any(&[Sign::Decision, Sign::Choice, Sign::Means]),
            is_turn: whole.has_any(&[Sign::Change, Sign::Turn]),
            is_addition: whole.has(Sign::Addition),
            is_view: points::states_a_view(&whole) || whole.has(Sign::Request),
            ..Self::default()
        };
        let sentences = words.split('\n').flat_map(|line| line.split(". "));
        for sentence in sentences.map(Sentence::with_quotes) {
            let mut lower = sentence.lower().to_owned();
            if let Some(request) = sentence.find(Sign::Request) {
                lower.replace_range(request, ",");
            }
            for clause in lower.split(CLAUSE_ENDS).flat_map(|clause| clause.split(" but ")) {
                let clause = Sentence::with_quotes(clause);
                let end =
                    clause.find(Sign::Reason).map_or(clause.lower().len(), |reason| reason.start);
                let (statement, reason) = clause.lower().split_at(end);
                gist.add_clause(&Sentence::with_quotes(statement));
                gist.reason.extend(terms_of(reason));
            }
        }
        gist
    }

    fn add_clause(&mut self, clause: &Sentence<'_>) {
        let lower = clause.lower();
        let rejected = || {
            clause
                .find(Sign::Rejected)
                .filter(|_| clause.has_any(&[Sign::Preference, Sign::Decision]))
        };
        let (wanted, unwanted) = match clause.find(Sign::Negation).or_else(rejected) {
            Some(negation) => (&lower[..negation.start], &lower[negation.end..]),
            None => (lower, ""),
        };
        // "Switch from Redis to Postgres" wants what comes last.
        let is_from = lower[..lower.len() - unwanted.len()].ends_with("from");
        let (unwanted, instead) =
            unwanted.split_once(" to ").filter(|_| is_from).unwrap_or((unwanted, ""));
        for (part, is_wanted) in [(wanted, true), (unwanted, false), (instead, true)] {
            for term in terms_of(part) {
                self.first.get_or_insert_with(|| term.clone());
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

    /// The keys under which a quote is filed.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        self.terms.keys().map(String::as_str).chain(self.is_bare_choice().then_some(BARE_CHOICE))
    }

    /// Whether it has a term that an instruction about any one task might not have.
    pub(super) fn is_particular(&self) -> bool {
        let routine = terms::of(Sign::Routine.phrases());
        self.terms.keys().any(|term| !terms::is_common(term) && !routine.contains(term))
    }

    fn is_bare_choice(&self) -> bool {
        self.is_choice && self.terms.len() == 1
    }

    /// Whether the user's words in `content` say what these do, give or take as much again. That is
    /// enough to show that the user had to say it twice.
    pub(in crate::capture) fn is_said_by(&self, content: &Content) -> bool {
        // Most quotes lack even the start of any term, which is much quicker to find than their gist.
        let lower = words::of(content).unwrap_or_default().to_lowercase();
        let may_share_term = self.terms.keys().any(|term| lower.contains(text::head(term, 3)));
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
        let has_all_reasons = earlier.reason.is_subset(&self.reason);
        let is_same_purpose = !self.subject.is_empty() && self.subject == earlier.subject;
        let are_rival_choices = self.is_choice
            && earlier.is_choice
            && !self.is_addition
            && (is_same_purpose || most == 1 || 2 * shared >= most);
        if shared > 0 && agreeing == earlier.terms.len() && 4 * agreeing >= 3 * most {
            if has_all_reasons { Relation::Restates } else { Relation::Repeats }
        } else if shared > 0 && agreeing == self.terms.len() && 2 * agreeing >= most {
            Relation::Repeats
        } else if self.reverses(earlier) || self.chooses_anew(earlier, agreeing) {
            Relation::Replaces
        } else if !self.is_view && !self.is_turn {
            // One more task in the same words shows a habit, and ends nothing.
            let is_habit = agreeing == earlier.terms.len() && 2 * agreeing >= most;
            if is_habit { Relation::Repeats } else { Relation::Unrelated }
        } else if are_rival_choices
            || agreeing < shared && 3 * shared >= most
            || 2 * shared >= most && (shared > 1 || self.is_turn)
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

    /// Whether it says that one thing takes the place of another, for the same purpose. Without that,
    /// "TypeScript for the frontend" and "Tailwind for the frontend" may both hold.
    fn chooses_anew(&self, earlier: &Self, agreeing: usize) -> bool {
        if !self.is_turn || self.is_addition || self.subject != earlier.subject {
            return false;
        }
        let differences = [self, earlier].map(|gist| gist.terms.len() - agreeing);
        if self.subject.is_empty() {
            agreeing > 1 && differences == [1, 1] && self.first == earlier.first
        } else {
            earlier.is_choice && differences.iter().all(|count| (1..=2).contains(count))
        }
    }
}

fn terms_of(lower: &str) -> impl Iterator<Item = String> {
    let words = lower.split(|c: char| !c.is_alphanumeric() && !"_+#".contains(c));
    let is_telling = |word: &&str| {
        word.contains(char::is_alphanumeric)
            && !Sign::Filler.lists(word)
            && !Sign::Negation.lists(word)
    };
    words.filter(is_telling).flat_map(|word| {
        // Search would take "C++" for "C#".
        let is_whole = word.ends_with(['+', '#']) || text::listed(TELLING_STOP_WORDS, word);
        if is_whole { vec![word.to_owned()] } else { terms::of(word) }
    })
}
