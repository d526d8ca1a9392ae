//! Keeping the `local` store and its backup the same, in both directions.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use rutter_core::redact::Redacted;

use super::Stores;
use crate::backup::Backup;
use crate::clones::{Exchange, KnownClone};
use crate::error::{Error, Result};
use crate::notes::Notes;
use crate::purged::Purged;
use crate::source::Source;
use crate::time_budget::TimeBudget;

/// The most that a hook moves itself: records of the store, and bytes of the backup.
const HOOK_RECORDS: usize = 2000;
const HOOK_BYTES: u64 = 1 << 20;

/// A hook has other locks to wait for after this one.
const HOOK_WAIT: Duration = Duration::from_secs(1);

impl Stores {
    /// Gives the `local` store the records that only its backup has, and the other way round. That
    /// fills a new clone, and backs up what an earlier release wrote. Unless one of them has changed,
    /// this takes no lock and starts no process.
    pub fn exchange_with_backup(&self, at: Timestamp, budget: TimeBudget) -> Result<()> {
        if self.project.is_daemon() {
            return Ok(());
        }
        let known = self.link(wait(budget))?;
        let Some(backup) = self.backup_of(&known) else { return Ok(()) };
        if known.last_exchange == self.position(&backup)? {
            return Ok(());
        }
        let _lock = backup.lock(wait(budget))?;
        self.exchange(&backup, &mut self.reread(known), at, budget)
    }

    /// An exchange compares only what is new, so it does not notice a line that was damaged later.
    pub(super) fn compare_all_with_backup(&self, at: Timestamp) -> Result<()> {
        let Some(known) = KnownClone::read(&self.project) else { return Ok(()) };
        let Some(backup) = self.backup_of(&known) else { return Ok(()) };
        let _lock = backup.lock(TimeBudget::Command.wait())?;
        let mut known = self.reread(known);
        known.last_exchange = Exchange::default();
        self.exchange(&backup, &mut known, at, TimeBudget::Command)
    }

    /// Adds `records` to the `local` store and to its backup. A backup that cannot be written must
    /// not fail the write, and a later exchange makes up for it.
    pub(super) fn append_local(
        &self,
        records: &[Redacted],
        at: Timestamp,
        budget: TimeBudget,
    ) -> Result<()> {
        let prepare = || {
            let known = self.link(wait(budget)).ok()?;
            let backup = self.backup_of(&known)?;
            let lock = backup.lock(wait(budget)).ok()?;
            let mut known = self.reread(known);
            let is_in_step = self.exchange(&backup, &mut known, at, budget).is_ok();
            Some((backup, is_in_step.then_some(known), lock))
        };
        let prepared = prepare();
        self.local().append(records, at, budget.wait())?;
        if let Some((backup, known, _lock)) = prepared
            && backup.append(records.iter().map(Redacted::as_str)).is_ok()
            && let Some(mut known) = known
        {
            let _ = self.note_position(&backup, &mut known);
        }
        Ok(())
    }

    /// Every record of the `local` store that can be read.
    pub(super) fn local_records(&self) -> Result<BTreeSet<String>> {
        self.local().texts(&self.local().find_blobs()?)
    }

    pub(super) fn local(&self) -> &Notes {
        &self.sources[&Source::Local]
    }

    /// The caller holds the lock of `backup`.
    fn exchange(
        &self,
        backup: &Backup,
        known: &mut KnownClone,
        at: Timestamp,
        budget: TimeBudget,
    ) -> Result<()> {
        let now = self.position(backup)?;
        let last = &known.last_exchange;
        if now == *last {
            return Ok(());
        }
        let local = self.local();
        // While both sides have only grown, it is enough to compare what they have gained.
        let (blobs, offset) = match local.changes(last.tip.as_ref(), now.tip.as_ref()) {
            Ok(changes) if !changes.has_removals && last.backup_size <= now.backup_size => {
                (changes.added, last.backup_size)
            }
            _ => (local.changes(None, now.tip.as_ref())?.added, 0),
        };
        let is_much = blobs.len() > HOOK_RECORDS || now.backup_size - offset > HOOK_BYTES;
        if is_much && budget != TimeBudget::Command {
            return Err(Error::TooMuchForAHook);
        }

        let stored = local.texts(&blobs)?;
        let saved = backup.records_from(offset)?;
        let purged = Purged::by(stored.union(&saved));
        let is_kept = |record: &&String| !purged.removes(record);
        backup.append(stored.difference(&saved).filter(is_kept).map(String::as_str))?;
        let incoming: Vec<_> = saved.difference(&stored).filter(is_kept).collect();
        if !incoming.is_empty() {
            local.append(&incoming, at, budget.wait())?;
        }
        if !purged.is_empty() {
            backup.erase(&purged)?;
            local.apply_purges(at, budget.wait())?;
        }
        self.log_local_tip();
        self.note_position(backup, known)
    }

    /// Another process of this clone may have made an exchange while this one waited for the lock.
    fn reread(&self, known: KnownClone) -> KnownClone {
        KnownClone::read(&self.project).filter(|new| new.backup == known.backup).unwrap_or(known)
    }

    fn position(&self, backup: &Backup) -> Result<Exchange> {
        Ok(Exchange { tip: self.local().tip()?, backup_size: backup.size() })
    }

    fn note_position(&self, backup: &Backup, known: &mut KnownClone) -> Result<()> {
        known.last_exchange = self.position(backup)?;
        known.write(&self.project)
    }
}

fn wait(budget: TimeBudget) -> Duration {
    if budget == TimeBudget::Command { budget.wait() } else { HOOK_WAIT }
}
