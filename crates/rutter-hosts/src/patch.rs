//! The format of the `apply_patch` tool, which several hosts offer to GPT models.

use std::path::PathBuf;

use rutter_core::event::{Action, Call};

const ADD_FILE: &str = "*** Add File: ";
const FILE_HEADERS: [&str; 4] =
    [ADD_FILE, "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// The call that applies `patch`, still without its result, or `None` if the patch names no file.
pub(crate) fn call(id: String, patch: &str) -> Option<Call> {
    let file_in = |line: &str| {
        let file = FILE_HEADERS.iter().find_map(|header| line.strip_prefix(header))?;
        Some(PathBuf::from(file.trim()))
    };
    let files: Vec<_> = patch.lines().filter_map(file_in).collect();
    let action = match files.as_slice() {
        [] => return None,
        [only] if patch.contains(ADD_FILE) => Action::Write(only.clone()),
        _ => Action::Edit(files),
    };
    let changed_lines = patch.lines().filter_map(|line| line.strip_prefix(['+', '-']));
    let changed_text = changed_lines.flat_map(|line| [line, "\n"]).collect();
    Some(Call { changed_text, ..Call::pending(id, action) })
}
