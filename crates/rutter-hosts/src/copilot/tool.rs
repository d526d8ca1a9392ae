//! Copilot CLI's tools and their results, which both its payloads and its transcripts hold.

use std::path::Path;

use rutter_core::Digest;
use rutter_core::event::{Action, Call, Status};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json_text::{JsonText, text};
use crate::patch;
use crate::payload::parse_or_default;
use crate::transcript::{self, Range};

/// The start of a result whose output went to a file, and a part of that file's name.
const TOO_LARGE: &str = "Output too large to read at once";
const SAVED_NAME: &str = "-copilot-tool-output-";

/// How much is read of the end of that file.
const MAX_SAVED_BYTES: u64 = 256 << 10;

/// How many hex digits of a digest go into a call's id.
const ID_DIGITS: usize = 8;

#[derive(Default, Deserialize)]
struct Arguments {
    command: Option<JsonText>,
    path: Option<JsonText>,
    old_str: Option<JsonText>,
    new_str: Option<JsonText>,
    file_text: Option<JsonText>,
    url: Option<JsonText>,
}

/// The call of `tool`, still without its id and result. A payload has Claude Code's name for the
/// tool, and a transcript has Copilot's own.
pub(super) fn call(tool: &str, arguments: Option<&RawValue>) -> Option<Call> {
    let Arguments { command, path, old_str, new_str, file_text, url } = parse_or_default(arguments);
    // Some models get one editor, whose `command` says what it is to do.
    let tool = match (tool, command.as_ref().map(|command| command.0.as_str())) {
        ("Edit" | "str_replace_editor", Some(command @ ("view" | "create"))) => command,
        _ => tool,
    };
    let (action, changed_text) = match tool {
        "Bash" | "bash" | "powershell" => (Action::Shell(command?.0), String::new()),
        "Read" | "view" => (Action::Read(path?.0.into()), String::new()),
        "Write" | "create" => (Action::Write(path?.0.into()), text(file_text)),
        "Edit" | "apply_patch" if path.is_none() => {
            return patch::call(String::new(), &parse_or_default::<JsonText>(arguments).0);
        }
        "Edit" | "edit" | "str_replace_editor" => {
            (Action::Edit(vec![path?.0.into()]), format!("{}\n{}", text(old_str), text(new_str)))
        }
        "WebFetch" | "web_fetch" => (Action::Fetch(url?.0), String::new()),
        _ => return None,
    };
    Some(Call { changed_text, ..Call::pending(String::new(), action) })
}

/// Whether `tool` fetches the output of a command that was left running.
pub(super) fn reads_shell(tool: &str) -> bool {
    matches!(tool, "read_bash" | "read_powershell")
}

/// `call` with the `result` that Copilot counts as a success, as it does for any exit code.
pub(super) fn succeeded(call: Call, result: &str) -> Call {
    if !matches!(call.action, Action::Shell(_)) {
        return ended(call, Status::Passed, result.to_owned(), "");
    }
    let report = ShellReport::of(result);
    let status = report.exit_code().map_or(Status::Unknown, Status::of_exit);
    ended(call, status, report.whole_output(), report.last_line)
}

/// `call` with the `error` of its tool.
pub(super) fn failed(call: Call, error: String) -> Call {
    // The shell fails only if the command was never run.
    let is_shell = matches!(call.action, Action::Shell(_));
    ended(call, if is_shell { Status::Unknown } else { Status::Failed(None) }, error, "failed")
}

/// A payload has no id for its call. So the id is a digest of what a hook and the transcript both
/// show. A command's `ending` has the number of its shell, which tells a retry from the first try.
pub(super) fn ended(call: Call, status: Status, output: String, ending: &str) -> Call {
    let digest = Digest::of(format!("{:?}\0{}\0{ending}", call.action, call.changed_text));
    Call { id: format!("call-{}", &digest.as_str()[..ID_DIGITS]), status, output, ..call }
}

/// What the model is told about a command.
pub(super) struct ShellReport<'a> {
    output: &'a str,
    /// Such as `shellId: 1 completed with exit code 2`, without its angle brackets.
    last_line: &'a str,
}

