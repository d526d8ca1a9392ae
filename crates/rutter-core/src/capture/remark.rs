//! What an agent said right after a failure, which often names the cause.

use crate::text::{self, find_phrase};

const MAX_BYTES: usize = 200;

/// Phrases that blame the machine, the shell, a tool or the project.
const LASTING: &str = "macos|bsd|zsh|powershell|windows|sandbox|sandboxed|this machine|this environment|\
    environment variable|on path|installed|not available|isn't available|unavailable|\
    doesn't support|does not support|not supported|unsupported|doesn't accept|only accepts|\
    only takes|can only|doesn't have|has no|no longer|requires|needs|need to use|need to run|\
    flag|build tag|quote|quoting|escape|escaping|shell|syntax|endpoint|flaky|race|concurrent|symlink|symlinks|leftover|stale|gitignored|\
    permission|permissions|worktree|not running|isn't running";

/// Phrases that blame the work in hand, or expected the failure.
const PASSING: &str = "my change|my changes|my edit|my test|my new|i forgot|i missed|i introduced|\
    typo|as expected|expected to fail|fails as|update the test|fix the test|unused import|\
    missing import|not yet|yet";

/// Which way a remark points.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Leaning<'a> {
    /// This sentence names a cause that lasts.
    Lasting(&'a str),
    Passing,
    Neither,
}

/// Reads the opening of `remark`; the rest has moved on to other things.
pub(super) fn leaning(remark: &str) -> Leaning<'_> {
    let has = |sentence: &str, phrases: &str| {
        let lower = sentence.to_lowercase().replace('’', "'");
        phrases.split('|').any(|phrase| find_phrase(&lower, phrase).is_some())
    };
    let leaning = |sentence| match (has(sentence, PASSING), has(sentence, LASTING)) {
        (true, _) => Some(Leaning::Passing),
        (false, true) => Some(Leaning::Lasting(sentence)),
        (false, false) => None,
    };
    text::sentences(remark).take(2).find_map(leaning).unwrap_or(Leaning::Neither)
}

/// Whether the cause that `remark` names is the host's sandbox.
pub(super) fn blames_the_sandbox(remark: &str) -> bool {
    matches!(leaning(remark), Leaning::Lasting(sentence) if sentence.to_lowercase().contains("sandbox"))
}

/// The sentence of `remark` that is worth quoting in a memory.
pub(super) fn explanation(remark: &str) -> Option<String> {
    match leaning(remark) {
        Leaning::Lasting(sentence) => {
            Some(text::clip(sentence.trim_end_matches(':'), MAX_BYTES).into_owned())
        }
        Leaning::Passing | Leaning::Neither => None,
    }
}
