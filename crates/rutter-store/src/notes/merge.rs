//! Joining two states of a store, and taking purged memories out of its history.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::record::{Change, Subject};
use rutter_core::redact::Redactor;
use rutter_core::{Digest, Record};

use super::write::{commit_header, path_of};
use super::{Notes, ObjectId, Owner, REF};
use crate::error::Result;
use crate::files;

/// The name that a commit has while it is made. No ref is left under it.
const STAGING: &str = "refs/rutter/staging";

/// A tip, and the blobs in its tree.
pub(super) struct State {
    pub(super) tip: ObjectId,
    pub(super) blobs: BTreeSet<ObjectId>,
}

/// What the purges among some records demand.
pub(super) struct Purges {
    records: BTreeSet<ObjectId>,
    /// Every other record of a purged memory, also one that its purge could not know of.
    doomed: BTreeSet<ObjectId>,
}

impl Purges {
    fn among(texts: &[(ObjectId, String)]) -> Self {
        let parsed = texts.iter().filter_map(|(id, text)| Some((id, Record::parse(text)?)));
        let (purges, others): (Vec<_>, Vec<_>) =
            parsed.partition(|(_, record)| matches!(record.change, Change::Purge { .. }));
        let keys: BTreeSet<_> = purges.iter().map(|(_, purge)| purge.subject.key()).collect();
        let doomed = others.iter().filter(|(_, record)| keys.contains(record.subject.key()));
        Self {
            doomed: doomed.map(|(id, _)| (*id).clone()).collect(),
            records: purges.iter().map(|(id, _)| (*id).clone()).collect(),
        }
    }

    /// Whether `state` has met all of them. If not, its history may hold what they drop.
    pub(super) fn are_met_by(&self, state: &State) -> bool {
        self.records.is_subset(&state.blobs) && self.doomed.is_disjoint(&state.blobs)
    }
}

impl Notes {
    pub(super) fn state(&self, tip: Option<ObjectId>) -> Result<Option<State>> {
        let blobs = self.changes(None, tip.as_ref())?.added;
        Ok(tip.map(|tip| State { tip, blobs }))
    }

    /// Moves the ref from `ours` to the union with `theirs`, less what is purged. The caller holds the lock.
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
        let blobs = &all - &purges.doomed;
        let mut parents: Vec<_> = sides().filter(|side| purges.are_met_by(side)).collect();
        if let [first, second] = parents[..] {
            if self.descends(&first.tip, &second.tip) {
                parents = vec![first];
            } else if self.descends(&second.tip, &first.tip) {
                parents = vec![second];
            }
        }
        let tip = match parents[..] {
            [only] if only.blobs == blobs => only.tip.clone(),
            _ => self.commit_of(&blobs, &parents, at)?,
        };
        let (merged, old) = (State { tip, blobs }, ours.map(|ours| &ours.tip));
        if sides().all(|side| purges.are_met_by(side)) {
            self.move_ref(old, &merged.tip)?;
        } else {
            self.start_afresh(old, &merged, at)?;
        }
        Ok((Some(merged), purges))
    }

    /// Moves the ref to `state`, and lets go of every other history.
    fn start_afresh(&self, old: Option<&ObjectId>, state: &State, at: Timestamp) -> Result<()> {
        // The log must name the new tip, for recovery, and an entry keeps both its ends alive.
        // So the ref comes to that tip from a commit that is as clean.
        let step = self.commit_of(&state.blobs, &[state], at)?;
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

    /// Ends the memory `subject`, and starts a history that never held it.
    pub(crate) fn purge(&self, subject: &Subject, at: Timestamp, wait: Duration) -> Result<()> {
        let texts = self.records(&self.changes(None, self.tip()?.as_ref())?.added)?;
        let (mut blobs, mut history) = (Vec::new(), 1);
        for (text, record) in
            texts.iter().filter_map(|(_, text)| Some((text, Record::parse(text)?)))
        {
            match record.change {
                Change::Purge { history: earlier, .. } => {
                    history = earlier.saturating_add(1).max(history);
                }
                _ if record.subject.key() == subject.key() => {
                    blobs.push(Digest::of(text.trim_end_matches('\n')));
                }
                _ => {}
            }
        }
        if !blobs.is_empty() {
            let purge = Record::new(subject.clone(), at, Change::Purge { blobs, history });
            self.append(&[Redactor::default().json(&purge)], at, wait)?;
        }
        let _lock = files::lock(&self.lock, wait)?;
        self.merge(self.state(self.tip()?)?.as_ref(), None, at).map(drop)
    }

    fn descends(&self, tip: &ObjectId, ancestor: &ObjectId) -> bool {
        self.git.text(&["merge-base", "--is-ancestor", &ancestor.0, &tip.0]).is_ok()
    }

    /// A commit of exactly `blobs`, which no ref names yet.
    fn commit_of(
        &self,
        blobs: &BTreeSet<ObjectId>,
        parents: &[&State],
        at: Timestamp,
    ) -> Result<ObjectId> {
        let mut stream =
            commit_header(STAGING, if parents.is_empty() { "Purge" } else { "Merge" }, at);
        for (verb, parent) in ["from", "merge"].iter().zip(parents) {
            let _ = writeln!(stream, "{verb} {}", parent.tip.0);
        }
        let is_new =
            |blob: &&ObjectId| parents.first().is_none_or(|first| !first.blobs.contains(blob));
        for ObjectId(id) in blobs.iter().filter(is_new) {
            let _ = writeln!(stream, "M 100644 {id} {}", path_of(id));
        }
        let _ = write!(stream, "\nget-mark :1\nreset {STAGING}\n\ndone\n");
        let said = self.git.run(&["fast-import", "--quiet", "--done"], stream.as_bytes())?;
        Ok(ObjectId(String::from_utf8_lossy(&said).trim_end().to_owned()))
    }
}
