//! Boiling a tool call down to a step for the queue and a cue for recall.

use std::path::Path;

use rutter_core::capture::{Deed, Failure, Step};
use rutter_core::event::{Action, Call, Event, Status};
use rutter_core::recall::Cue;
use rutter_core::redact::Redactor;
use rutter_core::shell::Script;
use rutter_core::text;

use crate::Engine;

/// How much of each end of an output is redacted and read.
const OUTPUT_EDGE_BYTES: usize = 32 * 1024;

/// What a tool call amounts to.
pub(crate) struct Observation {
    /// What to learn from, unless the call shows nothing.
    pub(crate) step: Option<Step>,
    pub(crate) cue: Cue,
}

impl Engine {
    /// Text is redacted before it is cut or compared, because half a secret is no longer recognised.
    pub(crate) fn observe(&self, event: &Event, call: &Call, redactor: &Redactor) -> Observation {
        let locate = |path: &Path| self.project.relative(&event.cwd.join(path));
        let output = || redactor.text(&edges(&call.output)).into_owned();
        let of_tool = |subject: &str| {
            matches!(call.status, Status::Failed(_)).then(|| Failure::of_tool(subject, &output()))
        };
        let (deed, failure, cue) = match &call.action {
            Action::Shell(line) => {
                let line = redactor.text(text::head(line, OUTPUT_EDGE_BYTES));
                let line = text::head(&line, Script::MAX_BYTES);
                let script = Script::parse(line);
                if script.commands.iter().any(|command| command.name() == "rutter") {
                    return Observation { step: None, cue: Cue::default() };
                }
                let may_have_failed = call.status != Status::Passed || script.masks_failure;
                let failure =
                    may_have_failed.then(|| Failure::of_command(&script, call.status, &output()));
                let cue = Cue::command(&script, |dir, path| {
                    locate(&Path::new(dir.unwrap_or(".")).join(path))
                });
                (Deed::Ran(line.to_owned()), failure.flatten(), cue)
            }
            Action::Read(path) => {
                let path = locate(path);
                (Deed::Read(path.clone()), of_tool(&path), Cue::file(path))
            }
            Action::Edit { path, .. } | Action::Write { path, .. } => {
                let path = locate(path);
                (Deed::Edited(path.clone()), of_tool(&path), Cue::file(path))
            }
            Action::Fetch(url) => {
                let site = site(url);
                (Deed::Fetched(site.to_owned()), of_tool(site), Cue::site(site))
            }
        };
        let cue = failure.iter().fold(cue, Cue::with_error);
        // A failure that no command can be blamed for must not pass for a success.
        let is_clear = if failure.is_some() {
            call.status != Status::Unknown
        } else {
            call.status == Status::Passed
        };
        let step = is_clear.then(|| Step {
            session: event.session.clone(),
            agent: event.agent.clone(),
            call: call.id.clone(),
            at: self.env.now,
            deed,
            failure,
        });
        Observation { step, cue }
    }
}

/// `output` without the whole lines of its middle, if it is long.
fn edges(output: &str) -> std::borrow::Cow<'_, str> {
    if output.len() <= 2 * OUTPUT_EDGE_BYTES {
        return output.into();
    }
    let head = text::head(output, OUTPUT_EDGE_BYTES);
    let tail = &output[output.ceil_char_boundary(output.len() - OUTPUT_EDGE_BYTES)..];
    let head = head.rsplit_once('\n').map_or(head, |(lines, _)| lines);
    format!("{head}\n{}", tail.split_once('\n').map_or("", |(_, lines)| lines)).into()
}

/// The host of a URL. The rest of it can be private, and teaches nothing.
fn site(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    text::head(authority.rsplit('@').next().unwrap_or_default(), 255)
}
