//! Judging whether a failure has a lasting cause, and whether the session proves its fix.
//!
//! A wrong memory returns in every brief, so a doubtful case is only plausible.

use super::fix::{FixKind, FixedFailure};
use super::parsed_call::ParsedCall;
use super::step::Step;
use super::{Cause, Failure, Reason, blame, remark};
use crate::pack::Effect;
use crate::shell::{Command, Role, Word};
use crate::text::{find_phrase, listed};

/// With more command lines than this in between, something else may have changed.
const MAX_PROVING_DISTANCE: usize = 6;

/// A command with less [fit](FixedFailure::fit) than this may be the agent's next task.
const MIN_PROVING_FIT: f32 = 0.6;

/// The words by which an error shows that it comes from a safeguard.
const SAFEGUARDS: &str = "certificate checksum gpg hook husky pre-commit sign signature signing ssl \
    sslerror tls x509";

/// Programs that can do each other's work.
const EQUIVALENTS: [&str; 6] = [
    "bun npm pnpm yarn",
    "bunx npx",
    "ack ag grep rg",
    "docker podman",
    "conda mamba micromamba",
    "gmake make",
];

/// An unsolved failure is a blocker after this many attempts.
const BLOCKER_ATTEMPTS: usize = 3;

/// The reason for a failure that later calls got past.
pub(super) fn fixed(fixed: &FixedFailure<'_>, kind: FixKind) -> Reason {
    if let Some(reason) = without_lesson(fixed.attempt, fixed.failed, fixed.failure) {
        return reason;
    }
    let reason = match fixed.failure.cause {
        Cause::Shell if kind == FixKind::Quoting && is_close(fixed) => Reason::AnswersError,
        Cause::NotInstalled => not_installed(fixed, kind),
        Cause::Usage => usage(fixed, kind),
        Cause::Place if kind == FixKind::Folder => Reason::AnswersError,
        Cause::Shell | Cause::Place => Reason::Plausible,
        // Other inline code is another experiment.
        _ if kind == FixKind::Operands && fixed.failed.inline_code().is_some() => Reason::Probe,
        Cause::Setup => setup(fixed, kind),
        Cause::Format => format(fixed, kind),
        Cause::Code => code(fixed, kind),
        Cause::Transient => transient(fixed, kind),
        Cause::Missing | Cause::Other | Cause::Silent => unknown(fixed, kind),
    };
    let drops_operands = kind == FixKind::Operands && !fixed.difference.dropped_operands.is_empty();
    match reason {
        _ if !reason.is_suggested() => reason,
        Reason::Unexplained => reason,
        _ if fixed.is_unsafe() => Reason::Unsafe,
        _ if fixed.follows_hazard && !fixed.failure.cause.is_refusal() => Reason::Unexplained,
        // A command that passes on other files or targets may only have left the trouble out.
        Reason::OnlyChange if drops_operands => Reason::Plausible,
        Reason::AnswersError | Reason::OnlyChange if is_weak_proof(fixed) => Reason::Plausible,
        _ => reason,
    }
}

/// The reason for a failure that no command explains. It happened in `attempts` calls, and
/// `was_edited` says whether source was changed after it.
pub(super) fn unexplained(
    attempt: &ParsedCall<'_>,
    (failed, failure): (&Command, &Failure),
    attempts: usize,
    was_edited: bool,
) -> Reason {
    if let Some(reason) = without_lesson(attempt, failed, failure) {
        return reason;
    }
    let is_stuck = attempts >= BLOCKER_ATTEMPTS && !was_edited && failed.role() == Role::Work;
    match failure.cause {
        _ if failure.is_doubtful => Reason::Displayed,
        Cause::NotInstalled | Cause::Setup if is_stuck => Reason::Unsolved,
        Cause::Format | Cause::Code if was_edited => Reason::WorkInProgress,
        Cause::Other if was_edited && Effect::Checks.is_of(failed) => Reason::WorkInProgress,
        Cause::Transient if !failure.is_hang() => Reason::OneOff,
        Cause::Missing if !failed.reports_own_work() => Reason::Probe,
        Cause::Silent => Reason::Probe,
        // This includes a failed test after which nobody touched the code. It may be flaky, or have
        // been broken all along.
        _ => Reason::Unexplained,
    }
}