impl<'a> ShellReport<'a> {
    pub(super) fn of(result: &'a str) -> Self {
        let (output, line) = result.trim_end().rsplit_once('\n').unwrap_or(("", result.trim_end()));
        match line.strip_prefix('<').and_then(|line| line.strip_suffix('>')) {
            Some(last_line) => Self { output, last_line },
            None => Self { output: result, last_line: "" },
        }
    }

    /// The exit code, unless the command is still running.
    pub(super) fn exit_code(&self) -> Option<i32> {
        self.last_line.rsplit_once(" with exit code ")?.1.parse().ok()
    }

    /// The id by which the agent asks for more of the output.
    pub(super) fn shell_id(&self) -> Option<&'a str> {
        self.last_line.split_once("shellId: ")?.1.split(' ').next()
    }

    /// Of a long output the model gets only the start, but errors come at the end. Copilot keeps
    /// the whole in a file for as long as the session runs.
    fn whole_output(&self) -> String {
        let saved = || {
            let first_line = self.output.strip_prefix(TOO_LARGE)?.lines().next()?;
            let path = Path::new(first_line.split_once("Saved to: ")?.1);
            let is_copilots = path.file_name()?.to_str()?.contains(SAVED_NAME);
            is_copilots.then(|| last_lines(path))?
        };
        saved().unwrap_or_else(|| self.output.to_owned())
    }
}

fn last_lines(path: &Path) -> Option<String> {
    let mut lines = Vec::new();
    let range = Range::last(MAX_SAVED_BYTES);
    transcript::for_each_line(path, range, |line, _| lines.push(line.to_owned())).ok()?;
    // A line that was cut may have half a secret, which would not be recognised.
    let is_cut = transcript::size(path).ok()? > MAX_SAVED_BYTES;
    Some(lines.get(usize::from(is_cut)..)?.concat())
}

#[cfg(test)]
mod tests {
    use serde_json::value::to_raw_value;
    use serde_json::{Value, json};

    use super::*;

    fn make(result: &str) -> Call {
        succeeded(Call::pending(String::new(), Action::Shell("make".into())), result)
    }

    #[test]
    fn a_commands_last_line_says_how_it_ended() {
        for (result, status, output) in [
            ("a\nb\n<shellId: 1 completed with exit code 2>", Status::Failed(Some(2)), "a\nb"),
            ("\n<shellId: 0 completed with exit code 0>", Status::Passed, ""),
            ("a\n<exited with exit code 1>", Status::Failed(Some(1)), "a"),
            ("<command started in background with shellId: 4>", Status::Unknown, ""),
            (
                "<x with exit code 0>\n<command with shellId: 1 is still running>",
                Status::Unknown,
                "<x with exit code 0>",
            ),
            ("ended with exit code 1", Status::Unknown, "ended with exit code 1"),
        ] {
            let call = make(result);
            assert_eq!((call.status, call.output.as_str()), (status, output), "{result}");
        }
    }

    #[test]
    fn a_long_output_is_read_from_copilots_file_and_from_no_other() {
        let dir = tempfile::tempdir().unwrap();
        for (name, is_read) in [("1-copilot-tool-output-2.txt", true), ("notes.txt", false)] {
            let path = dir.path().join(name);
            std::fs::write(&path, "progress\n".repeat(50_000) + "error: boom\n").unwrap();
            let saved = format!("{TOO_LARGE} (440 KB). Saved to: {}", path.display());
            let call = make(&format!("{saved}\nPreview\n<shellId: 1 completed with exit code 1>"));
            let is_whole = call.output.starts_with("progress\n") && call.output.ends_with("boom\n");
            assert_eq!(is_whole, is_read, "{name}");
        }
    }

    #[test]
    fn each_form_of_the_editor_gives_its_action() {
        let action = |tool, arguments: Value| {
            call(tool, Some(&to_raw_value(&arguments).unwrap())).map(|call| call.action)
        };
        let edit = Some(Action::Edit(vec!["a".into()]));
        assert_eq!(action("Edit", json!({"path": "a", "old_str": "x", "new_str": "y"})), edit);
        assert_eq!(action("Edit", json!("*** Begin Patch\n*** Update File: a\n+y\n")), edit);
        let view = json!({"command": "view", "path": "a"});
        assert_eq!(action("Edit", view), Some(Action::Read("a".into())));
        assert_eq!(action("notes-create", json!({"path": "a"})), None);
    }
}
