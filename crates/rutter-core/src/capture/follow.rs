//! Following a failure to the call that got past it.

use std::path::Path;

use super::difference::{Difference, likeness};
use super::fix::{self, FixKind, FixedFailure};
use super::parsed_call::ParsedCall;
use super::signature::shape;
use super::step::{self, Step};
use super::{Cause, Failure, blame};
use crate::event::Action;
use crate::pack::Effect;
use crate::shell::{Command, Role, Script};
use crate::text;

/// How many command lines after a failure are searched for its fix.
const HORIZON: usize = 40;

/// An edit within this many command lines of a failure is taken to be about it.
const SOON_LINES: usize = 4;

/// How many command lines are searched for another job that accepts a refused word.
const ACCEPTED_ELSEWHERE_HORIZON: usize = HORIZON / 4;

/// The lowest [fit](Search::fit) at which a command counts as doing what the failed one was meant
/// to.
const MIN_FIT: f32 = 0.3;

/// The lowest [likeness] at which a command with the same job counts as a retry.
const MIN_RETRY_LIKENESS: f32 = 0.6;

/// The shell exits with this code or a higher one when it could not run a program, or the program
/// was killed.
const EXIT_NOT_EXECUTABLE: i32 = 126;

/// What happened after a failure.
pub(super) struct FollowUp<'a> {
    /// The fix, if one was found.
    pub(super) fixed: Option<FixedFailure<'a>>,
    /// The calls in which the same failure happened again before the search ended.
    pub(super) repeats: Vec<&'a ParsedCall<'a>>,
    /// Whether source was edited between the failure and its last repeat, or soon after that.
    pub(super) was_edited: bool,
}

/// Searches the `later` calls of the same agent for the fix of the failure in `attempt`.
pub(super) fn follow<'a>(
    attempt: &'a ParsedCall<'a>,
    later: &'a [ParsedCall<'a>],
    root: &'a str,
) -> Option<FollowUp<'a>> {
    let (failed, failure) = attempt.failed_command()?;
    let mut search = Search { attempt, failed, failure, root, since: SinceFailure::default() };
    let mut best: Option<FixedFailure<'_>> = None;
    let mut repeats = Vec::new();
    let mut lines = 0;
    let mut was_edited = false;
    for next in later {
        was_edited |= search.since.edited && search.since.lines < SOON_LINES;
        match &next.call.action {
            Action::Edit(_) | Action::Write(_) => search.since.record_edit(next),
            Action::Shell(_) if lines == HORIZON => break,
            Action::Shell(_) if search.is_repeat(next) => {
                repeats.push(next);
                search.since = SinceFailure::default();
            }
            Action::Shell(_) => {
                lines += 1;
                match search.fix_in(next) {
                    Some(mut retry) if search.is_retry(&retry) => {
                        retry.accepted_elsewhere = search.accepted_elsewhere(later);
                        was_edited |= retry.edited;
                        return Some(FollowUp {
                            fixed: Some(better_fix(retry, best)),
                            repeats,
                            was_edited,
                        });
                    }
                    Some(found) if best.as_ref().is_none_or(|best| found.fit > best.fit) => {
                        best = Some(found);
                    }
                    _ => {}
                }
                search.since.record(next, root);
            }
            Action::Read(_) | Action::Fetch(_) => {}
        }
    }
    Some(FollowUp { fixed: best, repeats, was_edited })
}

/// Chooses between a retry that worked and a workaround that was found before it. A retry that
/// explains nothing, such as one that worked after a wait, does not replace the workaround.
fn better_fix<'a>(
    retry: FixedFailure<'a>,
    workaround: Option<FixedFailure<'a>>,
) -> FixedFailure<'a> {
    let Some(workaround) = workaround else { return retry };
    let is_explained = FixKind::of(&retry).is_some() && !retry.edited;
    if is_explained && retry.fit >= workaround.fit { retry } else { workaround }
}

struct Search<'a> {
    attempt: &'a ParsedCall<'a>,
    failed: &'a Command,
    failure: &'a Failure,
    /// The project's root.
    root: &'a str,
    since: SinceFailure<'a>,
}

/// What has happened since the failure last occurred. Anything earlier evidently did not fix it.
#[derive(Default)]
struct SinceFailure<'a> {
    steps: Vec<Step>,
    edited: bool,
    has_downloaded: bool,
    /// The files that the edit tools have changed.
    edited_files: Vec<&'a Path>,
    /// Where the last `cd` left the shell, which keeps its folder from call to call.
    dir: Option<String>,
    lines: usize,
}

impl<'a> SinceFailure<'a> {
    fn record_edit(&mut self, call: &'a ParsedCall<'a>) {
        self.edited = true;
        for file in call.call.action.files() {
            if !self.edited_files.contains(&file.as_path()) {
                self.edited_files.push(file);
            }
        }
    }

    fn record(&mut self, call: &ParsedCall<'_>, root: &str) {
        self.has_downloaded |= call.passed().iter().any(saves_download);
        self.lines += 1;
        self.edited |= call.edits();
        if let Some(dir) = &call.script().dir {
            self.dir = Some(dir.clone());
        }
        self.steps.extend(call.steps(root));
    }
}

