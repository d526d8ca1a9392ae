//! Merging two states of a store, and removing purged memories from its git history.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::Record;
use rutter_core::record::{Change, Subject};
use rutter_core::redact::Redactor;

use super::write::path_of;
use super::{Notes, ObjectId, Owner, REF};
use crate::error::Result;
use crate::files;
use crate::purged::{Purged, is_purge};

/// The temporary ref on which `git fast-import` builds a commit. It is reset before git ends.
const STAGING: &str = "refs/rutter/staging";

/// A tip, and the blobs in its tree.
pub(super) struct State {
    pub(super) tip: ObjectId,
    pub(super) blobs: BTreeSet<ObjectId>,
}

/// The purges among a set of records, and the records that they remove.
pub(super) struct Purges {
    /// The purge records themselves.
    records: BTreeSet<ObjectId>,
    /// Every other record of a purged memory, including any that the purging clone did not have.
    purged: BTreeSet<ObjectId>,
}

impl Purges {
    fn among(texts: &[(ObjectId, String)]) -> Self {
        let parsed: Vec<_> =
            texts.iter().filter_map(|(id, text)| Some((id, Record::parse(text)?))).collect();
        let purged = Purged::by_parsed(parsed.iter().map(|(_, record)| record));
        let ids_where = |is_wanted: &dyn Fn(&Record) -> bool| {
            let wanted = parsed.iter().filter(|(_, record)| is_wanted(record));
            wanted.map(|(id, _)| (*id).clone()).collect()
        };
        Self {
            records: ids_where(&is_purge),
            purged: ids_where(&|record| purged.removes_parsed(record)),
        }
    }

    /// Whether `state` has applied every purge. If not, its commits may still hold purged records.
    pub(super) fn are_applied_in(&self, state: &State) -> bool {
        self.records.is_subset(&state.blobs) && self.purged.is_disjoint(&state.blobs)
    }
}

impl Notes {
    pub(super) fn state(&self, tip: Option<ObjectId>) -> Result<Option<State>> {
        let blobs = self.changes(None, tip.as_ref())?.added;
        Ok(tip.map(|tip| State { tip, blobs }))
    }

    /// Moves the ref from `ours` to the union of `ours` and `theirs`, without the purged records.
    /// The caller holds the lock.
    pub(super) fn merge(
        &self,
        ours: Option<&State>,
        theirs: Option<&State>,
        at: Timestamp,
    ) -> Result<(Option<State>, Purges)> {
        let sides = || ours.into_iter().chain(theirs);
        let all: BTreeSet<_> = sides().flat_map(|side| &side.blobs).cloned().collect();
        let purges = Purges::among(&self.records(&all)?);
        if sides().next().is_none() {
            return Ok((None, purges));
        }
        let blobs = &all - &purges.purged;
        // A side that may hold purged records must not become an ancestor of the result.
        let mut parents: Vec<_> = sides().filter(|side| purges.are_applied_in(side)).collect();
        if let [first, second] = parents[..] {
            if self.is_descendant(&first.tip, &second.tip) {
                parents = vec![first];
            } else if self.is_descendant(&second.tip, &first.tip) {
                parents = vec![second];
            }
        }
        let tip = match parents[..] {
            [only] if only.blobs == blobs => only.tip.clone(),
            _ => self.create_commit(&blobs, &parents, at)?,
        };
        let merged = State { tip, blobs };
        let old = ours.map(|ours| &ours.tip);
        if sides().all(|side| purges.are_applied_in(side)) {
            self.move_ref(old, &merged.tip)?;
        } else {
            self.drop_blobs(&purges.purged, old, &merged, at)?;
        }
        Ok((Some(merged), purges))
    }

    /// Moves the ref to `state`, and deletes the `purged` blobs. Once the ref has moved nothing else
    /// names them, so they are listed in a file until they are gone.
    fn drop_blobs(
        &self,
        purged: &BTreeSet<ObjectId>,
        old: Option<&ObjectId>,
        state: &State,
        at: Timestamp,
    ) -> Result<()> {
        let list = self.unfinished_purge();
        let mut blobs: BTreeSet<ObjectId> = files::read_json(&list).unwrap_or_default();
        blobs.extend(purged.iter().cloned());
        files::replace_json(&list, &blobs)?;
        self.replace_history(old, state, at)?;
        if self.owner == Owner::Project {
            self.erase_blobs(&blobs)?;
        }
        files::remove(&list)
    }

