//! Boiling an event down to steps for the queue and a cue for recall.

use std::path::Path;

use jiff::Timestamp;
use rutter_core::capture::{Deed, Failure, Quote, Step};
use rutter_core::event::{Action, Call, Event, Moment, Status};
use rutter_core::recall::Cue;
use rutter_core::redact::Redactor;
use rutter_core::shell::Script;
use rutter_core::text;

use crate::Engine;

/// How much of each end of an output is redacted and read.
const OUTPUT_EDGE_BYTES: usize = 32 * 1024;

/// How many further files of one patch are cues.
const MAX_EDITED_PATHS: usize = 32;

/// What an event amounts to.
#[derive(Default)]
pub(crate) struct Observation {
    /// What to learn from.
    pub(crate) steps: Vec<Step>,
    /// What to look memories up by, after a tool call.
    pub(crate) cue: Cue,
}

impl Engine {
    /// Text is redacted before it is cut or compared, because half a secret is no longer recognised.
    pub(crate) fn observe(&self, event: &Event, at: Timestamp, redactor: &Redactor) -> Observation {
        let step = |call: &str, deed, failure| {
            let Event { session, agent, .. } = event;
            Step {
                session: session.clone(),
                agent: agent.clone(),
                call: call.to_owned(),
                at,
                deed,
                failure,
                remark: String::new(),
            }
        };
        let prose = |text| redactor.text(text::head(text, OUTPUT_EDGE_BYTES));
        let quotes = match &event.moment {
            Moment::Tool(call) => {
                let Some((deed, failure, cue)) = self.observe_call(event, call, redactor) else {
                    return Observation::default();
                };
                let cue = failure.iter().fold(cue, Cue::with_error);
                // A failure that no command can be blamed for must not pass for a success.
                let is_clear =
                    failure.is_some() || matches!(call.status, Status::Passed | Status::Unreported);
                return Observation {
                    steps: is_clear.then(|| step(&call.id, deed, failure)).into_iter().collect(),
                    cue,
                };
            }
            Moment::Prompt(prompt) => Quote::in_prompt(&prose(prompt)),
            Moment::TurnEnd { said } => Quote::in_closing(&prose(said)).into_iter().collect(),
            Moment::Start { .. } | Moment::Remark(_) | Moment::End => Vec::new(),
        };
        let steps = quotes.into_iter().map(|quote| step("", Deed::Quoted(quote), None));
        Observation { steps: steps.collect(), cue: Cue::default() }
    }

    /// `text` with the project's root as `.`, which holds in every clone and names nobody's home.
    /// A `cd` to it stays as it is, for being absolute is its point.
    fn rooted(&self, text: &str) -> String {
        let root = self.project.root().to_string_lossy();
        let mut parts = text.split(&*root);
        let mut rooted = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let is_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
            let is_whole =
                root.len() > 1 && !part.starts_with(is_name) && !rooted.ends_with(is_name);
            let is_whole = is_whole
                && !["cd", "-C", "pushd"]
                    .iter()
                    .any(|word| rooted.trim_end_matches([' ', '"', '\'']).ends_with(word));
            rooted.extend([if is_whole { "." } else { &root }, part]);
        }
        rooted
    }

    /// What a call did and what went wrong, unless it ran Rutter itself.
    fn observe_call(
        &self,
        event: &Event,
        call: &Call,
        redactor: &Redactor,
    ) -> Option<(Deed, Option<Failure>, Cue)> {
        let locate = |path: &Path| self.project.relative(&event.cwd.join(path));
        let output = || self.rooted(&redactor.text(&edges(&call.output)));
        let of_tool = |subject: &str| {
            matches!(call.status, Status::Failed(_)).then(|| Failure::of_tool(subject, &output()))
        };
        Some(match &call.action {
            Action::Shell(line) => {
                let line = redactor.text(text::head(line, OUTPUT_EDGE_BYTES));
                let line = self.rooted(&line);
                let line = text::head(&line, Script::MAX_BYTES);
                let script = Script::parse(line);
                if script.commands.iter().any(|command| command.name() == "rutter") {
                    return None;
                }
                let may_have_failed = call.status != Status::Passed || script.masks_failure;
                let failure =
                    may_have_failed.then(|| Failure::of_command(&script, call.status, &output()));
                let cue = Cue::command(&script, |dir, path| {
                    // Paths from the root were just rewritten to start with a dot.
                    let path = Path::new(dir.unwrap_or("")).join(path);
                    let from_root = self.project.root().join(&path);
                    locate(if path.starts_with(".") && !event.cwd.join(&path).exists() {
                        &from_root
                    } else {
                        &path
                    })
                });
                (Deed::Ran(line.to_owned()), failure.flatten(), cue)
            }
            Action::Read(path) => {
                let path = locate(path);
                (Deed::Read(path.clone()), of_tool(&path), Cue::file(path))
            }
            Action::Edit { paths, text } => {
                let (path, others) = paths.split_first()?;
                let (path, others) = (locate(path), others.iter().map(|path| locate(path)));
                let mut cue = Cue::edit(path.clone(), text);
                cue.paths.extend(others.take(MAX_EDITED_PATHS));
                (Deed::Edited(path.clone()), of_tool(&path), cue)
            }
            Action::Write { path, text } => {
                let path = locate(path);
                (Deed::Edited(path.clone()), of_tool(&path), Cue::edit(path, text))
            }
            Action::Fetch(url) => {
                let site = site(url);
                (Deed::Fetched(site.to_owned()), of_tool(site), Cue::site(site))
            }
        })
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
