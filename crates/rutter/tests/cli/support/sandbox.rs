use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use rutter_core::path_text::spellings;
use rutter_engine::real_path;
use serde_json::Value;
use tempfile::TempDir;

use super::hook_log::HookLog;

pub(crate) const RUTTER: &str = env!("CARGO_BIN_EXE_rutter");

/// The first tells the binary where to write the counts of coverage. Without the others, a program on
/// Windows finds no network, no other program and no folder for temporary files.
const INHERITED: [&str; 4] = ["LLVM_PROFILE_FILE", "SystemRoot", "PATHEXT", "TEMP"];

/// The folder that the clones of a sandbox share, and what their hooks have logged.
struct Files {
    dir: TempDir,
    hook_log: Mutex<HookLog>,
}

impl Drop for Files {
    fn drop(&mut self) {
        let hook_log = self.hook_log.get_mut().unwrap();
        hook_log.read_tree(self.dir.path());
        if std::thread::panicking() {
            // A second panic would abort every test. The log may explain the first one.
            eprintln!("{hook_log:#?}");
        } else {
            hook_log.assert_as_declared();
        }
    }
}

/// A home, a working directory and an environment. Clones share the files.
///
/// When the last clone is dropped, the test fails if a hook logged anything that was not declared
/// with [`Self::expect_log`] or [`Self::allow_log`].
#[derive(Clone)]
pub(crate) struct Sandbox {
    files: Arc<Files>,
    pub(crate) root: PathBuf,
    pub(crate) cwd: PathBuf,
    env: BTreeMap<String, String>,
    /// The command line that Rutter is run through.
    wrapper: Vec<String>,
}

impl Sandbox {
    /// In a repository with one commit. Git has no identity, and the path has a space in it.
    pub(crate) fn new() -> Self {
        let sandbox = Self::without_git();
        sandbox.git(&["init", "--quiet", "--initial-branch=main"]);
        sandbox.commit("Start");
        sandbox
    }

