//! The history as a list of sessions.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::Timestamp;
use rutter_core::conversation::Turn;
use rutter_core::event::SessionId;

use super::{TurnFilter, read};
use crate::{Error, Result, Workspace};

/// One session of the history.
#[derive(Debug)]
pub struct PastSession {
    /// Its first turn.
    pub first: Turn,
    /// When its last turn began.
    pub last_at: Timestamp,
    /// How many turns it has.
    pub turns: usize,
}

/// The `limit` sessions that went on last, the latest first, and how many there are in all.
pub fn sessions(workspace: &Workspace, limit: usize) -> Result<(Vec<PastSession>, usize)> {
    read(workspace, |index| {
        let all = TurnFilter::default();
        let is_admitted = all.admitted(index, workspace)?;
        let listings = index.listings();
        let admitted = (0..listings.len()).filter(|&turn| is_admitted(turn));
        let in_order = admitted.sorted_by_key(|&turn| listings[turn].at);
        let grouped = in_order.into_group_map_by(|&turn| listings[turn].conversation);
        let total = grouped.len();

        let last_at = |turns: &[usize]| listings[turns[turns.len() - 1]].at;
        let latest =
            grouped.into_iter().sorted_by_key(|(id, turns)| (Reverse(last_at(turns)), *id));
        let mut sessions = Vec::new();
        for (_, turns) in latest.take(limit) {
            let session =
                |first| PastSession { first, last_at: last_at(&turns), turns: turns.len() };
            sessions.extend(index.turn(turns[0])?.map(session));
        }
        Ok((sessions, total))
    })
}

/// The turns of `session`, the oldest first.
pub fn turns(workspace: &Workspace, session: &SessionId) -> Result<Vec<Turn>> {
    let history = &workspace.settings().history;
    if !history.enabled {
        return Err(Error::HistoryOff);
    }
    let mut turns = workspace.conversations().turns(session)?;
    turns.retain(|turn| turn.at >= history.start(workspace.now()));
    if turns.is_empty() {
        return Err(Error::UnknownSession(session.to_string()));
    }
    Ok(turns)
}
