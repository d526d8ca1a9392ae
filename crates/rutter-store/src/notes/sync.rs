//! Exchanging a store's records with a remote.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::pulled;
use serde::Serialize;

use super::merge::State;
use super::{Notes, ObjectId, Owner, REF};
use crate::error::{Error, Result};
use crate::files;
use crate::git::Git;
use crate::stores::TimeBudget;

/// What a remote calls the `user` store, so that no slip with a URL mixes it with a team's.
const REMOTE_USER_REF: &str = "refs/notes/rutter/user";

/// How many races are lost before giving up. Each that is lost was won by another clone.
const RACES: u32 = 50;

/// How many refusals are tried again although the remote has not moved, for it may be about to.
const REFUSALS: u32 = 3;

const WAIT: Duration = TimeBudget::Command.wait();

/// What a sync exchanged.
#[derive(Debug, Default, Serialize)]
pub struct Synced {
    /// How many records arrived.
    pub received: usize,
    /// How many the remote lacked, and now has.
    pub sent: usize,
    /// Those that arrived and are not used.
    pub skipped: Vec<Skipped>,
}

/// A record that arrived and is not used.
#[derive(Debug, Serialize)]
pub struct Skipped {
    /// The git object that holds it.
    pub blob: String,
    /// What is wrong with it.
    pub reason: String,
}

impl Notes {
    /// Exchanges records with `remote`. If nobody attends, it asks nothing, and does not queue behind
    /// another sync.
    pub(crate) fn sync(
        &self,
        transport: Git,
        remote: &str,
        is_attended: bool,
        at: Timestamp,
    ) -> Result<Synced> {
        let patience = if is_attended { TimeBudget::Command } else { TimeBudget::HookRead };
        // Writers only wait for a merge, and never for the network.
        let _turn = files::lock(&self.lock.with_extension("sync.lock"), patience.wait())?;
        let store = if self.owner == Owner::Rutter { REMOTE_USER_REF } else { REF };
        let quiet = Remote { transport: transport.clone(), name: remote, store };
        let transport = if is_attended { transport.attended() } else { transport };
        self.persist(&Remote { transport, ..quiet }, &quiet, at)
    }

    /// Adds the records of `other`, a store on this machine.
    pub(crate) fn take_in(&self, other: &Self, at: Timestamp) -> Result<()> {
        let _lock = files::lock(&self.lock, WAIT)?;
        self.create()?;
        let Some(tip) = other.tip()? else { return Ok(()) };
        self.git.text(&fetch_arguments(&other.git.dir().to_string_lossy(), &tip.0, None))?;
        self.merge(self.state(self.tip()?)?.as_ref(), self.state(Some(tip))?.as_ref(), at).map(drop)
    }

    /// Exchanges until nobody else pushes in between. Once `remote` has refused twice without
    /// moving, it goes on with `quiet`, so that nobody is asked for a password over and over.
    fn persist(&self, remote: &Remote<'_>, quiet: &Remote<'_>, at: Timestamp) -> Result<Synced> {
        let (mut synced, mut races, mut refusals) = (Synced::default(), 0, 0);
        let mut last: Option<Rejection> = None;
        loop {
            let is_quiet = refusals > 0;
            let remote = if is_quiet { quiet } else { remote };
            let rejection = match self.exchange(remote, &mut synced, at) {
                Ok(None) => return Ok(synced),
                Ok(Some(rejection)) => rejection,
                // A quiet try may only lack the password, and then the refusal is the cause.
                Err(error) => {
                    return Err(last.filter(|_| is_quiet).map_or(error, |last| last.error));
                }
            };
            if last.is_some_and(|last| last.tip == rejection.tip) {
                refusals += 1;
            } else {
                (races, refusals) = (races + 1, 0);
            }
            if races > RACES || refusals == REFUSALS {
                return Err(rejection.error);
            }
            last = Some(rejection);
            // Clones that lost the same race must not all run the next one together.
            std::thread::sleep(Duration::from_millis(u64::from(std::process::id() % 97)));
        }
    }

