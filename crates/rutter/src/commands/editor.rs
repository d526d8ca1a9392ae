//! Editing a memory's text in the user's editor, laid out like a commit message.

use std::io::Write;
use std::path::{MAIN_SEPARATOR, Path};
use std::process::Command;

use rutter_core::{Content, Memory};
use rutter_engine::{Error as EngineError, Memories};
use tempfile::TempPath;

use super::input;
use super::remember::Stored;
use crate::error::{Error, Result};
use crate::system;

/// Lets the user edit the title and body of `memory`, and stores the result. If that fails, the
/// draft is kept, so that nothing the user wrote is lost.
pub(super) fn edit(memories: &Memories<'_>, memory: &Memory) -> Result<Stored> {
    let draft = write_draft(&memory.content).map_err(Error::io("write a draft"))?;
    run_editor(&draft)?;
    let saved = input::draft(&draft).and_then(|text| Ok(save(memories, memory, &text)?));
    saved.map_err(|error| match draft.keep() {
        Ok(path) => Error::UnsavedDraft { path, source: error.into() },
        Err(_) => error,
    })
}

fn write_draft(content: &Content) -> std::io::Result<TempPath> {
    let mut draft = tempfile::Builder::new().prefix("rutter-").suffix(".md").tempfile()?;
    writeln!(draft, "{}\n\n{}", content.title, content.body)?;
    // On Windows, an editor may not be able to save a file that is still open here.
    Ok(draft.into_temp_path())
}

fn run_editor(draft: &Path) -> Result {
    let editor = system::variable("VISUAL").or_else(|| system::variable("EDITOR"));
    let editor = editor.ok_or(Error::NoEditor)?;
    // On Windows a backslash separates folders, and escapes nothing.
    let words = shlex::split(&editor.replace(MAIN_SEPARATOR, "/")).unwrap_or_default();
    let [program, arguments @ ..] = words.as_slice() else { return Err(Error::Editor(editor)) };
    // `Command` finds only an `.exe` by its name, and `code` is a `.cmd`.
    let program = which::which(program).unwrap_or_else(|_| program.into());
    let status = Command::new(program).args(arguments).arg(draft).status();
    let status = status.map_err(Error::io(format!("start the editor ({editor})")))?;
    if status.success() { Ok(()) } else { Err(Error::Editor(editor)) }
}

/// Applies the edit to the memory as it is now, since it may have changed while the editor was open.
/// That fails only if both sides changed the title, or both changed the body.
fn save(memories: &Memories<'_>, opened: &Memory, draft: &str) -> Result<Stored, EngineError> {
    let (title, body) = draft.trim_start().split_once('\n').unwrap_or((draft, ""));
    let body = body.trim_start_matches(['\r', '\n']);
    let edited =
        Content { title: title.into(), body: body.into(), ..Content::default() }.checked()?;

    let current = memories.get(opened.id.as_str())?;
    let merged = |field: fn(&Content) -> &String| {
        merge(field(&opened.content), field(&edited), field(&current.content))
            .ok_or(EngineError::Changed(current.version))
    };
    let content = Content {
        title: merged(|content| &content.title)?,
        body: merged(|content| &content.body)?,
        ..current.content.clone()
    };
    Stored::by(content, |content| memories.edit(&current, content))
}

/// The side that differs from `base`, or `None` if they differ in different ways.
fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    if ours == base {
        Some(theirs.to_owned())
    } else {
        (theirs == base || theirs == ours).then(|| ours.to_owned())
    }
}
