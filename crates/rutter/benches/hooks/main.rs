//! Times whole hooks, each in a cold process, against an empty Rust program in the same run.
//!
//! `cargo bench --bench hooks -- [MEMORIES]...` prints a Markdown table for each size of store.

mod corpus;
mod machine;
mod scenarios;

use std::time::Duration;

use machine::{Cost, Machine};
use scenarios::Scenario;

const SIZES: [usize; 1] = [10_000];

fn main() {
    let sizes: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    for size in if sizes.is_empty() { SIZES.to_vec() } else { sizes } {
        let machine = Machine::new();
        let import = machine.import(size);
        println!("\n{size} memories, imported in {:.1} s\n", import.wall.as_secs_f64());
        println!("| Hook | Median ms | Times an empty program | CPU ms | Peak MiB |");
        println!("| --- | ---: | ---: | ---: | ---: |");
        for scenario in scenarios::ALL {
            report(&machine, scenario);
        }
    }
}

/// The empty program and the hook take turns, so that both meet the same load.
fn report(machine: &Machine, scenario: &Scenario) {
    let run = |round| (machine.empty_program(), (scenario.run)(machine, round));
    let (empty, costs): (Vec<Cost>, Vec<Cost>) = (0..scenario.rounds).map(run).unzip();
    let (wall, floor) = (median(&costs, |cost| cost.wall), median(&empty, |cost| cost.wall));
    let peak = costs.iter().map(|cost| cost.peak_bytes).max().unwrap_or_default();
    println!(
        "| {} | {wall:.1} | {:.1} | {:.1} | {:.0} |",
        scenario.name,
        wall / floor,
        median(&costs, |cost| cost.cpu),
        peak as f64 / f64::from(1 << 20),
    );
}

/// In milliseconds.
fn median(costs: &[Cost], time: fn(&Cost) -> Duration) -> f64 {
    let mut times: Vec<_> = costs.iter().map(time).collect();
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}
