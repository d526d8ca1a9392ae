//! Linking a clone to the backup of its project.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use super::Stores;
use crate::backup::{Backup, Candidate, Identity, Kinship};
use crate::clones::KnownClone;
use crate::error::Result;
use crate::time_budget::TimeBudget;

impl Stores {
    /// This clone's entry, which names its backup. Git is asked only about a clone that is new, or
    /// whose git configuration has changed.
    pub(super) fn link(&self, wait: Duration) -> Result<KnownClone> {
        if let Some(known) = self.current_link() {
            return Ok(known);
        }
        let _lock = Backup::lock_list(self.project.data_dir(), wait)?;
        match self.current_link() {
            Some(known) => Ok(known),
            None => self.link_anew(self.last_link(), wait),
        }
    }

    pub(super) fn backup_of(&self, known: &KnownClone) -> Option<Backup> {
        Some(Backup::named(self.project.data_dir(), known.backup.as_ref()?))
    }

    /// The folders of deleted clones that may have been this project's, and whose backups have
    /// records that this clone lacks.
    pub fn orphaned_backups(&self) -> Result<Vec<PathBuf>> {
        Ok(self.orphans()?.iter().map(|orphan| orphan.identity.folder().to_owned()).collect())
    }

    /// Takes the user's word that this clone is the project that its remote names, even if it was
    /// unpacked from an archive. Only a person may ask for this.
    pub fn trust_remote(&self) -> Result<()> {
        let wait = TimeBudget::Command.wait();
        let mut known = self.link(wait)?;
        known.is_unpacked = false;
        let _lock = Backup::lock_list(self.project.data_dir(), wait)?;
        self.link_anew(Some(known), wait).map(drop)
    }

    /// Adds the [orphaned backups](Self::orphaned_backups) to this project's. Only a person may ask
    /// for this.
    pub fn adopt_backups(&self) -> Result<()> {
        let wait = TimeBudget::Command.wait();
        let Some(backup) = self.backup_of(&self.link(wait)?) else { return Ok(()) };
        self.orphans()?.iter().try_for_each(|orphan| backup.absorb(&orphan.backup, wait))
    }

    fn current_link(&self) -> Option<KnownClone> {
        let known = self.last_link().filter(|known| known.is_current(&self.project))?;
        self.backup_of(&known).is_none_or(|backup| backup.exists()).then_some(known)
    }

    /// Where a file system reuses inodes and keeps no times of creation, only its missing store
    /// tells a new clone from the last one in that place.
    fn last_link(&self) -> Option<KnownClone> {
        let known = KnownClone::read(&self.project)?;
        (known.last_exchange.tip.is_none() || self.project.local_store().exists()).then_some(known)
    }

    /// Finds or creates the backup. The caller holds the lock on the list of backups.
    fn link_anew(&self, last: Option<KnownClone>, wait: Duration) -> Result<KnownClone> {
        let mut known = KnownClone::new(&self.project);
        if let Some(last) = &last {
            known.is_unpacked = last.is_unpacked;
        }
        let in_use = last.as_ref().and_then(|last| last.backup.as_deref());
        known.backup = self.choose_backup(known.is_unpacked, in_use, wait)?.map(|it| it.name());
        if let Some(last) = last.filter(|last| last.backup == known.backup) {
            known.last_exchange = last.last_exchange;
        }
        known.write(&self.project)?;
        Ok(known)
    }

    fn choose_backup(
        &self,
        is_unpacked: bool,
        in_use: Option<&str>,
        wait: Duration,
    ) -> Result<Option<Backup>> {
        let Some(git) = self.project.git() else { return Ok(None) };
        let data_dir = self.project.data_dir();
        let mut identity = Identity::of(&self.project, &git)?;
        let mut candidates = Candidate::all(data_dir, &git)?;
        let is_in_use = |candidate: &Candidate| in_use == Some(&candidate.backup.name());
        if is_unpacked {
            // An archive can claim any remote and bring any history. Only a copy of the user's own
            // clone has one of the backup's records.
            let own = self.local_records()?;
            let shares_a_record = |candidate: &Candidate| {
                candidate.backup.records_from(0).is_ok_and(|saved| !saved.is_disjoint(&own))
            };
            candidates.retain(|it| is_in_use(it) || (!own.is_empty() && shares_a_record(it)));
            if !candidates.iter().any(|it| identity.kinship(it, is_in_use(it)) == Kinship::Same) {
                identity = identity.without_remote();
            }
        }

        let of_kinship = |wanted| {
            let identity = &identity;
            candidates.iter().filter(move |it| identity.kinship(it, is_in_use(it)) == wanted)
        };
        let (backup, updated) = match of_kinship(Kinship::Same).max_by_key(|it| is_in_use(it)) {
            Some(same) => {
                (same.backup.clone(), same.identity.clone().updated_from(identity.clone()))
            }
            None => (Backup::create(data_dir)?, identity.clone()),
        };
        backup.set_identity(&updated)?;
        for earlier in of_kinship(Kinship::Earlier) {
            let lock = earlier.backup.lock(wait)?;
            backup.absorb(&earlier.backup, wait)?;
            let removed = earlier.backup.remove();
            drop(lock);
            // Windows may keep a folder until the lock in it is closed.
            removed.or_else(|_| earlier.backup.remove())?;
        }
        Ok(Some(backup))
    }

    fn orphans(&self) -> Result<Vec<Candidate>> {
        let Some(git) = self.project.git() else { return Ok(Vec::new()) };
        let identity = Identity::of(&self.project, &git)?;
        let in_use: BTreeSet<_> =
            KnownClone::all(&self.project).into_iter().filter_map(|(_, it)| it.backup).collect();
        let mut candidates = Candidate::all(self.project.data_dir(), &git)?;
        candidates.retain(|candidate| {
            identity.kinship(candidate, false) != Kinship::Unrelated
                && !in_use.contains(&candidate.backup.name())
        });
        if !candidates.is_empty() {
            let own = self.local_records()?;
            candidates.retain(|it| it.backup.records_from(0).is_ok_and(|it| !it.is_subset(&own)));
        }
        Ok(candidates)
    }
}
