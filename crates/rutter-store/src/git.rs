//! Running the git program on one repository.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

/// What a git hook or alias passes down to point git at its own repository.
const INHERITED: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
];

const SETTINGS: &[&str] = &[
    // The project's hooks are for its own commits.
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    // An acknowledged write survives a power cut.
    "core.fsync=objects,reference",
    "core.filesRefLockTimeout=1000",
    // A ref that is damaged can be mended from its log.
    "core.logAllRefUpdates=always",
];

/// What keeps git, SSH and Git Credential Manager from asking anything, on a terminal or in a
/// window, and a partial clone from asking its remote for what it lacks.
const NO_QUESTIONS: &[(&str, &str)] = &[
    ("GCM_INTERACTIVE", "never"),
    ("GIT_ASKPASS", "false"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];

#[derive(Debug, Clone)]
pub(crate) struct Git {
    variables: &'static [(&'static str, &'static str)],
    dir: PathBuf,
    work_tree: Option<PathBuf>,
}

impl Git {
    pub(crate) fn at(dir: impl Into<PathBuf>) -> Self {
        Self { variables: NO_QUESTIONS, dir: dir.into(), work_tree: None }
    }

    pub(crate) fn with_work_tree(self, root: &Path) -> Self {
        Self { work_tree: Some(root.to_owned()), ..self }
    }

    /// Lets git ask for a password or a missing object, since someone is there to give it time.
    pub(crate) fn attended(&self) -> Self {
        Self { variables: &[], ..self.clone() }
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    /// `origin`, or the only remote.
    pub(crate) fn usual_remote(&self) -> Result<Option<String>> {
        let remotes = self.text(&["remote"])?;
        Ok(match remotes.lines().collect::<Vec<_>>()[..] {
            [only] => Some(only.to_owned()),
            ref all => all.contains(&"origin").then(|| "origin".to_owned()),
        })
    }

    /// Runs a subcommand and returns its output as text, without the last newline.
    pub(crate) fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments, &[])?).trim_end().to_owned())
    }

    /// Runs a subcommand on `input` and returns its output.
    pub(crate) fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = Command::new("git");
        for variable in INHERITED {
            command.env_remove(variable);
        }
        if let Some(root) = &self.work_tree {
            command.current_dir(root).arg("--work-tree=.");
        }
        command
            .env("GIT_DEFAULT_REF_FORMAT", "files")
            .envs(self.variables.iter().copied())
            .arg("--git-dir")
            .arg(&self.dir)
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().map_err(Error::NoGit)?;
        let mut stdin = child.stdin.take().expect("stdin is piped");
        let output = std::thread::scope(|scope| {
            // If git stops reading, its status says why.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().map_err(Error::NoGit)
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        Err(Error::Git {
            command: arguments[0].to_owned(),
            repository: self.dir.clone(),
            status: output.status,
            message: said
                .lines()
                .find(|line| !line.starts_with("To "))
                .map(str::trim)
                .map_or_else(|| output.status.to_string(), str::to_owned),
        })
    }
}
