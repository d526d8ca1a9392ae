//! What an agent said right after a failure, which often names the cause.

use crate::text::{self, find_phrase};

const MAX_BYTES: usize = 200;
/// Only the first sentences of a remark are about the failure. The rest is about the next step.
const MAX_SENTENCES: usize = 2;

/// Phrases that blame the machine, the shell, a tool or the project.
const LASTING: &str = "macos|bsd|zsh|powershell|windows|sandbox|sandboxed|this machine|this environment|\
    environment variable|on path|installed|not available|isn't available|unavailable|\
    doesn't support|does not support|not supported|unsupported|doesn't accept|only accepts|\
    only takes|can only|doesn't have|has no|no longer|requires|needs|need to use|need to run|\
    flag|build tag|quote|quoting|escape|escaping|shell|syntax|endpoint|flaky|race|concurrent|symlink|symlinks|leftover|stale|gitignored|\
    permission|permissions|worktree|not running|isn't running";

/// Phrases that blame the agent's own work in progress, or say that the failure was expected.
const TEMPORARY: &str = "my change|my changes|my edit|my test|my new|i forgot|i missed|i introduced|\
    typo|as expected|expected to fail|fails as|update the test|fix the test|unused import|\
    missing import|not yet|yet";

/// What a remark says about the cause of a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Diagnosis<'a> {
    /// This sentence names a cause that lasts.
    Lasting(&'a str),
    /// The cause is the work in progress.
    Temporary,
    /// The remark names no cause.
    Unknown,
}

/// Classifies `remark` by the first of its sentences that names a cause.
fn diagnosis(remark: &str) -> Diagnosis<'_> {
    let has = |sentence: &str, phrases: &str| {
        let lower = sentence.to_lowercase().replace('’', "'");
        phrases.split('|').any(|phrase| find_phrase(&lower, phrase).is_some())
    };
    for sentence in text::sentences(remark).take(MAX_SENTENCES) {
        if has(sentence, TEMPORARY) {
            return Diagnosis::Temporary;
        }
        if has(sentence, LASTING) {
            return Diagnosis::Lasting(sentence);
        }
    }
    Diagnosis::Unknown
}

/// Whether the cause that `remark` names is the host's sandbox.
pub(super) fn blames_the_sandbox(remark: &str) -> bool {
    matches!(diagnosis(remark), Diagnosis::Lasting(sentence) if sentence.to_lowercase().contains("sandbox"))
}

/// Whether `remark` blames the agent's own work in progress.
pub(super) fn blames_own_work(remark: &str) -> bool {
    diagnosis(remark) == Diagnosis::Temporary
}

/// The sentence of `remark` that is worth quoting in a memory.
pub(super) fn explanation(remark: &str) -> Option<String> {
    match diagnosis(remark) {
        Diagnosis::Lasting(sentence) => {
            Some(text::clip(sentence.trim_end_matches(':'), MAX_BYTES).into_owned())
        }
        Diagnosis::Temporary | Diagnosis::Unknown => None,
    }
}
