//! What the server of `rutter ui` takes to answer its page, in a project of 100,000 memories.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;
use wait4::Wait4;

use crate::machine::{Machine, RUTTER};
use crate::{SIZES, corpus};

const ROUNDS: usize = 30;

/// This many of the memories are a teammate's, and so wait in the inbox.
const PULLED: usize = 20_000;

struct Page {
    agent: ureq::Agent,
    origin: String,
    token: String,
}

impl Page {
    fn get(&self, path: &str) -> Value {
        let request = self.agent.get(format!("{}/api/{path}", self.origin));
        let response = request.header("authorization", format!("Bearer {}", self.token)).call();
        serde_json::from_reader(response.unwrap().into_body().into_reader()).unwrap()
    }

    /// Makes the calls that the page makes when it is opened at a view, and returns that view's answer.
    fn open(&self, view: &str) -> Value {
        let setup = self.get("setup");
        let project = format!("projects/{}", setup["projects"][0]["id"].as_str().unwrap());
        self.get(&format!("{project}/status?checks_files=true"));
        self.get(&format!("{project}/{view}"))
    }
}

pub(crate) fn report() {
    let machine = with_memories(SIZES[2]);
    let mut command = machine.command(RUTTER, &["ui", "--no-open"]);
    let mut server = command.stdout(Stdio::piped()).spawn().unwrap();
    let address = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (origin, token) = address.split_once("/?token=").unwrap();
    let agent = ureq::Agent::config_builder().proxy(None).build().into();
    let page = Page { agent, origin: origin.to_owned(), token: token.to_owned() };
    let project = format!("projects/{}", page.get("setup")["projects"][0]["id"].as_str().unwrap());

    let search = |words: &str| {
        let found = page.get(&format!("{project}/memories?limit=50&q={}", words.replace(' ', "+")));
        assert_ne!(found["rows"].as_array().unwrap().len(), 0, "{words}");
    };
    println!("\n| | Median | Slowest |\n| --- | ---: | ---: |");
    time(&machine, "First page: the inbox", |_| {
        assert_eq!(page.open("inbox?limit=50")["counts"]["pulled"], PULLED);
    });
    time(&machine, "First page: the memories", |_| {
        assert_eq!(page.open("memories?limit=50")["remaining"], SIZES[2] - 50);
    });
    time(&machine, "A search for eight words", |round| search(&corpus::title(round)));
    time(&machine, "A search that ends inside a word", |round| {
        search(&format!("{} connec", corpus::made_up(100 + round)));
    });
    time(&machine, "What the agent sees", |_| {
        assert_eq!(page.get(&format!("{project}/opening?host=claude"))["memories"]["given"], 10);
    });
    time(&machine, "Asking whether anything has changed", |_| {
        assert!(page.get(&format!("{project}/status"))["revision"].is_string());
    });
    server.kill().unwrap();
    let peak = server.wait4().unwrap().rusage.maxrss;
    println!("\nThe server peaked at {:.0} MB", peak as f64 / 1e6);
}

fn with_memories(count: usize) -> Machine {
    let (machine, teammate) = (Machine::new(), Machine::new());
    teammate.import_into("team", 0..PULLED);
    machine.init();
    machine.import_into("local", PULLED..count);
    machine.git(&["remote", "add", "origin", teammate.path("project").to_str().unwrap()]);
    machine.rutter(&["sync"]);
    machine
}

/// The empty program and `call` take turns, as for the hooks.
fn time(machine: &Machine, name: &str, call: impl Fn(usize)) {
    let run = |round| {
        let empty = machine.empty_program().wall;
        let started = Instant::now();
        call(round);
        (empty, started.elapsed())
    };
    let (mut empty, mut times): (Vec<Duration>, Vec<Duration>) = (0..ROUNDS).map(run).unzip();
    empty.sort();
    times.sort();
    let figure = |time: Duration| {
        let ratio = time.div_duration_f64(empty[ROUNDS / 2]);
        format!("{:.1} ms, {ratio:.0}×", time.as_secs_f64() * 1000.0)
    };
    println!("| {name} | {} | {} |", figure(times[ROUNDS / 2]), figure(times[ROUNDS - 1]));
}
