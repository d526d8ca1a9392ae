//! Learning which values are secret from the files that hold them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use rutter_core::event::{Action, Call, Event, Moment};
use rutter_core::redact::{
    Fingerprint, Redactor, fingerprints, is_secret_file, likely_fingerprints,
};
use rutter_core::shell::{Command, Script, words};
use rutter_store::Sessions;

use crate::{Engine, Result};

const MAX_FILE_BYTES: u64 = 64 * 1024;
const MAX_FILES: usize = 16;

const PRINTERS: &[&str] =
    &["awk", "bat", "cat", "cut", "grep", "head", "less", "rg", "sed", "tail"];

/// The files that frameworks load by themselves, so that their values surface unread.
const DOTENV_FILES: &[&str] =
    &[".env", ".env.local", ".env.development", ".env.test", ".env.production"];

impl Engine {
    /// A redactor that also knows `secrets` and the values in the project's `.env` files.
    pub(crate) fn redactor(&self, secrets: &[Fingerprint]) -> Redactor {
        let in_dotenv = DOTENV_FILES
            .iter()
            .flat_map(|name| likely_fingerprints(&text_of(&self.project.root().join(name))));
        Redactor::with_fingerprints(in_dotenv.chain(secrets.iter().copied()))
    }

    /// The redactor for a write. It may be an agent's, so it knows what any running session has read.
    pub(crate) fn write_redactor(&self) -> Redactor {
        self.redactor(&Sessions::new(&self.project).recent_secrets())
    }

    /// The redactor for an event, which knows every secret that its session has come across.
    pub(crate) fn session_redactor(&self, event: &Event) -> Result<Redactor> {
        let sessions = Sessions::new(&self.project);
        let mut known = sessions.secrets(&event.session)?;
        let mut new = match &event.moment {
            Moment::Tool(call) => exposed_by(call, &event.cwd),
            _ => Vec::new(),
        };
        new.retain(|secret| !known.contains(secret));
        if !new.is_empty() {
            sessions.add_secrets(&event.session, &new)?;
            known.append(&mut new);
        }
        Ok(self.redactor(&known))
    }
}

/// The secrets in a file that `call` read, wrote or printed.
pub(crate) fn exposed_by(call: &Call, cwd: &Path) -> Vec<Fingerprint> {
    let is_secret = |path: &Path| is_secret_file(&path.to_string_lossy());
    match &call.action {
        Action::Read(path) if is_secret(path) => fingerprints(&call.output),
        Action::Edit { paths, text } if paths.iter().any(|path| is_secret(path)) => {
            fingerprints(text)
        }
        Action::Write { path, text } if is_secret(path) => fingerprints(text),
        // Parsing is only worth it for a line that names such a file.
        Action::Shell(line) if words(line).any(names_secret_file) => {
            exposed_by_command(line, &call.output, cwd)
        }
        _ => Vec::new(),
    }
}

fn exposed_by_command(line: &str, output: &str, cwd: &Path) -> Vec<Fingerprint> {
    let script = Script::parse(line);
    let dirs: BTreeSet<_> =
        script.commands.iter().filter_map(|command| command.dir.as_deref()).chain(["."]).collect();
    let files =
        words(line).filter(|word| names_secret_file(word)).map(|word| word.trim_end_matches('*'));
    let paths = files.flat_map(|file| dirs.iter().map(move |dir| cwd.join(dir).join(file)));
    let mut secrets: Vec<_> =
        paths.take(MAX_FILES).flat_map(|path| fingerprints(&text_of(&path))).collect();

    // Of a line that does anything else, only the assignments are taken for the file's text.
    let prints_the_file = |command: &Command| {
        PRINTERS.contains(&command.name())
            && command.arguments().iter().any(|word| names_secret_file(&word.text))
    };
    let is_all_file =
        script.commands.iter().all(|command| command.is_filter || prints_the_file(command));
    let is_assignment = |line: &str| {
        line.trim_start_matches("export ")
            .split_once('=')
            .is_some_and(|(name, _)| !name.trim().contains(' '))
    };
    let printed: Vec<_> =
        output.lines().filter(|line| is_all_file || is_assignment(line)).collect();
    secrets.extend(fingerprints(&printed.join("\n")));
    secrets
}

fn names_secret_file(word: &str) -> bool {
    is_secret_file(word.trim_end_matches('*'))
}

/// The start of a file, which is empty if it cannot be read.
fn text_of(path: &Path) -> String {
    let mut bytes = Vec::new();
    // Some secret managers make `.env` a pipe, and opening that would block.
    if fs::metadata(path).is_ok_and(|metadata| metadata.is_file()) {
        let _ = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
