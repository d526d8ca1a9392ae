//! The one retrieval path: candidates by exact cues, by words and by meaning, then one score each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, btree_map};

use jiff::Timestamp;
use rutter_core::Memory;
use rutter_core::recall::fusion::{self, Signals};
use rutter_core::recall::vector::Vector;
use rutter_core::recall::{Cue, Hit, Intent, Key, Metadata, relevance, terms};
use rutter_store::{Address, Index, Model};

use crate::{Engine, Result};

/// The least number of candidates that words, and meaning, each put forward for a question.
const QUESTION_POOL: usize = 30;

/// Unasked, only so many of the rarest words are searched for.
const UNPROMPTED_TERMS: usize = 16;

/// An identifier that more memories than this mention is the language's, and no cue.
const COMMON_NAME: usize = 8;

/// Which memories may be found.
pub(crate) type Admits<'a> = &'a dyn Fn(Address, &Metadata) -> bool;

/// A memory that may concern the cue.
pub(crate) struct Candidate {
    pub(crate) memory: Memory,
    pub(crate) signals: Signals,
    vector: Option<Vector>,
}

impl Candidate {
    pub(crate) fn new(memory: Memory, vector: Option<Vector>, now: Timestamp) -> Self {
        let freshness = Metadata::of(&memory).freshness(now);
        Self {
            signals: Signals { freshness, stale: memory.stale, ..Signals::default() },
            memory,
            vector,
        }
    }
}

/// One search.
pub(crate) struct Retriever<'a> {
    engine: &'a Engine,
    index: &'a Index,
    cue: &'a Cue,
    admits: Admits<'a>,
    candidates: BTreeMap<Address, Candidate>,
}

impl<'a> Retriever<'a> {
    pub(crate) fn new(
        engine: &'a Engine,
        index: &'a Index,
        cue: &'a Cue,
        admits: Admits<'a>,
    ) -> Self {
        Self { engine, index, cue, admits, candidates: BTreeMap::new() }
    }

    /// The best `limit` memories, the best first.
    pub(crate) fn find(self, limit: usize) -> Result<Vec<Hit>> {
        let cue = self.cue;
        Ok(rank(cue, self.gather(limit, &[])?, limit))
    }

    /// The memories among which the best `limit` are, and those at `also`.
    pub(crate) fn gather(mut self, limit: usize, also: &[Address]) -> Result<Vec<Candidate>> {
        also.iter().try_for_each(|&address| self.candidate(address).map(drop))?;
        self.by_keys(limit)?;
        self.by_jobs(limit)?;
        if !self.cue.text.is_empty() {
            self.by_text(if self.cue.intent == Intent::Question {
                limit.max(QUESTION_POOL)
            } else {
                limit
            })?;
        }
        Ok(self.candidates.into_values().collect())
    }

    fn by_keys(&mut self, limit: usize) -> Result<()> {
        let cue = self.cue;
        for key in cue.keys() {
            let mut filed = self.index.with_key(&key)?;
            if filed.len() > COMMON_NAME && cue.is_incidental(&key) {
                continue;
            }
            filed.retain(|(address, facts)| (self.admits)(*address, facts));
            filed.sort_by_key(|(_, facts)| (facts.is_background, Reverse(facts.updated)));
            let mut found = 0;
            for (address, _) in filed {
                found += usize::from(self.by_key(address, &key)?);
                if found >= limit {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Whether the memory at `address` does match, as one filed under a glob's folder need not.
    fn by_key(&mut self, address: Address, key: &Key) -> Result<bool> {
        let cue = self.cue;
        let Some(Candidate { memory, signals, .. }) = self.candidate(address)? else {
            return Ok(false);
        };
        let score = relevance::exact(key, cue, &memory.content);
        signals.exact = signals.exact.max(score);
        Ok(score > 0.0)
    }

    fn by_jobs(&mut self, limit: usize) -> Result<()> {
        for job in &self.cue.jobs {
            for address in self.index.by_terms(&terms::of(&job.name))?.best(limit, self.admits) {
                if let Some(Candidate { memory, signals, .. }) = self.candidate(address)? {
                    signals.exact = signals.exact.max(relevance::job(job, &memory.content));
                }
            }
        }
        Ok(())
    }

    fn by_text(&mut self, pool: usize) -> Result<()> {
        let (cue, index) = (self.cue, self.index);
        let weights = Weights { index, known: BTreeMap::new().into() };
        let mut words = terms::of(&cue.text);
        let asked: BTreeSet<String> = words.iter().cloned().collect();
        if cue.intent == Intent::Unprompted {
            words = asked.iter().filter(|term| weights.doc_freq(term) > 0).cloned().collect();
            words.sort_by_key(|term| weights.doc_freq(term));
            words.truncate(UNPROMPTED_TERMS);
        }
        let ranking = index.by_terms(&words)?;
        let mut found = ranking.best(pool, self.admits);

        let model = self.engine.stores.model().filter(|model| index.is_embedded_by(model));
        let meaning = model.and_then(|model: &Model| {
            model.embed(&cue.text, |word| {
                terms::of(word).first().map_or(0.0, |term| weights.of(term))
            })
        });
        if let Some(meaning) = &meaning {
            found.extend(index.by_signs(meaning)?.best(pool, self.admits));
        }
        found.into_iter().try_for_each(|address| self.candidate(address).map(drop))?;

        for (&address, Candidate { memory, signals, vector }) in &mut self.candidates {
            signals.bm25 = ranking.of(address);
            if relevance::is_found_by_text(cue.intent, &memory.content) {
                let cosine = meaning.as_ref().zip(vector.as_ref()).and_then(|(a, b)| a.cosine(b));
                signals.meaning = cosine.unwrap_or_default();
                if signals.bm25 > 0.0 {
                    signals.keywords =
                        relevance::keyword_score(&asked, cue.intent, &memory.content, |term| {
                            weights.of(term)
                        });
                }
            }
        }
        Ok(())
    }

    fn candidate(&mut self, address: Address) -> Result<Option<&mut Candidate>> {
        Ok(match self.candidates.entry(address) {
            btree_map::Entry::Occupied(entry) => Some(entry.into_mut()),
            btree_map::Entry::Vacant(entry) => {
                self.index.entry(address)?.map(|(memory, vector)| {
                    entry.insert(Candidate::new(memory, vector, self.engine.env.now))
                })
            }
        })
    }
}

/// The best `limit` of `candidates`, the best first. Of equals, the fresher comes first.
pub(crate) fn rank(cue: &Cue, candidates: Vec<Candidate>, limit: usize) -> Vec<Hit> {
    let scores = fusion::scores(
        cue,
        &candidates.iter().map(|candidate| candidate.signals).collect::<Vec<_>>(),
    );
    let hits = candidates.into_iter().zip(scores).filter(|(_, score)| *score > 0.0);
    let mut hits: Vec<_> = hits
        .map(|(found, score)| Hit { memory: found.memory, score, signals: Some(found.signals) })
        .collect();
    hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.memory.updated.cmp(&a.memory.updated)));
    hits.truncate(limit);
    hits
}

/// How much each term shows, looked up once.
struct Weights<'a> {
    index: &'a Index,
    known: std::cell::RefCell<BTreeMap<String, u32>>,
}

impl Weights<'_> {
    fn doc_freq(&self, term: &str) -> u32 {
        let look_up = || self.index.doc_freq(term).unwrap_or(self.index.size());
        *self.known.borrow_mut().entry(term.to_owned()).or_insert_with(look_up)
    }

    fn of(&self, term: &str) -> f32 {
        relevance::weight(term, self.doc_freq(term), self.index.size())
    }
}
