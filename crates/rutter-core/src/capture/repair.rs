//! Following a failure to the call that got past it.

use super::difference::{Difference, likeness};
use super::timeline::Entry;
use super::{Cause, Deed, Failure, Step, blame};
use crate::shell::{Command, Role};
use crate::text::listed;

/// How many command lines after a failure are searched for its repair.
const HORIZON: usize = 30;

/// How many of them can hold a different program that does the same job.
const SUBSTITUTE_HORIZON: usize = 4;

/// Verbs of git that an agent uses as it goes, and that prepare nothing.
const ROUTINE_GIT: &str = "add commit push stash";

/// A failure and what ended it.
pub(super) struct Repair<'a> {
    pub(super) failure: &'a Failure,
    pub(super) failed: &'a Command,
    /// The call that worked, and the command in it.
    pub(super) success: &'a Entry<'a>,
    pub(super) worked: &'a Command,
    /// Whether `worked` is another program, or another job of it.
    pub(super) is_substitute: bool,
    pub(super) difference: Difference,
    /// What was run, or exported, since the last failure.
    pub(super) preparations: Vec<Preparation>,
    /// Whether source was edited since the last failure.
    pub(super) edited: bool,
    /// The same failure again, on the way.
    pub(super) repeats: Vec<&'a Step>,
    /// How many command lines lie between the last failure and the success.
    pub(super) distance: usize,
}

/// A step that was run first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Preparation {
    pub(super) written: String,
    pub(super) job: String,
}

/// Finds the repair of the failure in `entry` among the `later` entries of the same agent.
pub(super) fn find<'a>(entry: &'a Entry<'a>, later: &'a [Entry<'a>]) -> Option<Repair<'a>> {
    let (failed, failure) = entry.culprit()?;
    let offenders = blame::offenders(failed, &failure.line);
    let mut search =
        Search { entry, failed, failure, offenders, since: Since::default(), repeats: Vec::new() };
    let mut substitute = None;
    let mut lines = 0;
    for next in later {
        match &next.step.deed {
            Deed::Edited(_) => search.since.edited = true,
            Deed::Ran(_) if lines == HORIZON => break,
            Deed::Ran(_) => {
                lines += 1;
                if let Some(worked) = search.retry_in(next) {
                    let retry = search.repair(next, worked, false);
                    let is_close = likeness(failed, [worked]) >= 0.5;
                    return if is_close { Some(retry) } else { substitute.or(Some(retry)) };
                }
                if substitute.is_none() && search.since.lines < SUBSTITUTE_HORIZON {
                    substitute =
                        search.substitute_in(next).map(|worked| search.repair(next, worked, true));
                }
                search.pass_by(next);
            }
            Deed::Read(_) | Deed::Fetched(_) => {}
        }
    }
    substitute
}

struct Search<'a> {
    entry: &'a Entry<'a>,
    failed: &'a Command,
    failure: &'a Failure,
    offenders: Vec<&'a str>,
    since: Since,
    repeats: Vec<&'a Step>,
}

/// What has happened since the failure last occurred. What came before that did not help.
#[derive(Default)]
struct Since {
    preparations: Vec<Preparation>,
    edited: bool,
    lines: usize,
}

impl<'a> Search<'a> {
    /// The failed command again, if it worked in `next`.
    fn retry_in(&self, next: &'a Entry<'a>) -> Option<&'a Command> {
        let job = self.failed.job();
        self.got_past(next).find(|command| {
            let is_help = command.role() == Role::Look && self.failed.role() != Role::Look;
            command.job() == job && !is_help && self.could_show_the_fix(command)
        })
    }

    /// Where a program refused a word, only a command that is much the same can show the way.
    fn could_show_the_fix(&self, command: &Command) -> bool {
        let takes_operands = self.failed.verbs().is_empty() || self.failure.cause == Cause::Shell;
        !takes_operands || likeness(self.failed, [command]) >= 0.5 || !self.offenders.is_empty()
    }

    /// Another way to the same end, if a program was missing or refused.
    fn substitute_in(&self, next: &'a Entry<'a>) -> Option<&'a Command> {
        if !self.failure.cause.is_refusal() {
            return None;
        }
        let is_probe =
            |command: &Command| command.role() == Role::Look && self.failed.role() != Role::Look;
        let candidates = self.got_past(next).filter(|command| !is_probe(command));
        let scored = candidates.map(|command| (likeness(self.failed, [command]), command));
        let (alike, command) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        (alike >= 0.4).then_some(command)
    }

    /// The commands in `next` that worked. One that was refused before, and now runs far enough to
    /// find fault with the code, has got past this failure too.
    fn got_past(&self, next: &'a Entry<'a>) -> impl Iterator<Item = &'a Command> + use<'a> {
        let ran = next.culprit().filter(|(_, failure)| {
            self.failure.cause <= Cause::Setup
                && matches!(failure.cause, Cause::Code | Cause::Format)
        });
        let is_repeat = self.is_repeat(next);
        next.passed().iter().chain(ran.map(|(command, _)| command)).filter(move |_| !is_repeat)
    }

    fn is_repeat(&self, next: &Entry<'_>) -> bool {
        next.step.failure.as_ref().is_some_and(|again| again.signature == self.failure.signature)
    }

    fn pass_by(&mut self, next: &'a Entry<'a>) {
        if self.is_repeat(next) {
            self.repeats.push(next.step);
            self.since = Since::default();
        } else {
            self.since.lines += 1;
            self.since.edited |= next.passed().iter().any(|command| command.role() == Role::Edit);
            self.since.preparations.extend(self.preparations(next.passed()));
            let exports = next.script().exports.iter().filter(|_| next.passed().is_empty());
            self.since.preparations.extend(exports.map(|export| Preparation {
                written: format!("export {export}"),
                job: format!("export {}", export.split('=').next().unwrap_or_default()),
            }));
        }
    }

    /// Those of `commands` that could have prepared the way.
    fn preparations(&self, commands: &[Command]) -> Vec<Preparation> {
        let could_prepare = |command: &&Command| {
            let is_routine = command.name() == "git"
                && command.verbs().first().is_some_and(|verb| listed(ROUTINE_GIT, verb));
            let ran_before =
                self.entry.script().commands.iter().any(|old| old.words() == command.words());
            command.role() == Role::Work && !is_routine && !ran_before
        };
        let prepare =
            |command: &Command| Preparation { written: command.to_string(), job: command.job() };
        commands.iter().filter(could_prepare).map(prepare).collect()
    }

    fn repair(
        &self,
        success: &'a Entry<'a>,
        worked: &'a Command,
        is_substitute: bool,
    ) -> Repair<'a> {
        let commands = &success.script().commands;
        let before = &commands[..commands.iter().position(|c| c == worked).unwrap_or_default()];
        Repair {
            failure: self.failure,
            failed: self.failed,
            success,
            worked,
            is_substitute,
            difference: Difference::between(self.failed, worked),
            preparations: [self.since.preparations.clone(), self.preparations(before)].concat(),
            edited: self.since.edited || before.iter().any(|command| command.role() == Role::Edit),
            repeats: self.repeats.clone(),
            distance: self.since.lines,
        }
    }
}
