//! Running the git program on one repository.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use rutter_core::text;

use crate::error::{Error, Result};

/// The variables with which a git hook or alias points git at its own repository.
const REPOSITORY_VARIABLES: &[&str] = &[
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
    // Both settings name programs that git would run. The project's git hooks are meant for its own
    // commits, not for Rutter's.
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    // A write that was acknowledged must survive a power cut.
    "core.fsync=objects,reference",
    // Before 2.36, git knows only this setting. Later versions print a warning about it.
    "core.fsyncObjectFiles=true",
    // Wait a second for a ref that another git process has locked.
    "core.filesRefLockTimeout=1000",
    // A damaged ref is repaired from its reflog, so bare repositories need one too.
    "core.logAllRefUpdates=always",
    // Without this, git for Windows opens no path of more than 260 characters.
    "core.longpaths=true",
    // Comparing one file must not go on to check every other, and to rewrite the user's index.
    "diff.autoRefreshIndex=false",
];

/// These keep git, SSH and Git Credential Manager from prompting, on a terminal or in a window, and
/// keep a partial clone from fetching missing objects.
const UNATTENDED_VARIABLES: &[(&str, &str)] = &[
    ("GCM_INTERACTIVE", "never"),
    ("GIT_ASKPASS", "false"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];

/// How many lines of git's error output an error keeps, from the end.
const MAX_CAUSE_LINES: usize = 8;
const MAX_CAUSE_LINE_BYTES: usize = 2000;

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Runs git on the repository in one git directory.
///
/// Naming the directory bypasses git's check of ownership, so it must be one of Rutter's own or one
/// that discovery has accepted.
#[derive(Debug, Clone)]
pub(crate) struct Git {
    dir: PathBuf,
    work_tree: Option<PathBuf>,
    /// Where objects are read and written, in place of the repository's own folder.
    objects: Option<PathBuf>,
    is_attended: bool,
    /// Configuration keys that are overridden, each with its value.
    overrides: Vec<(String, String)>,
    compresses: bool,
}

impl Git {
    pub(crate) fn at(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            work_tree: None,
            objects: None,
            is_attended: false,
            overrides: Vec::new(),
            compresses: true,
        }
    }

    pub(crate) fn with_work_tree(self, root: &Path) -> Self {
        Self { work_tree: Some(root.to_owned()), ..self }
    }

    /// The same way of running git, on the repository in `dir`.
    pub(crate) fn in_repository(self, dir: &Path) -> Self {
        Self { dir: dir.to_owned(), ..self }
    }

    /// Has git keep objects in `dir`, so that a fetch leaves the repository as it is.
    pub(crate) fn with_objects_in(self, dir: &Path) -> Self {
        Self { objects: Some(dir.to_owned()), ..self }
    }

    /// Lets git prompt for a password and fetch missing objects, because a person is waiting for it.
    pub(crate) fn attended(&self) -> Self {
        Self { is_attended: true, ..self.clone() }
    }

    /// Has git write objects without compressing them. It still does so when it packs them later.
    pub(crate) fn without_compression(&self) -> Self {
        Self { compresses: false, ..self.clone() }
    }

    /// Overrides the configuration's `key` with `value`.
    pub(crate) fn with_setting(mut self, key: String, value: &str) -> Self {
        self.overrides.push((key, value.to_owned()));
        self
    }

    /// Turns off the filters that the repository's own configuration defines.
    ///
    /// Git runs a filter whenever it reads a file of the work tree. Rutter's hooks cause such reads
    /// without the user asking, and an unpacked archive can bring its own configuration.
    /// The user's global filters stay on.
    pub(crate) fn without_repository_filters(mut self) -> Option<Self> {
        let arguments = ["config", "--list", "--show-scope", "--name-only", "-z"];
        // A name that is not UTF-8 could not be overridden, so then git is not run at all.
        let listing = String::from_utf8(self.run(&arguments, &[]).ok()?).ok()?;
        let mut fields = listing.split('\0');
        while let (Some(scope), Some(key)) = (fields.next(), fields.next()) {
            if matches!(scope, "local" | "worktree") && key.starts_with("filter.") {
                self.overrides.push((key.to_owned(), String::new()));
            }
        }
        Some(self)
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    /// The remote called `origin`, or else the only remote.
    pub(crate) fn default_remote(&self) -> Result<Option<String>> {
        let listing = self.text(&["remote"])?;
        let names: Vec<_> = listing.lines().collect();
        Ok(match names[..] {
            [only] => Some(only.to_owned()),
            _ => names.contains(&"origin").then(|| "origin".to_owned()),
        })
    }

    /// Runs a subcommand and returns its output as text, without trailing white space.
    pub(crate) fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments, &[])?).trim_end().to_owned())
    }

    /// Runs a subcommand on `input` and returns its output.
    pub(crate) fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        execute(self.command(), &self.dir, arguments, input)
    }

    /// Like [`Self::run`], but if git fails, returns what it had printed by then.
    pub(crate) fn run_until_failure(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        Ok(output_of(self.command(), arguments, input)?.stdout)
    }

    /// The output of a subcommand, if it succeeds within `limit`. Otherwise it is ended.
    pub(crate) fn text_within(&self, arguments: &[&str], limit: Duration) -> Option<String> {
        // A pipe would stay open for as long as any program that git has started.
        let mut output = tempfile::tempfile().ok()?;
        let mut command = self.command();
        command.args(arguments).stdin(Stdio::null()).stderr(Stdio::null());
        command.stdout(output.try_clone().ok()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn().ok()?;
        let deadline = Instant::now() + limit;
        let status = loop {
            match child.try_wait() {
                Ok(Some(status)) => break status,
                Ok(None) if Instant::now() < deadline => std::thread::sleep(POLL_INTERVAL),
                _ => {
                    end_with_its_group(&mut child);
                    return None;
                }
            }
        };
        let mut text = String::new();
        output.rewind().and_then(|()| output.read_to_string(&mut text)).ok()?;
        status.success().then_some(text)
    }

    fn command(&self) -> Command {
        let mut command = base_command();
        command.arg("--git-dir").arg(&self.dir);
        if let Some(root) = &self.work_tree {
            command.current_dir(root).arg("--work-tree=.");
        }
        if let Some(objects) = &self.objects {
            command.env("GIT_OBJECT_DIRECTORY", objects);
        }
        if !self.is_attended {
            command.envs(UNATTENDED_VARIABLES.iter().copied());
        }
        if !self.compresses {
            command.args(["-c", "core.compression=0"]);
        }
        for (number, (key, value)) in self.overrides.iter().enumerate() {
            // With `-c`, a key that has an equals sign in it would be split in the wrong place, and
            // other users could read a proxy's password in the list of processes.
            let variable = format!("RUTTER_GIT_VALUE_{number}");
            command.env(&variable, value).arg(format!("--config-env={key}={variable}"));
        }
        command
    }
}

