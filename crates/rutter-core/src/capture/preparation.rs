//! Setup steps that an agent ran before a command, such as `npm install` before `npm test`.

use crate::shell::{Command, Role};
use crate::text::{find_phrase, listed};

/// Words in the jobs of commands that set something up or fix it.
const SETUP_WORDS: &str = "activate add allow apply approve auth autofix bootstrap build bundle chmod \
    chown ci clean clear codegen compile config configure create deps download enable fetch fix \
    fmt format gen generate get init install kill ln lock login migrate mkdir pkill prepare prune \
    pull rebase rebuild reinstall reload reset restart restore rm seed set setup source start \
    switch sync tidy trust unset up update upgrade use vendor venv write";

/// Words in the jobs of commands that only check something and change nothing.
const CHECK_WORDS: &str = "audit bench check checks clippy commit jest lint list ls mypy push pytest \
    rspec stash test tests tsc typecheck verify vet view vitest watch";

/// A step that was run before the command that worked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Preparation {
    /// The command as the agent wrote it.
    pub(super) written: String,
    /// The program and its verbs.
    pub(super) job: String,
    /// Whether it is known to set something up or fix it. This is false for an unknown command.
    pub(super) is_setup: bool,
}

impl Preparation {
    /// Returns `command` as a preparation, or `None` if it cannot have changed anything that
    /// matters.
    pub(super) fn of(command: &Command) -> Option<Self> {
        let job = command.job();
        let job_has = |table| job.split([' ', ':', '-', '_', '.']).any(|word| listed(table, word));
        let has_flag = |flags| command.arguments().iter().any(|word| listed(flags, &word.text));
        let is_setup = has_flag("--fix --write -w --autocorrect")
            || job == "."
            || job_has(SETUP_WORDS) && !has_flag("--check --dry-run") && !job_has("test");
        let only_checks = !is_setup && (job_has(CHECK_WORDS) || has_flag("--check"));
        if command.role() != Role::Work || only_checks || job == "git add" {
            return None;
        }
        Some(Self { written: command.to_string(), job, is_setup })
    }

    /// A variable exported on a line of its own, given as `NAME=value`.
    pub(super) fn export(assignment: &str) -> Self {
        let name = assignment.split('=').next().unwrap_or_default();
        Self {
            written: format!("export {assignment}"),
            job: format!("export {name}"),
            is_setup: true,
        }
    }

    /// Identifies the step across sessions by its job and the first two parts of the path that it
    /// acts on.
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

    /// Whether the step runs a code formatter.
    pub(super) fn formats(&self) -> bool {
        let is_formatter = |word| {
            listed("autocorrect black fix fmt format gofmt isort prettier rustfmt write", word)
        };
        self.written.split([' ', ':', '-', '_']).any(is_formatter)
    }

    /// Whether the step checks out another version of the source.
    pub(super) fn swaps_source(&self) -> bool {
        self.job
            .strip_prefix("git ")
            .is_some_and(|verb| listed("checkout reset restore switch", verb))
    }

    /// Whether `text`, which is an error or a remark, mentions this step or one of its operands.
    pub(super) fn is_named_in(&self, text: &str) -> bool {
        let operands = self.written.strip_prefix(&self.job).unwrap_or_default().split([' ', '=']);
        let mut operands = operands.filter(|word| word.len() > 3 && !word.starts_with('-'));
        find_phrase(text, &self.job).is_some() || operands.any(|word| text.contains(word))
    }
}

/// Picks the steps between a failure and its success that most likely fixed it, keeping their
/// order. `clues` is the error line and the agent's remark on it.
pub(super) fn likeliest(
    mut steps: Vec<Preparation>,
    clues: &str,
    is_format: bool,
) -> Vec<Preparation> {
    const MAX_STEPS: usize = 2;
    let rank =
        |step: &Preparation| (is_format && step.formats(), step.is_setup, step.is_named_in(clues));
    let best = steps.iter().map(rank).max();
    steps.retain(|step| Some(rank(step)) == best);
    steps.dedup_by(|a, b| a.job == b.job);
    steps.split_off(steps.len().saturating_sub(MAX_STEPS))
}
