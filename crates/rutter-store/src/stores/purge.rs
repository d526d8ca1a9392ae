//! Taking a memory's text out of everything that Rutter keeps on this machine.
//!
//! [`Place`] is the whole list. Anything new that keeps the text of memories or sessions belongs in it.

use std::collections::BTreeSet;
use std::path::Path;

use jiff::Timestamp;
use rutter_core::conversation::PurgedWords;
use rutter_core::record::{Change, Subject};
use rutter_core::redact::Redactor;
use rutter_core::{Digest, History, MemoryId, Record, Store, Traces};

use super::Stores;
use crate::backup::Backup;
use crate::clones::KnownClone;
use crate::conversations::Conversations;
use crate::error::Result;
use crate::files;
use crate::handoffs::Handoffs;
use crate::journal::Journal;
use crate::lock::Lock;
use crate::project::Project;
use crate::purged::{Purged, is_purge};
use crate::sessions::Sessions;
use crate::suggestions::SuggestionsFile;
use crate::time_budget::TimeBudget;

/// How far a purge goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PurgeScope {
    /// Every place, for a person who asked.
    Everything,
    /// Every place but the team's store, now and later, for an agent that asked.
    AllButTeam,
    /// The memory's own records in this user's stores. A hook that has masked a secret elsewhere
    /// must not erase other sessions' lines for a shared word, or rewrite the team's history.
    PrivateRecords,
}

impl PurgeScope {
    fn spares_team(self) -> bool {
        self != Self::Everything
    }
}

/// A place that can hold the text of a memory.
#[derive(Debug, Clone, Copy)]
enum Place {
    /// The prompts, remarks and calls of sessions.
    Journals,
    /// Where sessions left their work.
    Handoffs,
    /// The history with its index, and what a later backfill would add to it.
    Conversations,
    /// The lessons that are not proven.
    Suggestions,
    /// The activity log, with the cues of injections, and the logs in the data folder.
    Logs,
    /// The pages of rules that sessions are still to be given.
    SessionState,
    /// The daemon's rules, Ollama's vectors and the states of anchors.
    Caches,
    /// The stores with their git objects, and what a repair has set aside of them.
    Stores,
    /// The backups of `local` stores.
    Backups,
    /// The search index, and the cache of guards.
    Index,
}

impl Place {
    /// The stores come after the places that are searched by the memory's words. If a purge is
    /// interrupted before them, those words are still known when it is run again.
    const ALL: [Self; 10] = [
        Self::Journals,
        Self::Handoffs,
        Self::Conversations,
        Self::Suggestions,
        Self::Logs,
        Self::SessionState,
        Self::Caches,
        Self::Stores,
        Self::Backups,
        Self::Index,
    ];

    fn is_within(self, scope: PurgeScope) -> bool {
        scope != PurgeScope::PrivateRecords
            || matches!(self, Self::Caches | Self::Stores | Self::Backups | Self::Index)
    }
}

/// One purge.
struct Purge<'a> {
    subject: &'a Subject,
    /// Every id that the memory has had.
    ids: BTreeSet<&'a MemoryId>,
    scope: PurgeScope,
    traces: Traces,
    /// The stores of the project in which it was asked for.
    here: &'a Stores,
    /// Those of them that hold the memory.
    holders: BTreeSet<Store>,
    /// This project's backup, and any other that has the memory.
    backups: Vec<Backup>,
    /// This clone, and the others that have the same memories.
    clones: Vec<Project>,
    /// Those clones, and for a memory of the `user` or `machine` store every other project.
    readers: Vec<Project>,
    at: Timestamp,
}

impl Stores {
    /// Removes the memory `subject`, whose records are `history`, from every place that can hold its
    /// text. Returns the projects that could see it, whose rules files are the caller's to rewrite.
    ///
    /// A place that cannot be cleared does not keep the others from it, and the first error is returned.
    pub fn purge(
        &self,
        subject: &Subject,
        history: &History,
        scope: PurgeScope,
        at: Timestamp,
    ) -> Result<Vec<Project>> {
        let purge = Purge::new(self, subject, history, scope, at)?;
        let places = Place::ALL.into_iter().filter(|place| place.is_within(scope));
        for_each(places, |place| purge.clear(place))?;
        Ok(purge.readers)
    }

