//! Folding records into a memory.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::anchor::Fates;
use crate::record::{Change, Subject};
use crate::{Content, Digest, Evidence, Memory, MemoryId, Record, Store};

/// All the records of one memory, from every store. It is a set: order and repeats do not matter.
#[derive(Debug, Clone, Default)]
pub struct History {
    entries: BTreeMap<Digest, Entry>,
    fates: Fates,
}

#[derive(Debug, Clone)]
struct Entry {
    record: Record,
    stores: BTreeSet<Store>,
}

impl History {
    /// Adds the record that `text` holds, unless this build does not understand it.
    pub fn add(&mut self, store: Store, text: &str) {
        if let Some(record) = Record::parse(text) {
            let entry = Entry { record, stores: BTreeSet::new() };
            // A record is the same before it is stored as after, when a newline ends it.
            let digest = Digest::of(text.trim_end_matches('\n'));
            self.entries.entry(digest).or_insert(entry).stores.insert(store);
        }
    }

    /// This history in a clone where its anchors have met `fates`.
    pub fn with_fates(self, fates: Fates) -> Self {
        Self { fates, ..self }
    }

    /// What has become of its anchors.
    pub fn fates(&self) -> &Fates {
        &self.fates
    }

    /// Every id that the memory has gone by.
    pub fn ids(&self) -> BTreeSet<&MemoryId> {
        self.records().map(|record| &record.subject.id).collect()
    }

    /// How further records refer to the memory, if there is any record of it.
    pub fn subject(&self) -> Option<Subject> {
        self.records().map(|record| &record.subject).min_by_key(|subject| &subject.id).cloned()
    }

    /// The stores that hold any of it.
    pub fn stores(&self) -> BTreeSet<Store> {
        self.entries.values().flat_map(|entry| &entry.stores).copied().collect()
    }

    /// The signature of every failure that it has ever been about.
    pub fn signatures(&self) -> BTreeSet<&str> {
        let of_record = self.records().flat_map(|record| match &record.change {
            Change::Version { content, .. } => content.cues.errors.as_slice(),
            _ => &[],
        });
        of_record.map(String::as_str).collect()
    }

    /// Whether it was forgotten, which nothing undoes.
    pub fn is_forgotten(&self) -> bool {
        self.records().any(|record| matches!(record.change, Change::Forget | Change::Purge { .. }))
    }

    /// The memory as it stands, unless it was forgotten or no version of it has arrived.
    pub fn memory(&self) -> Option<Memory> {
        if self.is_forgotten() {
            return None;
        }
        let (_, entry, content) = self.heads().next()?;
        let mut content = content.clone();
        content.evidence = self.evidence(&content.evidence);
        let Subject { id, source } = self.subject()?;
        let mut memory = Memory {
            id,
            content,
            store: *entry.stores.last()?,
            source,
            created: self.records().map(first_written).min()?,
            updated: self.records().map(|record| record.at).max()?,
            reviewed: self.records().any(|record| record.change == Change::Review),
            stale: false,
            stale_because: None,
            moved_from: BTreeMap::new(),
            files: Vec::new(),
        };
        memory.meet(&self.fates);
        Some(memory)
    }

    /// The change that puts `content` in place of every version that stands now.
    pub fn revise(&self, mut content: Content) -> Change {
        // The fold gathers the evidence of all records, so only the first needs repeating.
        let (known, first) = (self.evidence(&[]), content.evidence.first().cloned());
        content.evidence.retain(|seen| first.as_ref() == Some(seen) || !known.contains(seen));
        let replaces = self.heads().map(|(digest, ..)| digest.clone()).collect();
        let created = self.records().map(first_written).min();
        Change::Version { replaces, created, content: Box::new(content) }
    }

    fn records(&self) -> impl Iterator<Item = &Record> {
        self.entries.values().map(|entry| &entry.record)
    }

    /// The versions that nothing replaces, the lowest digest first.
    fn heads(&self) -> impl Iterator<Item = (&Digest, &Entry, &Content)> {
        let replaced: HashSet<&Digest> = self
            .records()
            .flat_map(|record| match &record.change {
                Change::Version { replaces, .. } => replaces.as_slice(),
                _ => &[],
            })
            .collect();
        self.entries.iter().filter_map(move |(digest, entry)| match &entry.record.change {
            Change::Version { content, .. } if !replaced.contains(digest) => {
                Some((digest, entry, &**content))
            }
            _ => None,
        })
    }

