//! What a thousand rules add to the start of a session, and what ten starts at once cost.

use std::time::Instant;

use serde_json::json;

use crate::machine::{Cost, Machine};
use crate::{corpus, median};

const RULES: usize = 1000;
const ROUNDS: usize = 50;
const SESSIONS: usize = 10;

/// Claude Code runs this many hooks at a start.
const PAGES: usize = 5;

pub(crate) fn report() {
    let (without, with) = (Machine::new(), Machine::new());
    for machine in [&without, &with] {
        machine.init();
        machine.import(RULES);
    }
    for number in 0..RULES {
        let (title, priority) = (corpus::title(RULES + number), (number % 101).to_string());
        let (body, scope) =
            (corpus::title(2 * RULES + number), ["claude", "codex", "go", "all"][number % 4]);
        with.rutter(&[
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
    let start = |machine: &Machine, round| {
        machine.hook(&format!("start {round}"), "SessionStart", json!({}))
    };
    let round = |round| (start(&without, round), start(&with, round).saying("Standing rules"));
    let (before, after): (Vec<Cost>, Vec<Cost>) = (0..ROUNDS).map(round).unzip();
    let (before, after) = (median(&before, |cost| cost.wall), median(&after, |cost| cost.wall));
    println!(
        "\nSession start: {before:.1} ms, and {after:.1} ms with {RULES} rules ({:.2}×)",
        after / before
    );

    let started = Instant::now();
    let costs: Vec<Cost> = std::thread::scope(|scope| {
        let hook = |number: usize| {
            let (with, session) = (&with, format!("together {}", number / PAGES));
            scope.spawn(move || with.page(&session, "SessionStart", json!({}), number % PAGES))
        };
        let hooks: Vec<_> = (0..SESSIONS * PAGES).map(hook).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    });
    let (milliseconds, peak) = (
        started.elapsed().as_millis(),
        costs.iter().map(|cost| cost.peak_bytes).max().unwrap_or_default(),
    );
    assert_eq!(
        costs.iter().step_by(PAGES).filter(|cost| cost.output.contains("Standing rules")).count(),
        SESSIONS
    );
    println!(
        "{SESSIONS} sessions at once: {milliseconds} ms for all {} hooks, the largest {} MiB",
        costs.len(),
        peak >> 20
    );
}
