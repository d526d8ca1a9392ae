use std::io::Write;
use std::process::Command;

use rutter_core::{Kind, Memory, Severity, State};
use rutter_engine::Engine;

use super::options::RuleArgs;
use super::{input, remember};
use crate::error::{Error, Result};
use crate::system;

/// Change a memory, by options or, with none, in your editor
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Its id, or the start of it
    id: String,
    /// Print the memory as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    changes: Changes,
}

#[derive(Debug, Default, PartialEq, clap::Args)]
struct Changes {
    /// The new title
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// The new body; - reads it from standard input
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// The new kind
    #[arg(long, short)]
    kind: Option<Kind>,
    /// The new paths, in place of the old (repeatable); "" leaves none
    #[arg(long = "path", short, value_name = "PATH")]
    paths: Option<Vec<String>>,
    /// The new tags, in place of the old (repeatable); "" leaves none
    #[arg(long = "tag", short, value_name = "TAG")]
    tags: Option<Vec<String>>,
    /// The new severity
    #[arg(long)]
    severity: Option<Severity>,
    /// retired closes a blocker or shelves a memory; active brings it back
    #[arg(long, value_parser = state)]
    state: Option<State>,
    #[command(flatten)]
    rule: RuleArgs,
}

fn state(word: &str) -> Result<State, &'static str> {
    word.parse().ok().filter(|&state| state != State::Pending).ok_or("expected active or retired")
}

pub(crate) fn run(Args { id, changes, json }: Args) -> Result {
    let engine = system::engine()?;
    let old = engine.show(&id)?;
    let (memory, masks_before) = if changes == Changes::default() {
        in_editor(&engine, &old)
    } else {
        apply(&engine, &old, changes)
    }?;
    let verb = if memory == old { "Unchanged:" } else { "Edited" };
    remember::report(verb, &memory, masks_before, json)
}

/// Gives the memory as stored, and how many masks its text had before redaction.
fn apply(engine: &Engine, old: &Memory, changes: Changes) -> Result<(Memory, usize)> {
    let cwd = system::cwd()?;
    let mut content = old.content.clone();
    content.title = changes.title.unwrap_or(content.title);
    content.body = changes.body.map(input::body).transpose()?.unwrap_or(content.body);
    content.kind = changes.kind.unwrap_or(content.kind);
    content.tags = changes.tags.unwrap_or(content.tags);
    content.severity = changes.severity.or(content.severity);
    content.state = changes.state.unwrap_or(content.state);
    changes.rule.apply(&mut content);
    if let Some(paths) = changes.paths {
        let paths = paths.iter().filter(|path| !path.is_empty());
        content.paths = paths.map(|path| engine.anchor(&cwd, path)).collect();
    }
    if (&content.title, &content.body) != (&old.content.title, &old.content.body) {
        content.origin = system::origin();
    }
    let masks_before = remember::masks(&content);
    Ok((engine.edit(old, content)?, masks_before))
}

/// Opens the title and body in the user's editor, laid out like a commit message.
pub(super) fn in_editor(engine: &Engine, memory: &Memory) -> Result<(Memory, usize)> {
    let editor = system::variable("VISUAL").or_else(|| system::variable("EDITOR"));
    let editor = editor.ok_or(Error::NoEditor)?;
    let words = shlex::split(&editor).unwrap_or_default();
    let [program, arguments @ ..] = words.as_slice() else { return Err(Error::Editor(editor)) };

    let draft = tempfile::Builder::new().prefix("rutter-").suffix(".md").tempfile().and_then(
        |mut draft| {
            writeln!(draft, "{}\n\n{}", memory.content.title, memory.content.body).map(|()| draft)
        },
    );
    let draft = draft.map_err(Error::io("write a draft"))?;
    let status = Command::new(program).args(arguments).arg(draft.path()).status();
    if !status.map_err(Error::io(format!("start the editor ({editor})")))?.success() {
        return Err(Error::Editor(editor));
    }
    let text = input::read(draft.path())?;
    let (title, body) = text.trim_start().split_once('\n').unwrap_or((&text, ""));
    let body = body.trim_start_matches(['\r', '\n']);
    let changes = Changes {
        title: Some(title.to_owned()),
        body: Some(body.to_owned()),
        ..Changes::default()
    };
    apply(engine, memory, changes)
}
