//! Exchanging a store's records with a remote.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::record::{Change, Subject};
use rutter_core::{Receipt, Record, pulled};
use serde::Serialize;

use super::merge::State;
use super::object_format::{self, ObjectFormat};
use super::remote::{self, Remote};
use super::{Notes, ObjectId, Owner, REF};
use crate::error::{Error, Result};
use crate::files;
use crate::git::Git;
use crate::time_budget::TimeBudget;

/// The ref of the `user` store on a remote. It differs from the `team` store's, so that a wrong URL
/// cannot mix the two.
const REMOTE_USER_REF: &str = "refs/notes/rutter/user";

/// How many times a push may lose the race with another clone's push before the sync gives up.
const MAX_RACES: u32 = 50;

/// How many times a rejected push is retried although the remote's tip has not moved. Another push
/// may still be in progress there.
const MAX_REFUSALS: u32 = 3;

/// The wait before a retry is the process id modulo this prime, in milliseconds.
const RETRY_SPREAD_MILLISECONDS: u32 = 97;

/// The exit code of `git push` when the remote rejects the ref. A failure to connect or to log in
/// has the code 128, and must not be retried.
const PUSH_REJECTED: i32 = 1;

const WAIT: Duration = TimeBudget::Command.wait();

/// What a sync exchanged.
#[derive(Debug, Default, Serialize)]
pub struct Synced {
    /// How many records arrived.
    pub received: usize,
    /// How many records were sent to the remote.
    pub sent: usize,
    /// The records that arrived but failed the checks on pulled records.
    pub skipped: Vec<Skipped>,
    /// The memories for which a `forget` arrived.
    #[serde(skip)]
    pub forgotten: Vec<Subject>,
    /// Why the sync did not finish, though it exchanged the records that are counted here.
    #[serde(skip)]
    pub failure: Option<Error>,
    /// The records that arrived, checked and each with its receipt.
    #[serde(skip)]
    pub incoming: Vec<String>,
    /// The records that were sent, in the same form.
    #[serde(skip)]
    pub outgoing: Vec<String>,
}

impl Synced {
    /// Counts the record in `blob` as received, or as skipped.
    pub(super) fn receive(&mut self, blob: ObjectId, text: &str, at: Timestamp) {
        match checked(text, at) {
            Ok((record, checked)) => {
                self.received += 1;
                self.forgotten.extend((record.change == Change::Forget).then_some(record.subject));
                self.incoming.push(checked);
            }
            Err(refusal) => {
                self.skipped.push(Skipped { blob: blob.0, reason: refusal.to_string() });
            }
        }
    }

    /// Counts `texts` as sent to one repository.
    pub(super) fn send(&mut self, texts: &[&str], at: Timestamp) {
        self.sent = self.sent.max(texts.len());
        self.outgoing.extend(texts.iter().filter_map(|text| Some(checked(text, at).ok()?.1)));
    }
}

/// The record in `text` once it has passed the checks, and its text with a receipt, which keeps its
/// digest through redaction.
pub(super) fn checked(text: &str, at: Timestamp) -> Result<(Record, String), pulled::Rejection> {
    let record = Record::parse(&pulled::check(text)?).ok_or(pulled::Rejection::NotUnderstood)?;
    Ok((record.clone(), Receipt::pulled(text, at).attach_to(record)))
}

/// A pulled record that failed a check and is not used.
#[derive(Debug, Serialize)]
pub struct Skipped {
    /// The git object that holds it.
    pub blob: String,
    /// What is wrong with it.
    pub reason: String,
}

