//! The one retrieval path: exact cues first, then words.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, btree_map};

use jiff::Timestamp;
use rutter_core::recall::{Cue, Facts, Hit, Intent, relevance, terms};
use rutter_core::{Content, Memory};
use rutter_store::{Address, Index};

use crate::Result;

/// Which memories may be found.
pub(crate) type Admits<'a> = &'a dyn Fn(&Facts) -> bool;

/// One search.
pub(crate) struct Retriever<'a> {
    index: &'a Index,
    now: Timestamp,
    hits: BTreeMap<Address, Hit>,
}

impl<'a> Retriever<'a> {
    pub(crate) fn new(index: &'a Index, now: Timestamp) -> Self {
        Self { index, now, hits: BTreeMap::new() }
    }

    /// The best `limit` memories for `cue`, the best first. Age only decides between equals.
    pub(crate) fn find(mut self, cue: &Cue, limit: usize, admits: Admits<'_>) -> Result<Vec<Hit>> {
        self.by_keys(cue, limit, admits)?;
        self.by_jobs(cue, limit, admits)?;
        self.by_words(cue, limit, admits)?;
        let now = self.now;
        let freshness = |hit: &Hit| Facts::of(&hit.memory).freshness(now);
        let mut hits: Vec<_> = self.hits.into_values().filter(|hit| hit.score > 0.0).collect();
        hits.sort_by(|a, b| {
            b.score.total_cmp(&a.score).then(freshness(b).total_cmp(&freshness(a)))
        });
        hits.truncate(limit);
        Ok(hits)
    }

    fn by_keys(&mut self, cue: &Cue, limit: usize, admits: Admits<'_>) -> Result<()> {
        for key in cue.keys() {
            let mut filed = self.index.filed_under(&key)?;
            filed.retain(|(_, facts)| admits(facts));
            filed.sort_by_key(|(_, facts)| Reverse(facts.updated));
            let mut found = 0;
            for (address, _) in filed {
                let score =
                    self.consider(address, |content| relevance::exact(&key, cue, content))?;
                found += usize::from(score > 0.0);
                if found == limit {
                    break;
                }
            }
        }
        Ok(())
    }

    fn by_jobs(&mut self, cue: &Cue, limit: usize, admits: Admits<'_>) -> Result<()> {
        for job in &cue.jobs {
            for found in self.index.search(&terms::of(job), limit, admits)? {
                self.consider(found.address, |content| relevance::job(job, content))?;
            }
        }
        Ok(())
    }

    fn by_words(&mut self, cue: &Cue, limit: usize, admits: Admits<'_>) -> Result<()> {
        let words = terms::of(&cue.text);
        if words.is_empty() {
            return Ok(());
        }
        let matches = self.index.search(&words, limit, admits)?;
        let (index, size) = (self.index, self.index.size());
        let asked: BTreeSet<String> = words.into_iter().collect();
        let weight =
            |term: &str| relevance::weight(term, index.holders(term).unwrap_or(size), size);
        let overlap = |content: &Content| relevance::overlap(&asked, cue.intent, content, weight);
        let Some(best) = matches.first() else { return Ok(()) };
        match cue.intent {
            Intent::Passing => {
                for found in &matches {
                    self.consider(found.address, overlap)?;
                }
            }
            // BM25 gives the best order and no scale, so the first answer's overlap sets the scale.
            Intent::Question => {
                let top = self.memory(best.address)?.map_or(0.0, |memory| overlap(&memory.content));
                for found in &matches {
                    self.consider(found.address, |_| {
                        relevance::behind(top.max(0.01), found.rank / best.rank)
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Scores the memory at `address`, which keeps the best of its scores.
    fn consider(&mut self, address: Address, score: impl FnOnce(&Content) -> f32) -> Result<f32> {
        let Some(score) = self.memory(address)?.map(|memory| score(&memory.content)) else {
            return Ok(0.0);
        };
        self.hits.entry(address).and_modify(|hit| hit.score = hit.score.max(score));
        Ok(score)
    }

    fn memory(&mut self, address: Address) -> Result<Option<&Memory>> {
        let hit = match self.hits.entry(address) {
            btree_map::Entry::Occupied(entry) => Some(entry.into_mut()),
            btree_map::Entry::Vacant(entry) => {
                self.index.memory(address)?.map(|memory| entry.insert(Hit { memory, score: 0.0 }))
            }
        };
        Ok(hit.map(|hit| &hit.memory))
    }
}
