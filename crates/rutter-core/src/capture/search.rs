//! Following a failure to the call that got past it.

use super::difference::{Difference, likeness};
use super::fix::{FixKind, FixedFailure};
use super::parsed_call::ParsedCall;
use super::preparation::{self, Preparation};
use super::{Cause, Failure, blame, evasion, shape};
use crate::event::Action;
use crate::shell::{Command, Role};
use crate::text;

/// How many command lines after a failure are searched for its repair.
const HORIZON: usize = 40;

/// The least [fit](Search::fit) of a command that does what the failed one was meant to.
const LEAST_FIT: f32 = 0.3;

/// What came of a failure.
pub(super) struct Sequel<'a> {
    pub(super) repair: Option<FixedFailure<'a>>,
    /// The same failure again, on the way.
    pub(super) repeats: Vec<&'a ParsedCall<'a>>,
}

/// Follows the failure in `entry` through the `later` entries of the same agent.
pub(super) fn follow<'a>(
    entry: &'a ParsedCall<'a>,
    later: &'a [ParsedCall<'a>],
    root: &'a str,
) -> Option<Sequel<'a>> {
    let (failed, failure) = entry.culprit()?;
    let mut search = Search { entry, failed, failure, root, since: Since::default() };
    let (mut best, mut repeats, mut lines) = (None::<FixedFailure<'_>>, Vec::new(), 0);
    for next in later {
        match &next.call.action {
            Action::Edit(_) | Action::Write(_) => search.since.edited = true,
            Action::Shell(_) if lines == HORIZON => break,
            Action::Shell(_) if search.is_repeat(next) => {
                repeats.push(next);
                search.since = Since::default();
            }
            Action::Shell(_) => {
                lines += 1;
                match search.repair_in(next) {
                    // A retry that explains nothing, as after waiting, leaves a detour standing.
                    Some(mut retry) if search.is_retry(&retry) => {
                        retry.elsewhere = search.taken_elsewhere(later);
                        let explains =
                            FixKind::of(&retry).is_some() && !(retry.edited && best.is_some());
                        let outranks =
                            best.as_ref().is_none_or(|best| explains && retry.fit >= best.fit);
                        return Some(Sequel {
                            repair: if outranks { Some(retry) } else { best },
                            repeats,
                        });
                    }
                    Some(found) if best.as_ref().is_none_or(|best| found.fit > best.fit) => {
                        best = Some(found);
                    }
                    _ => {}
                }
                search.since.pass_by(next);
            }
            Action::Read(_) | Action::Fetch(_) => {}
        }
    }
    Some(Sequel { repair: best, repeats })
}

struct Search<'a> {
    entry: &'a ParsedCall<'a>,
    failed: &'a Command,
    failure: &'a Failure,
    /// The project's root.
    root: &'a str,
    since: Since,
}

/// What has happened since the failure last occurred. What came before that did not help.
#[derive(Default)]
struct Since {
    preparations: Vec<Preparation>,
    edited: bool,
    /// Where the last `cd` left the shell, which keeps its folder from call to call.
    dir: Option<String>,
    lines: usize,
}

impl Since {
    fn pass_by(&mut self, entry: &ParsedCall<'_>) {
        self.lines += 1;
        self.edited |= entry.edits();
        self.dir = entry.script().dir.clone().or(self.dir.take());
        self.preparations.extend(entry.preparations());
    }
}

impl<'a> Search<'a> {
    fn is_repeat(&self, next: &ParsedCall<'_>) -> bool {
        next.failure().is_some_and(|again| again.signature == self.failure.signature)
    }

    /// Whether `repair` is the failed command again, so that nothing later can be its repair.
    fn is_retry(&self, repair: &FixedFailure<'_>) -> bool {
        !repair.is_substitute() && likeness([self.failed], [repair.worked]) >= 0.6
    }