    /// Fetches, merges and pushes, once.
    fn exchange(
        &self,
        remote: &Remote<'_>,
        synced: &mut Synced,
        at: Timestamp,
    ) -> Result<Option<Rejection>> {
        let theirs = self.fetch(remote)?;
        // The fetch may have made whole what could not be taken back before.
        self.recover(at)?;
        let tip = theirs.as_ref().map(|theirs| theirs.tip.clone());
        let lock = files::lock(&self.lock, WAIT)?;
        let ours = self.state(self.tip()?)?;
        let (merged, purges) = self.merge(ours.as_ref(), theirs.as_ref(), at)?;
        drop(lock);
        let Some(merged) = merged else { return Ok(None) };
        self.report(&lacked_by(ours.as_ref(), &merged), synced)?;
        if tip.as_ref() == Some(&merged.tip) {
            return Ok(None);
        }

        let stale = theirs.as_ref().filter(|theirs| !purges.are_met_by(theirs));
        match remote.push(&merged.tip, stale.map(|theirs| &theirs.tip)) {
            Ok(()) => synced.sent = lacked_by(theirs.as_ref(), &merged).len(),
            // Git ends with 128 if it could not connect or log in, which must not be tried again.
            Err(error @ Error::Git { status, .. }) if status.code() == Some(1) => {
                return Ok(Some(Rejection { tip, error }));
            }
            Err(error) => return Err(error),
        }
        Ok(None)
    }

    /// The remote's state. It is given no ref, which would keep alive what a purge drops, and whose
    /// removal would take a lock that the user's own git needs.
    fn fetch(&self, Remote { transport, name, store }: &Remote<'_>) -> Result<Option<State>> {
        let listed = transport.text(&["ls-remote", "--", name, store])?;
        let mut refs = listed.lines().filter_map(|line| line.split_once('\t'));
        let tip = refs
            .find(|(_, listed)| listed == store)
            .and_then(|(id, _)| id.to_owned().try_into().ok());
        // Git takes a commit that it has for whole, which in a partial clone it need not be.
        for option in [None, Some("--refetch")] {
            if tip.as_ref().is_none_or(|tip| self.is_whole(tip)) {
                break;
            }
            transport.text(&fetch_arguments(name, store, option))?;
        }
        self.state(tip)
    }

    fn report(&self, arrived: &BTreeSet<ObjectId>, synced: &mut Synced) -> Result<()> {
        for (blob, text) in self.records(arrived)? {
            match pulled::check(&text) {
                Ok(_) => synced.received += 1,
                Err(refusal) => {
                    synced.skipped.push(Skipped { blob: blob.0, reason: refusal.to_string() });
                }
            }
        }
        Ok(())
    }
}

fn fetch_arguments<'a>(remote: &'a str, refspec: &'a str, option: Option<&'a str>) -> Vec<&'a str> {
    let options = "fetch --quiet --no-prune --no-tags --no-write-fetch-head --no-filter \
        --no-recurse-submodules --no-auto-gc --refmap=";
    options.split(' ').chain(option).chain(["--", remote, refspec]).collect()
}

/// A push that the remote turned down.
struct Rejection {
    /// Where the remote stood just before.
    tip: Option<ObjectId>,
    error: Error,
}

struct Remote<'a> {
    transport: Git,
    /// Its name or URL.
    name: &'a str,
    /// The store's ref there.
    store: &'a str,
}

impl Remote<'_> {
    /// Only a history from before a purge is `replaced`, and only while the remote still has just that.
    fn push(&self, tip: &ObjectId, replaced: Option<&ObjectId>) -> Result<()> {
        // A push to a remote by its name also moves the refs that its fetch refspecs map ours to.
        let url = self.transport.text(&["remote", "get-url", "--push", "--", self.name]);
        let lease = replaced.map(|old| format!("--force-with-lease={}:{}", self.store, old.0));
        let options = "push --quiet --no-follow-tags --no-recurse-submodules".split(' ');
        let refspec = format!("{}:{}", tip.0, self.store);
        let arguments = options.chain(lease.as_deref()).chain([
            "--",
            url.as_deref().unwrap_or(self.name),
            &refspec,
        ]);
        self.transport.text(&arguments.collect::<Vec<_>>()).map(drop)
    }
}

fn lacked_by(side: Option<&State>, merged: &State) -> BTreeSet<ObjectId> {
    side.map_or_else(|| merged.blobs.clone(), |side| &merged.blobs - &side.blobs)
}
