use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{RUTTER, Sandbox, workspace};

/// A real agent client, run offline against a scripted model by `tests/clients/drive.py`.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Client {
    Claude,
    Codex,
    Gemini,
    Copilot,
    OpenCode,
}

/// What came of a session.
pub(crate) struct Run {
    /// The requests that the model was sent for the main agent.
    pub(crate) to_agent: Vec<String>,
    pub(crate) to_subagents: Vec<String>,
    /// What the client printed for the user.
    pub(crate) shown: String,
}

impl Client {
    pub(crate) const ALL: [Self; 5] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Copilot, Self::OpenCode];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
            Self::OpenCode => "opencode",
        }
    }

    /// Holds one session in which the model takes `steps`, and returns what the model was sent.
    #[track_caller]
    pub(crate) fn run_session(self, sandbox: &Sandbox, prompt: &str, steps: &Value) -> Vec<String> {
        self.run_with(sandbox, prompt, steps, &[]).to_agent
    }

    /// Holds one session, with these `arguments` for the client.
    #[track_caller]
    pub(crate) fn run_with(
        self,
        sandbox: &Sandbox,
        prompt: &str,
        steps: &Value,
        arguments: &[&str],
    ) -> Run {
        self.drive(&self.program(), sandbox, prompt, steps, &[], arguments)
    }

    /// Like [`Self::run_session`], but only the shell and edits are approved in advance.
    #[track_caller]
    pub(crate) fn run_session_with_approvals(self, sandbox: &Sandbox, prompt: &str, steps: &Value) {
        self.drive(&self.program(), sandbox, prompt, steps, &["--approvals"], &[]);
    }

    /// Holds a session with no steps, in which the client has `variables` of the form `NAME=VALUE`.
    #[track_caller]
    pub(crate) fn run_session_with_variables(self, sandbox: &Sandbox, variables: &[&str]) {
        let options: Vec<_> = variables.iter().flat_map(|pair| ["--env", pair]).collect();
        self.drive(&self.program(), sandbox, "Look.", &Value::Array(Vec::new()), &options, &[]);
    }

    /// What the model was sent in the last session, for a "main" agent, a "subagent" or a "side" task.
    pub(crate) fn last_requests(sandbox: &Sandbox, kind: &str) -> Vec<String> {
        let requests = fs::read_to_string(sandbox.root.join("requests")).unwrap();
        let requests = requests.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let of_kind = requests.filter(|request| request["kind"] == kind);
        of_kind.map(|request| request["body"].to_string()).collect()
    }

    /// Runs a shell `script` in place of the client, with the client on its path.
    pub(crate) fn run_script(self, sandbox: &Sandbox, script: &str) {
        let file = sandbox.root.join("script");
        sandbox.write(
            &file,
            format!(
                "#!/bin/sh -e\nPATH='{}':$PATH\n{script}\n",
                self.program().parent().unwrap().display()
            ),
        );
        sandbox.run("chmod", &["+x", file.to_str().unwrap()], b"").ok();
        self.drive(&file, sandbox, "", &Value::Array(Vec::new()), &[], &[]);
    }

    fn program(self) -> PathBuf {
        workspace().join("tests/clients/node_modules/.bin").join(self.name())
    }

    #[track_caller]
    fn drive(
        self,
        program: &Path,
        sandbox: &Sandbox,
        prompt: &str,
        steps: &Value,
        options: &[&str],
        arguments: &[&str],
    ) -> Run {
        let clients = workspace().join("tests/clients");
        let (script, requests) = (sandbox.root.join("steps.json"), sandbox.root.join("requests"));
        fs::write(&script, steps.to_string()).unwrap();
        let mut drive = sandbox.command("python3");
        drive.arg("-B").arg(clients.join("drive.py")).args([self.name(), "--prompt", prompt]);
        for (option, path) in [
            ("--bin", program),
            ("--path", Path::new(RUTTER).parent().unwrap()),
            ("--project", &sandbox.cwd),
            ("--home", &sandbox.home()),
            ("--script", &script),
            ("--requests", &requests),
        ] {
            drive.arg(option).arg(path);
        }
        // Copilot would otherwise unpack 235 MB of itself into each home.
        drive.args([
            "--env",
            concat!("COPILOT_CACHE_HOME=", env!("CARGO_TARGET_TMPDIR"), "/copilot"),
        ]);
        drive.args(options).arg("--").args(arguments);
        if matches!(self, Self::Codex) {
            drive.arg("--dangerously-bypass-hook-trust");
        }
        let output = drive.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let of_kind = |kind| Self::last_requests(sandbox, kind);
        let shown = String::from_utf8_lossy(&output.stdout).into_owned();
        Run { to_agent: of_kind("main"), to_subagents: of_kind("subagent"), shown }
    }
}
