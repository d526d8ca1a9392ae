//! The secrets that an event shows in its own text.

use super::observe::{MAX_READ_BYTES, without_middle};
use crate::event::{Action, Call, Event, Moment, Status};
use crate::redact::{Fingerprint, likely_secrets_in, secrets_in};
use crate::{shell, text};

/// Fingerprints of the values in `event` that are to be masked in its whole session.
pub fn secrets_of(event: &Event) -> Vec<Fingerprint> {
    match &event.moment {
        Moment::Start(_) | Moment::Attempt(_) | Moment::OtherCall(_) | Moment::End => Vec::new(),
        Moment::Prompt(prompt) => [in_prose(&prompt.typed), in_prose(&prompt.attached)].concat(),
        Moment::Remark(prose) | Moment::TurnEnd(prose) => in_prose(prose),
        Moment::Todos(change) => change.texts().into_iter().flat_map(in_prose).collect(),
        Moment::Tool(call) => [in_command(call), in_output(call)].concat(),
    }
}

fn in_prose(prose: &str) -> Vec<Fingerprint> {
    secrets_in(text::head(prose, MAX_READ_BYTES))
}

fn in_command(call: &Call) -> Vec<Fingerprint> {
    let Action::Shell(line) = &call.action else { return Vec::new() };
    let mut secrets = likely_secrets_in(text::head(line, MAX_READ_BYTES));
    // A random id that is given to Rutter itself is one that someone asked it to keep.
    if shell::words(line).next() != Some("rutter") {
        secrets.extend(secrets_in(text::head(&shell::abridged(line), MAX_READ_BYTES)));
    }
    secrets
}

fn in_output(call: &Call) -> Vec<Fingerprint> {
    match (&call.action, call.status) {
        (_, Status::Failed(_) | Status::Denied) => secrets_in(&without_middle(&call.output)),
        (Action::Shell(_), _) => likely_secrets_in(&without_middle(&call.output)),
        _ => Vec::new(),
    }
}
