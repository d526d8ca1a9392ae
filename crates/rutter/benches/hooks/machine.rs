//! A throwaway home and repository, and the measuring of processes that run in them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use wait4::Wait4;

use crate::corpus;

pub(crate) const RUTTER: &str = env!("CARGO_BIN_EXE_rutter");

/// What one run of a process took, and what it printed.
pub(crate) struct Cost {
    pub(crate) wall: Duration,
    pub(crate) cpu: Duration,
    pub(crate) peak_bytes: u64,
    pub(crate) output: String,
}

impl Cost {
    /// Asserts that the output contains `expected`. A hook that fails returns early, and its time
    /// must not be reported as if it had done its work.
    pub(crate) fn expect_output(self, expected: &str) -> Self {
        assert!(self.output.contains(expected), "expected {expected:?} in {:?}", self.output);
        self
    }
}

pub(crate) struct Machine {
    home: TempDir,
}

impl Machine {
    pub(crate) fn new() -> Self {
        let machine = Self { home: TempDir::new().unwrap() };
        fs::create_dir(machine.path("project")).unwrap();
        let settings = "[user]\nname = Dev\nemail = dev@example.com\n";
        fs::write(machine.path(".gitconfig"), settings).unwrap();
        machine.git(&["init", "--quiet"]);
        fs::write(machine.path("empty.rs"), "fn main() {}").unwrap();
        let mut rustc = Command::new("rustc");
        rustc.args(["-O", "-Cstrip=symbols", "--out-dir"]).arg(machine.home.path());
        assert!(rustc.arg(machine.path("empty.rs")).status().unwrap().success());
        machine
    }

    /// Downloads the model, unless an earlier run has.
    pub(crate) fn init(&self) {
        self.rutter(&["init", "--host", "claude"]).expect_output("by keywords and meaning");
    }

    pub(crate) fn import(&self, size: usize) -> Cost {
        self.import_into("local", 0..size)
    }

    /// Imports the memories of the corpus that have these `numbers`.
    pub(crate) fn import_into(&self, store: &str, numbers: Range<usize>) -> Cost {
        let size = numbers.len();
        let mut file = BufWriter::new(File::create(self.path("memories")).unwrap());
        numbers.for_each(|number| writeln!(file, "{}", corpus::memory(number)).unwrap());
        file.flush().unwrap();
        let imported = self.rutter(&["import", "../memories", "--store", store]);
        imported.expect_output(&format!("Imported {size} "))
    }

    /// Writes a file of the project.
    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.path("project").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn git(&self, arguments: &[&str]) {
        self.git_on(arguments, "");
    }

    pub(crate) fn git_on(&self, arguments: &[&str], input: &str) {
        self.run("git", arguments, input);
    }

    pub(crate) fn empty_program(&self) -> Cost {
        self.run(self.path("empty"), &[], "")
    }

    pub(crate) fn rutter(&self, arguments: &[&str]) -> Cost {
        self.run(RUTTER, arguments, "")
    }

    pub(crate) fn hook(&self, session: &str, event: &str, payload: Value) -> Cost {
        self.page(session, event, payload, 0)
    }

    pub(crate) fn page(&self, session: &str, event: &str, mut payload: Value, page: usize) -> Cost {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(session);
        payload["cwd"] = json!(self.path("project"));
        let cost =
            self.run(RUTTER, &["hook", "claude", "--page", &page.to_string()], payload.to_string());
        let log = fs::read_to_string(self.path(".local/share/rutter/hook.log"));
        assert!(log.is_err(), "{log:?}");
        cost
    }

    pub(crate) fn raw_hook(&self, input: &[u8]) -> Cost {
        self.run(RUTTER, &["hook", "claude"], input)
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.path("project")).env_clear();
        command.env("HOME", self.home.path()).env("PATH", std::env::var_os("PATH").unwrap());
        command.env("XDG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
        command.envs(std::env::var_os("HF_ENDPOINT").map(|hub| ("HF_ENDPOINT", hub)));
        command
    }

    fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str], input: impl AsRef<[u8]>) -> Cost {
        // Hooks may run from several threads at once, so each thread has its own files.
        let thread = std::thread::current().id();
        let [stdin, stdout] =
            ["stdin", "stdout"].map(|name| self.path(&format!("{name} {thread:?}")));
        fs::write(&stdin, input).unwrap();
        let mut command = self.command(program, arguments);
        command.stdin(File::open(stdin).unwrap()).stdout(File::create(&stdout).unwrap());
        let started = Instant::now();
        let used = command.spawn().unwrap().wait4().unwrap();
        let wall = started.elapsed();
        assert!(used.status.success());
        Cost {
            wall,
            cpu: used.rusage.utime + used.rusage.stime,
            peak_bytes: used.rusage.maxrss,
            output: fs::read_to_string(stdout).unwrap(),
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }
}