    pub(crate) fn without_git() -> Self {
        let dir = TempDir::new().unwrap();
        let root = real_path(dir.path()).unwrap();
        let env = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", root.join("home").display().to_string()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            // No test may reach a hub by accident: this is no URL.
            ("HF_ENDPOINT", "no hub".into()),
            // Nor a remote with a made-up address, which `init` and `doctor` would ask.
            ("GIT_ALLOW_PROTOCOL", "file:git:http".into()),
            ("RUTTER_NOW", "2026-03-01T12:00:00Z".into()),
        ];
        let inherited =
            INHERITED.iter().filter_map(|&name| Some((name, std::env::var(name).ok()?)));
        let env = env
            .into_iter()
            .chain(inherited)
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        fs::create_dir(root.join("home")).unwrap();
        let files = Arc::new(Files { dir, hook_log: Mutex::default() });
        Self { files, cwd: root.clone(), root, env, wrapper: Vec::new() }.in_dir("my project")
    }

    /// In `dir`, which is relative to the working directory and is created if need be.
    pub(crate) fn in_dir(&self, dir: impl AsRef<Path>) -> Self {
        fs::create_dir_all(self.cwd.join(&dir)).unwrap();
        Self { cwd: real_path(&self.cwd.join(dir)).unwrap(), ..self.clone() }
    }

    pub(crate) fn with(&self, name: &str, value: impl fmt::Display) -> Self {
        let mut sandbox = self.clone();
        sandbox.env.insert(name.to_owned(), value.to_string());
        sandbox
    }

    /// With Rutter run as `"$@"` by a shell `script`.
    pub(crate) fn through(&self, script: &str) -> Self {
        Self { wrapper: ["sh", "-c", script, "sh"].map(String::from).into(), ..self.clone() }
    }

    /// The same, where the script can mount file systems that only it sees.
    pub(crate) fn mounting(&self, script: &str) -> Self {
        let mut sandbox = self.through(script).with("ROOT", self.root.display());
        sandbox.wrapper.splice(..0, ["unshare", "--map-root-user", "--mount"].map(String::from));
        sandbox
    }

    /// In an agent's shell.
    pub(crate) fn for_agent(&self) -> Self {
        self.with("CLAUDECODE", 1).with("CLAUDE_CODE_CHILD_SESSION", 1)
    }

    /// Has the user say `words` in a session, and returns the id of the memory that quotes them.
    #[track_caller]
    pub(crate) fn say(&self, words: &str) -> String {
        let session = self.session(&format!("saying {words}"));
        session.prompt(words);
        session.stop();
        let all = self.json(&["list"]);
        let quote = all.as_array().unwrap().iter().find(|memory| memory["body"] == words);
        quote.expect("the words are kept")["id"].as_str().unwrap()[..8].to_owned()
    }

    /// On a day of March 2026.
    pub(crate) fn on_day(&self, day: u8) -> Self {
        self.with("RUTTER_NOW", format!("2026-03-{day:02}T12:00:00Z"))
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub(crate) fn state_dir(&self) -> PathBuf {
        self.cwd.join(".git/rutter")
    }

    /// Rutter's folder among the user's data.
    pub(crate) fn data_dir(&self) -> PathBuf {
        self.home().join(".local/share/rutter")
    }

    /// Declares that a hook must log a message with `text` in it before the test ends.
    pub(crate) fn expect_log(&self, text: &str) {
        self.files.hook_log.lock().unwrap().expected.push(text.to_owned());
    }

    /// Declares that a hook may log a message with `text` in it, depending on timing or the machine.
    pub(crate) fn allow_log(&self, text: &str) {
        self.files.hook_log.lock().unwrap().allowed.push(text.to_owned());
    }

    /// Declares that a hook may panic in a source file with `path` in its name.
    pub(crate) fn allow_log_of_panic_in(&self, path: &str) {
        self.files.hook_log.lock().unwrap().allowed_panics.push(path.to_owned());
    }

    /// Whether a hook has logged a message with `text` in it so far.
    pub(crate) fn has_logged(&self, text: &str) -> bool {
        let mut hook_log = self.files.hook_log.lock().unwrap();
        hook_log.read_dir(&self.data_dir());
        hook_log.contains(text)
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.cwd.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.cwd);
        if cfg!(windows) {
            command.env("USERPROFILE", &self.env["HOME"]);
        }
        command
    }

    /// Runs any program on `input`.
    pub(crate) fn run(&self, program: impl AsRef<OsStr>, args: &[&str], input: &[u8]) -> Outcome {
        let mut command = self.command(program);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        self.files.hook_log.lock().unwrap().read_dir(&self.data_dir());
        let roots = spellings(self.root.to_str().unwrap());
        let text = |bytes| {
            let text = String::from_utf8_lossy(bytes).into_owned();
            roots.iter().fold(text, |text, root| text.replace(root, ""))
        };
        Outcome {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        self.run("git", &[&identity, args].concat(), b"").ok()
    }

    /// In a new clone of `url` at `dir`, with the same home.
    pub(crate) fn clone_of(&self, url: &str, dir: &str) -> Self {
        self.git(&["clone", "--quiet", url, dir]);
        self.in_dir(dir)
    }

    pub(crate) fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }

    pub(crate) fn rutter(&self, args: &[&str]) -> Outcome {
        self.rutter_on(args, b"")
    }

    pub(crate) fn rutter_on(&self, args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        let wrapper = self.wrapper.iter().map(String::as_str);
        let line: Vec<_> = wrapper.chain([RUTTER]).chain(args.iter().copied()).collect();
        self.run(line[0], &line[1..], input.as_ref())
    }

    /// The name of each of Rutter's commands.
    pub(crate) fn commands(&self) -> Vec<String> {
        let help = self.rutter(&["--help"]).ok();
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let rows =
            listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
        let names = rows.filter_map(|line| line.split_whitespace().next());
        names.filter(|name| *name != "help").map(str::to_owned).collect()
    }

    /// Runs a command with `--json`.
    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Value {
        let args = [&args[..1], &["--json"], &args[1..]].concat();
        serde_json::from_str(&self.rutter(&args).ok()).unwrap()
    }

    /// Stores a memory and returns its short id.
    #[track_caller]
    pub(crate) fn remember(&self, title: &str, options: &[&str]) -> String {
        let memory = self.json(&[&["remember"], options, &["--", title]].concat());
        memory["id"].as_str().unwrap()[..8].to_owned()
    }

    /// Stores a rule and returns its short id.
    #[track_caller]
    pub(crate) fn rule(&self, title: &str, options: &[&str]) -> String {
        self.remember(title, &[&["--kind", "rule"], options].concat())
    }

    /// Stores absolute rules of about 2 KB each, and returns the words that must arrive of each.
    pub(crate) fn long_rules(&self, count: usize) -> Vec<String> {
        let rule = |number| {
            let steps: Vec<_> =
                (0..80).map(|step| format!("Check part {number} step {step} now.")).collect();
            let body = steps.join(" ");
            self.rule(
                &format!("Long rule {number}"),
                &["--authority", "absolute", "--body", &body],
            );
            body
        };
        (0..count).map(rule).collect()
    }

    #[track_caller]
    pub(crate) fn import(&self, memories: impl IntoIterator<Item = Value>) {
        let lines: Vec<_> = memories.into_iter().map(|memory| memory.to_string()).collect();
        self.rutter_on(&["import", "-"], lines.join("\n")).ok();
    }

    /// The titles that `list` or `recall` gives, in its order.
    #[track_caller]
    pub(crate) fn titles_of(&self, args: &[&str]) -> Vec<String> {
        let title = |memory: &Value| memory["title"].as_str().unwrap().to_owned();
        self.json(args).as_array().unwrap().iter().map(title).collect()
    }

    /// The check that `rutter doctor` makes of `subject`, as "status | finding | what to do".
    pub(crate) fn doctor_check(&self, subject: &str) -> Option<String> {
        let checks: Vec<Value> =
            serde_json::from_str(&self.rutter(&["doctor", "--json"]).stdout).unwrap();
        let check = checks.iter().find(|check| check["subject"] == subject)?;
        let fields =
            ["status", "finding", "remedy"].map(|name| check[name].as_str().unwrap_or_default());
        Some(fields.join(" | "))
    }

    /// Whether a new session starts with `text` in its context.
    pub(crate) fn injects_at_start(&self, text: &str) -> bool {
        self.session(&fastrand::u64(..).to_string()).start().context.contains(text)
    }

    /// The titles of the memories in use, sorted.
    #[track_caller]
    pub(crate) fn titles(&self) -> Vec<String> {
        let mut titles = self.titles_of(&["list"]);
        titles.sort();
        titles
    }
}

/// What a program did, with the sandbox's root left out of its output.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    /// The output of a run that succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{self}");
        self.stdout
    }

    /// The complaint of a run that failed, without a panic.
    #[track_caller]
    pub(crate) fn error(self) -> String {
        assert!(matches!(self.status, Some(1 | 2)) && self.stdout.is_empty(), "{self}");
        self.stderr
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}[exit {}]", self.stdout, self.stderr, self.status.unwrap_or(-1))
    }
}
