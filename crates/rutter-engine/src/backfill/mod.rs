//! Learning from past sessions and adding them to the history, as their hooks would have.
//!
//! A session is read twice, in pieces: once for its secrets, since a late one is masked in all that
//! came before it, and once for its entries. Only its findings stay in memory.

mod known_secrets;

use jiff::Timestamp;
use rutter_core::HostId;
use rutter_core::capture::Findings;
use rutter_core::conversation::{self, Turn, Turns};
use rutter_core::event::{SessionId, TimedEvent};
use rutter_core::session::PrivateTurn;
use rutter_core::session::journal::{Entry, Item};
use rutter_store::{Lock, Sessions, TimeBudget};

use self::known_secrets::KnownSecrets;
use crate::learner::{Learned, Learner, Source};
use crate::{Error, Result, Workspace, conversations, secrets};

/// Findings are drawn from about this many bytes of entries at a time. Few sessions have more.
const MAX_ENTRIES_BYTES: usize = 8 << 20;

/// How many entries are then read again, since a fix can come turns after its failure.
const LOOK_BACK_ENTRIES: usize = 100;

/// A run of a transcript's events, and the branches that were checked out from the given times on.
pub type TakePiece<'a> = &'a mut dyn FnMut(&[TimedEvent], &[(Timestamp, Option<String>)]);

/// A session whose transcripts a host has kept. A subagent has one of its own.
#[derive(Debug)]
pub struct PastSession<T> {
    /// Its id.
    pub id: SessionId,
    /// The host that ran it.
    pub host: HostId,
    /// Its transcripts.
    pub transcripts: Vec<T>,
}

/// One run over past sessions.
pub struct Backfill<'a> {
    workspace: &'a Workspace,
    is_dry_run: bool,
    findings: Vec<(Source, Findings)>,
    /// How many turns were new to the history.
    pub new_turns: usize,
}

impl<'a> Backfill<'a> {
    /// A dry run stores nothing.
    pub fn new(workspace: &'a Workspace, is_dry_run: bool) -> Self {
        Self { workspace, is_dry_run, findings: Vec::new(), new_turns: 0 }
    }

    /// Reads `session`, unless it was erased. Sessions are to come in the order in which they began.
    /// `read` gives the pieces of one transcript.
    pub fn add<T, E: From<Error>>(
        &mut self,
        session: &PastSession<T>,
        read: impl Fn(&T, TakePiece<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let workspace = self.workspace;
        let project = workspace.project();
        if workspace.conversations().is_erased(&session.id) {
            return Ok(());
        }
        let state = Sessions::new(project).open(&session.id.digest());
        let mut known = KnownSecrets::new(state.state().secrets.clone());
        for transcript in &session.transcripts {
            read(transcript, &mut |events, _| known.add_piece(secrets::exposed_by_all(events)))?;
        }

        // A past session may have been in any work tree, so nothing shows that it was not fresh.
        let source = Source { host: session.host, is_fresh_checkout: true };
        let mut unread = Vec::new();
        let mut unread_bytes = 0;
        let mut piece = 0;
        let mut by_subagents = Vec::new();
        let mut all_turns = Vec::new();
        for transcript in &session.transcripts {
            let mut turns = Turns::new(session.host);
            let mut private_turn = PrivateTurn::default();
            let mut has_main_agent = false;
            read(transcript, &mut |events, branches| {
                let redactor = secrets::redactor(project.root(), &known.around(piece));
                piece += 1;
                let mut entries = workspace.with_observer(&redactor, |it| {
                    it.entries_in(&mut private_turn, events, |_| true)
                });
                workspace.leave_out_pauses(&mut entries);
                for entry in entries {
                    let branch = branches.iter().rfind(|(since, _)| *since <= entry.at);
                    if let Some((_, branch)) = branch {
                        turns.set_branch(branch.clone());
                    }
                    has_main_agent |= entry.agent.is_none();
                    turns.add(&entry);
                    unread_bytes += footprint(&entry);
                    unread.push(entry);
                }
                if unread_bytes > MAX_ENTRIES_BYTES {
                    self.findings.push((source, source.findings(&unread, workspace)));
                    unread.drain(..unread.len().saturating_sub(LOOK_BACK_ENTRIES));
                    unread_bytes = 0;
                }
            })?;
            let turns = turns.finish();
            if has_main_agent {
                all_turns = conversation::merged(all_turns, backfilled(turns, &session.id));
            } else {
                by_subagents.extend(turns);
            }
        }
        self.findings.push((source, source.findings(&unread, workspace)));
        drop(unread);

        for work in by_subagents {
            if let Some(turn) = all_turns.iter_mut().rfind(|turn| turn.at <= work.at) {
                turn.add_work_of(&work);
            }
        }
        if !self.is_dry_run && workspace.settings().history.enabled {
            self.new_turns += workspace.conversations().merge(all_turns).map_err(Error::from)?;
        }
        Ok(())
    }

    /// Learns from all the sessions, and indexes their turns. Hooks wait for the lock on learning, so
    /// it is not held while transcripts are read.
    pub fn finish(self) -> Result<Learned> {
        let Self { workspace, is_dry_run, findings, .. } = self;
        let lock = if is_dry_run {
            None
        } else {
            Some(Lock::Learning.take(workspace.project(), TimeBudget::Command.wait())?)
        };
        let mut learner = Learner::new(workspace, workspace.current_index()?, &[])?;
        for (source, findings) in findings {
            learner.learn_from(findings, source)?;
        }
        if is_dry_run {
            return Ok(learner.into_learned());
        }
        let saved = learner.save()?;
        drop(lock);
        conversations::update(workspace)?;
        Ok(saved)
    }
}

/// A transcript that was forked from another may name that one's session in its first lines or its last.
fn backfilled(turns: Vec<Turn>, session: &SessionId) -> Vec<Turn> {
    turns
        .into_iter()
        .map(|turn| Turn { session: session.clone(), is_backfilled: true, ..turn })
        .collect()
}

/// About how much memory `entry` takes while findings are drawn from it.
fn footprint(entry: &Entry) -> usize {
    const PARSED_CALL_BYTES: usize = 1024;
    match &entry.item {
        Item::Prompt { text, .. } | Item::Remark { text, .. } | Item::TurnEnd { text } => {
            size_of::<Entry>() + text.len()
        }
        _ => PARSED_CALL_BYTES,
    }
}
