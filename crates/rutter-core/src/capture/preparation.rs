//! Steps that prepare the way for another command.

use crate::shell::{Command, Role};
use crate::text::{find_phrase, listed};

/// Words in the jobs of commands that set something up, or mend it.
const MENDING: &str = "activate add allow apply approve auth autofix bootstrap build bundle chmod \
    chown ci clean clear codegen compile config configure create deps download enable fetch fix \
    fmt format gen generate get init install kill ln lock login migrate mkdir pkill prepare prune \
    pull rebase rebuild reinstall reload reset restart restore rm seed set setup source start \
    switch sync tidy trust unset up update upgrade use vendor venv write";

/// Words in the jobs of commands that only give a verdict.
const CHECKING: &str = "audit bench check checks clippy commit jest lint list ls mypy push pytest \
    rspec stash test tests tsc typecheck verify vet view vitest watch";

/// A step that was run first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Preparation {
    pub(super) written: String,
    pub(super) job: String,
    /// Whether it is of a kind that sets up or mends, and not merely of no known kind.
    pub(super) mends: bool,
}

impl Preparation {
    /// `command` as a preparation, unless it cannot have changed anything that matters.
    pub(super) fn of(command: &Command) -> Option<Self> {
        let job = command.job();
        let names = |text: &str, table| {
            text.split([' ', ':', '-', '_', '.']).any(|word| listed(table, word))
        };
        let has = |flags| command.arguments().iter().any(|word| listed(flags, &word.text));
        let mends = has("--fix --write -w --autocorrect")
            || job == "."
            || names(&job, MENDING) && !has("--check --dry-run") && !names(&job, "test");
        let is_idle = job == "git add" || !mends && (names(&job, CHECKING) || has("--check"));
        (command.role() == Role::Work && !is_idle).then(|| Self {
            written: command.to_string(),
            job,
            mends,
        })
    }

    /// A variable exported on a line of its own, given as `NAME=value`.
    pub(super) fn export(assignment: &str) -> Self {
        let name = assignment.split('=').next().unwrap_or_default();
        Self { written: format!("export {assignment}"), job: format!("export {name}"), mends: true }
    }

    /// What stays the same when the step is taken again: its job, and the top of what it acts on.
    pub(super) fn identity(&self) -> String {
        let operands = self.written.rsplit(' ').take_while(|word| !self.job.ends_with(word));
        let is_mode = |word: &str| word.contains('+') || word.parse::<u16>().is_ok();
        let operand = operands
            .filter(|word| !word.starts_with('-') && !is_mode(word) && !self.formats())
            .last()
            .unwrap_or_default();
        let top: Vec<_> =
            operand.split('/').filter(|part| !matches!(*part, "" | ".")).take(2).collect();
        format!("{} {}", self.job, top.join("/"))
    }

    /// Whether it rewrites source to a standard form.
    pub(super) fn formats(&self) -> bool {
        let is_formatter = |word| {
            listed("autocorrect black fix fmt format gofmt isort prettier rustfmt write", word)
        };
        self.written.split([' ', ':', '-', '_']).any(is_formatter)
    }

    /// Whether it puts another version of the source in place.
    pub(super) fn swaps_source(&self) -> bool {
        self.job
            .strip_prefix("git ")
            .is_some_and(|verb| listed("checkout reset restore switch", verb))
    }

    /// Whether `text`, an error or a remark, speaks of this step or of what it acts on.
    pub(super) fn is_named_in(&self, text: &str) -> bool {
        let operands = self.written.strip_prefix(&self.job).unwrap_or_default().split([' ', '=']);
        let mut operands = operands.filter(|word| word.len() > 3 && !word.starts_with('-'));
        find_phrase(text, &self.job).is_some() || operands.any(|word| text.contains(word))
    }
}

/// The likeliest few of the steps between a failure and its success, in their order.
pub(super) fn likeliest(
    mut steps: Vec<Preparation>,
    clues: &str,
    is_format: bool,
) -> Vec<Preparation> {
    const MOST: usize = 2;
    let rank =
        |step: &Preparation| (is_format && step.formats(), step.mends, step.is_named_in(clues));
    let best = steps.iter().map(rank).max();
    steps.retain(|step| Some(rank(step)) == best);
    steps.dedup_by(|a, b| a.job == b.job);
    steps.split_off(steps.len().saturating_sub(MOST))
}
