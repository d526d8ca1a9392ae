//! The one search: candidates by exact cues, by keywords and by meaning, and then one score each.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, btree_map};

use jiff::Timestamp;
use rutter_core::Memory;
use rutter_core::recall::fusion::{self, Signals};
use rutter_core::recall::vector::Vector;
use rutter_core::recall::{Cue, Hit, Intent, MIN_FRESHNESS, Metadata, relevance, terms};
use rutter_store::{Address, Index};

use crate::{Error, Result, Workspace, ollama};

/// For a question, keywords and meaning each supply at least this many candidates.
const MIN_QUESTION_CANDIDATES: usize = 30;

/// For a cue that is not a question, only this many of its rarest terms are searched for.
const MAX_UNPROMPTED_TERMS: usize = 16;

/// An identifier that more memories than this mention belongs to the language, and is not a cue.
const MAX_MENTIONS_OF_A_NAME: usize = 8;

/// Decides which memories may be found.
pub(crate) type Admits<'a> = &'a dyn Fn(Address, &Metadata) -> bool;

/// What a search found.
#[derive(Debug, Default)]
pub struct Found {
    /// The best matches, the best first.
    pub hits: Vec<Hit>,
    /// Why a store, Ollama or the daemon could not take part.
    pub warnings: Vec<Error>,
}

/// A memory that may match a cue, with the evidence for that so far.
pub struct Candidate {
    /// The memory.
    pub memory: Memory,
    /// What its score will be made from.
    pub signals: Signals,
    vector: Option<Vector>,
}

impl Candidate {
    /// A candidate with no evidence yet.
    pub fn new(memory: Memory, now: Timestamp) -> Self {
        // Whoever pushes a memory can keep its date fresh, so that must not lift it over the user's.
        let freshness =
            if memory.is_unvetted { MIN_FRESHNESS } else { Metadata::of(&memory).freshness(now) };
        let signals = Signals { freshness, stale: memory.stale, ..Signals::default() };
        Self { memory, signals, vector: None }
    }
}

/// The best `limit` of `candidates` as answers to `question`. If Ollama is configured, its vectors
/// judge their meaning.
pub fn rank_answers(
    workspace: &Workspace,
    question: &str,
    mut candidates: Vec<Candidate>,
    limit: usize,
) -> Found {
    let warning = ollama::score_meaning(workspace, question, &mut candidates).err();
    Found {
        hits: rank(&Cue::question(question), candidates, limit),
        warnings: warning.into_iter().map(Error::from).collect(),
    }
}

/// The best `limit` of `candidates`, the best first. Of two with one score, this user's own comes
/// first, and then the newer.
fn rank(cue: &Cue, candidates: Vec<Candidate>, limit: usize) -> Vec<Hit> {
    let signals: Vec<_> = candidates.iter().map(|candidate| candidate.signals).collect();
    let mut hits: Vec<_> = std::iter::zip(candidates, fusion::scores(cue, &signals))
        .filter(|(_, score)| *score > 0.0)
        .map(|(found, score)| Hit { memory: found.memory, score, signals: Some(found.signals) })
        .collect();
    let tiebreak = |hit: &Hit| (hit.memory.is_unvetted, Reverse(hit.memory.updated));
    hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(tiebreak(a).cmp(&tiebreak(b))));
    hits.truncate(limit);
    hits
}

/// One search of an index.
pub(crate) struct Searcher<'a> {
    workspace: &'a Workspace,
    index: &'a Index,
    cue: &'a Cue,
    admits: Admits<'a>,
    candidates: BTreeMap<Address, Candidate>,
}

impl<'a> Searcher<'a> {
    pub(crate) fn new(
        workspace: &'a Workspace,
        index: &'a Index,
        cue: &'a Cue,
        admits: Admits<'a>,
    ) -> Self {
        Self { workspace, index, cue, admits, candidates: BTreeMap::new() }
    }

    /// The best `limit` memories, the best first.
    pub(crate) fn best(self, limit: usize) -> Result<Vec<Hit>> {
        let cue = self.cue;
        Ok(rank(cue, self.candidates(limit)?, limit))
    }

    /// Makes the memory at `address` a candidate, whether or not the search would find it.
    pub(crate) fn include(&mut self, address: Address) -> Result<()> {
        self.candidate(address).map(drop)
    }

    /// The memories among which the best `limit` are.
    pub(crate) fn candidates(mut self, limit: usize) -> Result<Vec<Candidate>> {
        self.add_by_keys(limit)?;
        self.add_by_jobs(limit)?;
        if !self.cue.text.is_empty() {
            let is_question = self.cue.intent == Intent::Question;
            self.add_by_text(if is_question { limit.max(MIN_QUESTION_CANDIDATES) } else { limit })?;
        }
        Ok(self.candidates.into_values().collect())
    }

