//! Scoring every memory at once: BM25 over their text, and a scan of their sign bits.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rutter_core::recall::vector::{self, Vector};
use rutter_core::recall::{Metadata, relevance};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::schema::IndexRecordOption;
use tantivy::{TantivyError, Term};

use super::{Address, Index, Segment, after_all_with, schema};
use crate::error::Result;

/// How many documents are scanned at a time, so that the buffers stay in the first-level cache.
const SCAN_BLOCK: usize = 1024;

/// A score for each document of an index, which is comparable only within one search.
pub struct Ranking<'a> {
    index: &'a Index,
    /// The scores, indexed by segment and then by document.
    scores: Vec<Vec<f32>>,
}

impl Ranking<'_> {
    /// The score of the memory at `address`.
    pub fn of(&self, address: Address) -> f32 {
        self.scores[address.segment].get(address.doc as usize).copied().unwrap_or_default()
    }

    /// The `limit` active memories with the highest positive scores, among those that `filter` accepts.
    pub fn best(&self, limit: usize, filter: impl Fn(Address, &Metadata) -> bool) -> Vec<Address> {
        let mut best = Vec::<(f32, Address)>::new();
        let mut score_to_beat = 0.0;
        for (segment, scores) in self.scores.iter().enumerate() {
            for (doc, &score) in (0..).zip(scores) {
                let address = Address { segment, doc };
                if score > score_to_beat
                    && self
                        .index
                        .metadata(address)
                        .is_some_and(|metadata| filter(address, &metadata))
                {
                    let position = best.partition_point(|(other, _)| *other >= score);
                    best.insert(position, (score, address));
                    best.truncate(limit);
                    if best.len() == limit
                        && let Some((lowest, _)) = best.last()
                    {
                        score_to_beat = *lowest;
                    }
                }
            }
        }
        best.into_iter().map(|(_, address)| address).collect()
    }
}

impl Index {
    /// How many documents there are, for comparison with [`Self::doc_freq`].
    pub fn size(&self) -> u32 {
        self.segments.iter().map(|segment| segment.reader.max_doc()).sum()
    }

    /// How many documents hold `term`.
    pub fn doc_freq(&self, term: &str) -> Result<u32> {
        let term = Term::from_field_text(schema::TEXT, term);
        let in_segment = |segment: &Segment| -> tantivy::Result<u32> {
            Ok(segment.reader.inverted_index(schema::TEXT)?.doc_freq(&term)?)
        };
        Ok(self.segments.iter().map(in_segment).sum::<tantivy::Result<u32>>()?)
    }

    /// Up to `limit` terms that start with `prefix`, those that the most memories have first.
    pub fn terms_from(&self, prefix: &str, limit: usize) -> Result<Vec<String>> {
        let mut doc_freqs = BTreeMap::<String, u32>::new();
        for segment in &self.segments {
            let text = segment.reader.inverted_index(schema::TEXT)?;
            let range = text.terms().range().ge(prefix).lt(after_all_with(prefix.as_bytes()));
            let mut terms = range.into_stream().map_err(TantivyError::from)?;
            while terms.advance() {
                let term = String::from_utf8_lossy(terms.key()).into_owned();
                *doc_freqs.entry(term).or_default() += terms.value().doc_freq;
            }
        }
        let mut terms = Vec::from_iter(doc_freqs);
        terms.sort_by_key(|(_, doc_freq)| Reverse(*doc_freq));
        Ok(terms.into_iter().take(limit).map(|(term, _)| term).collect())
    }

    /// Ranks by BM25. A term that is given twice counts twice.
    pub fn by_terms(&self, terms: &[String]) -> Result<Ranking<'_>> {
        let mut weights = BTreeMap::<&str, f32>::new();
        for term in terms {
            *weights.entry(term).or_default() += 1.0;
        }
        let size = self.size() as f32;
        for (term, weight) in &mut weights {
            let doc_freq = self.doc_freq(term)? as f32;
            let inverse_doc_freq = ((size - doc_freq + 0.5) / (doc_freq + 0.5)).ln_1p();
            *weight *= inverse_doc_freq;
        }
        let mut tokens = 0;
        for segment in &self.segments {
            tokens += segment.reader.inverted_index(schema::TEXT)?.total_num_tokens();
        }
        let mean_length = tokens as f32 / size;
        let scores = self.segments.iter().map(|segment| segment.bm25(&weights, mean_length));
        Ok(Ranking { index: self, scores: scores.collect::<tantivy::Result<_>>()? })
    }

    /// Ranks by how many signs a memory's vector shares with `vector`.
    pub fn by_signs(&self, vector: &Vector) -> Result<Ranking<'_>> {
        let scores = self.segments.iter().map(|segment| segment.shared_signs(vector));
        Ok(Ranking { index: self, scores: scores.collect::<tantivy::Result<_>>()? })
    }
}

impl Segment {
    /// The score of each document. The list is empty if no document has any of the terms.
    fn bm25(&self, weights: &BTreeMap<&str, f32>, mean_length: f32) -> tantivy::Result<Vec<f32>> {
        let text = self.reader.inverted_index(schema::TEXT)?;
        let lengths = self.reader.get_fieldnorms_reader(schema::TEXT)?;
        let (k1, b) = relevance::BM25;
        // Tantivy stores a document's length in one byte, so BM25's length term is computed in
        // advance for each value.
        let damping: Vec<f32> = (0..=u8::MAX)
            .map(|id| {
                k1 * (1.0 - b + b * FieldNormReader::id_to_fieldnorm(id) as f32 / mean_length)
            })
            .collect();
        let mut scores = Vec::new();
        for (term, weight) in weights {
            let term = Term::from_field_text(schema::TEXT, term);
            let Some(mut block) = text.read_block_postings(&term, IndexRecordOption::WithFreqs)?
            else {
                continue;
            };
            scores.resize(self.reader.max_doc() as usize, 0.0);
            while !block.docs().is_empty() {
                for (&doc, &count) in block.docs().iter().zip(block.freqs()) {
                    let count = count as f32;
                    let damping = damping[usize::from(lengths.fieldnorm_id(doc))];
                    scores[doc as usize] += weight * count / (count + damping);
                }
                block.advance();
            }
        }
        Ok(scores)
    }

    fn shared_signs(&self, vector: &Vector) -> tantivy::Result<Vec<f32>> {
        let columns = schema::SIGN_NAMES.iter().map(|name| self.reader.fast_fields().u64(name));
        let columns = columns.collect::<tantivy::Result<Vec<_>>>()?;
        let signs = vector.signs();
        let size = self.reader.max_doc() as usize;
        let mut scores = Vec::with_capacity(size);
        let mut words = [0; SCAN_BLOCK];
        for start in (0..size).step_by(SCAN_BLOCK) {
            let length = SCAN_BLOCK.min(size - start);
            let mut counts = [0; SCAN_BLOCK];
            for (column, signs) in columns.iter().zip(signs) {
                column.values.get_range(start as u64, &mut words[..length]);
                vector::count_shared(signs, &words[..length], &mut counts);
            }
            scores.extend(counts[..length].iter().map(|&count| count as f32));
        }
        Ok(scores)
    }
}