    fn taken_elsewhere(&self, later: &'a [ParsedCall<'a>]) -> Option<(&'a str, &'a Command)> {
        let is_item = |word: &&str| {
            !word.starts_with('-') && self.failed.arguments().iter().all(|own| own.text != *word)
        };
        let refused =
            blame::offenders(self.failed, &self.failure.line).into_iter().find(is_item)?;
        let lines = later.iter().filter(|entry| !entry.line().is_empty()).take(HORIZON / 4);
        let mut commands = lines.flat_map(ParsedCall::passed).filter(|command| {
            command.name() == self.failed.name() && command.job() != self.failed.job()
        });
        let taker =
            commands.find(|command| text::find_phrase(&command.to_string(), refused).is_some())?;
        (self.failure.cause == Cause::Usage).then_some((refused, taker))
    }

    /// The command in `next` that best does what the failed one was meant to.
    fn repair_in(&self, next: &'a ParsedCall<'a>) -> Option<FixedFailure<'a>> {
        let fits = self.got_past(next).map(|command| (self.fit(next, command), command));
        let (fit, worked) =
            fits.rev().max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(fit, _)| *fit >= LEAST_FIT)?;
        let commands = &next.script().commands;
        let before = &commands[..commands.iter().position(|c| c == worked).unwrap_or_default()];
        let is_new = |step: &Preparation| {
            self.entry.script().commands.iter().all(|old| old.to_string() != step.written)
        };
        let steps = self
            .since
            .preparations
            .iter()
            .cloned()
            .chain(before.iter().filter_map(Preparation::of));
        let steps: Vec<_> = steps.filter(|step| is_new(step) && step.job != worked.job()).collect();
        let mut difference = Difference::between(self.failed, worked);
        // A refused flag may well be replaced by one that skips something.
        let is_evaded = self.failure.cause != Cause::Usage
            && (evasion::skips_a_check(&difference, worked)
                || steps.iter().any(|step| evasion::is_skip(&step.written)));
        if is_evaded {
            return None;
        }
        let are_both_from_root = self.entry.call.dir.is_empty() && next.call.dir.is_empty();
        if !are_both_from_root {
            let old_folder = self.entry.folder_of(self.failed, self.root);
            let new_folder = next.folder_of(worked, self.root);
            difference.dir = (new_folder != old_folder).then_some(new_folder);
        } else if worked.dir.is_none() && self.failure.cause == Cause::Place {
            // Not every host reports that an earlier call has moved the shell.
            difference.dir.clone_from(&self.since.dir);
        }
        let clues = format!("{}\n{}", self.failure.line, self.entry.remark);
        Some(FixedFailure {
            attempt: self.entry,
            failure: self.failure,
            failed: self.failed,
            success: next,
            worked,
            elsewhere: None,
            fit,
            difference,
            preparations: preparation::likeliest(
                steps,
                &clues,
                self.failure.cause == Cause::Format,
            ),
            edited: self.since.edited || before.iter().any(|command| command.role() == Role::Edit),
            distance: self.since.lines,
        })
    }

    /// The commands in `next` that worked. One that was stopped before, and now runs far enough to
    /// find fault with the code, has got past this failure too.
    fn got_past(
        &self,
        next: &'a ParsedCall<'a>,
    ) -> impl DoubleEndedIterator<Item = &'a Command> + use<'a> {
        let ran = next.culprit().filter(|(command, failure)| {
            // A program that was missing, and answers when it is called by its path, has been found.
            let is_found = self.failure.cause == Cause::NotInstalled
                && !matches!(failure.cause, Cause::NotInstalled | Cause::Missing | Cause::Shell)
                && failure.exit.is_some_and(|exit| exit < 126)
                && command.name() == self.failed.name()
                && command.words()[0].text != self.failed.words()[0].text;
            is_found
                || self.failure.cause <= Cause::Setup
                    && matches!(failure.cause, Cause::Code | Cause::Format)
        });
        // A refusal prints nothing to find, and a failure that showed past a search would again.
        let would_show = self.failure.cause.is_refusal()
            || evasion::is_unheard(self.entry.script(), self.failed);
        let is_heard =
            move |command: &&Command| would_show || !evasion::is_unheard(next.script(), command);
        next.passed().iter().filter(is_heard).chain(ran.map(|(command, _)| command))
    }

    /// How surely `command` does what the failed one was meant to: the same job, or much the same
    /// words, and the sooner the surer.
    fn fit(&self, next: &ParsedCall<'_>, command: &Command) -> f32 {
        let failed = self.failed;
        let is_same_job = command.job() == failed.job()
            || self.failure.is_hang() && command.job() == format!("{} run", failed.job());
        // The same command on another id says nothing of why it failed on this one.
        let is_other_subject =
            shape(command) == shape(failed) && command.arguments() != failed.arguments();
        if command.is_query() && !failed.is_query()
            || is_other_subject
                && !self.failure.cause.is_refusal()
                && command.variables == failed.variables
        {
            return 0.0;
        }
        // A filter has few words of its own, so its line speaks for it.
        let alike = if failed.role() == Role::Inspect && (failed.is_filter || command.is_filter) {
            let lines = likeness(&self.entry.script().commands, &next.script().commands);
            lines.midpoint(lines.min(likeness([failed], [command])))
        } else {
            likeness([failed], [command])
        };
        let lateness = self.since.lines.min(8) as f32;
        match (is_same_job, failed.role() == Role::Inspect || self.failure.cause == Cause::Shell) {
            (true, false) => 0.5 + 0.5 * alike - 0.005 * lateness,
            (true, true) => 0.3 + 0.7 * alike - 0.02 * lateness,
            (false, _) if !self.could_stand_in(command) => 0.0,
            (false, _) if command.arguments() == failed.arguments() => 0.8 - 0.02 * lateness,
            (false, _) => 0.9 * alike - 0.02 * lateness,
        }
    }

    /// Whether another job could serve in place of the failed one. It must act on the same things,
    /// or it is just the next task.
    fn could_stand_in(&self, command: &Command) -> bool {
        let (failed, is_stopped) = (self.failed, self.failure.cause.is_refusal());
        let theirs: Vec<_> = subjects(command, is_stopped).collect();
        let is_renamed = command.name() != failed.name()
            && (command.name().contains(failed.name())
                || command.arguments() == failed.arguments());
        let is_of_a_kind =
            is_stopped || failed.role() == Role::Work && command.role() == Role::Work;
        command.role() != Role::Edit
            && command.name() != "rm"
            && is_of_a_kind
            && (is_stopped && is_renamed
                || subjects(failed, is_stopped).any(|piece| theirs.contains(&piece)))
    }
}

/// The words in what a command acts on, and in its last verb too if asked.
fn subjects(command: &Command, with_verb: bool) -> impl Iterator<Item = &str> {
    let (arguments, verb) = (command.arguments(), command.verbs().pop());
    let at = arguments.iter().position(|word| Some(text::file_name(&word.text)) == verb);
    let operands = arguments[at.map_or(0, |at| at + usize::from(!with_verb))..]
        .iter()
        .filter(|word| !word.is_flag());
    operands
        .flat_map(|word| word.text.split(|c: char| !c.is_alphanumeric()))
        .filter(|piece| piece.len() > 1)
}