    fn unfinished_purge(&self) -> PathBuf {
        self.lock.with_extension("purging.json")
    }

    /// Moves the ref to `state`, and makes every other commit unreachable.
    pub(super) fn replace_history(
        &self,
        old: Option<&ObjectId>,
        state: &State,
        at: Timestamp,
    ) -> Result<()> {
        // Recovery needs a reflog entry for the new tip, but an entry also keeps the previous tip
        // from being pruned. The ref therefore moves by way of a commit with no purged records.
        let step = self.create_commit(&state.blobs, &[state], at)?;
        self.move_ref(old, &step)?;
        self.clear_logs()?;
        self.move_ref(Some(&step), &state.tip)?;
        self.log_tip()?;
        // The project's own repository can hold unreachable objects that its user still wants.
        if self.owner == Owner::Rutter {
            self.git.text(&["gc", "--prune=now", "--quiet"])?;
        }
        Ok(())
    }

    fn move_ref(&self, from: Option<&ObjectId>, to: &ObjectId) -> Result<()> {
        if from == Some(to) {
            return Ok(());
        }
        self.update_ref(REF, &[&to.0, from.map_or("", |from| &from.0)])
    }

    /// Removes the memory `subject`, and starts a new git history that has none of its records.
    /// A `private` purge is never repeated in the team's store.
    pub(crate) fn purge(
        &self,
        subject: &Subject,
        private: bool,
        at: Timestamp,
        wait: Duration,
    ) -> Result<()> {
        let all = self.changes(None, self.tip()?.as_ref())?.added;
        let mut blobs = Vec::new();
        // Each purge numbers the git history that it starts, one higher than any before it.
        let mut history = 1;
        for (_, text) in self.records(&all)? {
            let Some(record) = Record::parse(&text) else { continue };
            if let Change::Purge { history: earlier, .. } = record.change {
                history = earlier.saturating_add(1).max(history);
            } else if record.subject.key() == subject.key() {
                blobs.push(Record::digest(&text));
                // These tell the clone that shared the memory that its own versions are meant too.
                if let Change::Version { replaces, .. } = record.change {
                    blobs.extend(replaces);
                }
            }
        }
        if !blobs.is_empty() {
            let purge = Record::new(subject.clone(), at, Change::Purge { blobs, history, private });
            self.append(&[Redactor::default().json(&purge)], at, wait)?;
        }
        self.apply_purges(at, wait)
    }

    /// Drops the records that the store's own purges remove, and finishes an interrupted purge.
    pub(crate) fn apply_purges(&self, at: Timestamp, wait: Duration) -> Result<()> {
        let _lock = files::lock(&self.lock, wait)?;
        let ours = self.state(self.tip()?)?;
        match self.merge(ours.as_ref(), None, at)? {
            (Some(state), _) if self.unfinished_purge().exists() => {
                self.drop_blobs(&BTreeSet::new(), Some(&state.tip), &state, at)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn is_descendant(&self, tip: &ObjectId, ancestor: &ObjectId) -> bool {
        self.git.text(&["merge-base", "--is-ancestor", &ancestor.0, &tip.0]).is_ok()
    }

    /// Creates a commit whose tree has exactly `blobs`. No ref points at it yet.
    pub(super) fn create_commit(
        &self,
        blobs: &BTreeSet<ObjectId>,
        parents: &[&State],
        at: Timestamp,
    ) -> Result<ObjectId> {
        let message = if parents.is_empty() { "Purge" } else { "Merge" };
        let mut stream = self.signature().commit_header(STAGING, message, at);
        for (verb, parent) in ["from", "merge"].iter().zip(parents) {
            let _ = writeln!(stream, "{verb} {}", parent.tip.0);
        }
        let is_new =
            |blob: &&ObjectId| parents.first().is_none_or(|first| !first.blobs.contains(blob));
        for ObjectId(id) in blobs.iter().filter(is_new) {
            let _ = writeln!(stream, "M 100644 {id} {}", path_of(id));
        }
        let _ = write!(stream, "\nget-mark :1\nreset {STAGING}\n\ndone\n");
        let output = self.git.run(&["fast-import", "--quiet", "--done"], stream.as_bytes())?;
        Ok(ObjectId(String::from_utf8_lossy(&output).trim_end().to_owned()))
    }
}
