//! What the hook before a tool call costs, with no guard and with a hundred.

use serde_json::{Value, json};

use crate::machine::{Cost, Machine};
use crate::scenarios::Scenario;
use crate::{corpus, measure, print_table};

const MEMORIES: usize = 10_000;
const GUARDS: usize = 100;

const SCENARIOS: &[Scenario] = &[
    Scenario { name: "Before a command", rounds: 100, run: before_command },
    Scenario { name: "Before an edit", rounds: 100, run: before_edit },
];

pub(crate) fn report() {
    let machine = Machine::new();
    machine.init();
    machine.import(MEMORIES);
    machine.hook("guarded", "SessionStart", json!({}));
    let measure_all = || SCENARIOS.iter().map(|scenario| measure(&machine, scenario)).collect();
    let without_guards = measure_all();
    add_guards(&machine);
    let forbidden = json!({ "command": format!("git {} --force", corpus::made_up(0)) });
    attempt(&machine, "Bash", &forbidden).expect_output("deny");
    let with_guards = measure_all();
    let headings = ["No guard".to_owned(), format!("{GUARDS} guards")];
    print_table(SCENARIOS, &headings, &[without_guards, with_guards]);
}

/// Half of the guards are for commands of the programs that are timed, and half for paths.
fn add_guards(machine: &Machine) {
    for number in 0..GUARDS {
        let name = corpus::made_up(number);
        let (option, pattern) = match number % 4 {
            0 => ("--forbid-command", format!("git {name} --force")),
            1 => ("--forbid-command", format!("cargo {name}")),
            2 => ("--forbid-path", format!("src/{name}/**")),
            _ => ("--forbid-path", format!("*.{name}")),
        };
        let title = corpus::title(MEMORIES + number);
        machine.rutter(&["remember", &title, "--kind", "rule", option, &pattern]);
    }
}

fn before_command(machine: &Machine, _: usize) -> Cost {
    let command = "cd src && git status --short && cargo test --workspace 2>&1 | tee test.log";
    allowed(attempt(machine, "Bash", &json!({ "command": command })))
}

fn before_edit(machine: &Machine, _: usize) -> Cost {
    let input = json!({ "file_path": "src/main.rs", "old_string": "a", "new_string": "b" });
    allowed(attempt(machine, "Edit", &input))
}

fn attempt(machine: &Machine, tool: &str, input: &Value) -> Cost {
    machine.hook("guarded", "PreToolUse", json!({ "tool_name": tool, "tool_input": input }))
}

fn allowed(cost: Cost) -> Cost {
    assert_eq!(cost.output, "");
    cost
}