    /// Purges from the `team` store the memories that this user shared, and then purged in a clone
    /// that had not pulled them yet. Returns whether there were any.
    pub(super) fn purge_late_arrivals(&self, at: Timestamp) -> Result<bool> {
        let mut purged = self.purged_by_person()?;
        if !purged.is_empty() {
            let in_team = self.ids_in_team()?;
            purged.retain(|subject| in_team.contains(&subject.id));
        }
        for_each(&purged, |subject| {
            self.purge_stores(&[Store::Team].into(), subject, PurgeScope::Everything, at)
        })?;
        Ok(!purged.is_empty())
    }

    /// The memories that a person has purged from the `local` store.
    pub(super) fn purged_by_person(&self) -> Result<Vec<Subject>> {
        let local = self.local_records()?;
        let records = local.iter().filter_map(|text| Record::parse(text));
        let purges = records.filter(|it| matches!(it.change, Change::Purge { private: false, .. }));
        Ok(purges.map(|purge| purge.subject).collect())
    }

    /// The ids of the memories in the `team` store that have not been purged from it.
    fn ids_in_team(&self) -> Result<BTreeSet<MemoryId>> {
        let Ok(team) = self.notes(Store::Team) else { return Ok(BTreeSet::new()) };
        let texts = team.texts(&team.find_blobs()?)?;
        let records = texts.iter().filter_map(|text| Record::parse(text));
        Ok(records.filter(|record| !is_purge(record)).map(|record| record.subject.id).collect())
    }

    fn purge_stores(
        &self,
        stores: &BTreeSet<Store>,
        subject: &Subject,
        scope: PurgeScope,
        at: Timestamp,
    ) -> Result<()> {
        for (&source, notes) in self.sources.iter().filter(|(it, _)| stores.contains(&it.store())) {
            // The next sync would send a record that a plain fetch has hidden.
            if source.store() == Store::Team {
                notes.recover(at)?;
            }
            // A record that cannot be read now could be the memory's.
            self.repair_if_damaged(source, at)?;
            notes.purge(subject, scope.spares_team(), at, TimeBudget::Command.wait())?;
            notes.remove_leftovers()?;
        }
        self.log_local_tip();
        Ok(())
    }
}

impl<'a> Purge<'a> {
    fn new(
        here: &'a Stores,
        subject: &'a Subject,
        history: &'a History,
        scope: PurgeScope,
        at: Timestamp,
    ) -> Result<Self> {
        let project = &here.project;
        let own_backup = KnownClone::read(project).and_then(|known| known.backup);
        let ids = history.ids();
        // Other projects can learn the same lesson, so it is the id that shows a copy of this one.
        let is_copy = |text: &String| {
            Record::parse(text).is_some_and(|record| ids.contains(&record.subject.id))
        };
        let mut backups = Vec::new();
        for backup in Backup::all(project.data_dir()) {
            if Some(backup.name()) == own_backup || backup.records_from(0)?.iter().any(is_copy) {
                backups.push(backup);
            }
        }

        let mut clones = vec![project.clone()];
        let mut others = vec![Project::of_daemon(project.data_dir())];
        for (other, known) in KnownClone::all(project) {
            let is_clone = backups.iter().any(|backup| Some(backup.name()) == known.backup);
            if is_clone { &mut clones } else { &mut others }.push(other);
        }
        let mut holders = history.holders();
        holders.retain(|&store| store != Store::Team || !scope.spares_team());
        let mut readers = clones.clone();
        if holders.contains(&Store::User) || holders.contains(&Store::Machine) {
            readers.append(&mut others);
            let roots = Sessions::new(project).project_roots();
            readers.extend(roots.iter().map(|root| project.discover_other(root)));
        }
        let traces = Traces::of(history.versions().into_iter().map(|(_, content)| content));
        let clones = distinct(clones);
        let readers = distinct(readers);
        Ok(Self { subject, ids, scope, traces, here, holders, backups, clones, readers, at })
    }