/// Whether the command that worked came soon, and is so like the failed one that it has the same task.
pub(super) fn is_close(fixed: &FixedFailure<'_>) -> bool {
    fixed.fit >= MIN_PROVING_FIT && fixed.distance <= MAX_PROVING_DISTANCE
}

/// Whether the same change in a second session would prove it. That is not so where agents only
/// tend to do the same thing next, such as looking somewhere else.
pub(super) fn is_repeatable(fixed: &FixedFailure<'_>, kind: FixKind) -> bool {
    let is_about_setup = matches!(
        kind,
        FixKind::Variable
            | FixKind::Launch
            | FixKind::Preparation
            | FixKind::Configuration
            | FixKind::Rerun
    );
    !fixed.failure.is_doubtful
        && !may_evade_safeguard(fixed)
        && (fixed.failure.cause <= Cause::Setup || is_about_setup && !fixed.failed.is_query())
}

/// The reason why a failure teaches nothing, whatever came after it.
fn without_lesson(attempt: &ParsedCall<'_>, failed: &Command, failure: &Failure) -> Option<Reason> {
    if failure.known_rule().is_some_and(|rule| rule.is_one_off) {
        Some(Reason::OneOff)
    } else if failed.role() == Role::Inspect
        && matches!(failure.cause, Cause::Code | Cause::Missing | Cause::Silent)
    {
        Some(Reason::Probe)
    } else if failure.cause >= Cause::Setup && remark::blames_own_work(attempt.remark) {
        Some(Reason::WorkInProgress)
    } else {
        None
    }
}

/// Whether the success shows too little for the change to be trusted without asking.
fn is_weak_proof(fixed: &FixedFailure<'_>) -> bool {
    let FixedFailure { worked, failure, difference, .. } = fixed;
    let only_asks_version = worked.arguments().iter().all(Word::is_flag)
        && worked.role() == Role::Inspect
        && !Effect::Looks.is_of_program(worked.name());
    // The value came from earlier in that session's script, or names one of its temporary files.
    let has_unknown_value = difference.variables.iter().any(|variable| {
        let has = |parts: &[&str]| parts.iter().any(|part| variable.contains(part));
        has(&["/tmp/tmp", "/var/folders/"])
            || has(&["$"]) && !has(&["$HOME", "$PATH", "$PWD", "$TMPDIR", "$("])
    });
    let is_confirmed = failure.cause.is_refusal() || fixed.adds_what_the_error_names();
    only_asks_version
        || has_unknown_value
        || may_evade_safeguard(fixed)
        || failure.is_doubtful && !is_confirmed
}

/// Whether a safeguard spoke, and the change may just have turned it off. No list has every way to
/// do that, so only the changes that are known to satisfy one count as fixes.
fn may_evade_safeguard(fixed: &FixedFailure<'_>) -> bool {
    let line = fixed.failure.line.to_lowercase();
    let has_spoken = SAFEGUARDS.split(' ').any(|word| find_phrase(&line, word).is_some());
    let difference = &fixed.difference;
    let names_certificates = |words: &String| {
        let lower = words.to_lowercase();
        [".pem", ".crt", "cert_dir", "system-ca", "native-tls"].iter().any(|it| lower.contains(it))
    };
    let is_harmless =
        |step: &Step| step.installs || step.formats || names_certificates(&step.written);
    let mut added = difference.variables.iter().chain(&difference.added_flags);
    has_spoken
        && !fixed.failure.cause.is_refusal()
        && !(added.all(names_certificates) && fixed.steps.iter().all(is_harmless))
}

/// Whether the command was run again soon, with one change and no edit in between.
fn is_only_change(fixed: &FixedFailure<'_>, kind: FixKind) -> bool {
    let difference = &fixed.difference;
    let is_one_change = match kind {
        FixKind::Variable | FixKind::Launch | FixKind::Folder => difference.size() == 0,
        FixKind::Flags => !difference.changes_operands() && difference.size() <= 2,
        FixKind::Operands => {
            difference.added_operands.is_empty() && fixed.failure.cause == Cause::Setup
        }
        FixKind::Preparation => {
            difference.size() == 0 && fixed.steps.iter().all(|step| could_be_needed(step, fixed))
        }
        _ => false,
    };
    is_one_change && !fixed.edited && fixed.distance <= MAX_PROVING_DISTANCE
}

