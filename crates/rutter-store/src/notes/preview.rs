//! Looking at a remote without changing anything, here or there.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::record::{Change, Subject};
use rutter_core::redact::Redactor;
use rutter_core::{Digest, Record};

use super::object_format::ObjectFormat;
use super::remote::Remote;
use super::sync::checked;
use super::{Notes, ObjectId, Owner, Synced};
use crate::error::{IoContext, Result};
use crate::files;
use crate::git::Git;
use crate::purged::is_purge;

/// How long a remote has to name its tip, when the user has not asked for a sync.
const PATIENCE: Duration = Duration::from_secs(3);

/// Records under their digests, which are the same in repositories of either object format.
pub(crate) type Records = BTreeMap<Digest, (ObjectId, String)>;

/// How a store stands to its remote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SyncState {
    /// Neither has a record, as far as is known.
    Empty,
    /// Both have the same records.
    InStep,
    /// The remote gave no answer, and nothing was written here since the last sync.
    InStepLastTime,
    /// This clone has records to send.
    Ahead,
    /// The remote has records that this clone has not received.
    Behind,
}

impl Notes {
    /// Compares the store with `remote`, quickly and without a prompt. With no remote, or no answer,
    /// it goes by the last sync.
    pub(crate) fn sync_state(&self, transport: &Git, remote: Option<&str>) -> Result<SyncState> {
        let ask = |name: &str| {
            Remote::all(transport, name, self.remote_ref()).ok()?.first()?.tips_within(PATIENCE)
        };
        let theirs = remote.and_then(ask);
        Ok(match (self.tip()?, theirs.as_deref()) {
            (None, None | Some([])) => SyncState::Empty,
            (Some(ours), None) if self.synced_tip().names(&ours) => SyncState::InStepLastTime,
            (Some(_), None | Some([])) => SyncState::Ahead,
            (Some(ours), Some([theirs])) if ours == *theirs => SyncState::InStep,
            (Some(ours), Some([theirs])) if self.is_descendant(&ours, theirs) => SyncState::Ahead,
            (_, Some(_)) => SyncState::Behind,
        })
    }

    /// What a sync of the records `ours` with `remote` would exchange, and the checked records that
    /// both would then have.
    pub(crate) fn preview(
        &self,
        ours: &Records,
        transport: &Git,
        remote: &str,
        at: Timestamp,
    ) -> Result<(Synced, Vec<String>)> {
        let remotes = Remote::all(transport, remote, self.remote_ref())?;
        let sides =
            remotes.iter().map(|it| self.peek(&it.attended())).collect::<Result<Vec<_>>>()?;
        let mut merged = ours.clone();
        merged.extend(sides.iter().flat_map(Clone::clone));
        drop_purged(&mut merged);

        let mut synced = Synced::default();
        for (_, (blob, text)) in merged.iter().filter(|(digest, _)| !ours.contains_key(*digest)) {
            synced.receive(blob.clone(), text, at);
        }
        for (_, theirs) in remotes.iter().zip(&sides).filter(|(remote, _)| remote.takes_pushes) {
            let unsent = merged.iter().filter(|(digest, _)| !theirs.contains_key(*digest));
            synced.send(&unsent.map(|(_, (_, text))| text.as_str()).collect::<Vec<_>>(), at);
        }
        let all = merged.values().filter_map(|(_, text)| Some(checked(text, at).ok()?.1));
        Ok((synced, all.collect()))
    }

    /// Every record of the store.
    pub(crate) fn all_records(&self) -> Result<Records> {
        self.by_digest(&self.changes(None, self.tip()?.as_ref())?.added)
    }

    /// The records of `remote`. They are fetched into a folder that is deleted afterwards.
    fn peek(&self, remote: &Remote) -> Result<Records> {
        let Some(tip) = remote.tip()? else { return Ok(Records::new()) };
        let scratch = tempfile::tempdir().io_context("write in", &std::env::temp_dir())?;
        let dir = scratch.path();
        files::make_private(dir)?;
        let redirect = |git: Git| match self.owner {
            // The project's configuration says how to reach the remote, so git has to run there.
            Owner::Project => git.with_objects_in(dir),
            Owner::Rutter => git.in_repository(dir),
        };
        let copy = Self { git: redirect(self.git.clone()), ..self.clone() };
        if self.owner == Owner::Project {
            let alternates = dir.join("info/alternates");
            files::create_dir(&dir.join("info"))?;
            let objects = self.git.dir().join("objects");
            std::fs::write(&alternates, objects.as_os_str().as_encoded_bytes())
                .io_context("write", &alternates)?;
        } else {
            ObjectFormat::of(&tip).init(&copy.git)?;
        }
        let state = copy.fetch(&remote.through(redirect), Some(tip))?;
        copy.by_digest(&state.map(|state| state.blobs).unwrap_or_default())
    }

    fn by_digest(&self, blobs: &BTreeSet<ObjectId>) -> Result<Records> {
        if blobs.is_empty() {
            return Ok(Records::new());
        }
        let records = self.records(blobs)?.into_iter();
        Ok(records.map(|(blob, text)| (Record::digest(&text), (blob, text))).collect())
    }
}

impl Synced {
    /// Adds the purge that a sync sends if `records`, which the store would have, hold `subject`.
    pub(crate) fn plan_late_purge(
        &mut self,
        subject: Subject,
        records: &mut Vec<String>,
        at: Timestamp,
    ) {
        let kept = |text: &String| Record::parse(text).filter(|record| !is_purge(record));
        if !records.iter().filter_map(kept).any(|record| record.subject.id == subject.id) {
            return;
        }
        records.retain(|text| kept(text).is_none_or(|it| it.subject.key() != subject.key()));
        let change = Change::Purge { blobs: Vec::new(), history: 1, private: false };
        let purge = Redactor::default().json(&Record::new(subject, at, change));
        if let Ok((_, text)) = checked(purge.as_str(), at) {
            self.sent += 1;
            self.outgoing.push(text.clone());
            records.push(text);
        }
    }
}

/// Leaves only the purge of each purged memory, as a merge does.
fn drop_purged(records: &mut Records) {
    let purges = records.values().filter_map(|(_, text)| Record::parse(text)).filter(is_purge);
    let keys: BTreeSet<_> = purges.map(|purge| purge.subject.key().to_owned()).collect();
    records.retain(|_, (_, text)| {
        Record::parse(text).is_none_or(|it| is_purge(&it) || !keys.contains(it.subject.key()))
    });
}
