//! Learning which values are secret from a session's events, and from the files that hold them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use rutter_core::event::{Action, Event, Moment, TimedEvent};
use rutter_core::redact::{
    Fingerprint, Redactor, fingerprints, is_secret_file, likely_fingerprints,
};
use rutter_core::session::secrets_of;
use rutter_core::shell::{Command, Script, words};

/// How much of a secret file is read, and how many files for one command.
const MAX_FILE_BYTES: u64 = 64 * 1024;
const MAX_FILES: usize = 16;

/// Programs whose output is the text of the files that they are given.
const PRINTERS: &[&str] =
    &["awk", "bat", "cat", "cut", "grep", "head", "less", "rg", "sed", "tail"];

/// Frameworks load these files by themselves, so their values can appear without being read.
const DOTENV_FILES: &[&str] =
    &[".env", ".env.local", ".env.development", ".env.test", ".env.production"];

/// A redactor that also masks the `known` values, and those in the `.env` files at `root`.
pub(crate) fn redactor(root: &Path, known: &[Fingerprint]) -> Redactor {
    let in_dotenv =
        DOTENV_FILES.iter().flat_map(|name| likely_fingerprints(&start_of(&root.join(name))));
    Redactor::with_fingerprints(in_dotenv.chain(known.iter().copied()))
}

/// The secrets that `event` shows, and those in the secret files that it touches.
pub(crate) fn exposed_by(event: &Event) -> Vec<Fingerprint> {
    [secrets_of(event), in_files(event)].concat()
}

/// The secrets that any of a transcript's `events` exposes.
pub(crate) fn exposed_by_all<'a>(
    events: impl IntoIterator<Item = &'a TimedEvent>,
) -> Vec<Fingerprint> {
    events.into_iter().flat_map(|timed| exposed_by(&timed.event)).collect()
}

/// The secrets in the files that a tool call read, wrote or printed.
fn in_files(event: &Event) -> Vec<Fingerprint> {
    let Moment::Tool(call) = &event.moment else { return Vec::new() };
    let touches_secret_file =
        call.action.files().iter().any(|file| is_secret_file(&file.to_string_lossy()));
    match &call.action {
        Action::Read(_) if touches_secret_file => fingerprints(&call.output),
        Action::Edit(_) | Action::Write(_) if touches_secret_file => {
            fingerprints(&call.changed_text)
        }
        // Looking at the words first spares most command lines from being parsed.
        Action::Shell(line) if words(line).any(names_secret_file) => {
            let script = Script::parse(line);
            let mut secrets = in_named_files(line, &script, &event.cwd);
            secrets.extend(in_output(&script, &call.output));
            secrets
        }
        _ => Vec::new(),
    }
}

/// The secrets in the files that `line` names, looked for in each folder that it visits.
fn in_named_files(line: &str, script: &Script, cwd: &Path) -> Vec<Fingerprint> {
    let dirs: BTreeSet<_> =
        script.commands.iter().filter_map(|command| command.dir.as_deref()).chain(["."]).collect();
    let names =
        words(line).filter(|word| names_secret_file(word)).map(|word| word.trim_end_matches('*'));
    let paths = names.flat_map(|name| dirs.iter().map(move |dir| cwd.join(dir).join(name)));
    paths.take(MAX_FILES).flat_map(|path| fingerprints(&start_of(&path))).collect()
}

/// The secrets that `script` printed. If it does anything besides printing secret files, only the
/// assignments in its output are taken to come from them.
fn in_output(script: &Script, output: &str) -> Vec<Fingerprint> {
    let prints_secret_file = |command: &Command| {
        PRINTERS.contains(&command.name())
            && command.arguments().iter().any(|word| names_secret_file(&word.text))
    };
    let prints_nothing_else =
        script.commands.iter().all(|command| command.is_filter || prints_secret_file(command));
    let lines: Vec<_> =
        output.lines().filter(|line| prints_nothing_else || is_assignment(line)).collect();
    fingerprints(&lines.join("\n"))
}

fn is_assignment(line: &str) -> bool {
    let name = line.trim_start_matches("export ").split_once('=').map(|(name, _)| name);
    name.is_some_and(|name| !name.trim().is_empty() && !name.trim().contains(' '))
}

fn names_secret_file(word: &str) -> bool {
    is_secret_file(word.trim_end_matches('*'))
}

/// The start of a file's text, which is empty if the file cannot be read.
fn start_of(path: &Path) -> String {
    let mut bytes = Vec::new();
    // Some secret managers make `.env` a pipe, and opening that would block.
    if fs::metadata(path).is_ok_and(|metadata| metadata.is_file()) {
        let _ = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    }
    decoded(&bytes)
}

/// The text of a file in UTF-8, or in UTF-16 as Windows PowerShell writes it.
fn decoded(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}
