//! Lessons from the failures of reading and fetching. One such failure is a slip, so each of these
//! waits for a second session.

use super::lesson::{Lesson, WEAK};
use super::{Cause, Deed, Step};
use crate::text::{file_name, find_phrase};
use crate::{Content, Cues, Kind};

/// How many steps after a failed read can be the read that was meant.
const HORIZON: usize = 8;

pub(super) fn lesson<'a>(step: &Step, later: impl Iterator<Item = &'a Step>) -> Option<Lesson> {
    let failure = step.failure.as_ref()?;
    let mut successes = later.take(HORIZON).filter(|next| next.failure.is_none());
    let (title, evidence) = match &step.deed {
        Deed::Read(path) if failure.cause == Cause::Missing && !path.starts_with('/') => successes
            .find_map(|next| match &next.deed {
                Deed::Read(found) if found != path && file_name(found) == file_name(path) => {
                    Some((format!("There is no `{path}`: it is `{found}`"), vec![next.evidence()]))
                }
                _ => None,
            })?,
        Deed::Fetched(site)
            if is_refusal(&failure.line) && successes.all(|next| next.deed != step.deed) =>
        {
            (format!("{site} refuses to be fetched"), Vec::new())
        }
        _ => return None,
    };
    let content = Content {
        kind: Kind::Gotcha,
        title,
        body: format!("Error: {}", failure.line),
        evidence,
        cues: Cues { errors: vec![failure.signature.clone()], commands: Vec::new() },
        ..Content::default()
    };
    Some(Lesson::new(&failure.signature, step, content, WEAK))
}

fn is_refusal(line: &str) -> bool {
    let line = line.to_lowercase();
    ["401", "403", "forbidden", "blocked", "unable to fetch"]
        .iter()
        .any(|sign| find_phrase(&line, sign).is_some())
}
