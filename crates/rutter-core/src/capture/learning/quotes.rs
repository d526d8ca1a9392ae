//! Comparing the user's words with what they said before. A rewording folds into the memory that
//! there is, and a later word on a subject replaces the earlier.

use std::collections::BTreeSet;

use super::{Decision, Learning, Outcome};
use crate::capture::quote::{Gist, Relation, is_lasting_change};
use crate::capture::reconcile::Update;
use crate::capture::{Ask, Lesson, Reason};
use crate::recall::Key;
use crate::{Content, Kind, Link, Memory, Origin, SourceKey, State, Store};

/// A memory with the user's words, and how a new quote relates to it.
struct Earlier {
    key: String,
    memory: Memory,
    is_forgotten: bool,
    is_in_use: bool,
    relation: Relation,
}

impl Earlier {
    fn is_same(&self) -> bool {
        matches!(self.relation, Relation::Restates | Relation::Repeats)
    }

    /// Capture never retires a rule, what a person wrote by hand or what the team has.
    fn can_be_replaced(&self) -> bool {
        let Memory { content, store, conflicts, .. } = &self.memory;
        content.kind != Kind::Rule
            && content.origin != Origin::Person
            && *store == Store::Local
            && conflicts.is_empty()
    }
}

impl Learning {
    /// Decides on the quote in a prompt that has just been sent, and returns the ask about it if
    /// the agent has to judge it. The caller stores only the suggestions.
    pub fn hear(&mut self, lesson: Lesson) -> Option<Ask> {
        let earlier = self.earlier_quotes(&lesson);
        let suggestions = self.suggestions.clone();
        let Decision { lesson, outcome } = self.decide_quote(lesson);
        if outcome == Outcome::Kept {
            // They are the proof, and are needed again when the memory is stored.
            self.suggestions = suggestions;
        }
        // What is still in use now was not replaced.
        let rival = earlier.into_iter().find(|it| {
            it.is_in_use
                && matches!(it.relation, Relation::Replaces | Relation::Unclear)
                && self.known[&it.key]
                    .1
                    .as_ref()
                    .is_some_and(|now| now.content.state == State::Active)
        });
        let rival = rival.map(|it| it.memory);
        match outcome {
            Outcome::Kept => {
                let kept = self.known.get(lesson.source.as_str())?.1.as_ref()?;
                Some(Ask::whether_replaced(kept.id.clone(), &rival?))
            }
            Outcome::Suggested => {
                let id = self.suggestions.ask_once(lesson.source.as_str())?.id.clone();
                Some(Ask::about_words(id, &lesson.content, rival.as_ref()))
            }
            Outcome::Known | Outcome::Dropped => None,
        }
    }

    /// The ask about the agent's finding with this source, if that is still a suggestion.
    pub fn ask_about_finding(&mut self, source: &str) -> Option<Ask> {
        let suggestion = self.suggestions.ask_once(source)?;
        Some(Ask::about_finding(suggestion.id.clone(), &suggestion.lesson.content))
    }

