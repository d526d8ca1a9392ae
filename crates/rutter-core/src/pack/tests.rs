//! Runs the samples and counter-samples of every rule.

use std::collections::BTreeSet;

use super::*;
use crate::capture::{Failure, hazard};
use crate::event::Status;
use crate::shell::Script;
use crate::text::one_line;

type Texts = &'static [&'static str];
type Runs = &'static [(&'static str, &'static str)];
type PairSamples = (&'static str, Runs, Runs);
type Samples<Key> = (&'static str, Key, Texts, Texts, Texts);

include!(concat!(env!("OUT_DIR"), "/samples.rs"));

fn lower(line: &str) -> String {
    one_line(line).to_lowercase()
}

/// What is wrong with a rule, given how to try a sample on the packs and on one pattern.
fn faults<S: std::fmt::Debug>(
    (id, patterns, samples, counter_samples): (&str, &[&str], &[S], &[S]),
    is_match: impl Fn(&S) -> bool,
    pattern_matches: impl Fn(&str, &S) -> bool,
) -> Vec<String> {
    let mut faults = Vec::new();
    if samples.is_empty() || counter_samples.is_empty() {
        faults.push(format!("{id} needs a sample and a counter-sample"));
    }
    for sample in samples.iter().filter(|sample| !is_match(sample)) {
        faults.push(format!("{id} misses its sample {sample:?}"));
    }
    for sample in counter_samples.iter().filter(|sample| is_match(sample)) {
        faults.push(format!("{id} matches its counter-sample {sample:?}"));
    }
    for pattern in patterns {
        if !samples.iter().any(|sample| pattern_matches(pattern, sample)) {
            faults.push(format!("{id} has no sample for {pattern:?}"));
        }
    }
    faults
}

#[test]
fn every_rule_matches_its_samples_and_not_its_counter_samples() {
    let mut all = Vec::new();
    for &(id, samples, counter_samples) in ERROR_SAMPLES {
        let patterns: Vec<_> = ErrorRule::named(id).unwrap().patterns.lines().collect();
        all.extend(faults(
            (id, &patterns, samples, counter_samples),
            |(line, output)| {
                let failure = Failure::of_command(&Script::parse(line), Status::of_exit(1), output);
                failure.is_some_and(|failure| failure.rule.as_deref() == Some(id))
            },
            |pattern, (_, output)| output.lines().any(|it| wildcard::matches(pattern, &lower(it))),
        ));
    }
    for &(id, role, patterns, samples, counter_samples) in LINE_SAMPLES {
        all.extend(faults(
            (id, patterns, samples, counter_samples),
            |line| role.fits(&lower(line)),
            |pattern, line| wildcard::matches(pattern, &lower(line)),
        ));
    }
    for &(id, effect, patterns, samples, counter_samples) in COMMAND_SAMPLES {
        all.extend(faults(
            (id, patterns, samples, counter_samples),
            |line| {
                let script = Script::parse(line);
                script.commands.iter().any(|command| effect.is_of(command))
                    || script.exports.iter().any(|variable| effect.is_of_variable(variable))
            },
            |pattern, line| {
                let line = format!("{line}\ntrue");
                Script::parse(&line).commands.iter().any(|it| command::matches(pattern, it))
            },
        ));
    }
    for &(id, samples, counter_samples) in SYNTAX_SAMPLES {
        all.extend(faults(
            (id, &[], samples, counter_samples),
            |(pattern, line)| crate::guard::is_stopped(pattern, line),
            |_, _| true,
        ));
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}

#[test]
fn ids_are_distinct() {
    let errors = ERROR_SAMPLES.iter().map(|rule| rule.0);
    let lines = LINE_SAMPLES.iter().map(|rule| rule.0);
    let commands = COMMAND_SAMPLES.iter().map(|rule| rule.0);
    let syntaxes = SYNTAX_SAMPLES.iter().map(|rule| rule.0);
    let mut seen = BTreeSet::new();
    let repeated: Vec<_> = errors
        .chain(lines)
        .chain(commands)
        .chain(syntaxes)
        .filter(|id| !seen.insert(*id))
        .collect();
    assert_eq!(repeated, [""; 0]);
}

#[test]
fn every_cure_is_short_and_safe() {
    let is_bad = |rule: &&ErrorRule| {
        rule.cure.as_ref().is_some_and(|Cure { title, advice, .. }| {
            title.chars().count() > 90
                || advice.chars().count() > 200
                || hazard::in_prose(advice).is_some()
        })
    };
    let bad: Vec<_> = ERRORS.iter().filter(is_bad).map(|rule| rule.id).collect();
    assert_eq!(bad, [""; 0]);
}
