//! What to quote of the agent's words: a decision with its reason, a workaround or a discovery.

use super::prose;
use super::sign::{Sentence, Sign};
use super::{Quote, Reason};
use crate::Kind;
use crate::heading::before_own_output;

/// A shorter sentence is too vague to keep, and a longer one is a report.
const SENTENCE_BYTES: std::ops::RangeInclusive<usize> = 40..=400;

/// The first finding in `message` that is specific and makes sense alone.
pub(super) fn finding(message: &str) -> Option<Quote<'_>> {
    let own = before_own_output(message);
    let sentences = prose::paragraphs(own).into_iter().flat_map(prose::own_sentences);
    sentences.filter(|words| is_specific(words)).find_map(|words| {
        let sentence = Sentence::new(words);
        let has_reason = sentence.has(Sign::Reason);
        let is_workaround =
            sentence.has(Sign::Workaround) || sentence.has(Sign::Substitute) && has_reason;
        let kind = if sentence.has(Sign::AgentDecision) && has_reason {
            Kind::Decision
        } else if is_workaround || sentence.has(Sign::Discovery) {
            Kind::Learning
        } else {
            return None;
        };
        let will_last = !sentence.has(Sign::Tentative) && !sentence.has(Sign::Progress);
        will_last.then_some(Quote { words, kind, reason: Reason::AgentFound })
    })
}

/// A bug in the project's source is not worth a memory. It is gone once it is fixed, and the commit
/// or the pull request records it.
fn is_specific(words: &str) -> bool {
    let cites_a_change = words.split('#').skip(1).any(|rest| rest.starts_with(char::is_numeric));
    SENTENCE_BYTES.contains(&words.len())
        && words.ends_with('.')
        && prose::names_something(words)
        && !prose::names_source(words)
        && !cites_a_change
}
