//! How likely a repair is to be a lesson, and not work in progress or a probe.

use super::fix::{FixKind, FixedFailure};
use super::preparation::Preparation;
use super::remark::{self, Leaning};
use super::{Cause, blame};
use crate::shell::{Command, Role};
use crate::text::{find_phrase, listed};

/// No lesson is certain, so a threshold of 1 keeps none.
pub(super) const HIGHEST: f32 = 0.95;

/// Flags that choose which tests run, or accept their new results.
const SELECTING: &str = "--filter --grep --only --test --testNamePattern --tests --update \
    --update-snapshots -Dtest -count -k -run -update";

/// Flags that push a command through in spite of its objection.
const OVERRIDING: &str = "--allow-empty --force -ErrorAction -f";

/// The score of a repair: does the cause last, does the remedy explain it, and is there doubt?
pub(super) fn score(repair: &FixedFailure<'_>, remedy: FixKind) -> f32 {
    let remarked = match remark::leaning(repair.attempt.remark) {
        Leaning::Lasting(_) => 0.15,
        Leaning::Passing => -0.15,
        Leaning::Neither => 0.0,
    };
    let sum = lasting(repair.failure.cause)
        + explains(repair, remedy)
        + remarked
        + if repair.failure.is_hang() && repair.difference.ends_waiting() { 0.3 } else { 0.0 }
        + if names_the_change(repair) { 0.2 } else { 0.0 }
        - doubt(repair, remedy);
    // In hundredths, so that a sum which meets the threshold on paper meets it in floating point.
    (sum.clamp(0.0, HIGHEST) * 100.0).round() / 100.0
}

/// Whether an error of no known kind speaks of the very word that was then changed.
fn names_the_change(repair: &FixedFailure<'_>) -> bool {
    let FixedFailure { failure, difference, .. } = repair;
    let changed = difference.dropped_flags.iter().chain(&difference.dropped_operands);
    let mut words = changed
        .flat_map(|words| words.split([' ', '=', '\'', '"']))
        .map(|word| word.trim_start_matches('-'));
    failure.cause == Cause::Other
        && !repair.is_substitute()
        && words.any(|word| word.len() > 3 && find_phrase(&failure.line, word).is_some())
}

/// Whether the command changed in a way that answers a complaint about its arguments. If not, an
/// edit may have answered it: the program that complains can be the one being written.
fn answers_the_refusal(repair: &FixedFailure<'_>) -> bool {
    let FixedFailure { failure, failed, worked, difference, .. } = repair;
    let has = |command: &Command, part: &str| {
        command.arguments().iter().flat_map(blame::parts).any(|own| own == part)
    };
    let refused = blame::offenders(failed, &failure.line);
    let asked_for = blame::offenders(worked, &failure.line);
    repair.is_substitute()
        || difference.launch.is_some()
        || !difference.requoted.is_empty()
        || refused.iter().any(|part| !has(worked, part))
        || asked_for.iter().any(|part| !has(failed, part))
        || !refused.iter().any(|part| part.starts_with('-')) && !difference.dropped_flags.is_empty()
}

fn lasting(cause: Cause) -> f32 {
    match cause {
        Cause::Shell | Cause::NotInstalled | Cause::Usage => 0.5,
        Cause::Place | Cause::Setup | Cause::Format => 0.4,
        Cause::Other | Cause::Silent | Cause::Transient => 0.3,
        Cause::Code | Cause::Missing => 0.25,
    }
}

fn explains(repair: &FixedFailure<'_>, remedy: FixKind) -> f32 {
    let FixedFailure { difference, failure, preparations, .. } = repair;
    let is_only_change =
        failure.cause.is_refusal() || !difference.changes_operands() && difference.size() <= 3;
    match remedy {
        FixKind::Variable => 0.4,
        FixKind::Preparation if preparations.iter().any(|step| step.mends) => 0.35,
        FixKind::Preparation if repair.distance <= 2 => 0.3,
        FixKind::Launch | FixKind::Quoting | FixKind::Flags if is_only_change => 0.35,
        FixKind::Folder if is_only_change && failure.cause != Cause::Code => 0.35,
        FixKind::Folder | FixKind::Rewording | FixKind::Unconfined => 0.25,
        _ if failure.cause == Cause::Place && repair.distance > 0 => 0.0,
        _ if failure.cause <= Cause::Setup => 0.2,
        FixKind::Operands if repair.fit > 0.9 && difference.size() <= 2 => 0.2,
        _ => 0.1,
    }
}

fn doubt(repair: &FixedFailure<'_>, remedy: FixKind) -> f32 {
    let cause = repair.failure.cause;
    let is_formatted = cause == Cause::Format
        && remedy == FixKind::Preparation
        && repair.preparations.iter().any(Preparation::formats);
    let changes = |table| {
        let mut flags =
            repair.difference.added_flags.iter().chain(&repair.difference.dropped_flags);
        flags.any(|flag| listed(table, flag.split([' ', '=']).next().unwrap_or(flag)))
    };
    let doubts = [
        // The edit may be the fix.
        (
            repair.edited && !cause.is_refusal() && !is_formatted,
            if cause <= Cause::Setup { 0.2 } else { 0.5 },
        ),
        (repair.edited && cause == Cause::Usage && !answers_the_refusal(repair), 0.55),
        // A formatter mends nothing but form.
        (
            repair.edited
                && cause == Cause::Setup
                && remedy == FixKind::Preparation
                && repair.preparations.iter().all(Preparation::formats),
            0.3,
        ),
        // Other inline code asks another question.
        (
            cause >= Cause::Setup
                && remedy == FixKind::Operands
                && repair.failed.inline_code().is_some(),
            0.3,
        ),
        // Other source passes other tests.
        (
            cause == Cause::Code
                && remedy == FixKind::Preparation
                && repair.preparations.iter().any(Preparation::swaps_source),
            0.3,
        ),
        // A smaller job, or a warm cache, ends in time.
        (repair.failure.is_hang() && !repair.difference.ends_waiting(), 0.35),
        // Looking for something that is not there.
        (
            repair.failed.is_query() && cause > Cause::Setup && remedy != FixKind::Folder,
            if repair.failed.role() == Role::Inspect { 0.4 } else { 0.1 },
        ),
        // Time may have mended it.
        (cause == Cause::Transient && remedy == FixKind::Preparation, 0.35),
        // Overriding a check is seldom advice to hand on.
        (changes(OVERRIDING) && cause > Cause::Usage, 0.2),
        // One unbalanced quote is a slip.
        (
            cause == Cause::Shell
                && ["unmatched", "EOF", "Unterminated"]
                    .iter()
                    .any(|word| repair.failure.line.contains(word)),
            0.3,
        ),
        // A slip of the finger.
        (
            repair.failure.line.to_lowercase().contains("did you mean")
                && remedy == FixKind::Substitute,
            0.2,
        ),
        // Running other tests is no way to make these pass.
        (
            cause > Cause::Setup && changes(SELECTING)
                || matches!(cause, Cause::Code | Cause::Format) && remedy == FixKind::Operands,
            0.3,
        ),
        (repair.distance > 8, 0.1),
        (repair.fit < 0.45, if remedy == FixKind::Substitute { 0.2 } else { 0.1 }),
    ];
    doubts.iter().filter(|(applies, _)| *applies).map(|(_, weight)| weight).sum()
}
