//! What a prompt says about going on with earlier work.

use std::fmt;

use crate::HostId;
use crate::recall::{Trigger, terms};
use crate::text::{self, listed};

/// People ask to go on at the start of a prompt. Further in, the words belong to pasted text.
const MAX_ASKING_BYTES: usize = 600;

/// Phrases that ask for earlier work wherever they stand.
const PHRASES: &[&str] = &[
    "catch me up",
    "did we do last time",
    "did we do yesterday",
    "did we get to",
    "from the handoff",
    "read the hand off",
    "read the handoff",
    "recap the last session",
    "did we leave off",
    "did we stop",
    "did i leave off",
    "did you leave off",
    "take over from",
    "was i working on",
    "we left it",
    "we left off",
    "we were working on",
    "were we working on",
    "were you working on",
    "what was i doing",
    "what were we doing",
    "where i left off",
    "where i stopped",
    "where was i",
    "where we stopped",
    "where were we",
    "you left off",
];

/// Words that ask to go on when they open a clause.
const VERBS: &[&str] = &[
    "back to",
    "carry on",
    "continue",
    "finish",
    "go on",
    "keep going",
    "keep working",
    "pick back up",
    "pick it back up",
    "pick it up",
    "pick this up",
    "pick up",
    "proceed",
    "resume",
    "take over",
    "what is left",
    "what s left",
    "what s next",
    "where are we",
    "continua",
    "continuar",
    "continuez",
    "continúa",
    "devam et",
    "ga verder",
    "kontynuuj",
    "mach weiter",
    "reprends",
    "sigue",
    "weiter",
    "weitermachen",
    "продовжуй",
    "продолжай",
    "продолжи",
    "继续",
    "続けて",
    "続けてください",
    "계속",
    "계속해",
];

/// Words that can come before such a verb.
const LEAD_INS: &str = "ahead alright and bitte can could d get good hello hey hi i just let lets like morning \
    need now ok okay please pls s shall should so then to us want we would yes you";

/// In a clause that asks to go on, these point to another session.
const POINTERS: &str = "claude codex copilot cursor gemini handoff yesterday";
const POINTING_PHRASES: &[&str] = &[
    "earlier session",
    "from before",
    "from earlier",
    "hand off",
    "last chat",
    "last conversation",
    "last night",
    "last session",
    "last time",
    "left off",
    "other agent",
    "other session",
    "previous agent",
    "previous chat",
    "previous conversation",
    "previous session",
    "previous task",
    "previous work",
];

/// Words that name no subject.
const FILLERS: &str = "agent ahead alright approved back branch chat context continue conversation \
    cool correct done earlier everything fine good great hello hey hi implementation implementing \
    item items job last left lgtm list next nice off ok okay open perfect plan pls previous proceed \
    progress remaining rest resume right session sounds step steps stopped stuff sure task tasks \
    thank thanks todo todos unfinished y yeah yep yes yup";

/// How strongly a prompt asks for earlier work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urge {
    /// It does not ask, though it may name a subject or a branch.
    None,
    /// It asks about the past, as "what happened with the importer?" does.
    AboutThePast,
    /// It asks to go on, which may mean the work of this very context.
    GoOn,
    /// It asks to go on with the work of another session.
    TakeOver,
}

/// What a prompt says about going on with earlier work.
#[derive(Clone, PartialEq, Eq)]
pub struct Wish {
    /// How strongly it asks.
    pub urge: Urge,
    /// The words that may name a subject.
    pub(super) subject: String,
    /// The start of the prompt, in which a branch may be named.
    pub(super) start: String,
}

/// The words are not redacted, and plans are logged.
impl fmt::Debug for Wish {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wish").field("urge", &self.urge).finish_non_exhaustive()
    }
}

impl Wish {
    /// Reads `prompt`.
    pub fn of(prompt: &str) -> Self {
        let start = text::head(prompt, MAX_ASKING_BYTES).to_owned();
        // In "rename it, then continue", the verb is part of a new task.
        let mut follows_task = false;
        let asks = clauses(&start).filter_map(|clause| {
            let ask = ask_in(&clause).filter(|(urge, _)| !follows_task || *urge == Urge::TakeOver);
            follows_task |= ask.is_none() && is_task(&clause);
            ask
        });
        let (urge, subject) = asks.max_by_key(|(urge, _)| *urge).unwrap_or_else(|| {
            Trigger::find(&start)
                .map_or_else(|| (Urge::None, start.clone()), |it| (Urge::AboutThePast, it.topic))
        });
        Self { urge, subject, start }
    }

    /// Whether it names `host` as the one whose work is to be taken over.
    pub(super) fn points_to(&self, host: HostId) -> bool {
        let is_named = || text::find_phrase(&self.start.to_lowercase(), host.as_str()).is_some();
        self.urge == Urge::TakeOver && host != HostId::OTHER && is_named()
    }