    fn clear(&self, place: Place) -> Result<()> {
        let wait = TimeBudget::Command.wait();
        match place {
            Place::Journals => self.in_each_state(|project| {
                Journal::remove_old_queue(project)?;
                Journal::all(project).iter().try_for_each(|journal| journal.erase(&self.traces))
            }),
            Place::Handoffs => {
                self.in_each_state(|project| Handoffs::new(project).erase(&self.traces))
            }
            Place::Conversations => self.in_each_state(|project| {
                let words = PurgedWords::new(&self.traces, self.at);
                Conversations::new(project, TimeBudget::Command).purge(&words)
            }),
            Place::Suggestions => self.in_each_state(|project| {
                let _lock = Lock::Learning.take(project, wait)?;
                SuggestionsFile::new(project).erase(&self.traces)
            }),
            Place::Logs => {
                self.clear_logs(self.here.project.data_dir())?;
                self.in_each_state(|project| self.clear_logs(&project.state_dir()))
            }
            Place::SessionState => for_each(&self.readers, |project| {
                Sessions::new(project).drop_pages_with(&self.traces)
            }),
            Place::Caches => self.in_each_state(|project| self.clear_caches(&project.state_dir())),
            Place::Stores => self.clear_stores(),
            Place::Backups => {
                // This gives the project's own backup the store's record of the purge.
                let exchanged = self.here.exchange_with_backup(self.at, TimeBudget::Command);
                for_each(&self.backups, |backup| self.clear_backup(backup)).and(exchanged)
            }
            Place::Index => self.in_each_state(|project| self.here.of_other(project).clear_index()),
        }
    }

    fn in_each_state(&self, clear: impl Fn(&Project) -> Result<()>) -> Result<()> {
        for_each(self.readers.iter().filter(|project| project.state_dir().is_dir()), clear)
    }

    /// A log keeps its lines, so that the figures of `rutter stats` stay right.
    fn clear_logs(&self, folder: &Path) -> Result<()> {
        let is_log = |path: &Path| path.extension().is_some_and(|it| it == "log" || it == "old");
        for_each(files::list(folder).filter(|path| is_log(path)), |path| {
            files::overwrite_lines(&path, |line| self.traces.removed_from(line))
        })
    }

    fn clear_caches(&self, state_dir: &Path) -> Result<()> {
        let id = self.subject.id.as_str();
        for path in files::list(&state_dir.join("daemon")) {
            files::overwrite_lines(&path, |line| line.contains(id).then(String::new))?;
        }
        files::erase_lines_with(&state_dir.join("anchors.jsonl"), &self.traces)?;
        // A vector can give away much of its text, and is filed under nothing but a digest.
        files::remove(&state_dir.join("vectors"))
    }

    fn clear_stores(&self) -> Result<()> {
        self.here.purge_stores(&self.holders, self.subject, self.scope, self.at)?;
        let of_a_clone = BTreeSet::from([Store::Local, Store::Team]);
        let is_only_the_users = self.holders.is_disjoint(&of_a_clone);
        for_each(self.clones.iter().skip(1).filter(|_| !is_only_the_users), |clone| {
            let stores = self.here.of_other(clone);
            // The memory may have been shared from that clone alone.
            let is_shared = self.holders.contains(&Store::Team)
                || !self.scope.spares_team()
                    && stores.ids_in_team()?.iter().any(|id| self.ids.contains(id));
            let holders = if is_shared { &of_a_clone } else { &[Store::Local].into() };
            stores.purge_stores(holders, self.subject, self.scope, self.at)
        })
    }

    /// The record of the purge reaches the clones that could not be found, when they are next used.
    fn clear_backup(&self, backup: &Backup) -> Result<()> {
        let _lock = backup.lock(TimeBudget::Command.wait())?;
        let purged = [self.subject.key().to_owned()].into_iter().collect::<Purged>();
        let records = backup.records_from(0)?;
        let blobs: Vec<_> =
            records.iter().filter(|it| purged.removes(it)).map(Digest::of).collect();
        if !blobs.is_empty() {
            let change = Change::Purge { blobs, history: 1, private: self.scope.spares_team() };
            let record = Record::new(self.subject.clone(), self.at, change);
            backup.append([Redactor::default().json(&record).as_str()])?;
        }
        backup.erase(&purged)
    }
}

/// Clears every item, and returns the first error.
fn for_each<T>(items: impl IntoIterator<Item = T>, clear: impl Fn(T) -> Result<()>) -> Result<()> {
    let results: Vec<_> = items.into_iter().map(clear).collect();
    results.into_iter().collect()
}

fn distinct(mut projects: Vec<Project>) -> Vec<Project> {
    let mut seen = BTreeSet::new();
    projects.retain(|project| seen.insert(project.key()));
    projects
}
