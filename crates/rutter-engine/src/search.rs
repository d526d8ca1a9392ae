//! The one search: candidates by exact cues, by keywords and by meaning, and then one score each.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, btree_map};

use itertools::Itertools;
use jiff::Timestamp;
use rutter_core::Memory;
use rutter_core::recall::fusion::{self, Signals};
use rutter_core::recall::topic::{self, Topic};
use rutter_core::recall::vector::Vector;
use rutter_core::recall::{Cue, Hit, Intent, Key, MIN_FRESHNESS, Metadata, relevance, terms};
use rutter_store::{Address, Index};

use crate::{Error, Result, Workspace, ollama};

/// For a question, keywords and meaning each supply at least this many candidates.
const MIN_QUESTION_CANDIDATES: usize = 30;

/// For a cue that is not a question, only this many of its rarest terms are searched for.
const MAX_UNPROMPTED_TERMS: usize = 16;

/// An identifier that more memories than this mention belongs to the language, and is not a cue.
const MAX_MENTIONS_OF_A_NAME: usize = 8;

/// In choosing the candidates for a topic, a tag counts for this many words.
const TAG_FACTOR: f32 = 3.0;

/// A memory that shares less with a topic would score next to nothing, so it is not read.
const MIN_TOPIC_WEIGHT: f32 = 0.75;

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

/// The best `limit` of `candidates`, the best first. Of two whose scores are the same to two
/// decimals, this user's own comes first, and then the more severe.
fn rank(cue: &Cue, candidates: Vec<Candidate>, limit: usize) -> Vec<Hit> {
    let signals: Vec<_> = candidates.iter().map(|candidate| candidate.signals).collect();
    let mut hits: Vec<_> = std::iter::zip(candidates, fusion::scores(cue, &signals))
        .filter(|(_, score)| *score > 0.0)
        .map(|(found, score)| Hit { memory: found.memory, score, signals: Some(found.signals) })
        .collect();
    let percent = |hit: &Hit| (hit.score * 100.0).round();
    let standing = |hit: &Hit| (hit.memory.is_unvetted, Metadata::of(&hit.memory).severity);
    hits.sort_by(|a, b| {
        (percent(b).total_cmp(&percent(a)))
            .then_with(|| standing(a).cmp(&standing(b)))
            .then(b.score.total_cmp(&a.score))
            .then(b.memory.updated.cmp(&a.memory.updated))
    });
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
    pub(crate) fn candidates(self, limit: usize) -> Result<Vec<Candidate>> {
        Ok(self.addressed_candidates(limit)?.into_values().collect())
    }

    /// The same as [`Self::candidates`], each under its address.
    pub(crate) fn addressed_candidates(
        mut self,
        limit: usize,
    ) -> Result<BTreeMap<Address, Candidate>> {
        self.add_by_keys(limit)?;
        self.add_by_jobs(limit)?;
        if !self.cue.text.is_empty() {
            let is_question = self.cue.intent == Intent::Question;
            self.add_by_text(if is_question { limit.max(MIN_QUESTION_CANDIDATES) } else { limit })?;
        }
        self.add_by_topics(limit)?;
        Ok(self.candidates)
    }

    fn add_by_keys(&mut self, limit: usize) -> Result<()> {
        let cue = self.cue;
        for key in cue.keys() {
            let mut filed = self.index.with_key(&key)?;
            if filed.len() > MAX_MENTIONS_OF_A_NAME && cue.is_incidental(&key) {
                continue;
            }
            filed.retain(|(address, metadata)| (self.admits)(*address, metadata));
            let now = self.workspace.now();
            filed.sort_by_cached_key(|(_, metadata)| {
                // The bits of positive numbers sort as the numbers do.
                let urgency = (metadata.urgency(now).to_bits(), metadata.updated);
                (metadata.is_unvetted, metadata.is_background, Reverse(urgency))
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

    /// Adds up to `limit` candidates by their tags and words. This follows every read and edit, so
    /// it opens no model, and reads only the memories that share telling terms with a topic.
    fn add_by_topics(&mut self, limit: usize) -> Result<()> {
        let topics = &self.cue.topics;
        let weights = TermWeights { index: self.index, doc_freqs: RefCell::default() };
        let mut likely = Vec::new();
        for topic in topics {
            likely.extend(self.sharing_terms(topic, &weights)?);
        }
        if likely.is_empty() {
            return Ok(());
        }
        let tags_in_use = self.index.count_tags()?;
        likely.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        for address in likely.into_iter().map(|(address, _)| address).unique().take(limit) {
            if let Some(Candidate { memory, signals, .. }) = self.candidate(address)? {
                let scores = topics
                    .iter()
                    .map(|it| it.score(&memory.content, tags_in_use, |t| weights.of(t)));
                signals.keywords = scores.fold(signals.keywords, f32::max);
            }
        }
        Ok(())
    }

    /// The memories that share enough terms with `topic`, and the weight of those terms.
    fn sharing_terms(
        &self,
        topic: &Topic,
        weights: &TermWeights<'_>,
    ) -> Result<Vec<(Address, f32)>> {
        let mut shares = Vec::new();
        for term in topic.terms() {
            let weight = weights.of(term);
            if weight < topic::MIN_WEIGHT {
                continue;
            }
            let keys = [(Key::Tagged(term.into()), TAG_FACTOR), (Key::Worded(term.into()), 1.0)];
            for (key, factor) in keys {
                let filed = self.index.with_key(&key)?.into_iter();
                let admitted = filed.filter(|(address, it)| (self.admits)(*address, it));
                shares.extend(admitted.map(|(address, _)| (address, factor * weight)));
            }
        }
        shares.sort_by_key(|(address, _)| *address);
        let memories =
            shares.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() >= topic.min_shared());
        let totals = memories.map(|it| (it[0].0, it.iter().map(|(_, weight)| weight).sum::<f32>()));
        Ok(totals.filter(|(_, weight)| *weight >= MIN_TOPIC_WEIGHT).collect())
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

    /// The cue's vector, if the model that embedded the index is there and understands the cue.
    fn embed_cue(&self, weights: &TermWeights<'_>) -> Option<Vector> {
        let model = self.workspace.stores().model().filter(|it| it.understands(&self.cue.text))?;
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
