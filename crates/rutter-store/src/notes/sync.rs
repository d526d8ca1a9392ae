//! Exchanging a store's records with a remote.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::arrival;
use serde::Serialize;

use super::merge::State;
use super::{Notes, ObjectId, Owner, REF};
use crate::error::Result;
use crate::files;
use crate::git::Git;
use crate::library::Patience;

/// What a remote calls the `user` store, so that no slip with a URL mixes it with a team's.
const REMOTE_USER_REF: &str = "refs/notes/rutter/user";

/// How many races are lost before giving up. Each that is lost was won by another clone.
const RACES: u32 = 50;

/// How many refusals are tried again although the remote has not moved, for it may be about to.
const REFUSALS: u32 = 3;

const WAIT: Duration = Patience::Command.wait();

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
        let (transport, patience) = if is_attended {
            (transport.attended(), Patience::Command)
        } else {
            (transport, Patience::Glance)
        };
        // Writers only wait for a merge, and never for the network.
        let _turn = files::lock(&self.lock.with_extension("sync.lock"), patience.wait())?;
        self.recover(at)?;
        let store = if self.owner == Owner::Rutter { REMOTE_USER_REF } else { REF };
        self.exchange(&Remote { transport, name: remote, store }, at)
    }

    /// Adds the records of `other`, a store on this machine.
    pub(crate) fn take_in(&self, other: &Self, at: Timestamp) -> Result<()> {
        let _lock = files::lock(&self.lock, WAIT)?;
        self.create()?;
        let Some(tip) = other.tip()? else { return Ok(()) };
        self.git.text(&fetch_arguments(&other.git.dir().to_string_lossy(), &tip.0))?;
        self.merge(self.state(self.tip()?)?.as_ref(), self.state(Some(tip))?.as_ref(), at).map(drop)
    }

    /// Fetches, merges and pushes, until nobody else pushes in between.
    fn exchange(&self, remote: &Remote<'_>, at: Timestamp) -> Result<Synced> {
        let (mut synced, mut refused, mut refusals, mut races) = (Synced::default(), None, 0, 0);
        loop {
            let theirs = self.fetch(remote)?;
            let seen = theirs.as_ref().map(|theirs| theirs.tip.clone());
            let lock = files::lock(&self.lock, WAIT)?;
            let ours = self.state(self.tip()?)?;
            let (merged, purges) = self.merge(ours.as_ref(), theirs.as_ref(), at)?;
            drop(lock);
            let Some(merged) = merged else { return Ok(synced) };
            self.report(&lacked_by(ours.as_ref(), &merged), &mut synced)?;
            if seen.as_ref() == Some(&merged.tip) {
                return Ok(synced);
            }

            let stale = theirs.as_ref().filter(|theirs| !purges.are_met_by(theirs));
            match remote.push(&merged.tip, stale.map(|theirs| &theirs.tip)) {
                Ok(()) => {
                    return Ok(Synced {
                        sent: lacked_by(theirs.as_ref(), &merged).len(),
                        ..synced
                    });
                }
                Err(error) if races == RACES || refusals == REFUSALS => return Err(error),
                Err(_) if refused.as_ref() == Some(&seen) => refusals += 1,
                Err(_) => (races, refusals, refused) = (races + 1, 0, Some(seen)),
            }
            // Clones that lost the same race must not all run the next one together.
            std::thread::sleep(Duration::from_millis(u64::from(std::process::id() % 97)));
        }
    }

    /// The remote's state. It is given no ref, which would keep alive what a purge drops, and whose
    /// removal would take a lock that the user's own git needs.
    fn fetch(&self, Remote { transport, name, store }: &Remote<'_>) -> Result<Option<State>> {
        let listed = transport.text(&["ls-remote", "--", name, store])?;
        let mut refs = listed.lines().filter_map(|line| line.split_once('\t'));
        let tip = refs
            .find(|(_, listed)| listed == store)
            .and_then(|(id, _)| id.to_owned().try_into().ok());
        if tip.is_some() && tip != self.tip()? {
            transport.text(&fetch_arguments(name, store))?;
        }
        self.state(tip)
    }

    fn report(&self, arrived: &BTreeSet<ObjectId>, synced: &mut Synced) -> Result<()> {
        for (blob, text) in self.records(arrived)? {
            match arrival::admit(&text) {
                Ok(_) => synced.received += 1,
                Err(refusal) => {
                    synced.skipped.push(Skipped { blob: blob.0, reason: refusal.to_string() });
                }
            }
        }
        Ok(())
    }
}

fn fetch_arguments<'a>(remote: &'a str, refspec: &'a str) -> Vec<&'a str> {
    let options = "fetch --quiet --no-prune --no-tags --no-write-fetch-head \
        --no-recurse-submodules --no-auto-gc --refmap= --";
    options.split(' ').chain([remote, refspec]).collect()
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