    pub(super) fn decide_quote(&mut self, lesson: Lesson) -> Decision {
        let earlier = self.earlier_quotes(&lesson);
        if let Some(same) = earlier.iter().find(|it| it.is_same() && it.is_in_use) {
            self.update(&same.key, lesson.at, |memory| said_again(memory, &lesson, same.relation));
            return Decision { lesson, outcome: Outcome::Known };
        }
        // A journal or a transcript may be read again, and must not bring back what has ended since.
        let has_ended = |it: &Earlier| {
            let is_old = it.memory.content.said >= lesson.content.said
                && it
                    .memory
                    .content
                    .evidence
                    .iter()
                    .any(|seen| seen.session == lesson.origin().session);
            it.is_same() && (is_old || it.is_forgotten && lesson.reason != Reason::UserSaid)
        };
        let is_outdated = |it: &Earlier| {
            it.relation == Relation::Replaces
                && it.is_in_use
                && it.memory.content.said > lesson.content.said
        };
        // The history of a purged quote has no words left to compare.
        let is_purged = self.known.contains_key(lesson.source.as_str())
            && !earlier.iter().any(|it| it.key == lesson.source.as_str());
        if is_purged || earlier.iter().any(|it| has_ended(it) || is_outdated(it)) {
            return Decision { lesson, outcome: Outcome::Known };
        }

        let replaced: Vec<_> = earlier
            .iter()
            .filter(|it| it.relation == Relation::Replaces && it.is_in_use && it.can_be_replaced())
            .collect();
        let mut lesson = self.with_proof(lesson);
        let is_change = is_lasting_change(&lesson.content.body);
        if lesson.reason == Reason::MayLast && is_change && !replaced.is_empty() {
            lesson = lesson.because(Reason::Reversal);
        }
        // Words that come back after they had ended are a new memory, which needs a key of its own.
        if self.known.contains_key(lesson.source.as_str()) {
            let identity = format!("{} {}", lesson.source.as_str(), lesson.at);
            lesson.source = SourceKey::new("lesson", &identity);
        }
        if !lesson.reason.is_kept_at(self.threshold) {
            self.suggestions.add(lesson.clone());
            return Decision { lesson, outcome: Outcome::Suggested };
        }

        lesson
            .content
            .links
            .extend(replaced.iter().map(|it| Link::replacing(it.memory.id.clone())));
        let outcome = self.create(&lesson);
        for old in replaced.iter().filter(|_| outcome == Outcome::Kept) {
            self.update(&old.key, lesson.at, |memory| {
                let retired = Content { state: State::Retired, ..memory.content.clone() };
                Some(Update::Revise(retired.into()))
            });
        }
        Decision { lesson, outcome }
    }

    /// This user's quotes that share a term with `lesson`, the latest first.
    fn earlier_quotes(&self, lesson: &Lesson) -> Vec<Earlier> {
        let Some(gist) = Gist::of_content(&lesson.content) else { return Vec::new() };
        let cues = Key::of_words(&lesson.content).into_iter();
        let keys: BTreeSet<_> = cues.filter_map(|cue| self.filed.get(&cue)).flatten().collect();
        let compare = |key: &String| {
            let (history, current) = &self.known[key];
            let memory = current.clone().or_else(|| history.before_forgetting())?;
            let relation = gist.relation_to(&Gist::of_content(&memory.content)?);
            let is_in_use = current.is_some()
                && memory.content.state == State::Active
                && !memory.content.has_ended(lesson.at);
            let is_forgotten = current.is_none();
            let earlier = Earlier { key: key.clone(), memory, is_forgotten, is_in_use, relation };
            // What a teammate pushed is not this user's word, whatever it claims.
            (!earlier.memory.is_pulled || earlier.memory.is_users_words).then_some(earlier)
        };
        let mut earlier: Vec<_> = keys.into_iter().filter_map(compare).collect();
        earlier.sort_by_key(|it| std::cmp::Reverse(it.memory.content.said));
        earlier
    }
}

/// Decides what changes when the user says again what `memory` holds. It gets the later date, and the
/// later words if they say as much and nobody has worked on the earlier ones.
fn said_again(memory: &Memory, lesson: &Lesson, relation: Relation) -> Option<Update> {
    let known = &memory.content;
    let new = &lesson.content;
    if new.said <= known.said || known.evidence.contains(lesson.origin()) && new.body == known.body
    {
        return None;
    }
    if memory.store != Store::Local {
        return Some(Update::Confirm(new.evidence.clone()));
    }
    let evidence = [&known.evidence[..], &new.evidence].concat();
    let mut revised = Content { said: new.said, evidence, ..known.clone() };
    let is_as_sure = lesson.reason == Reason::UserSaid;
    if relation == Relation::Restates && is_as_sure && known.origin == Origin::Capture {
        revised.title.clone_from(&new.title);
        revised.body.clone_from(&new.body);
        revised.paths.extend(new.paths.iter().cloned());
    }
    Some(Update::Revise(revised.into()))
}
