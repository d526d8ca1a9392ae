//! Searching the history, keeping its index up to date, and erasing a session.

mod sessions;

use std::cmp::Reverse;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use jiff::Timestamp;
use rutter_core::activity::Activity;
use rutter_core::conversation::{Passage, Query, Turn};
use rutter_core::event::SessionId;
use rutter_core::recall::relevance;
use rutter_core::redact::{MASK, Redactor};
use rutter_core::{Content, HostId};
use rutter_store::{Conversations, Handoffs, Journal, Label, Sessions, TimeBudget, TurnIndex};

pub use self::sessions::{PastSession, sessions, turns};
use crate::{Error, Result, StoreError, Workspace, report};

/// How many of the best turns are read to cut passages from, unless more passages are wanted.
const TURNS_TO_READ: usize = 24;

/// A turn that no id points to is taken for a memory's source if it has this share of its words.
const MIN_SOURCE_SCORE: f32 = 0.4;

/// Which turns a search may find. The default admits all.
#[derive(Debug, Default)]
pub struct TurnFilter {
    /// Only those that began then or later.
    pub since: Option<Timestamp>,
    /// Only those that began then or earlier.
    pub until: Option<Timestamp>,
    /// Only those in this host.
    pub host: Option<HostId>,
    /// Only those on this branch.
    pub branch: Option<String>,
    /// Only those that read or changed a file at or below one of these paths or globs, if there are any.
    pub paths: Vec<String>,
    /// Only those of this session.
    pub session: Option<SessionId>,
    /// The session that asks, which is not given its own turns unless it names itself.
    pub asking: Option<SessionId>,
}

/// A passage, and the turn that it was cut from.
#[derive(Debug)]
pub struct Found {
    /// The passage.
    pub passage: Passage,
    turn: Turn,
}

impl Found {
    /// The outlines of up to `count` turns before its own, and of as many after it.
    pub fn neighbours(&self, workspace: &Workspace, count: usize) -> Result<[Vec<Passage>; 2]> {
        let turns = if count == 0 {
            Vec::new()
        } else {
            workspace.conversations().turns(&self.turn.session)?
        };
        let Some(own) = turns.iter().position(|turn| *turn == self.turn) else {
            return Ok(Default::default());
        };
        let sides = [&turns[own.saturating_sub(count)..own], &turns[own + 1..]];
        Ok(sides.map(|turns| turns.iter().take(count).map(Passage::outline).collect()))
    }
}

/// The best `limit` passages for `query`. Without one, the outlines of the latest turns, the latest first.
pub fn search(
    workspace: &Workspace,
    query: Option<&Query>,
    filter: &TurnFilter,
    limit: usize,
) -> Result<Vec<Found>> {
    read(workspace, |index| {
        let is_admitted = filter.admitted(index, workspace)?;
        match query.cloned() {
            Some(query) => best(index, query, is_admitted, limit),
            None => latest(index, is_admitted, limit),
        }
    })
}