/// Whether `step` is known to set something up, or is all that ran, for an error that it fits.
fn could_be_needed(step: &Step, fixed: &FixedFailure<'_>) -> bool {
    let fits = fixed.failure.cause == Cause::Setup || step.is_named_in(&fixed.failure.line);
    !step.swaps_source && (step.is_setup || fits && fixed.steps.len() == 1 && fixed.distance <= 2)
}

fn not_installed(fixed: &FixedFailure<'_>, kind: FixKind) -> Reason {
    let FixedFailure { failure, failed, worked, .. } = fixed;
    // A test or a script may say this of some other program, and go on.
    if !blame::programs(failed).any(|name| blame::is_named_in(name, &failure.line)) {
        return setup(fixed, kind);
    }
    let letters = |command: &Command| {
        let mut letters: Vec<_> = command.name().chars().collect();
        letters.sort_unstable();
        letters
    };
    match kind {
        FixKind::Substitute
            if failed.name() != worked.name() && letters(failed) == letters(worked) =>
        {
            Reason::OneOff
        }
        _ if worked.remote != failed.remote => Reason::Plausible,
        FixKind::Launch | FixKind::Variable => Reason::AnswersError,
        FixKind::Preparation if fixed.steps.iter().any(|step| step.is_setup) => {
            Reason::AnswersError
        }
        FixKind::Substitute if does_same_work(failed, worked) && is_close(fixed) => {
            Reason::OnlyChange
        }
        FixKind::Folder => Reason::OnlyChange,
        _ => Reason::Plausible,
    }
}

/// Whether two programs are for the same thing. Having the same file as an argument does not show
/// that: `ruby a.rb` is no substitute for `rubocop a.rb`.
fn does_same_work(failed: &Command, worked: &Command) -> bool {
    let stem = |command: &Command| {
        command.name().trim_end_matches(|c: char| c.is_ascii_digit() || ".@".contains(c)).to_owned()
    };
    let (old, new) = (stem(failed), stem(worked));
    new.contains(&old)
        || EQUIVALENTS.iter().any(|group| listed(group, &old) && listed(group, &new))
        || !failed.verbs().is_empty() && failed.verbs() == worked.verbs()
        || failed.role() == Role::Inspect && worked.role() == Role::Inspect
}

fn usage(fixed: &FixedFailure<'_>, kind: FixKind) -> Reason {
    let FixedFailure { failure, failed, worked, difference, .. } = fixed;
    let has = |command: &Command, part: &str| {
        command.arguments().iter().flat_map(blame::parts).any(|own| own == part)
    };
    let refused = blame::quoted_arguments(failed, &failure.line);
    let drops_refused = refused.iter().any(|part| !has(worked, part));
    let adds_required =
        blame::quoted_arguments(worked, &failure.line).iter().any(|part| !has(failed, part));
    let is_restarted = matches!(kind, FixKind::Launch | FixKind::Folder | FixKind::Quoting);
    // The flag exists, but belongs to another subcommand.
    let moves_refused = fixed.is_substitute()
        && worked.name() == failed.name()
        && refused.iter().any(|part| part.starts_with('-') && has(worked, part));
    if moves_refused && fixed.distance <= 2 {
        return Reason::AnswersError;
    }
    if fixed.is_substitute() && fixed.refuses_task() && !fixed.renames_task() {
        return Reason::Plausible;
    }
    let answers = drops_refused || adds_required || is_restarted;
    // The program that refused may be the one that is being written.
    if fixed.edited && !answers && kind != FixKind::Substitute {
        return Reason::WorkInProgress;
    }
    // Under `go run` and its like, another subcommand of the project's program is another task.
    let is_subcommand = |word: &String| Word::new(word).is_verb();
    let changes_subcommand = difference
        .dropped_operands
        .iter()
        .any(|word| is_subcommand(word) && !refused.contains(&word.as_str()))
        && difference.added_operands.iter().any(is_subcommand);
    let only_swaps_flags = kind == FixKind::Flags && !difference.changes_operands();
    let is_same_task = (fixed.fit >= MIN_PROVING_FIT || only_swaps_flags)
        && if fixed.is_substitute() { fixed.distance <= 2 } else { !changes_subcommand };
    // A slip in an inline program, such as a filter of `jq`, is about that program alone.
    let rewrites_program =
        difference.dropped_operands.iter().any(|word| word.contains(['\'', '"']));
    let is_small = difference.size() <= 2 && fixed.distance <= 2 && !fixed.edited;
    if answers && is_same_task {
        Reason::AnswersError
    } else if is_same_task && is_small && !rewrites_program && failure.rule.is_some() {
        Reason::OnlyChange
    } else {
        Reason::Plausible
    }
}