    /// The winning version's evidence, then what other records add, the oldest first.
    fn evidence(&self, first: &[Evidence]) -> Vec<Evidence> {
        let mut records: Vec<_> = self.records().collect();
        records.sort_by_key(|record| record.at);
        let others = records.into_iter().flat_map(|record| match &record.change {
            Change::Version { content, .. } => content.evidence.as_slice(),
            Change::Confirm { evidence } => evidence,
            _ => &[],
        });
        let mut seen = HashSet::new();
        first.iter().chain(others).filter(|evidence| seen.insert(*evidence)).cloned().collect()
    }
}

fn first_written(record: &Record) -> jiff::Timestamp {
    match record.change {
        Change::Version { created: Some(created), .. } => created,
        _ => record.at,
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::SourceKey;

    fn record(id: u8, second: i64, change: Change) -> String {
        let source = Some(SourceKey::new("lesson", "one"));
        let subject = Subject { id: MemoryId::from_random([id; 16]), source };
        let at = Timestamp::from_second(second).unwrap();
        serde_json::to_string(&Record::new(subject, at, change)).unwrap()
    }

    fn titled(title: &str) -> Content {
        Content { title: title.to_owned(), ..Content::default() }
    }

    fn history<S: AsRef<str>>(records: &[S]) -> History {
        let mut history = History::default();
        for text in records {
            history.add(Store::Local, text.as_ref());
        }
        history
    }

    #[test]
    fn an_edit_wins_although_its_clock_is_behind() {
        let first = record(1, 100, Change::first(titled("old")));
        let edit = record(1, 5, history(&[&first]).revise(titled("new")));
        assert_eq!(history(&[first, edit]).memory().unwrap().content.title, "new");
    }

    #[test]
    fn an_edit_made_before_its_predecessor_was_stored_replaces_it() {
        for id in 0..20 {
            let first = record(id, 1, Change::first(titled("old")));
            let edit = record(id, 1, history(&[&first]).revise(titled("new")));
            assert_eq!(
                history(&[first + "\n", edit + "\n"]).memory().unwrap().content.title,
                "new"
            );
        }
    }

    #[test]
    fn of_concurrent_edits_the_lower_digest_wins() {
        let first = record(1, 1, Change::first(titled("old")));
        let edits = ["a", "b"].map(|title| record(1, 2, history(&[&first]).revise(titled(title))));
        let expected = if Digest::of(&edits[0]) < Digest::of(&edits[1]) { "a" } else { "b" };
        let memory = history(&[&first, &edits[0], &edits[1]]).memory().unwrap();
        assert_eq!(memory.content.title, expected);
    }

    #[test]
    fn forgetting_and_purging_beat_later_versions_from_another_clone() {
        for end in [Change::Forget, Change::Purge { blobs: Vec::new(), history: 1 }] {
            let records = [record(1, 1, end), record(2, 9, Change::first(titled("again")))];
            assert_eq!(history(&records).memory(), None);
        }
    }

    #[test]
    fn one_lesson_from_two_clones_keeps_the_evidence_of_both() {
        let records = [(2, "here"), (1, "there")].map(|(id, session)| {
            let evidence = vec![Evidence { session: session.into(), call: "c".into() }];
            record(id, 1, Change::first(Content { evidence, ..titled("lesson") }))
        });
        let memory = history(&records).memory().unwrap();
        assert_eq!(memory.id, MemoryId::from_random([1; 16]));
        assert_eq!(memory.content.sessions(), 2);
    }

    #[test]
    fn the_fold_is_the_same_in_any_order_and_with_repeats() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..100 {
            let mut records = vec![record(0, 0, Change::first(titled("first")))];
            for step in 0..random.usize(1..10) {
                let seen = history(&records[..random.usize(1..=records.len())]);
                let evidence = vec![Evidence { session: step.to_string(), call: String::new() }];
                let change = if random.bool() {
                    seen.revise(titled(&step.to_string()))
                } else {
                    Change::Confirm { evidence }
                };
                records.push(record(random.u8(..2), random.i64(0..4), change));
            }
            let expected = history(&records).memory().unwrap();
            records.push(records[0].clone());
            random.shuffle(&mut records);
            assert_eq!(history(&records).memory().unwrap(), expected);
        }
    }
}
