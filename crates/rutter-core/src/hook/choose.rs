//! Choosing which results of the searches to inject.

use tracing::debug;

use super::Search;
use crate::MemoryId;
use crate::activity::Recurred;
use crate::recall::{Cue, Hit};
use crate::session::ContextState;
use crate::settings::Injection;

/// What was chosen for one event.
#[derive(Debug, Default, PartialEq)]
pub struct Choice {
    /// The memories to inject, in the order of the searches.
    pub hits: Vec<Hit>,
    /// Those of them that the context holds already, and is given again with their error.
    pub repeated: Vec<MemoryId>,
    /// The memory whose failure has just happened again, whether or not it is injected.
    pub recurred: Option<Recurred>,
}

/// Picks the results that score high enough and that `context` does not hold, up to the limits.
pub fn choose(results: Vec<(Search, Vec<Hit>)>, cue: &Cue, context: &ContextState) -> Choice {
    let mut choice = Choice::default();
    for (search, hits) in results {
        let limit = Injection::TOTAL_LIMIT.min(choice.hits.len() + search.limit());
        let has_own_folder = hits.iter().any(|hit| is_for_folder(hit, cue));
        for hit in hits {
            let id = hit.memory.id.short();
            if choice.hits.iter().any(|chosen| chosen.memory.id == hit.memory.id) {
                continue;
            }
            let is_its_failure = cue.is_failure_of(&hit.memory.content);
            // A lesson is about one error. A command that passed, or failed otherwise, has no use for it.
            let is_lesson = !hit.memory.content.cues.is_empty();
            if is_lesson && cue.is_command() && !is_its_failure {
                debug!(id, hit.score, "left out: not this lesson's error");
                continue;
            }
            if is_its_failure && has_own_folder && !is_for_folder(&hit, cue) {
                debug!(id, hit.score, "left out: for another folder");
                continue;
            }
            if !search.is_met_by(&hit) {
                debug!(id, hit.score, "left out: below the threshold");
                continue;
            }
            let is_held = context.memories.contains(&hit.memory.id);
            if choice.recurred.is_none() && is_its_failure {
                choice.recurred = Some(Recurred { id: hit.memory.id.clone(), warned: is_held });
            }
            // The brief may be far back by now. An agent that is still trying has just been told.
            let is_due_again =
                is_its_failure && cue.signature().is_some_and(|it| !context.watch.is_open(it));
            if is_held && !is_due_again {
                debug!(id, hit.score, "left out: already in the context");
            } else if choice.hits.len() >= limit {
                debug!(id, hit.score, "left out: past the limit");
            } else {
                debug!(id, hit.score, "chosen");
                choice.repeated.extend(is_held.then(|| hit.memory.id.clone()));
                choice.hits.push(hit);
            }
        }
    }
    choice
}

/// Whether `hit` is the lesson for the failure of `cue`, in the folder where that happened.
fn is_for_folder(hit: &Hit, cue: &Cue) -> bool {
    let content = &hit.memory.content;
    content.fix.as_ref().is_some_and(|fix| fix.folder == cue.folder) && cue.is_failure_of(content)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capture::Failure;
    use crate::hook::examples::hit;
    use crate::{Fix, Kind};

    fn call_search(threshold: f64, limit: usize) -> Search {
        Search::Call { kind: Kind::Gotcha, threshold, limit }
    }

    fn holding(hit: &Hit) -> ContextState {
        let mut context = ContextState::default();
        context.memories.insert(hit.memory.id.clone());
        context
    }

    #[test]
    fn results_are_cut_by_threshold_then_by_the_context_then_by_the_limit() {
        let hits = vec![hit(1, 0.9), hit(2, 0.8), hit(3, 0.24), hit(4, 0.1)];
        for (search, expected) in [
            (call_search(0.2 * 1.2, 5), &hits[1..3]),
            (call_search(0.25, 5), &hits[1..2]),
            (call_search(0.0, 1), &hits[1..2]),
            (Search::Prompt { threshold: 0.85 }, &[]),
            (Search::Latest(Kind::Blocker), &hits[1..]),
        ] {
            let choice = choose(vec![(search, hits.clone())], &Cue::default(), &holding(&hits[0]));
            assert_eq!(choice.hits, expected, "{search:?}");
        }
    }

    #[test]
    fn a_prompt_must_share_more_with_a_lesson_than_with_other_memories() {
        let mut lesson = hit(1, 0.4);
        lesson.memory.content.fix = Some(Fix::default());
        let results = vec![(Search::Prompt { threshold: 0.08 }, vec![lesson, hit(2, 0.3)])];
        assert_eq!(choose(results, &Cue::default(), &ContextState::default()).hits, [hit(2, 0.3)]);
    }

    #[test]
    fn earlier_searches_get_the_places_first() {
        let results = [0..8, 8..16]
            .map(|numbers| (call_search(0.0, 8), numbers.map(|number| hit(number, 1.0)).collect()));
        let choice = choose(results.into(), &Cue::default(), &ContextState::default());
        assert_eq!(choice.hits, (0..10).map(|number| hit(number, 1.0)).collect::<Vec<_>>());
    }

    #[test]
    fn a_known_failure_is_reported_with_whether_the_agent_had_been_warned() {
        let failure = Failure::of_tool("a.txt", "no such file");
        let cue = Cue::default().with_error(&failure);
        let mut lesson = hit(1, 1.0);
        lesson.memory.content.cues.errors.push(failure.signature);
        for (context, warned) in [(ContextState::default(), false), (holding(&lesson), true)] {
            let choice = choose(vec![(call_search(0.2, 5), vec![lesson.clone()])], &cue, &context);
            assert_eq!(choice.recurred, Some(Recurred { id: lesson.memory.id.clone(), warned }));
        }
    }
}
