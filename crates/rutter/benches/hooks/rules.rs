//! What a thousand rules add to the start of a session, and what ten starts at once cost.

use std::time::Instant;

use serde_json::json;

use crate::machine::{Cost, Machine};
use crate::{corpus, median};

const RULES: usize = 1000;
const ROUNDS: usize = 50;
const SESSIONS: usize = 10;

/// Claude Code runs this many of Rutter's hooks when a session starts, one for each page of rules.
const PAGES: usize = 5;

pub(crate) fn report() {
    let without_rules = Machine::new();
    let with_rules = Machine::new();
    for machine in [&without_rules, &with_rules] {
        machine.init();
        machine.import(RULES);
    }
    add_rules(&with_rules);
    report_one_start(&without_rules, &with_rules);
    report_parallel_starts(&with_rules);
}

/// Half of the scopes apply to Claude Code in an empty project, and half do not.
fn add_rules(machine: &Machine) {
    for number in 0..RULES {
        let title = corpus::title(RULES + number);
        let body = corpus::title(2 * RULES + number);
        let priority = (number % 101).to_string();
        let scope = ["claude", "codex", "go", "all"][number % 4];
        machine.rutter(&[
            "remember",
            &title,
            "--kind",
            "rule",
            "--body",
            &body,
            "--priority",
            &priority,
            "--scope",
            scope,
        ]);
    }
}

fn report_one_start(without_rules: &Machine, with_rules: &Machine) {
    let mut costs_without = Vec::new();
    let mut costs_with = Vec::new();
    for round in 0..ROUNDS {
        let start =
            |machine: &Machine| machine.hook(&format!("start {round}"), "SessionStart", json!({}));
        costs_without.push(start(without_rules));
        costs_with.push(start(with_rules).expect_output("Standing rules"));
    }
    let without = median(&costs_without, |cost| cost.wall);
    let with = median(&costs_with, |cost| cost.wall);
    println!(
        "\nSession start: {without:.1} ms, and {with:.1} ms with {RULES} rules ({:.2}×)",
        with / without
    );
}

fn report_parallel_starts(machine: &Machine) {
    let started = Instant::now();
    let costs: Vec<Cost> = std::thread::scope(|scope| {
        let spawn_hook = |number: usize| {
            let session = format!("together {}", number / PAGES);
            scope.spawn(move || machine.page(&session, "SessionStart", json!({}), number % PAGES))
        };
        let hooks: Vec<_> = (0..SESSIONS * PAGES).map(spawn_hook).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    });
    let milliseconds = started.elapsed().as_millis();
    let peak_bytes = costs.iter().map(|cost| cost.peak_bytes).max().unwrap_or_default();
    let mut first_pages = costs.iter().step_by(PAGES);
    assert!(first_pages.all(|cost| cost.output.contains("Standing rules")));
    println!(
        "{SESSIONS} sessions at once: {milliseconds} ms for all {} hooks, the largest {} MiB",
        costs.len(),
        peak_bytes >> 20
    );
}
