//! Detecting successes that prove nothing, because a check was skipped or its result was hidden.

use super::difference::Difference;
use crate::shell::{Command, Script};
use crate::text::listed;

/// Flags and variables that leave out tests or hooks, besides those with "skip" in their name.
const SKIPPING: &str = "--deselect --exclude-task --ignore --ignore-glob --no-verify \
    --passWithNoTests --testPathIgnorePatterns -Dmaven.test.failure.ignore HUSKY LEFTHOOK \
    OVERCOMMIT_DISABLE";

/// Things that can be skipped without leaving anything unchecked, as in `--skip-install`.
const DISPENSABLE: &str = "cache download existing install";

/// Whether a command differs from the failed one by leaving a check out.
pub(super) fn skips_a_check(difference: &Difference, command: &Command) -> bool {
    let excludes_task =
        |words: &str| command.name().starts_with("gradle") && words.starts_with("-x ");
    let mut added = difference.added_flags.iter().chain(&difference.variables);
    added.any(|words| is_skip(words) || excludes_task(words))
}

/// Whether a flag, an assignment or an `export` leaves a check out.
pub(super) fn is_skip(words: &str) -> bool {
    let name = words.trim_start_matches("export ").split([' ', '=']).next().unwrap_or_default();
    let lower = name.to_lowercase();
    listed(SKIPPING, name)
        || lower.contains("skip") && !DISPENSABLE.split(' ').any(|thing| lower.contains(thing))
}

/// Whether `command` is piped to a search that would not have shown its failure.
pub(super) fn is_hidden_by_grep(script: &Script, command: &Command) -> bool {
    let after = script.commands.iter().skip_while(|other| *other != command).skip(1);
    let shows_failures = |search: &Command| {
        search.arguments().iter().any(|word| {
            let lower = word.text.to_lowercase();
            lower == "-v" || lower.contains("fail") || lower.contains("err")
        })
    };
    after.take_while(|next| next.is_filter).any(|filter| {
        listed("egrep grep rg Select-String", filter.name()) && !shows_failures(filter)
    })
}
