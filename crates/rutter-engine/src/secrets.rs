//! Learning which values are secret from the files that hold them.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use rutter_core::event::{Action, Call, Event};
use rutter_core::redact::{Fingerprint, Redactor, fingerprints, is_secret_file};
use rutter_core::shell::{Role, Script};
use rutter_store::Sessions;

use crate::{Engine, Result};

const MAX_FILE_BYTES: u64 = 64 * 1024;

/// The files that frameworks load by themselves, so that their values surface unread.
const DOTENV_FILES: &[&str] =
    &[".env", ".env.local", ".env.development", ".env.test", ".env.production"];

impl Engine {
    /// A redactor that also knows `secrets` and the values in the project's `.env` files.
    pub(crate) fn redactor(&self, secrets: &[Fingerprint]) -> Redactor {
        let in_dotenv =
            DOTENV_FILES.iter().flat_map(|name| in_file(&self.project.root().join(name)));
        Redactor::knowing(in_dotenv.chain(secrets.iter().copied()))
    }

    /// The redactor for a call, which knows every secret that its session has come across.
    pub(crate) fn session_redactor(&self, event: &Event, call: &Call) -> Result<Redactor> {
        let sessions = Sessions::new(&self.project);
        let mut known = sessions.secrets(&event.session)?;
        let mut new = exposed_by(call, &event.cwd);
        new.retain(|secret| !known.contains(secret));
        if !new.is_empty() {
            sessions.add_secrets(&event.session, &new)?;
            known.append(&mut new);
        }
        Ok(self.redactor(&known))
    }
}

fn exposed_by(call: &Call, cwd: &Path) -> Vec<Fingerprint> {
    let is_secret = |path: &Path| is_secret_file(&path.to_string_lossy());
    match &call.action {
        Action::Read(path) if is_secret(path) => fingerprints(&call.output),
        Action::Edit { path, text } | Action::Write { path, text } if is_secret(path) => {
            fingerprints(text)
        }
        Action::Shell(line) => {
            let words = line.split(|c: char| c.is_whitespace() || "\"'<>=;|&()".contains(c));
            let files: Vec<_> = words.filter(|word| is_secret_file(word)).take(8).collect();
            let mut secrets: Vec<_> =
                files.iter().flat_map(|file| in_file(&cwd.join(file))).collect();
            if !files.is_empty() {
                secrets.extend(fingerprints(&displayed(line, &call.output)));
            }
            secrets
        }
        _ => Vec::new(),
    }
}

/// The part of `output` that may be the text of a file: all of it if the line only looks at things,
/// and otherwise its assignments, for the rest is more likely an error worth keeping.
fn displayed(line: &str, output: &str) -> String {
    let only_looks =
        Script::parse(line).commands.iter().all(|command| command.role() == Role::Look);
    let is_assignment = |line: &str| {
        line.trim_start_matches("export ")
            .split_once('=')
            .is_some_and(|(name, _)| !name.trim().contains(' '))
    };
    output.lines().filter(|line| only_looks || is_assignment(line)).collect::<Vec<_>>().join("\n")
}

fn in_file(path: &Path) -> Vec<Fingerprint> {
    // Some secret managers make `.env` a pipe, and opening that would block.
    if !fs::metadata(path).is_ok_and(|metadata| metadata.is_file()) {
        return Vec::new();
    }
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    fingerprints(&String::from_utf8_lossy(&bytes))
}