/// Calls `read` with the index of turns. A command repairs an index that is damaged or far behind.
fn read<T>(workspace: &Workspace, read: impl Fn(&TurnIndex<'_>) -> Result<T>) -> Result<T> {
    if !workspace.settings().history.enabled {
        return Err(Error::HistoryOff);
    }
    let conversations = workspace.conversations();
    let attempt = |without_disk| {
        // Tantivy panics on some kinds of damage, and reports the others.
        let searched =
            panic::catch_unwind(AssertUnwindSafe(|| read(&conversations.index(without_disk)?)));
        searched.unwrap_or(Err(StoreError::TooMuchForAHook.into()))
    };
    if workspace.is_hook() {
        return attempt(false);
    }
    // An update fails on a read-only file system, and the search then reads the files.
    if conversations.is_far_behind()? {
        let _ = update(workspace);
    }
    attempt(false)
        .or_else(|_| update(workspace).and_then(|()| attempt(false)))
        .or_else(|_| attempt(true))
}

fn best(
    index: &TurnIndex<'_>,
    mut query: Query,
    is_admitted: impl Fn(usize) -> bool,
    limit: usize,
) -> Result<Vec<Found>> {
    let postings = query.terms().map(|term| index.postings(term)).collect::<Result<Vec<_>, _>>()?;
    let mut ranked = query.rank(index.listings(), &postings);
    ranked.retain(|ranked| is_admitted(ranked.turn));
    let depth = limit.max(TURNS_TO_READ);
    if ranked.len() > depth {
        let at = |turn: usize| index.listings()[turn].at;
        ranked.select_nth_unstable_by(depth, |a, b| {
            b.score.total_cmp(&a.score).then_with(|| at(b.turn).cmp(&at(a.turn)))
        });
        ranked.truncate(depth);
    }
    let mut turns = Vec::new();
    for ranked in ranked {
        turns.extend(index.turn(ranked.turn)?.map(|turn| (turn, ranked.score)));
    }
    let passages = query.passages(&turns, limit).into_iter();
    Ok(passages.map(|(turn, passage)| Found { passage, turn: turns[turn].0.clone() }).collect())
}

fn latest(
    index: &TurnIndex<'_>,
    is_admitted: impl Fn(usize) -> bool,
    limit: usize,
) -> Result<Vec<Found>> {
    let mut positions: Vec<_> =
        (0..index.listings().len()).filter(|&turn| is_admitted(turn)).collect();
    positions.sort_by_key(|&turn| Reverse((index.listings()[turn].at, turn)));
    let mut found = Vec::new();
    for position in positions.into_iter().take(limit) {
        found.extend(
            index.turn(position)?.map(|turn| Found { passage: Passage::outline(&turn), turn }),
        );
    }
    Ok(found)
}

impl TurnFilter {
    /// A test of whether the turn at a position in `index` is admitted.
    fn admitted(
        &self,
        index: &TurnIndex<'_>,
        workspace: &Workspace,
    ) -> Result<impl Fn(usize) -> bool> {
        let mut labelled = Vec::new();
        if let Some(host) = self.host {
            labelled.push(index.with_label(Label::Host, |name| name == host.as_str())?);
        }
        if let Some(branch) = &self.branch {
            labelled.push(index.with_label(Label::Branch, |name| name == branch)?);
        }
        if !self.paths.is_empty() {
            let is_wanted =
                |file: &str| self.paths.iter().any(|path| relevance::overlaps(path, file));
            labelled.push(index.with_label(Label::File, is_wanted)?);
        }
        let start = workspace.settings().history.start(workspace.now());
        let times = self.since.map_or(start, |since| since.max(start))
            ..=self.until.unwrap_or(Timestamp::MAX);
        let wanted = self.session.as_ref().map(TurnIndex::id_of);
        let asking = self.asking.as_ref().map(TurnIndex::id_of);
        Ok(move |turn: usize| {
            let listing = index.listings()[turn];
            times.contains(&listing.at)
                && wanted
                    .map_or(asking != Some(listing.conversation), |id| id == listing.conversation)
                && labelled.iter().all(|has_label| has_label[turn])
        })
    }
}

/// The part of the turn that a memory with this `content` came from, if the history has it.
pub(crate) fn source_of(workspace: &Workspace, content: &Content) -> Result<Option<Passage>> {
    let query = Query::new(&content.text());
    for evidence in content.evidence.iter().filter(|_| workspace.settings().history.enabled) {
        let mut turns = workspace.conversations().turns(&evidence.session.as_str().into())?;
        // Not every host gives a prompt an id, and no remark has one. Then the words decide.
        let cited = turns.iter().position(|turn| turn.ids.contains(&evidence.call));
        if let Some(cited) = cited {
            turns = vec![turns.swap_remove(cited)];
        }
        let turns: Vec<_> = turns.into_iter().map(|turn| (turn, 0.0)).collect();
        let best = query.passages(&turns, 1).pop().map(|(_, passage)| passage);
        let best = best.filter(|passage| cited.is_some() || passage.score >= MIN_SOURCE_SCORE);
        if best.is_some() {
            return Ok(best);
        }
    }
    Ok(None)
}

/// Removes what is beyond the history's limits, and brings its index up to date.
pub fn update(workspace: &Workspace) -> Result<()> {
    Ok(workspace.conversations().update(&workspace.settings().history, workspace.now())?)
}

/// Like [`update`], but leaves the work to another process that is at it.
pub fn update_unless_busy(workspace: &Workspace) -> Result<()> {
    if workspace.conversations().is_being_updated() { Ok(()) } else { update(workspace) }
}

/// Removes the turns, the journal, the hand-offs and the logged cues of `session` from every project
/// on this machine, and keeps hooks and backfills from adding it to the history again.
pub fn erase(workspace: &Workspace, session: &SessionId) -> Result<()> {
    let here = workspace.project();
    let state = Sessions::new(here).open(&session.digest());
    let visited = state.state().journals.values();
    let visited = visited.map(|journal| here.discover_other(Path::new(&journal.root)));
    let projects: Vec<_> =
        [here.clone()].into_iter().chain(visited).chain(here.known_clones()).collect();
    let conversations = |project| Conversations::new(project, TimeBudget::Command);

    let is_known = !state.state().journals.is_empty()
        || conversations(here).is_erased(session)
        || projects.iter().any(|project| conversations(project).has(session));
    if !is_known {
        return Err(Error::UnknownSession(session.to_string()));
    }
    for project in &projects {
        conversations(project).erase(session)?;
        if project.state_dir().is_dir() {
            Journal::new(project, session.digest()).remove()?;
            Handoffs::new(project).erase_session(session)?;
            report::activity_log(project).overwrite(|activity: Activity| {
                let has_cue = activity.session == session.as_str() && !activity.cue.is_empty();
                has_cue.then(|| {
                    Redactor::default().json(&Activity { cue: MASK.to_owned(), ..activity })
                })
            })?;
        }
    }
    Ok(())
}
