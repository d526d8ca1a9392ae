//! The signs in a sentence. Their phrases are data, in `languages/`.

use std::cmp::Reverse;
use std::ops::Range;

include!(concat!(env!("OUT_DIR"), "/signs.rs"));

/// What a phrase shows about the sentence that has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    // The parts of a sentence.
    /// It may stand before a clause without changing it: "ok", "please".
    Opener,
    /// Its full stop does not end a sentence.
    Abbreviation,
    /// It is about how something is said, and not about what.
    Filler,
    /// The rest of the clause is not wanted.
    Negation,
    /// After a preference or a decision, what follows is not wanted: "tabs over spaces".
    Rejected,
    /// What a choice is for follows.
    Subject,
    /// Something earlier no longer holds.
    Change,
    /// Something earlier does not hold, perhaps only this once.
    Turn,
    /// Something earlier holds too.
    Addition,

    // Whose words they are, and whether they are meant.
    /// The user asks for something to be remembered.
    Request,
    /// A request that is often only about the task in hand: "remember to".
    Reminder,
    /// It looks like a request, but recalls an event.
    Recollection,
    /// It holds only for the moment.
    Passing,
    /// It describes a state that is expected to end.
    Unfinished,
    /// It may stand before a colon and the user's own words, where a name would show another's.
    Preface,
    /// It shows that a choice is the project's, and not just this task's.
    Ownership,
    /// It is a word of the instructions that steer any one task.
    Routine,
    /// The rest of the paragraph is only supposed.
    Supposition,
    /// The speaker has not made up their mind.
    Doubt,
    /// It has the form of a question, but asks for an action or reproaches one.
    Polite,
    /// It opens a question, which may lack its mark.
    Question,
    /// The speaker turns from a request to the work.
    NextTask,
    /// It opens one step in a chain of tasks.
    Step,
    /// It opens a prompt that a program wrote.
    Program,
    /// If a colon follows, so does someone else's text.
    Source,
    /// Someone else's text follows.
    AboutText,
    /// It announces a decision.
    Decision,
    /// A reason follows.
    Reason,
    /// It refers to an earlier message, so the sentence makes no sense alone.
    BackReference,

    // How likely a sentence is to last. `points.rs` weighs and explains these.
    Command,
    Standing,
    Prohibition,
    Correction,
    Preference,
    Wish,
    Practice,
    Needless,
    Obligation,
    Choice,
    Means,
    Keeping,
    Convention,
    Process,
    Manner,
    Testing,
    AgentSetup,
    Place,
    Hedge,
    Trouble,
    Review,
    Interface,

    // The agent's words.
    /// The agent announces a decision.
    AgentDecision,
    /// The agent got around something.
    Workaround,
    /// The agent did one thing in place of another. With a reason, that is a workaround.
    Substitute,
    /// The agent found something out.
    Discovery,
    /// The agent is unsure, or addresses the user.
    Tentative,
    /// The agent reports on the state of its work.
    Progress,
}

impl Sign {
    /// Its phrases in all languages, one on each line.
    pub(super) fn phrases(self) -> &'static str {
        phrases(self)
    }

    /// Whether `word`, in lower case, is one of its phrases.
    pub(super) fn lists(self, word: &str) -> bool {
        phrases(self).lines().any(|phrase| phrase == word)
    }
}

/// The characters that end a clause.
pub(super) const CLAUSE_ENDS: [char; 9] = [',', ';', ':', '—', '(', '，', '；', '：', '、'];

/// A sentence, prepared for finding signs.
#[derive(Debug)]
pub(super) struct Sentence<'a> {
    /// The sentence as it was written.
    pub(super) text: &'a str,
    /// In lower case and on one line.
    lower: String,
    /// The offsets in `lower` at which a clause starts, before and after each of its openers.
    clause_starts: Vec<usize>,
}

impl<'a> Sentence<'a> {
    /// Quoted text is only mentioned, so it has no signs.
    pub(super) fn new(text: &'a str) -> Self {
        let outside_quotes: Vec<_> = text.split(['"', '`', '“', '”']).step_by(2).collect();
        let lower = normalised(&outside_quotes.join("\""));
        Self { text, clause_starts: clause_starts(&lower), lower }
    }

