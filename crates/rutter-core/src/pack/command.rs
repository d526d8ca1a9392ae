//! What a command, or one of its flags, does.

use memchr::memmem;

use super::{other_patterns, patterns_by_program, task_words, wildcard};
use crate::shell::{Command, Word};
use crate::text::listed;

/// The most letters in a group of short flags such as `-fdx`. A longer word is one flag.
const MAX_GROUPED_FLAGS: usize = 4;

/// Something that a command does. `docs/packs.md` explains each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Looks,
    Queries,
    Edits,
    Checks,
    SetsUp,
    Installs,
    Formats,
    SwapsSource,
    Destroys,
    SkipsCheck,
    Downloads,
    RunsElsewhere,
    Selects,
    PrintsMore,
    EndsWaiting,
    TakesBranch,
    TakesText,
}

impl Effect {
    /// Whether `command` has this effect.
    pub(crate) fn is_of(self, command: &Command) -> bool {
        self.patterns_for(command.name()).any(|pattern| matches(pattern, command))
            || self.is_in_name_of(command)
    }

    /// Whether `word`, an argument or a variable of `command`, is what gives it this effect.
    pub(crate) fn comes_from(self, word: &str, command: &Command) -> bool {
        self.patterns_for(command.name()).any(|pattern| {
            let last = pattern.rsplit(' ').find(|word| !word.starts_with('!')).unwrap_or(pattern);
            (matches_argument(last, word) || matches_variable(last, word))
                && matches(pattern, command)
        })
    }

    /// Whether setting `variable`, which is given as `NAME=value`, has this effect on any command.
    pub(crate) fn is_of_variable(self, variable: &str) -> bool {
        other_patterns(self).lines().any(|pattern| matches_variable(pattern, variable))
    }

    /// Whether the program called `name` has this effect whatever its arguments are.
    pub(crate) fn is_of_program(self, name: &str) -> bool {
        self.patterns_for(name).any(|pattern| pattern == name)
    }

    /// Whether some pattern for this effect names the program `name`.
    pub(crate) fn knows(self, name: &str) -> bool {
        self.patterns_for(name).any(|pattern| pattern.split(' ').next() == Some(name))
    }

    fn is_in_name_of(self, command: &Command) -> bool {
        let words = task_words(self);
        !words.is_empty()
            && command.job().split([' ', ':', '-', '_', '.']).any(|word| listed(words, word))
    }

    /// The patterns that may match a run of the program called `name`.
    fn patterns_for(self, name: &str) -> impl Iterator<Item = &'static str> {
        let table = patterns_by_program(self);
        let starts_line = |at: &usize| *at == 0 || table.as_bytes()[at - 1] == b'\n';
        let starts = memmem::find_iter(table.as_bytes(), name).filter(starts_line);
        starts.filter_map(|at| table[at..].lines().next()).chain(other_patterns(self).lines())
    }
}

/// Whether `command` matches `pattern`.
pub(super) fn matches(pattern: &str, command: &Command) -> bool {
    let mut words = pattern.split(' ').peekable();
    let program = words.next().unwrap_or_default();
    if program.contains('=') {
        return command.variables.iter().any(|variable| matches_variable(program, variable));
    }
    if !wildcard::matches(program, command.name()) {
        return false;
    }
    let is_plain = |word: &&str| !word.starts_with(['-', '+', '!']) && !word.contains(['*', '=']);
    let mut operands = command.leading_operands();
    while let Some(subcommand) = words.next_if(is_plain) {
        if operands.next().is_none_or(|operand| operand.text != subcommand) {
            return false;
        }
    }
    let is_given = |pattern: &str| {
        command.arguments().iter().any(|argument| matches_argument(pattern, &argument.text))
    };
    words.all(|word| word.strip_prefix('!').map_or_else(|| is_given(word), |word| !is_given(word)))
}

fn matches_argument(pattern: &str, argument: &str) -> bool {
    let is_in_group = || match (pattern.strip_prefix('-'), argument.strip_prefix('-')) {
        (Some(letter), Some(group)) => {
            letter.len() == 1
                && group.len() <= MAX_GROUPED_FLAGS
                && group.chars().all(|character| character.is_ascii_alphabetic())
                && group.contains(letter)
        }
        _ => false,
    };
    let has_value = || {
        pattern.starts_with('-')
            && argument.split_once('=').is_some_and(|(flag, _)| flag == pattern)
    };
    wildcard::matches(pattern, argument) || is_in_group() || has_value()
}

fn matches_variable(pattern: &str, variable: &str) -> bool {
    !pattern.contains(' ')
        && pattern.contains('=')
        && wildcard::matches(pattern, &Word::new(variable).text)
}