impl Notes {
    /// Exchanges records with `remote`. An unattended sync never prompts for a password, and fails
    /// at once if another sync is running.
    pub(crate) fn sync(
        &self,
        transport: &Git,
        remote: &str,
        is_attended: bool,
        at: Timestamp,
    ) -> Result<Synced> {
        let budget = if is_attended { TimeBudget::Command } else { TimeBudget::HookRead };
        // This is not the writers' lock, so a writer waits only for a merge and never for the network.
        let _sync_lock = files::lock(&self.lock.with_extension("sync.lock"), budget.wait())?;
        let remotes = Remote::all(transport, remote, self.remote_ref())?;
        let mut synced = Synced::default();
        let exchange = |remote: &Remote, synced: &mut Synced| {
            let first = if is_attended { remote.attended() } else { remote.clone() };
            match self.exchange_with_retries(&first, remote, synced, at) {
                Err(error) if self.owner == Owner::Rutter && object_format::is_mismatch(&error) => {
                    self.switch_object_format(at)?;
                    self.exchange_with_retries(&first, remote, synced, at)
                }
                result => result,
            }
        };
        // One repository that is out of reach must not keep the records from the others.
        let mut outcome = Ok(());
        let mut outdated = 0;
        for (position, remote) in remotes.iter().enumerate() {
            let received = synced.received;
            outcome = outcome.and(exchange(remote, &mut synced));
            if synced.received > received {
                outdated = position;
            }
        }
        // What came from a later repository has not reached the earlier ones yet.
        for remote in remotes[..outdated].iter().filter(|remote| remote.takes_pushes) {
            outcome = outcome.and(exchange(remote, &mut synced));
        }
        if outcome.is_ok()
            && let Some(tip) = self.tip()?.filter(|tip| !self.synced_tip().names(tip))
        {
            self.synced_tip().set(&tip);
        }
        if synced.received + synced.sent + synced.skipped.len() == 0 {
            return outcome.map(|()| synced);
        }
        Ok(Synced { failure: outcome.err(), ..synced })
    }