    /// Like [`Self::new`], but quoted text counts.
    pub(super) fn with_quotes(text: &'a str) -> Self {
        let lower = normalised(text);
        Self { text, clause_starts: clause_starts(&lower), lower }
    }

    /// The sentence in lower case, which the ranges of [`Self::find`] refer to.
    pub(super) fn lower(&self) -> &str {
        &self.lower
    }

    pub(super) fn has(&self, sign: Sign) -> bool {
        self.find(sign).is_some()
    }

    pub(super) fn has_any(&self, signs: &[Sign]) -> bool {
        signs.iter().any(|&sign| self.has(sign))
    }

    /// The first phrase of `sign`, unless the sentence has one of the sign's exceptions.
    pub(super) fn find(&self, sign: Sign) -> Option<Range<usize>> {
        let phrases = phrases(sign).lines();
        let found =
            phrases.clone().filter(|it| !it.starts_with('!')).filter_map(|it| self.find_phrase(it));
        let first = found.min_by_key(|range| (range.start, Reverse(range.end)))?;
        let mut exceptions = phrases.filter_map(|phrase| phrase.strip_prefix('!'));
        exceptions.all(|exception| self.find_phrase(exception).is_none()).then_some(first)
    }

    /// Whether it asks for an answer, and not for an action.
    pub(super) fn is_question(&self) -> bool {
        let opens_question = self.find(Sign::Question).is_some_and(|found| {
            found.end == self.body().len() || !self.lower[..found.start].contains(CLAUSE_ENDS)
        });
        (self.has_question_mark() || opens_question) && !self.has(Sign::Polite)
    }

    pub(super) fn has_question_mark(&self) -> bool {
        self.lower.trim_end_matches(['!', ')']).ends_with(['?', '？'])
    }

    /// The sentence without its closing punctuation.
    fn body(&self) -> &str {
        self.lower.trim_end_matches(['.', '!', '?', '。', '！', '？'])
    }

    fn find_phrase(&self, phrase: &str) -> Option<Range<usize>> {
        let is_at = |words: &str, at: usize| {
            is_phrase_at(&self.lower, words, at).then(|| at..at + words.len())
        };
        if let Some(words) = phrase.strip_prefix('^') {
            self.clause_starts.iter().find_map(|&at| is_at(words, at))
        } else if let Some(words) = phrase.strip_suffix('$') {
            is_at(words, self.body().strip_suffix(words)?.len())
        } else if self.lower.contains(phrase) {
            self.lower.match_indices(phrase).find_map(|(at, _)| is_at(phrase, at))
        } else {
            None
        }
    }
}

fn normalised(text: &str) -> String {
    crate::text::one_line(&text.to_lowercase().replace(['’', 'ʼ'], "'").replace("**", ""))
}

fn clause_starts(lower: &str) -> Vec<usize> {
    let clause_ends = lower.match_indices(CLAUSE_ENDS).chain(lower.match_indices(" - "));
    let mut starts = Vec::new();
    for mut at in [0].into_iter().chain(clause_ends.map(|(at, end)| at + end.len())) {
        loop {
            at = lower.len() - lower[at..].trim_start_matches([' ', '¡']).len();
            starts.push(at);
            match phrases(Sign::Opener).lines().find(|opener| is_phrase_at(lower, opener, at)) {
                Some(opener) => at += opener.len(),
                None => break,
            }
        }
    }
    starts
}

/// Whether `phrase` stands at this offset of `text`, and is not part of a longer word.
fn is_phrase_at(text: &str, phrase: &str, at: usize) -> bool {
    let (before, rest) = text.split_at(at);
    rest.strip_prefix(phrase).is_some_and(|after| {
        let joins_before = phrase.starts_with(is_in_word) && before.ends_with(is_in_word);
        let joins_after = phrase.ends_with(is_in_word) && after.starts_with(is_in_word);
        !joins_before && !joins_after
    })
}

/// Chinese, Japanese and Korean join their words or endings, so a phrase can end at any character.
fn is_in_word(character: char) -> bool {
    let is_joining = matches!(character, '\u{3040}'..='\u{d7af}');
    character.is_alphanumeric() && !is_joining || matches!(character, '_' | '\'')
}