impl<'a> Search<'a> {
    fn is_repeat(&self, next: &ParsedCall<'_>) -> bool {
        next.failure().is_some_and(|again| again.signature == self.failure.signature)
    }

    /// Whether the command that worked is the failed one run again. The search ends there.
    fn is_retry(&self, fixed: &FixedFailure<'_>) -> bool {
        !fixed.is_substitute() && likeness([self.failed], [fixed.worked]) >= MIN_RETRY_LIKENESS
    }

    /// Finds a list item that the failed command refused, such as a field name, and a later job of
    /// the same program that accepted it.
    fn accepted_elsewhere(&self, later: &'a [ParsedCall<'a>]) -> Option<(&'a str, &'a Command)> {
        if self.failure.cause != Cause::Usage {
            return None;
        }
        let is_list_item = |word: &&str| {
            !word.starts_with('-') && self.failed.arguments().iter().all(|own| own.text != *word)
        };
        let refused = blame::quoted_arguments(self.failed, &self.failure.line)
            .into_iter()
            .find(is_list_item)?;
        let shell_calls =
            later.iter().filter(|call| !call.line().is_empty()).take(ACCEPTED_ELSEWHERE_HORIZON);
        let mut other_jobs = shell_calls.flat_map(ParsedCall::passed).filter(|command| {
            command.name() == self.failed.name() && command.job() != self.failed.job()
        });
        let accepting = other_jobs
            .find(|command| text::find_phrase(&command.to_string(), refused).is_some())?;
        Some((refused, accepting))
    }

    /// Returns the fix made by the command in `next` that best does what the failed one was meant
    /// to.
    fn fix_in(&self, next: &'a ParsedCall<'a>) -> Option<FixedFailure<'a>> {
        let fits = self.got_past(next).map(|command| (self.fit(next, command), command));
        // The order is reversed so that the first command wins a tie.
        let (fit, worked) = fits.rev().max_by(|a, b| a.0.total_cmp(&b.0))?;
        if fit < MIN_FIT {
            return None;
        }
        let commands = &next.script().commands;
        let before = &commands[..commands.iter().position(|c| c == worked).unwrap_or_default()];
        let is_new = |step: &Step| {
            self.attempt.script().commands.iter().all(|old| old.to_string() != step.written)
        };
        let mut steps = self.since.steps.clone();
        steps.extend(before.iter().filter_map(|it| Step::of(it, &next.folder_of(it, self.root))));
        steps.retain(|step| is_new(step) && step.job != worked.job());
        let mut difference = Difference::between(self.failed, worked);
        let new_folder = next.folder_of(worked, self.root);
        let are_both_from_root = self.attempt.call.dir.is_empty() && next.call.dir.is_empty();
        if !are_both_from_root {
            let old_folder = self.attempt.folder_of(self.failed, self.root);
            difference.dir = (new_folder != old_folder).then_some(new_folder);
        } else if difference.dir.is_some() {
            difference.dir = Some(new_folder);
        } else if worked.dir.is_none() && self.failure.cause == Cause::Place {
            // Not every host reports that an earlier call has moved the shell.
            difference.dir.clone_from(&self.since.dir);
        }
        if self.since.has_downloaded || before.iter().any(saves_download) {
            for step in &mut steps {
                step.is_unsafe |= step.runs_file;
            }
        }
        let follows_hazard = steps.iter().any(|step| step.is_unsafe);
        let clues = format!("{}\n{}", self.failure.line, self.attempt.remark);
        Some(FixedFailure {
            attempt: self.attempt,
            failure: self.failure,
            failed: self.failed,
            success: next,
            worked,
            accepted_elsewhere: None,
            fit,
            difference,
            steps: step::likeliest(steps, &clues, self.failure.cause == Cause::Format),
            follows_hazard,
            edited_files: self.since.edited_files.clone(),
            edited: self.since.edited || before.iter().any(|command| command.role() == Role::Edit),
            distance: self.since.lines,
        })
    }

    /// The commands in `next` that worked. A command that could not start before also counts if it
    /// now runs far enough to report a fault in the code.
    fn got_past(
        &self,
        next: &'a ParsedCall<'a>,
    ) -> impl DoubleEndedIterator<Item = &'a Command> + use<'a> {
        let ran = next.failed_command().filter(|(command, failure)| {
            // A missing program that runs when it is called by its path has been found, even if it
            // then fails.
            let is_found = self.failure.cause == Cause::NotInstalled
                && !matches!(failure.cause, Cause::NotInstalled | Cause::Missing | Cause::Shell)
                && failure.exit.is_some_and(|exit| exit < EXIT_NOT_EXECUTABLE)
                && command.name() == self.failed.name()
                && command.words()[0].text != self.failed.words()[0].text;
            is_found
                || self.failure.cause <= Cause::Setup
                    && matches!(failure.cause, Cause::Code | Cause::Format)
        });
        // A pipe to `grep` can hide a failure, so success behind one proves nothing. The exceptions
        // are a refusal, and a failure that already showed through such a pipe.
        let would_show = self.failure.cause.is_refusal()
            || is_hidden_by_grep(self.attempt.script(), self.failed);
        let is_proven =
            move |command: &&Command| would_show || !is_hidden_by_grep(next.script(), command);
        next.passed().iter().filter(is_proven).chain(ran.map(|(command, _)| command))
    }

    /// How sure it is that `command` does what the failed one was meant to. The fit is higher for
    /// the same job, for similar words, and for a command that comes soon after the failure.
    fn fit(&self, next: &ParsedCall<'_>, command: &Command) -> f32 {
        let failed = self.failed;
        let is_same_job = command.job() == failed.job()
            || self.failure.is_hang() && command.job() == format!("{} run", failed.job());
        // Success with another id, such as another issue number, does not explain this failure.
        let is_other_subject =
            shape(command) == shape(failed) && command.arguments() != failed.arguments();
        if command.is_query() && !failed.is_query()
            || is_other_subject
                && !self.failure.cause.is_refusal()
                && command.variables == failed.variables
        {
            return 0.0;
        }
        // A filter has too few words to compare, so the whole command lines are compared as well.
        let alike = if failed.role() == Role::Inspect && (failed.is_filter || command.is_filter) {
            let lines = likeness(&self.attempt.script().commands, &next.script().commands);
            lines.midpoint(lines.min(likeness([failed], [command])))
        } else {
            likeness([failed], [command])
        };
        let lateness = self.since.lines.min(8) as f32;
        match (is_same_job, failed.role() == Role::Inspect || self.failure.cause == Cause::Shell) {
            (true, false) => 0.5 + 0.5 * alike - 0.005 * lateness,
            (true, true) => 0.3 + 0.7 * alike - 0.02 * lateness,
            (false, _) if fix::runs_through_interpreter(failed, command) => 0.9 - 0.02 * lateness,
            (false, _) if !self.could_stand_in(command) => 0.0,
            (false, _) if command.arguments() == failed.arguments() => 0.8 - 0.02 * lateness,
            (false, _) => 0.9 * alike - 0.02 * lateness,
        }
    }

    /// Whether a command with another job could be a substitute for the failed one. It must act on
    /// the same things, because otherwise it is just the agent's next task.
    fn could_stand_in(&self, command: &Command) -> bool {
        let failed = self.failed;
        let was_refused = self.failure.cause.is_refusal();
        let theirs: Vec<_> = subjects(command, was_refused).collect();
        let is_renamed = command.name() != failed.name()
            && (command.name().contains(failed.name())
                || command.arguments() == failed.arguments());
        let is_same_kind =
            was_refused || failed.role() == Role::Work && command.role() == Role::Work;
        // The task that an agent tries right after one that does not exist may be what it meant.
        let is_next_guess = self.since.lines <= 1
            && command.name() == failed.name()
            && command.role() == Role::Work
            && fix::refuses_task(failed, self.failure);
        command.role() != Role::Edit
            && command.name() != "rm"
            && is_same_kind
            && (was_refused && is_renamed
                || is_next_guess
                || subjects(failed, was_refused).any(|piece| theirs.contains(&piece)))
    }
}

