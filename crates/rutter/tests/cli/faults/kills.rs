//! Kills, each at a random moment of a write, of Rutter and every git that it has started.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

use crate::support::{RUTTER, Sandbox, count_from, team};

/// How many kills there are in all, unless `RUTTER_TEST_KILLS` says otherwise.
const KILLS: usize = 200;

/// How many tests share the kills.
const TESTS: usize = 4;

struct Killer {
    random: fastrand::Rng,
    /// About how long the command takes. It follows the machine, so that most kills land.
    span: Duration,
    landed: usize,
}

impl Killer {
    /// Calls `round` until enough kills have landed, and gives the number of rounds.
    fn repeat(mut round: impl FnMut(&mut Self, usize)) -> usize {
        let mut killer = Self {
            random: fastrand::Rng::with_seed(7),
            span: Duration::from_millis(100),
            landed: 0,
        };
        let mut rounds = 0;
        while killer.landed < count_from("RUTTER_TEST_KILLS", KILLS).div_ceil(TESTS) {
            round(&mut killer, rounds);
            rounds += 1;
        }
        rounds
    }

    /// Runs Rutter, and tells whether it was done before the kill. If so, it must have succeeded.
    fn run(&mut self, sandbox: &Sandbox, arguments: &[&str], input: &str) -> bool {
        let mut command = sandbox.command(RUTTER);
        command
            .args(arguments)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let (mut child, started) = (command.spawn().unwrap(), Instant::now());
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        std::thread::sleep(self.span.mul_f64(self.random.f64()).saturating_sub(started.elapsed()));
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        let output = child.wait_with_output().unwrap();
        let is_done = output.status.code().is_some();
        assert!(!is_done || output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        self.span = self.span.mul_f64(if is_done { 0.75 } else { 1.08 });
        self.landed += usize::from(!is_done);
        is_done
    }
}

fn numbered(count: usize, title: impl Fn(usize) -> String) -> Vec<String> {
    let mut titles: Vec<_> = (0..count).map(title).collect();
    titles.sort();
    titles
}

#[test]
fn while_learning() {
    let sandbox = Sandbox::new();
    // Digits would be taken out of the error, which would make one lesson of them all.
    let name = |number: usize| -> String {
        [number / (26 * 26), number / 26 % 26, number % 26]
            .iter()
            .map(|&at| char::from(b"abcdefghijklmnopqrstuvwxyz"[at]))
            .collect()
    };
    let rounds = Killer::repeat(|killer, number| {
        let id = number.to_string();
        let name = name(number);
        let variable = format!("SDK_{}", name.to_uppercase());
        let session = sandbox.session(&id);
        session.fails(&format!("./build-{name}.sh"), &format!("error: {variable} is not set"));
        session.passes(&format!("{variable}=/opt/sdk ./build-{name}.sh"), "built");
        let stop = json!({ "hook_event_name": "Stop", "session_id": id });
        killer.run(&sandbox, &["hook", "claude"], &stop.to_string());
    });
    // One start learns for a limited time, and from at least one journal.
    for _ in 0..rounds {
        sandbox.session("last").start();
    }
    let title = |number| {
        format!(
            "`./build-{}.sh` needs `SDK_{}=/opt/sdk`",
            name(number),
            name(number).to_uppercase()
        )
    };
    assert_eq!(sandbox.titles(), numbered(rounds, title));
}

#[test]
fn during_an_import() {
    let sandbox = Sandbox::new();
    let lines = |round: usize| {
        (0..3)
            .map(|line| json!({ "title": (3 * round + line).to_string() }).to_string())
            .collect::<Vec<_>>()
            .join("\n")
    };
    let mut unacknowledged = Vec::new();
    let rounds = Killer::repeat(|killer, number| {
        if !killer.run(&sandbox, &["import", "-"], &lines(number)) {
            unacknowledged.push(lines(number));
        }
    });
    assert_eq!(sandbox.titles().len() % 3, 0, "an import is whole, or not there");
    sandbox.rutter_on(&["import", "-"], unacknowledged.join("\n")).ok();
    assert_eq!(sandbox.titles(), numbered(3 * rounds, |number| number.to_string()));
}

#[test]
fn during_a_sync() {
    let (remote, clones) = team(2);
    let rounds = Killer::repeat(|killer, number| {
        let clone = &clones[number % 2];
        clone.remember(&number.to_string(), &["--store", "team"]);
        killer.run(clone, &["sync"], "");
        // A real server's git does not die with its client.
        let _ = std::fs::remove_file(remote.cwd.join("refs/notes/rutter/memories.lock"));
    });
    for clone in clones.iter().chain(&clones) {
        clone.rutter(&["sync"]).ok();
    }
    for clone in &clones {
        assert_eq!(clone.titles(), numbered(rounds, |number| number.to_string()));
        clone.git(&["gc", "--quiet"]);
    }
}

#[test]
fn during_an_update_of_the_index() {
    let sandbox = Sandbox::new();
    // Another project's write leaves this one's index behind.
    let other = sandbox.in_dir("../other");
    let rounds = Killer::repeat(|killer, number| {
        other.remember(&number.to_string(), &["--store", "user"]);
        if number % 8 == 7 {
            let _ = std::fs::remove_dir_all(sandbox.state_dir().join("index"));
        }
        killer.run(&sandbox, &["reindex"], "");
    });
    assert_eq!(sandbox.titles(), numbered(rounds, |number| number.to_string()));
}