    /// Whether hand-offs are worth reading for it in a context that has work of its own.
    pub(crate) fn looks_elsewhere(&self) -> bool {
        match self.urge {
            Urge::None => text::find_phrase(&self.start, "branch").is_some(),
            Urge::GoOn => !subject_terms(&self.subject).is_empty(),
            Urge::AboutThePast | Urge::TakeOver => true,
        }
    }
}

/// Whether `prompt` says what to do, unlike "yes" or "continue where we left off".
pub(super) fn says_what_to_do(prompt: &str) -> bool {
    let is_long = prompt.len() > MAX_ASKING_BYTES;
    is_long || prompt.contains('`') || clauses(prompt).any(|clause| is_task(&clause))
}

fn is_task(clause: &str) -> bool {
    match ask_in(clause) {
        Some((_, subject)) => !subject_terms(&subject).is_empty(),
        // "Fix the tests" has only common words, and is a task all the same.
        None => terms::words(clause)
            .any(|word| word != "go" && !listed(FILLERS, &word) && !listed(LEAD_INS, &word)),
    }
}

/// The terms of `text` that can tell one subject from another, in order.
pub(super) fn subject_terms(text: &str) -> Vec<String> {
    // The links of one project are all alike up to their last part.
    let parts =
        text.split_whitespace().map(|it| if it.contains("://") { text::file_name(it) } else { it });
    let words = parts.flat_map(|part| part.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let is_filler = |word: &str| {
        let word = word.to_lowercase();
        listed(FILLERS, &word) || listed(POINTERS, &word)
    };
    let all = words.filter(|word| !is_filler(word)).flat_map(terms::of);
    all.filter(|term| !terms::is_common(term)).collect()
}

/// The clauses of the prose in `prompt`, each as words in lower case with one space between them.
fn clauses(prompt: &str) -> impl Iterator<Item = String> {
    let is_code = |line: &str| {
        line.trim_end().ends_with([';', '{', '}']) || line.starts_with(['\t', ' ', '>'])
    };
    let outside_fences = prompt.trim_start().split("```").step_by(2);
    let lines = outside_fences.flat_map(str::lines).filter(move |line| !is_code(line));
    lines.flat_map(|line| {
        // Quoted words are mentioned and not meant, so one word that says nothing takes their place.
        let prose = line.split(['`', '"']).step_by(2).collect::<Vec<_>>().join(" _ ");
        let words_of = |clause: &str| {
            let words = clause.split(|c: char| !c.is_alphanumeric() && c != '_');
            words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
        };
        prose.split(['.', ',', '!', '?', ';', '。', '，']).map(words_of).collect::<Vec<_>>()
    })
}

/// Whether the phrase in `clause` is about this work. After a subject of its own it describes something
/// else, as in "a video plays from where you left off", and "where was I" may open any question.
fn is_about_us(clause: &str) -> bool {
    let start = PHRASES.iter().filter_map(|phrase| text::find_phrase(clause, phrase)).min();
    let is_other_question = ["supposed", "meant"].iter().any(|word| clause.contains(word));
    subject_terms(&clause[..start.unwrap_or_default()]).len() <= 1 && !is_other_question
}

/// How `clause` asks to go on, if it does, and the words in it that may say with what.
fn ask_in(clause: &str) -> Option<(Urge, String)> {
    let mut rest =
        clause.strip_prefix("go ").filter(|it| it.starts_with("ahead ")).unwrap_or(clause);
    while let Some((word, after)) = rest.split_once(' ')
        && listed(LEAD_INS, word)
    {
        rest = after;
    }
    let after_verb = VERBS.iter().find_map(|verb| {
        rest.strip_prefix(verb).filter(|after| after.is_empty() || after.starts_with(' '))
    });
    let without = |text: &str, phrases: &[&str]| {
        let found = phrases.iter().find(|phrase| text::find_phrase(text, phrase).is_some())?;
        Some(text.replace(found, " "))
    };
    let after_phrase = after_verb.and_then(|object| without(object, PHRASES));
    if let Some(subject) =
        after_phrase.or_else(|| without(clause, PHRASES).filter(|_| is_about_us(clause)))
    {
        return Some((Urge::TakeOver, subject));
    }
    // What follows "until" or "and" says how to go on, and not with what.
    let object = after_verb?.split(" until ").next()?.split(" and ").next()?;
    if let Some(subject) = without(object, POINTING_PHRASES) {
        return Some((Urge::TakeOver, subject));
    }
    // "Finish the Codex adapter" is about that tool, and not about its session.
    let points = object.split(' ').any(|word| listed(POINTERS, word));
    let urge = if points && subject_terms(object).is_empty() { Urge::TakeOver } else { Urge::GoOn };
    let is_keyword = object.starts_with(" on error") || object.starts_with(" on fail");
    (!is_keyword).then(|| (urge, object.to_owned()))
}