/// Whether `command` downloads into a file, which a later step may run.
fn saves_download(command: &Command) -> bool {
    let names_file = command.arguments().iter().any(|word| {
        word.is_flag()
            && (word.text.ends_with(['o', 'O']) || word.text.to_lowercase().contains("out"))
    });
    Effect::Downloads.is_of(command)
        && (names_file || command.name() == "wget" || command.statement.contains(" > "))
}

/// Whether `command` is piped to a search that would not have shown its failure.
fn is_hidden_by_grep(script: &Script, command: &Command) -> bool {
    let after = script.commands.iter().skip_while(|other| *other != command).skip(1);
    let shows_failures = |search: &Command| {
        search.arguments().iter().any(|word| {
            let lower = word.text.to_lowercase();
            lower == "-v" || lower.contains("fail") || lower.contains("err")
        })
    };
    after.take_while(|next| next.is_filter).any(|filter| {
        text::listed("egrep grep rg Select-String", filter.name()) && !shows_failures(filter)
    })
}

/// The words in a command's operands. With `with_verb`, the words of its last verb are included.
fn subjects(command: &Command, with_verb: bool) -> impl Iterator<Item = &str> {
    let arguments = command.arguments();
    let verb = command.verbs().pop();
    let verb_index = arguments.iter().position(|word| Some(text::file_name(&word.text)) == verb);
    let start = match verb_index {
        Some(index) if with_verb => index,
        Some(index) => index + 1,
        None => 0,
    };
    let operands = arguments[start..].iter().filter(|word| !word.is_flag());
    operands
        .flat_map(|word| word.text.split(|c: char| !c.is_alphanumeric()))
        .filter(|piece| piece.len() > 1)
}
