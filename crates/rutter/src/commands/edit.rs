use jiff::Timestamp;
use rutter_core::{Content, Kind, Memory, Severity, State};
use rutter_engine::{Error as EngineError, Memories, Workspace};

use super::options::{self, RuleArgs};
use super::{editor, input, remember};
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
    /// Go back to this version, as `rutter show --history` numbers them
    #[arg(long, value_name = "N")]
    revert: Option<u64>,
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
    /// The new kind; rule makes the whole of what you said a rule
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
    /// retired closes a blocker or takes a memory out of use; active brings it back
    #[arg(long, value_parser = parse_state)]
    state: Option<State>,
    /// The last day (UTC) on which it holds; also takes a time; "" leaves none
    #[arg(long, value_name = "DATE", value_parser = parse_end)]
    until: Option<End>,
    #[command(flatten)]
    rule: RuleArgs,
}

/// When a memory ends, if it does.
#[derive(Debug, Clone, Copy, PartialEq)]
struct End(Option<Timestamp>);

fn parse_end(text: &str) -> Result<End, &'static str> {
    (!text.is_empty()).then(|| options::end_of(text)).transpose().map(End)
}

fn parse_state(word: &str) -> Result<State, &'static str> {
    word.parse().ok().filter(|&state| state != State::Pending).ok_or("expected active or retired")
}

pub(crate) fn run(Args { id, changes, json, revert }: Args) -> Result {
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    let old = memories.get(&id)?;
    let edited = if let Some(number) = revert {
        if changes != Changes::default() {
            return Err(Error::Usage("--revert goes with no other change"));
        }
        remember::Stored::unchanged_by_redaction(memories.revert(&id, number)?)
    } else if changes == Changes::default() {
        editor::edit(&memories, &old)?
    } else {
        changes.rule.warn_of_unknown_scopes(&workspace);
        changes.resolve(&workspace)?.save(&memories, &old)?
    };
    let verb = if edited.memory == old { "Unchanged:" } else { "Edited" };
    remember::report(verb, &edited, json)
}

impl Changes {
    /// Reads the body if it comes from standard input, and makes the paths relative to the root.
    fn resolve(self, workspace: &Workspace) -> Result<Self> {
        let cwd = system::cwd()?;
        let anchors = |paths: Vec<String>| {
            let paths = paths.iter().filter(|path| !path.is_empty());
            paths.map(|path| workspace.anchor(&cwd, path)).collect()
        };
        let body = self.body.map(input::body).transpose()?;
        Ok(Self {
            body,
            paths: self.paths.map(anchors),
            rule: self.rule.resolve(workspace)?,
            ..self
        })
    }

    /// Stores the changes. If someone else edits the memory first, they are applied to that version.
    fn save(&self, memories: &Memories<'_>, old: &Memory) -> Result<remember::Stored> {
        let mut old = old.clone();
        loop {
            let content = self.applied_to(old.content.clone());
            match remember::Stored::by(content, |content| memories.edit(&old, content)) {
                Err(EngineError::Changed(_)) => old = memories.get(old.id.as_str())?,
                stored => return Ok(stored?),
            }
        }
    }

    fn applied_to(&self, old: Content) -> Content {
        let mut content = Content {
            title: self.title.clone().unwrap_or(old.title),
            body: self.body.clone().unwrap_or(old.body),
            kind: self.kind.unwrap_or(old.kind),
            paths: self.paths.clone().unwrap_or(old.paths),
            tags: self.tags.clone().unwrap_or(old.tags),
            severity: self.severity.or(old.severity),
            state: self.state.unwrap_or(old.state),
            until: self.until.map_or(old.until, |End(until)| until),
            ..old
        };
        self.rule.apply(&mut content);
        content
    }
}