/// Ends `child`, and on Unix the programs that it has started, such as SSH.
fn end_with_its_group(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}

/// Runs git in `dir` and lets it find the repository itself, with all its safety checks.
pub(crate) fn run_in(dir: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = base_command();
    command.current_dir(dir);
    let output = execute(command, dir, arguments, &[])?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}

/// What `git version` prints.
pub(crate) fn version_line() -> Result<String> {
    let output = output_of(base_command(), &["version"], &[])?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn base_command() -> Command {
    let mut command = Command::new("git");
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    // Hooks read the refs of Rutter's own repositories from their files.
    command.env("GIT_DEFAULT_REF_FORMAT", "files");
    // Git's words become part of Rutter's messages, and are searched for their cause.
    command.env("LANGUAGE", "en");
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    command
}

fn output_of(mut command: Command, arguments: &[&str], input: &[u8]) -> Result<Output> {
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(Error::NoGit)?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    std::thread::scope(|scope| {
        // A failed write needs no report: if git stops reading, its exit status says why.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().map_err(Error::NoGit)
    })
}

/// Runs `command` with `arguments`, of which the first is the subcommand. `repository` is only
/// named in the error.
fn execute(
    command: Command,
    repository: &Path,
    arguments: &[&str],
    input: &[u8],
) -> Result<Vec<u8>> {
    let output = output_of(command, arguments, input)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let cause = cause_in(&String::from_utf8_lossy(&output.stderr));
    Err(Error::Git {
        command: arguments[0].to_owned(),
        repository: repository.to_owned(),
        status: output.status,
        message: if cause.is_empty() { output.status.to_string() } else { cause },
    })
}

/// The lines that lead up to git's last error, joined into one. The cause is often not in that
/// error itself but in what SSH or the remote said just before it, perhaps after a long banner.
fn cause_in(stderr: &str) -> String {
    let is_noise = |line: &str| {
        !line.trim_start_matches("remote:").contains(char::is_alphanumeric)
            || line.starts_with("To ")
            || line.starts_with("hint:")
            || line.starts_with("warning: core.fsyncObjectFiles")
    };
    let is_error = |line: &&str| line.starts_with("fatal:") || line.starts_with("error:");
    let mut lines: Vec<_> = stderr.lines().map(str::trim).filter(|line| !is_noise(line)).collect();
    if let Some(last_error) = lines.iter().rposition(is_error) {
        lines.truncate(last_error + 1);
        lines.retain(|line| !line.to_lowercase().starts_with("warning:"));
    }
    let last = lines.iter().skip(lines.len().saturating_sub(MAX_CAUSE_LINES));
    last.map(|line| text::clip(line, MAX_CAUSE_LINE_BYTES)).collect::<Vec<_>>().join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_kept_without_warnings_and_advice() {
        for (stderr, cause) in [
            ("warning: redirecting\nfatal: no access\nhint: try again\n", "fatal: no access"),
            (
                "Warning: Permanently added 'a'\r\n####\nPermission denied\nfatal: no remote\n\nPlease check\n",
                "Permission denied; fatal: no remote",
            ),
            (
                "remote: \nremote: Sign it  \nTo a\n ! [remote rejected] b\nerror: failed\n",
                "remote: Sign it; ! [remote rejected] b; error: failed",
            ),
            ("warning: Not updating a\n", "warning: Not updating a"),
            ("warning: core.fsyncObjectFiles is deprecated\n", ""),
        ] {
            assert_eq!(cause_in(stderr), cause);
        }
        let after_banner = cause_in(&format!("{}Denied\nfatal: gone", "Welcome\n".repeat(500)));
        assert!(after_banner.ends_with("Denied; fatal: gone") && after_banner.len() < 100);
    }
}