fn setup(fixed: &FixedFailure<'_>, kind: FixKind) -> Reason {
    let runs_named_step = kind == FixKind::Preparation
        && fixed.steps.iter().any(|step| step.is_setup && step.is_named_in(&fixed.failure.line));
    let only_installs = kind == FixKind::Preparation
        && !fixed.edited
        && fixed.steps.iter().all(|step| step.installs);
    if fixed.adds_what_the_error_names() || runs_named_step || fixed.runs_through_interpreter() {
        Reason::AnswersError
    } else if is_only_change(fixed, kind) || only_installs || kind == FixKind::OutsideSandbox {
        Reason::OnlyChange
    } else if fixed.edited
        && kind == FixKind::Preparation
        && fixed.steps.iter().all(|it| it.formats)
    {
        Reason::WorkInProgress
    } else {
        Reason::Plausible
    }
}

fn format(fixed: &FixedFailure<'_>, kind: FixKind) -> Reason {
    let is_formatted = kind == FixKind::Preparation && fixed.steps.iter().any(|step| step.formats)
        || matches!(kind, FixKind::Flags | FixKind::Substitute)
            && Effect::Formats.is_of(fixed.worked);
    if is_formatted { Reason::AnswersError } else { Reason::Unexplained }
}

fn code(fixed: &FixedFailure<'_>, kind: FixKind) -> Reason {
    let runs_other_tests = fixed.difference.selects_other_tests(fixed.failed, fixed.worked)
        || matches!(kind, FixKind::Operands | FixKind::Substitute)
        || kind == FixKind::Preparation && fixed.steps.iter().any(|step| step.swaps_source);
    match kind {
        FixKind::Configuration => Reason::Plausible,
        _ if fixed.edited => Reason::WorkInProgress,
        _ if runs_other_tests => Reason::Unexplained,
        // A flaky test passes again after any step, so a step needs a second session.
        FixKind::Variable if is_only_change(fixed, kind) => Reason::OnlyChange,
        _ => Reason::Plausible,
    }
}

fn transient(fixed: &FixedFailure<'_>, kind: FixKind) -> Reason {
    match kind {
        _ if fixed.failure.is_hang() && fixed.difference.ends_waiting(fixed.worked) => {
            Reason::AnswersError
        }
        FixKind::OutsideSandbox => Reason::OnlyChange,
        FixKind::Variable if is_only_change(fixed, kind) => Reason::OnlyChange,
        _ => Reason::Plausible,
    }
}

/// An error that no pack knows proves little, so the session has to prove more.
fn unknown(fixed: &FixedFailure<'_>, kind: FixKind) -> Reason {
    let FixedFailure { failure, failed, worked, difference, .. } = fixed;
    if kind == FixKind::Configuration {
        return Reason::Plausible;
    }
    if fixed.edited && !failed.is_query() || difference.selects_other_tests(failed, worked) {
        return Reason::Unexplained;
    }
    if failure.cause == Cause::Silent && failed.is_query() {
        return Reason::Probe;
    }
    let dropped = difference.dropped_flags.iter().filter_map(|flag| flag.split([' ', '=']).next());
    let drops_named_flag =
        dropped.into_iter().any(|flag| find_phrase(&failure.line, flag).is_some());
    // Agents try other flags and run other steps all the time, but seldom set a variable for nothing.
    let is_proving_kind = match kind {
        FixKind::Variable | FixKind::Launch => true,
        FixKind::Preparation => fixed
            .steps
            .iter()
            .all(|step| step.installs || step.formats || step.is_named_in(&failure.line)),
        _ => false,
    };
    let has_error = failure.exit != Some(0) && !fixed.is_substitute();
    if has_error && (drops_named_flag || fixed.adds_what_the_error_names()) {
        Reason::AnswersError
    } else if is_only_change(fixed, kind) && is_proving_kind || kind == FixKind::OutsideSandbox {
        Reason::OnlyChange
    } else {
        Reason::Plausible
    }
}
