//! Setup steps that an agent ran before a command, such as `npm install` before `npm test`.

use super::{hazard, runnable};
use crate::pack::Effect;
use crate::shell::{Command, Role};
use crate::text::find_phrase;

/// The most steps that a lesson names.
const MAX_STEPS: usize = 3;

/// A step that was run before the command that worked.
#[derive(Debug, Clone, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is an effect of its own")]
pub(super) struct Step {
    /// The command as the agent wrote it.
    pub(super) written: String,
    /// Its whole pipeline, in a form that can be run again.
    pub(super) statement: String,
    /// The step in a few words.
    pub(super) label: String,
    /// Whether it runs a file, as opposed to an installed program.
    pub(super) runs_file: bool,
    /// The program and its verbs.
    pub(super) job: String,
    /// The file that it runs, if it is given by a path.
    pub(super) script: Option<String>,
    /// Whether it is known to set something up or fix it. This is false for an unknown command.
    pub(super) is_setup: bool,
    /// Whether a checkout needs it only once.
    pub(super) installs: bool,
    /// Whether it runs a code formatter.
    pub(super) formats: bool,
    /// Whether it checks out another version of the source.
    pub(super) swaps_source: bool,
    /// Whether it destroys work or turns off a check.
    pub(super) is_unsafe: bool,
}

impl Step {
    /// Returns `command` as a step, or `None` if it cannot have changed anything that matters.
    /// It ran in `folder`.
    pub(super) fn of(command: &Command, folder: &str) -> Option<Self> {
        if command.is_query() || command.role() == Role::Edit {
            return None;
        }
        let is_trial = command.arguments().iter().any(|word| is_trial_flag(&word.text));
        let formats = Effect::Formats.is_of(command) && !is_trial;
        let installs = Effect::Installs.is_of(command) && !is_trial;
        let checks = is_trial || Effect::Checks.is_of(command);
        let is_setup = formats || installs || !checks && Effect::SetsUp.is_of(command);
        let job = command.job();
        if checks && !is_setup || job == "git add" {
            return None;
        }
        let statement = if formats {
            runnable::for_any_files(command)
        } else {
            runnable::statement(command, None)
        };
        Some(Self {
            label: runnable::launched(command),
            runs_file: command.is_interpreter() || command.words()[0].text.contains('/'),
            written: command.to_string(),
            statement: if folder == "." {
                statement
            } else {
                format!("(cd {folder} && {statement})")
            },
            job,
            script: runnable::script(command).map(|script| runnable::from_root(folder, &script)),
            is_setup,
            installs,
            formats,
            swaps_source: Effect::SwapsSource.is_of(command),
            is_unsafe: hazard::of_command(command).is_some(),
        })
    }

    /// A variable exported on a line of its own, given as `NAME=value`.
    pub(super) fn export(assignment: &str) -> Self {
        let name = assignment.split('=').next().unwrap_or_default();
        let written = format!("export {assignment}");
        Self {
            statement: written.clone(),
            label: written.clone(),
            runs_file: false,
            written,
            job: format!("export {name}"),
            script: None,
            is_setup: true,
            installs: false,
            formats: false,
            swaps_source: false,
            is_unsafe: Effect::SkipsCheck.is_of_variable(assignment),
        }
    }

    /// Identifies the step across sessions by its job and the first two parts of the path that it
    /// acts on.
    pub(super) fn identity(&self) -> String {
        let operands = self.written.rsplit(' ').take_while(|word| !self.job.ends_with(word));
        let is_mode = |word: &str| word.contains('+') || word.parse::<u16>().is_ok();
        let operand = operands
            .filter(|word| !word.starts_with('-') && !is_mode(word) && !self.formats)
            .last()
            .unwrap_or_default();
        let top: Vec<_> =
            operand.split('/').filter(|part| !matches!(*part, "" | ".")).take(2).collect();
        format!("{} {}", self.job, top.join("/"))
    }

    /// Whether `text`, which is an error or a remark, mentions this step or one of its operands.
    pub(super) fn is_named_in(&self, text: &str) -> bool {
        let operands = self.written.split_once(&self.job).unwrap_or_default().1.split([' ', '=']);
        let mut operands = operands.filter(|word| word.len() > 3 && !word.starts_with('-'));
        let variable = self.job.strip_prefix("export ");
        // A task such as `make schema` is often called after what it makes.
        let task = self.job.rsplit_once(' ').map(|(_, task)| task).filter(|_| !self.is_setup);
        find_phrase(text, variable.or(task).unwrap_or(&self.job)).is_some()
            || operands.any(|word| text.contains(word))
    }
}

fn is_trial_flag(word: &str) -> bool {
    matches!(word, "--check" | "--dry-run")
}

/// Picks the steps between a failure and its success that most likely fixed it, keeping their
/// order. `clues` is the error line and the agent's remark on it.
pub(super) fn likeliest(mut steps: Vec<Step>, clues: &str, is_format: bool) -> Vec<Step> {
    // Installs build on each other, so the one that the error names does not push out the rest.
    let has_named_install = steps.iter().any(|step| step.installs && step.is_named_in(clues));
    let rank = |step: &Step| {
        let is_named = step.is_named_in(clues) || has_named_install && step.installs;
        (is_format == step.formats && step.is_setup, step.is_setup, is_named)
    };
    let best = steps.iter().map(rank).max();
    steps.retain(|step| Some(rank(step)) == best);
    // Of several tries at one job, the last is the one that worked.
    steps.reverse();
    steps.dedup_by(|a, b| a.statement == b.statement || a.job == b.job && !a.installs);
    steps.reverse();
    let count = if is_format { 1 } else { MAX_STEPS };
    steps.split_off(steps.len().saturating_sub(count))
}