    /// The store's ref on a remote.
    pub(super) fn remote_ref(&self) -> &'static str {
        if self.owner == Owner::Rutter { REMOTE_USER_REF } else { REF }
    }

    /// Adds the records of `other`, a store on this machine.
    pub(crate) fn merge_from(&self, other: &Self, at: Timestamp) -> Result<()> {
        let lock = files::lock(&self.lock, WAIT)?;
        self.create()?;
        let Some(tip) = other.tip()? else { return Ok(()) };
        let is_settled = self.tip()?.is_some_and(|own| self.settled_tip().names(&own));
        if is_settled && self.merged_tip().names(&tip) {
            return Ok(());
        }
        if self.object_format()? == ObjectFormat::of(&tip) {
            remote::fetch(&self.git, &other.git.dir().to_string_lossy(), &tip.0, None)?;
            let ours = self.state(self.tip()?)?;
            let theirs = self.state(Some(tip.clone()))?;
            self.merge(ours.as_ref(), theirs.as_ref(), at)?;
        } else {
            drop(lock);
            self.copy_from(other, at)?;
        }
        self.merged_tip().set(&tip);
        Ok(())
    }

    /// Repeats the exchange until no other clone pushes in between. Once `remote` has rejected two
    /// pushes at the same tip, `unattended` is used, so that the user is not prompted again and again.
    fn exchange_with_retries(
        &self,
        remote: &Remote,
        unattended: &Remote,
        synced: &mut Synced,
        at: Timestamp,
    ) -> Result<()> {
        let mut races = 0;
        let mut refusals = 0;
        let mut last: Option<Rejection> = None;
        loop {
            let was_refused = refusals > 0;
            let remote = if was_refused { unattended } else { remote };
            let rejection = match self.exchange(remote, synced, at) {
                Ok(None) => return Ok(()),
                Ok(Some(rejection)) => rejection,
                Err(error) => {
                    // An unattended retry may fail only because it cannot ask for the password, so
                    // the earlier rejection is the error to report.
                    return Err(match last {
                        Some(last) if was_refused => last.error,
                        _ => error,
                    });
                }
            };
            if last.is_some_and(|last| last.tip == rejection.tip) {
                refusals += 1;
            } else {
                races += 1;
                refusals = 0;
            }
            if races > MAX_RACES || refusals == MAX_REFUSALS {
                return Err(rejection.error);
            }
            last = Some(rejection);
            // Clones that lost the same race must not all retry at the same moment.
            let delay = std::process::id() % RETRY_SPREAD_MILLISECONDS;
            std::thread::sleep(Duration::from_millis(delay.into()));
        }
    }

    /// Fetches, merges and pushes once. Returns the rejection if the remote refused the push.
    fn exchange(
        &self,
        remote: &Remote,
        synced: &mut Synced,
        at: Timestamp,
    ) -> Result<Option<Rejection>> {
        let tip = remote.tip()?;
        if self.is_settled_at(tip.as_ref(), at)? {
            return Ok(None);
        }
        let mut theirs = self.fetch(remote, tip.clone())?;
        // The fetch may have brought objects that an earlier recovery was missing.
        let before = self.tip()?;
        self.recover(at)?;
        // A recovery deletes purged records, which the merge has to read to know them as such.
        if self.tip()? != before {
            theirs = self.fetch(remote, tip.clone())?;
        }
        let lock = files::lock(&self.lock, WAIT)?;
        let ours = self.state(self.tip()?)?;
        let (merged, purges) = self.merge(ours.as_ref(), theirs.as_ref(), at)?;
        drop(lock);
        let Some(merged) = merged else { return Ok(None) };
        for (blob, text) in self.records(&missing_from(ours.as_ref(), &merged))? {
            synced.receive(blob, &text, at);
        }
        if tip.as_ref() == Some(&merged.tip) {
            self.settled_tip().set(&merged.tip);
            return Ok(None);
        }
        let unsent = missing_from(theirs.as_ref(), &merged);
        if !remote.takes_pushes || remote.push_placeholder.is_some() && unsent.is_empty() {
            return Ok(None);
        }

        let (base, stale) = match &theirs {
            Some(theirs) if purges.are_applied_in(theirs) => (Some(theirs), None),
            other => (None, other.as_ref().map(|theirs| &theirs.tip)),
        };
        let pushed = match remote.push(&merged.tip, stale) {
            Err(error) if is_rejection(&error) => {
                let Some(pushed) = self.push_as_own(remote, &merged, base, stale, at)? else {
                    return Ok(Some(Rejection { tip, error }));
                };
                pushed
            }
            result => result.map(|()| merged.tip.clone())?,
        };
        let sent = self.records(&unsent)?;
        synced.send(&sent.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>(), at);
        self.settled_tip().set(&pushed);
        Ok(None)
    }

    /// Whether this store and the remote are both at `remote_tip`, which an earlier sync has checked.
    fn is_settled_at(&self, remote_tip: Option<&ObjectId>, at: Timestamp) -> Result<bool> {
        if !remote_tip.is_some_and(|tip| self.settled_tip().names(tip)) {
            return Ok(false);
        }
        // A plain fetch may have put the ref back there, over records that are still to be sent.
        if self.was_moved()? {
            self.recover(at)?;
        }
        Ok(self.tip()?.as_ref() == remote_tip)
    }

    /// Follows up a rejected push of `merged`, which the remote may have refused for the names on its
    /// commits: some can be older than the user's git identity. Pushes the same records in one commit
    /// of the user's on top of `base`, and returns that commit if the remote takes it.
    fn push_as_own(
        &self,
        remote: &Remote,
        merged: &State,
        base: Option<&State>,
        stale: Option<&ObjectId>,
        at: Timestamp,
    ) -> Result<Option<ObjectId>> {
        let unsent = match base {
            Some(base) => format!("{}..{}", base.tip.0, merged.tip.0),
            None => merged.tip.0.clone(),
        };
        if !self.has_other_signatures(&unsent) {
            return Ok(None);
        }
        let tip = match base {
            Some(base) if base.blobs == merged.blobs => base.tip.clone(),
            _ => self.create_commit(&merged.blobs, base.as_slice(), at)?,
        };
        match remote.push(&tip, stale) {
            Err(error) if is_rejection(&error) => return Ok(None),
            result => result?,
        }
        let _lock = files::lock(&self.lock, WAIT)?;
        // If a write has come in between, the next sync merges it and gets here again.
        if self.tip()?.as_ref() == Some(&merged.tip) {
            let own = State { tip: tip.clone(), blobs: merged.blobs.clone() };
            self.replace_history(Some(&merged.tip), &own, at)?;
        }
        Ok(Some(tip))
    }

    /// Fetches the remote's state at `tip`. No local ref is created for it. Such a ref would keep
    /// purged records reachable, and deleting it would take a lock that the user's own git needs.
    pub(super) fn fetch(&self, remote: &Remote, tip: Option<ObjectId>) -> Result<Option<State>> {
        let is_incomplete = || tip.as_ref().is_some_and(|tip| !self.has_all_objects(tip));
        if is_incomplete() {
            remote.fetch()?;
            // Git assumes that it has all objects of a commit that it has. In a partial clone that
            // can be wrong.
            if is_incomplete() {
                remote.refetch()?;
            }
        }
        self.state(tip)
    }
}

fn is_rejection(error: &Error) -> bool {
    matches!(error, Error::Git { status, .. } if status.code() == Some(PUSH_REJECTED))
}

/// A push that the remote turned down.
struct Rejection {
    /// The remote's tip when it was fetched, just before the push.
    tip: Option<ObjectId>,
    error: Error,
}

/// The blobs of `merged` that `side` does not have.
fn missing_from(side: Option<&State>, merged: &State) -> BTreeSet<ObjectId> {
    side.map_or_else(|| merged.blobs.clone(), |side| &merged.blobs - &side.blobs)
}
