//! A session in OpenCode's database, as the events that its hooks would have reported.
//!
//! An offset in such a transcript is the time of a message, in milliseconds since 1970.

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::event::{Event, Moment, TimedEvent, Transcript};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::database::{Database, Message, Session};
use super::part::{self, Part};
use crate::Error;
use crate::transcript::{Piece, Pieces, Range, read_error, with_turn_ends};

#[derive(Deserialize)]
struct Info<'a> {
    role: String,
    /// This is `true` in the summary that a compaction writes. A user's message has its diffs here.
    #[serde(borrow)]
    summary: Option<&'a RawValue>,
}

pub(super) fn read(path: &Path, range: Range) -> Result<Transcript, Error> {
    with_session(path, |database, session| {
        let unread = i64::try_from(range.from).unwrap_or_default();
        let from = database.start_of_last(session, range.max_bytes, unread)?;
        let mut all = Vec::new();
        let mut end = range.from;
        let _ = database.for_each_message(session, from, |message| {
            end = message.created.unsigned_abs() + 1;
            all.extend(events(session, &message));
            ControlFlow::Continue(())
        })?;
        Ok(Transcript { events: with_turn_ends(all), end })
    })
}

pub(super) fn read_pieces(path: &Path, mut pieces: Pieces<'_>) -> Result<(), Error> {
    with_session(path, |database, session| {
        let mut piece = Piece::default();
        let mut bytes = 0;
        let flow = database.for_each_message(session, 0, |message| {
            piece.events.extend(events(session, &message));
            bytes += message.parts.iter().map(String::len).sum::<usize>();
            if bytes < pieces.bytes {
                return ControlFlow::Continue(());
            }
            bytes = 0;
            pieces.give(&mut piece, false)
        })?;
        if flow.is_continue() {
            let _ = pieces.give(&mut piece, true);
        }
        Ok(())
    })
}

/// What the agent said last, unless a call came after it.
pub(super) fn closing_words(path: &Path) -> Option<String> {
    match read(path, Range::last(1)).ok()?.events.pop()?.event.moment {
        Moment::TurnEnd(words) => Some(words),
        _ => None,
    }
}

/// Runs `read` on the session that `path` names. Any other path has no events.
fn with_session<T: Default>(
    path: &Path,
    read: impl FnOnce(&Database, &Session) -> rusqlite::Result<T>,
) -> Result<T, Error> {
    let (Some(file), Some(id)) = (path.parent().filter(|it| it.is_file()), path.file_name()) else {
        return Ok(T::default());
    };
    let read = Database::open(file).and_then(|database| {
        let session = database.session(&id.to_string_lossy())?;
        session.map_or_else(|| Ok(T::default()), |session| read(&database, &session))
    });
    read.map_err(|error| read_error(file, io::Error::other(error.to_string())))
}

/// The events in `message`. A part that cannot be parsed is skipped.
fn events(session: &Session, message: &Message) -> Vec<TimedEvent> {
    let Ok(info) = serde_json::from_str::<Info<'_>>(&message.info) else { return Vec::new() };
    let parts = message.parts.iter().filter_map(|part| serde_json::from_str::<Part<'_>>(part).ok());
    let agent = (session.root != session.id).then(|| session.id.clone());
    let timed = |end: Option<i64>, workdir: Option<PathBuf>, moment| {
        let at = Timestamp::from_millisecond(end.unwrap_or(message.created)).ok()?;
        let mut cwd = session.directory.clone();
        cwd.extend(workdir);
        let event = Event::new(session.root.as_str().into(), cwd, moment);
        Some(TimedEvent { at, event: Event { agent: agent.clone(), ..event } })
    };
    match info.role.as_str() {
        // A subagent's prompt is written by its parent, not by the user.
        "user" if agent.is_none() => {
            let prompt = part::prompt(message.id.clone(), parts.collect());
            Vec::from_iter(prompt.and_then(|prompt| timed(None, None, Moment::Prompt(prompt))))
        }
        "assistant" if info.summary.is_none_or(|summary| summary.get() != "true") => parts
            .filter_map(|part| timed(part.end(), part.workdir(), part.into_moment()?))
            .collect(),
        _ => Vec::new(),
    }
}
