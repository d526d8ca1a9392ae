//! What the history costs: a search and a turn's end with 2,000 sessions, and a backfill of 1 GB.

use std::fs::{self, File};
use std::io::{BufWriter, Write};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::machine::{Cost, Machine};
use crate::scenarios::Scenario;
use crate::{corpus, measure, print_table};

const SESSIONS: usize = 2000;
const TURNS: usize = 10;
const CALLS_IN_A_TURN: usize = 6;
const LARGE_BYTES: usize = 1_000_000_000;

const TURN_END: Scenario = Scenario { name: "Turn end", rounds: 100, run: turn_end };

const SEARCHES: &[Scenario] = &[
    Scenario { name: "`rutter history`", rounds: 100, run: search },
    Scenario { name: "Prompt that draws passages", rounds: 100, run: question },
];

pub(crate) fn report() {
    // A child's peak memory starts from its parent's, so this comes first and writes line by line.
    report_backfill("one transcript", LARGE_BYTES);
    report_backfill("transcripts of 1 MB", 1_000_000);

    let empty = Machine::new();
    let full = Machine::new();
    for number in 0..SESSIONS {
        let mut transcript = Transcript::create(&full, number);
        (0..TURNS).for_each(|turn| transcript.turn(number * TURNS + turn, 10));
    }
    full.rutter(&["backfill", "../past"])
        .expect_output(&format!("Added {} turns", SESSIONS * TURNS));
    let heading = format!("{SESSIONS} sessions");
    let turn_ends = [&empty, &full].map(|machine| vec![measure(machine, &TURN_END)]);
    print_table(&[TURN_END], &["No history".to_owned(), heading.clone()], &turn_ends);

    // A hand-off that shares words with a prompt would answer it in place of the history.
    full.write(".rutter/config.yaml", "handoff:\n  enabled: false\n");
    let searches = SEARCHES.iter().map(|scenario| measure(&full, scenario)).collect();
    print_table(SEARCHES, &[heading], &[searches]);
}

fn report_backfill(name: &str, file_bytes: usize) {
    let machine = Machine::new();
    let mut turns = 0..;
    for number in 0..LARGE_BYTES / file_bytes {
        let mut transcript = Transcript::create(&machine, number);
        while transcript.bytes < file_bytes {
            transcript.turn(turns.next().unwrap(), 500);
        }
    }
    let cost = machine.rutter(&["backfill", "../past"]).expect_output("to the history");
    let peak = cost.peak_bytes >> 20;
    assert!(
        machine.empty_program().peak_bytes < cost.peak_bytes,
        "the peak is the benchmark's own"
    );
    println!("Backfill of 1 GB in {name}: {:.1} s, {peak} MiB", cost.wall.as_secs_f64());
}

/// A transcript of Claude Code that is being written.
struct Transcript {
    file: BufWriter<File>,
    /// The fields that every line has.
    common: Value,
    bytes: usize,
}

impl Transcript {
    fn create(machine: &Machine, number: usize) -> Self {
        fs::create_dir_all(machine.path("past")).unwrap();
        let file = File::create(machine.path(&format!("past/{number}.jsonl"))).unwrap();
        let common = json!({
            "sessionId": format!("past-{number}"),
            "cwd": machine.path("project"),
            "timestamp": jiff::Timestamp::now(),
        });
        Self { file: BufWriter::new(file), common, bytes: 0 }
    }

    /// As in real transcripts, most of the bytes can be the output of calls, and some calls fail.
    fn turn(&mut self, number: usize, output_words: usize) {
        let mut random = Rng::with_seed(!(number as u64));
        self.line("user", &json!(corpus::title(number)));
        for call in 0..CALLS_IN_A_TURN {
            let id = format!("call-{number}-{call}");
            let command = format!("cargo test {}", corpus::words(&mut random, 2));
            let (name, input) = match call % 2 {
                0 => ("Read", json!({ "file_path": corpus::path(random.usize(..10_000)) })),
                _ => ("Bash", json!({ "command": command })),
            };
            let is_error = name == "Bash" && random.usize(..10) == 0;
            let status = if is_error { "Exit code 1\nerror: " } else { "" };
            let lines = (0..output_words / 10).map(|_| corpus::words(&mut random, 10) + "\n");
            let output = status.to_owned() + &lines.collect::<String>();
            self.line("assistant", &json!(corpus::words(&mut random, 20)));
            self.line(
                "assistant",
                &json!([{ "type": "tool_use", "id": id, "name": name, "input": input }]),
            );
            let result = json!({ "type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error });
            self.line("user", &json!([result]));
        }
        self.line("assistant", &json!(corpus::words(&mut random, 200)));
    }

    fn line(&mut self, kind: &str, content: &Value) {
        self.common["type"] = json!(kind);
        self.common["message"] = json!({ "content": content });
        let line = self.common.to_string();
        self.bytes += line.len() + 1;
        writeln!(self.file, "{line}").unwrap();
    }
}

fn search(machine: &Machine, round: usize) -> Cost {
    let query = corpus::title(round * 97);
    machine.rutter(&["history", "--json", "--", &query]).expect_output("past-")
}

fn question(machine: &Machine, round: usize) -> Cost {
    let prompt = format!("Remind me about {}", corpus::title(round * 97));
    let session = format!("asking-{round}");
    machine
        .hook(&session, "UserPromptSubmit", json!({ "prompt": prompt }))
        .expect_output("passages")
}

fn turn_end(machine: &Machine, round: usize) -> Cost {
    let reply = corpus::words(&mut Rng::with_seed(round as u64), 200);
    machine.hook("talking", "UserPromptSubmit", json!({ "prompt": corpus::title(round) }));
    machine.hook("talking", "Stop", json!({ "last_assistant_message": reply }))
}