    fn add_by_keys(&mut self, limit: usize) -> Result<()> {
        let cue = self.cue;
        for key in cue.keys() {
            let mut filed = self.index.with_key(&key)?;
            if filed.len() > MAX_MENTIONS_OF_A_NAME && cue.is_incidental(&key) {
                continue;
            }
            filed.retain(|(address, metadata)| (self.admits)(*address, metadata));
            filed.sort_by_key(|(_, metadata)| {
                (metadata.is_unvetted, metadata.is_background, Reverse(metadata.updated))
            });

            let mut matches = 0;
            for (address, _) in filed {
                if let Some(Candidate { memory, signals, .. }) = self.candidate(address)? {
                    let score = relevance::exact(&key, cue, &memory.content);
                    signals.exact = signals.exact.max(score);
                    // A memory that is filed under the folder of a glob need not match the glob.
                    matches += usize::from(score > 0.0);
                }
                if matches >= limit {
                    break;
                }
            }
        }
        Ok(())
    }

    fn add_by_jobs(&mut self, limit: usize) -> Result<()> {
        for job in &self.cue.jobs {
            for address in self.index.by_terms(&terms::of(&job.name))?.best(limit, self.admits) {
                if let Some(Candidate { memory, signals, .. }) = self.candidate(address)? {
                    signals.exact = signals.exact.max(relevance::job(job, &memory.content));
                }
            }
        }
        Ok(())
    }

    /// Adds up to `count` candidates by keywords and as many by meaning, and then gives every
    /// candidate both of those signals.
    fn add_by_text(&mut self, count: usize) -> Result<()> {
        let cue = self.cue;
        let weights = TermWeights { index: self.index, doc_freqs: RefCell::default() };
        let mut query = terms::of(&cue.text);
        let distinct: BTreeSet<String> = query.iter().cloned().collect();
        if cue.intent == Intent::Unprompted {
            query = distinct.iter().filter(|term| weights.doc_freq(term) > 0).cloned().collect();
            query.sort_by_key(|term| weights.doc_freq(term));
            query.truncate(MAX_UNPROMPTED_TERMS);
        }
        let bm25 = self.index.by_terms(&query)?;
        let mut addresses = bm25.best(count, self.admits);

        let cue_vector = self.embed_cue(&weights);
        if let Some(cue_vector) = &cue_vector {
            addresses.extend(self.index.by_signs(cue_vector)?.best(count, self.admits));
        }
        for address in addresses {
            self.include(address)?;
        }

        for (&address, Candidate { memory, signals, vector }) in &mut self.candidates {
            signals.bm25 = bm25.of(address);
            if !relevance::is_found_by_text(cue.intent, &memory.content) {
                continue;
            }
            if let (Some(cue_vector), Some(vector)) = (&cue_vector, vector) {
                signals.meaning = cue_vector.cosine(vector).unwrap_or_default();
            }
            if signals.bm25 > 0.0 {
                let weight = |term: &str| weights.of(term);
                signals.keywords =
                    relevance::keyword_score(&distinct, cue.intent, &memory.content, weight);
            }
        }
        Ok(())
    }

    /// The cue's vector, if there is a model and it is the one that embedded the index.
    fn embed_cue(&self, weights: &TermWeights<'_>) -> Option<Vector> {
        let model = self.workspace.stores().model()?;
        let weight = |word: &str| terms::of(word).first().map_or(0.0, |term| weights.of(term));
        self.index.is_embedded_by(model).then(|| model.embed(&self.cue.text, weight))?
    }

    /// The candidate at `address`, which is read the first time. A forgotten memory is none.
    fn candidate(&mut self, address: Address) -> Result<Option<&mut Candidate>> {
        match self.candidates.entry(address) {
            btree_map::Entry::Occupied(entry) => Ok(Some(entry.into_mut())),
            btree_map::Entry::Vacant(entry) => {
                let Some((memory, vector)) = self.index.entry(address)? else { return Ok(None) };
                let candidate = Candidate::new(memory, self.workspace.now());
                Ok(Some(entry.insert(Candidate { vector, ..candidate })))
            }
        }
    }
}

/// How much a match on each term counts. Each term is looked up in the index only once.
struct TermWeights<'a> {
    index: &'a Index,
    doc_freqs: RefCell<BTreeMap<String, u32>>,
}

impl TermWeights<'_> {
    /// The number of memories that contain `term`.
    fn doc_freq(&self, term: &str) -> u32 {
        let look_up = || self.index.doc_freq(term).unwrap_or(self.index.size());
        *self.doc_freqs.borrow_mut().entry(term.to_owned()).or_insert_with(look_up)
    }

    fn of(&self, term: &str) -> f32 {
        relevance::weight(term, self.doc_freq(term), self.index.size())
    }
}
