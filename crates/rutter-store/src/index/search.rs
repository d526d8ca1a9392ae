//! BM25 over the text of memories.

use std::collections::BTreeMap;

use rutter_core::recall::Facts;
use tantivy::Term;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::schema::IndexRecordOption;

use super::{Address, Index, Segment, schema};
use crate::error::Result;

const K1: f32 = 1.2;
const B: f32 = 0.75;

/// A memory that holds some terms of a query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Match {
    /// Where it is.
    pub address: Address,
    /// Its facts.
    pub facts: Facts,
    /// Its BM25 score, which only compares within one query.
    pub rank: f32,
}

impl Index {
    /// How many documents there are, for comparison with [`Self::holders`].
    pub fn size(&self) -> u32 {
        self.segments.iter().map(|segment| segment.reader.max_doc()).sum()
    }

    /// How many documents hold `term`.
    pub fn holders(&self, term: &str) -> Result<u32> {
        let term = Term::from_field_text(schema::TEXT, term);
        let in_segment = |segment: &Segment| -> tantivy::Result<u32> {
            Ok(segment.reader.inverted_index(schema::TEXT)?.doc_freq(&term)?)
        };
        Ok(self.segments.iter().map(in_segment).sum::<tantivy::Result<u32>>()?)
    }

    /// The best `limit` memories for `terms` among those that `admits` lets through, best first.
    pub fn search(
        &self,
        terms: &[String],
        limit: usize,
        admits: impl Fn(&Facts) -> bool,
    ) -> Result<Vec<Match>> {
        let mut weights = BTreeMap::<&str, f32>::new();
        for term in terms {
            *weights.entry(term).or_default() += 1.0;
        }
        let size = self.size() as f32;
        for (term, weight) in &mut weights {
            let holders = self.holders(term)? as f32;
            *weight *= ((size - holders + 0.5) / (holders + 0.5)).ln_1p();
        }
        let mut tokens = 0;
        for segment in &self.segments {
            tokens += segment.reader.inverted_index(schema::TEXT)?.total_num_tokens();
        }

        let mut best: Vec<Match> = Vec::new();
        for (segment, content) in self.segments.iter().enumerate() {
            for (doc, rank) in (0..).zip(content.bm25(&weights, tokens as f32 / size)?) {
                let floor = best.get(limit.wrapping_sub(1)).map_or(0.0, |last| last.rank);
                if rank > floor
                    && let Some(facts) = content.facts(doc).filter(&admits)
                {
                    let found = Match { address: Address { segment, doc }, facts, rank };
                    best.insert(best.partition_point(|other| other.rank >= rank), found);
                    best.truncate(limit);
                }
            }
        }
        Ok(best)
    }
}

impl Segment {
    /// The score of each document, by its number.
    fn bm25(&self, weights: &BTreeMap<&str, f32>, mean_length: f32) -> tantivy::Result<Vec<f32>> {
        let text = self.reader.inverted_index(schema::TEXT)?;
        let lengths = self.reader.get_fieldnorms_reader(schema::TEXT)?;
        let damping: Vec<f32> = (0..=u8::MAX)
            .map(|id| {
                K1 * (1.0 - B + B * FieldNormReader::id_to_fieldnorm(id) as f32 / mean_length)
            })
            .collect();
        let mut scores = vec![0.0; self.reader.max_doc() as usize];
        for (term, weight) in weights {
            let term = Term::from_field_text(schema::TEXT, term);
            let Some(mut block) = text.read_block_postings(&term, IndexRecordOption::WithFreqs)?
            else {
                continue;
            };
            while !block.docs().is_empty() {
                for (&doc, &count) in block.docs().iter().zip(block.freqs()) {
                    let (count, damping) =
                        (count as f32, damping[usize::from(lengths.fieldnorm_id(doc))]);
                    scores[doc as usize] += weight * count / (count + damping);
                }
                block.advance();
            }
        }
        Ok(scores)
    }
}
