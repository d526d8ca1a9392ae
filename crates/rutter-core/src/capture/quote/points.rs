//! How likely a sentence of the user's is to hold in later sessions.
//!
//! The points follow a logistic model of public sessions, in tenths of its units. Signs that are
//! plain but rare there have more. `docs/words.md` has the figures.

use super::prose;
use super::sign::{Sentence, Sign};

/// A sentence with this many points is a suggestion.
pub(super) const SUGGESTION: i32 = 10;

const OF_SENTENCE: [(Sign, i32); 25] = [
    // It is worded as a standing instruction: "never …", "every time", "don't …".
    (Sign::Command, 24),
    (Sign::Standing, 8),
    (Sign::Prohibition, 14),
    (Sign::Obligation, 7),
    (Sign::Request, 24),
    // It corrects the agent, or says what the user likes and the team does.
    (Sign::Correction, 12),
    (Sign::Preference, 24),
    (Sign::Wish, 8),
    (Sign::Practice, 8),
    // It chooses, keeps or rejects something, perhaps with a reason.
    (Sign::Decision, 20),
    (Sign::Choice, 9),
    (Sign::Means, 11),
    (Sign::Keeping, 14),
    (Sign::Needless, 20),
    (Sign::Reason, 9),
    // It is about how work is done here, or where things are, and not about one piece of work.
    (Sign::Convention, 13),
    (Sign::Process, 5),
    (Sign::Manner, 12),
    (Sign::Testing, 18),
    (Sign::AgentSetup, 8),
    (Sign::Place, 13),
    // It is unsure, or about one detail of the product.
    (Sign::Hedge, -5),
    (Sign::Review, -4),
    (Sign::Interface, -4),
    (Sign::Passing, -12),
];

/// A prompt that reports a fault, reviews code or asks something is about the work in hand.
const TROUBLE_IN_PROMPT: i32 = -9;
const REVIEW_IN_PROMPT: i32 = -6;
const SOURCE_IN_PROMPT: i32 = -8;
const QUESTION_IN_PROMPT: i32 = -3;

/// So is a long one.
const LONG_PROMPT: i32 = -9;
const LONG_PROMPT_BYTES: usize = 700;

/// The points that every sentence of `prompt` starts with.
pub(super) fn of_prompt(prompt: &str) -> i32 {
    let whole = Sentence::with_quotes(prompt);
    let conditions = [
        (whole.has(Sign::Trouble), TROUBLE_IN_PROMPT),
        (whole.has(Sign::Review), REVIEW_IN_PROMPT),
        (prose::names_source(prompt), SOURCE_IN_PROMPT),
        (prompt.contains('?'), QUESTION_IN_PROMPT),
        (prompt.len() > LONG_PROMPT_BYTES, LONG_PROMPT),
    ];
    conditions.into_iter().filter(|(holds, _)| *holds).map(|(_, points)| points).sum()
}

/// Whether `sentence` says what the user thinks, and does not just set tasks.
pub(super) fn states_a_view(sentence: &Sentence<'_>) -> bool {
    const VIEWS: [Sign; 13] = [
        Sign::Command,
        Sign::Standing,
        Sign::Prohibition,
        Sign::Obligation,
        Sign::Correction,
        Sign::Preference,
        Sign::Wish,
        Sign::Practice,
        Sign::Decision,
        Sign::Needless,
        Sign::Reason,
        Sign::Negation,
        Sign::Hedge,
    ];
    sentence.has_any(&VIEWS)
}

/// The points of the signs in `sentence`.
pub(super) fn of_sentence(sentence: &Sentence<'_>) -> i32 {
    OF_SENTENCE.into_iter().filter(|(sign, _)| sentence.has(*sign)).map(|(_, points)| points).sum()
}
