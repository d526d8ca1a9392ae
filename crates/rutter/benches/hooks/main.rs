//! Times whole hooks, each in a cold process, against an empty Rust program in the same run.
//!
//! `cargo bench --bench hooks -- [PART]... [MEMORIES]...` prints Markdown tables, and draws the ratios
//! of hooks into `target/tmp/speed.svg`. It runs the [`PARTS`] that are named, or else all.

mod chart;
mod corpus;
mod files;
mod guards;
mod history;
#[path = "../../tests/cli/support/hostile.rs"]
mod hostile;
mod machine;
mod rules;
mod scenarios;
mod sync;
mod ui;

use std::process::Command;
use std::time::Duration;

use machine::{Cost, Machine};
use scenarios::Scenario;

const SIZES: [usize; 3] = [1000, 10_000, 100_000];

const PARTS: [(&str, fn()); 8] = [
    ("memories", report_memories),
    ("rules", rules::report),
    ("guards", guards::report),
    ("history", history::report),
    ("hostile", report_hostile_input),
    ("files", files::report),
    ("sync", sync::report),
    ("ui", ui::report),
];

/// The medians of one scenario at one size.
struct Figures {
    milliseconds: f64,
    /// The median time as a multiple of the empty program's.
    ratio: f64,
    cpu_milliseconds: f64,
    /// There is none if it is no higher than the empty program's, which is the benchmark's own.
    peak_mebibytes: Option<u64>,
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let named: Vec<_> =
        PARTS.iter().filter(|(name, _)| arguments.contains(&(*name).into())).collect();
    if let [(_, report)] = named[..] {
        return report();
    }
    // Linux starts a child's peak memory from its parent's, so each part has a process of its own.
    for (name, _) in if named.is_empty() { PARTS.iter().collect() } else { named } {
        let mut part = Command::new(std::env::current_exe().unwrap());
        let sizes = arguments.iter().filter(|argument| argument.parse::<usize>().is_ok());
        assert!(part.arg(name).args(sizes).status().unwrap().success());
    }
}

fn report_memories() {
    let sizes: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    let sizes = if sizes.is_empty() { SIZES.to_vec() } else { sizes };
    let columns: Vec<Vec<Figures>> = sizes.iter().map(|&size| measure_all(size)).collect();

    let headings: Vec<_> = sizes.iter().map(|size| format!("{size} memories")).collect();
    print_table(scenarios::ALL, &headings, &columns);
    let chart_path = concat!(env!("CARGO_TARGET_TMPDIR"), "/speed.svg");
    std::fs::write(chart_path, chart::svg(&headings, &columns)).unwrap();
}

/// Prints a row for each scenario. CPU time and peak memory are those of the last column.
fn print_table(scenarios: &[Scenario], headings: &[String], columns: &[Vec<Figures>]) {
    println!("\n| | {} | CPU | Peak memory |", headings.join(" | "));
    println!("| --- |{}", " ---: |".repeat(headings.len() + 2));
    for (row, scenario) in scenarios.iter().enumerate() {
        let cell = |column: &Vec<Figures>| {
            format!("{:.1} ms, {:.1}×", column[row].milliseconds, column[row].ratio)
        };
        let cells: Vec<_> = columns.iter().map(cell).collect();
        let largest = &columns[columns.len() - 1][row];
        println!(
            "| {} | {} | {:.1} ms | {} |",
            scenario.name,
            cells.join(" | "),
            largest.cpu_milliseconds,
            largest.peak_mebibytes.map_or("unknown".to_owned(), |peak| format!("{peak} MiB"))
        );
    }
}

fn report_hostile_input() {
    let machine = Machine::new();
    machine.import(SIZES[0]);
    let run = |input: Vec<u8>| (machine.empty_program(), machine.raw_hook(&input));
    let (empty, costs): (Vec<Cost>, Vec<Cost>) =
        hostile::inputs("PostToolUse", "Bash").into_iter().map(run).unzip();
    let slowest =
        costs.iter().map(|cost| cost.wall).max().unwrap_or_default().as_secs_f64() * 1000.0;
    println!(
        "The slowest hostile input: {slowest:.0} ms, {:.0}×",
        slowest / median(&empty, |cost| cost.wall)
    );
}

fn measure_all(size: usize) -> Vec<Figures> {
    let machine = Machine::new();
    machine.init();
    println!("Imported {size} memories in {:.1} s", machine.import(size).wall.as_secs_f64());
    scenarios::ALL.iter().map(|scenario| measure(&machine, scenario)).collect()
}

/// The empty program and the hook take turns, so that other load on the machine affects both alike.
fn measure(machine: &Machine, scenario: &Scenario) -> Figures {
    let run = |round| (machine.empty_program(), (scenario.run)(machine, round));
    let (empty, costs): (Vec<Cost>, Vec<Cost>) = (0..scenario.rounds).map(run).unzip();
    let milliseconds = median(&costs, |cost| cost.wall);
    let peak = |costs: &[Cost]| costs.iter().map(|cost| cost.peak_bytes >> 20).max();
    Figures {
        milliseconds,
        ratio: milliseconds / median(&empty, |cost| cost.wall),
        cpu_milliseconds: median(&costs, |cost| cost.cpu),
        peak_mebibytes: peak(&costs).filter(|_| peak(&costs) > peak(&empty)),
    }
}

/// The median of one of the times in `costs`, in milliseconds.
fn median(costs: &[Cost], time: fn(&Cost) -> Duration) -> f64 {
    let mut times: Vec<_> = costs.iter().map(time).collect();
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}
