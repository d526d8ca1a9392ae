//! What the size of a repository adds to hooks and commands.

use std::fmt::Write;

use serde_json::json;

use crate::machine::{Cost, Machine};
use crate::scenarios::Scenario;
use crate::{Figures, corpus, measure, print_table};

const SIZES: [usize; 2] = [1000, 100_000];

/// This many memories are about files that were deleted. Each was written at another commit.
const DELETED: usize = 20;

/// It lies in the first folder of git's index, where some of git's comparisons are slowest.
const WORKFLOW: &str = ".github/workflows/ci.yml";

const SCENARIOS: &[Scenario] = &[
    Scenario { name: "Session start", rounds: 30, run: session_start },
    Scenario { name: "Read that injects", rounds: 30, run: read },
    Scenario { name: "`recall` after a `git add`", rounds: 9, run: recall_after_add },
    Scenario {
        name: "`recall` after a commit that adds a file",
        rounds: 9,
        run: recall_after_commit,
    },
    Scenario {
        name: "`recall` after an edit of an anchored file",
        rounds: 9,
        run: recall_after_edit,
    },
    Scenario { name: "`remember --path`", rounds: 9, run: remember },
];

pub(crate) fn report() {
    let measure_all = |size| -> Vec<Figures> {
        let machine = with_files(size);
        SCENARIOS.iter().map(|scenario| measure(&machine, scenario)).collect()
    };
    print_table(SCENARIOS, &SIZES.map(|size| format!("{size} files")), &SIZES.map(measure_all));
}

fn path(number: usize) -> String {
    format!("packages/p{}/src/m{}/f{number}.ts", number / 500, number / 50 % 10)
}

fn with_files(size: usize) -> Machine {
    let machine = Machine::new();
    machine.init();
    let text = corpus::title(0);
    let mut stream = format!("blob\nmark :1\ndata {}\n{text}\n", text.len());
    stream.push_str("commit refs/heads/large\ncommitter A <a@example.com> 0 +0000\ndata 0\n");
    for path in (0..size).map(path).chain([WORKFLOW.to_owned()]) {
        writeln!(stream, "M 100644 :1 {path}").unwrap();
    }
    machine.git_on(&["fast-import", "--quiet"], &stream);
    machine.git(&["checkout", "--quiet", "large"]);

    for number in 0..DELETED {
        commit_new_file(&machine, &format!("early/{number}"));
        machine.rutter(&["remember", &corpus::title(number), "--path", &path(number)]);
    }
    machine.rutter(&["remember", "The workflow is slow", "--kind", "gotcha", "--path", WORKFLOW]);
    machine.git(&["rm", "-r", "--quiet", "packages/p0/src/m0"]);
    machine.git(&["commit", "--quiet", "--message", "Remove"]);
    // Whether a setting in this file counts depends on whether git tracks it.
    machine.write(".claude/memory.local.md", "---\nauto_sync: false\n---\n");
    recall(&machine);
    machine
}

fn add_new_file(machine: &Machine, path: &str) {
    machine.write(path, path);
    machine.git(&["add", path]);
}

fn commit_new_file(machine: &Machine, path: &str) {
    add_new_file(machine, path);
    machine.git(&["commit", "--quiet", "--message", "Add"]);
}

fn recall(machine: &Machine) -> Cost {
    machine.rutter(&["recall", "workflow"]).expect_output("The workflow is slow")
}

fn session_start(machine: &Machine, round: usize) -> Cost {
    machine.hook(&format!("start {round}"), "SessionStart", json!({})).expect_output("workflow")
}

fn read(machine: &Machine, round: usize) -> Cost {
    let call = json!({ "tool_name": "Read", "tool_input": { "file_path": WORKFLOW } });
    machine.hook(&format!("read {round}"), "PostToolUse", call).expect_output("workflow")
}

fn recall_after_add(machine: &Machine, round: usize) -> Cost {
    add_new_file(machine, &format!("staged/{round}"));
    recall(machine)
}

fn recall_after_commit(machine: &Machine, round: usize) -> Cost {
    commit_new_file(machine, &format!("committed/{round}"));
    recall(machine)
}

fn recall_after_edit(machine: &Machine, round: usize) -> Cost {
    machine.write(WORKFLOW, &corpus::title(round + 1));
    recall(machine)
}

fn remember(machine: &Machine, round: usize) -> Cost {
    let arguments = ["remember", &corpus::title(DELETED + round), "--path", WORKFLOW];
    machine.rutter(&arguments).expect_output("Remembered")
}
