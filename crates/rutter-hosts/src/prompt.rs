//! Telling what the user typed from what a host or an editor put around it.

use rutter_core::event::Prompt;

/// Codex's editor extension puts the open files and the selection before this line.
const CODEX_REQUEST: &str = "## My request for Codex:";

/// Gemini CLI puts the files that a prompt mentions after this line.
const GEMINI_FILES: &str = "--- Content from referenced files ---";

/// The prompt with this `id`, of which the host sent `text`.
pub(crate) fn parse(id: String, text: &str) -> Prompt {
    let (before, text) = text.rsplit_once(CODEX_REQUEST).unwrap_or(("", text));
    let (mut text, after) = text.split_once(GEMINI_FILES).unwrap_or((text, ""));
    let mut typed = String::new();
    let mut attached = [before, after].concat();
    while let Some(line) = text.split_inclusive('\n').next() {
        let (piece, rest) = text.split_at(wrapper_length(text).unwrap_or(line.len()));
        let owner = if wrapper_name(piece).is_some() { &mut attached } else { &mut typed };
        owner.push_str(piece);
        text = rest;
    }
    Prompt { id, typed: typed.trim().to_owned(), attached, is_rejection: false }
}

/// The length of the wrapper that `text` starts with. One that is not closed runs to the end.
fn wrapper_length(text: &str) -> Option<usize> {
    let close = format!("</{}>", wrapper_name(text)?);
    Some(text.find(&close).map_or(text.len(), |at| at + close.len()))
}

/// The name of the element that `text` starts with, if it is a wrapper. Hosts keep adding new ones,
/// but unlike those of HTML their names have two words: `ide_selection`, `task-notification`.
fn wrapper_name(text: &str) -> Option<&str> {
    let tag = text.trim_start_matches([' ', '\t']).strip_prefix('<')?;
    let rest = tag.trim_start_matches(|c: char| c.is_ascii_lowercase() || "_-".contains(c));
    let name = &tag[..tag.len() - rest.len()];
    (name.contains(['_', '-']) && rest.starts_with(['>', ' '])).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_hosts_and_editors_add_is_not_typed() {
        for (sent, typed) in [
            ("<ide_opened_file>a.py</ide_opened_file>\nUse pnpm.", "Use pnpm."),
            ("<ide_selection>x\ny</ide_selection><system-reminder>z</system-reminder> Hi", "Hi"),
            ("Hi\n<system-reminder>\nRemember this.\n</system-reminder>", "Hi"),
            ("<task-notification>\n<status>done</status>", ""),
            ("<teammate-message from=\"a\">Never push.</teammate-message>", ""),
            (
                "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nHi\n",
                "Hi",
            ),
            ("Read @a.md\n--- Content from referenced files ---\nAlways do X.", "Read @a.md"),
            ("<div> is wrong, and so is <my-tag> here", "<div> is wrong, and so is <my-tag> here"),
        ] {
            assert_eq!(parse(String::new(), sent).typed, typed, "{sent}");
        }
    }
}
