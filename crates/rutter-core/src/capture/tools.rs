//! Lessons from failed reads, writes and fetches. A single such failure is usually a one-off mistake,
//! so these lessons are only suggestions until a second session shows them.

use super::parsed_call::ParsedCall;
use super::wording::ERROR_LABEL;
use super::{Cause, Failure, Lesson, Reason, Setting};
use crate::event::Action;
use crate::text::find_phrase;
use crate::{Content, Cues, Fix, Kind};

/// How many calls after a failed read or fetch are searched for one that worked.
const HORIZON: usize = 8;

/// Returns the lesson of a read of the wrong path, or of a file or a site that is refused.
pub(super) fn lesson(
    failed: &ParsedCall<'_>,
    later: &[ParsedCall<'_>],
    setting: &Setting<'_>,
) -> Option<Lesson> {
    let failure = failed.failure()?;
    let action = &failed.call.action;
    let mut successes = later.iter().take(HORIZON).filter(|next| next.failure().is_none());
    let (title, evidence) = match action {
        Action::Read(path) if failure.cause == Cause::Missing && !path.has_root() => successes
            .find_map(|next| match &next.call.action {
                Action::Read(found) if found != path && found.file_name() == path.file_name() => {
                    let title =
                        format!("There is no `{}`: it is `{}`", path.display(), found.display());
                    Some((title, vec![next.entry.evidence()]))
                }
                _ => None,
            })?,
        Action::Fetch(site)
            if is_refusal(&failure.line) && successes.all(|next| next.call.action != *action) =>
        {
            (format!("{site} refuses to be fetched"), Vec::new())
        }
        Action::Write(_) | Action::Edit(_)
            if is_forbidden(failure)
                && successes.all(|next| next.call.action.files() != action.files()) =>
        {
            (format!("`{}` cannot be written", action.files().first()?.display()), Vec::new())
        }
        _ => return None,
    };
    let content = Content {
        kind: Kind::Gotcha,
        fix: Some(Fix { marks: vec![title.clone()], ..setting.new_fix() }),
        title,
        body: format!("{ERROR_LABEL}{}", failure.line),
        evidence,
        cues: Cues { errors: vec![failure.signature.clone()], commands: Vec::new() },
        ..Content::default()
    };
    let lesson = Lesson::new(&failure.signature, failed.entry, content, Reason::Plausible);
    Some(Lesson { is_repeatable: true, ..lesson })
}

fn is_forbidden(failure: &Failure) -> bool {
    failure.cause == Cause::Setup || is_refusal(&failure.line) || failure.line.contains("denied")
}

fn is_refusal(line: &str) -> bool {
    let line = line.to_lowercase();
    ["401", "403", "forbidden", "blocked", "unable to fetch"]
        .iter()
        .any(|sign| find_phrase(&line, sign).is_some())
}
