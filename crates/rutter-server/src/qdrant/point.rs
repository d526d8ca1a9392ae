//! Converts memories to Qdrant points, and criteria to filters. `docs/daemon.md` defines the payload.

use std::collections::{BTreeMap, HashMap};

use qdrant_client::qdrant::{
    Condition, FieldType, Filter, NamedVectors, PointId, PointStruct, Value, Vector,
};
use rutter_core::recall::{relevance, terms, vector};
use rutter_core::redact::Redacted;
use rutter_core::{Digest, Memory, MemoryId, Record, State};

use crate::backend::{ANY, Criteria, Labels};

pub(super) const DENSE: &str = "dense";
pub(super) const SPARSE: &str = "sparse";

/// The vector length of the default model. Vectors from another model are truncated or padded to it.
pub(super) const DIMENSIONS: usize = 384;

pub(super) const POSITION: &str = "position";
pub(super) const VERSION: &str = "version";
pub(super) const SHORT_ID: &str = "short_id";
pub(super) const MODEL: &str = "model";

/// The only field of a [`tombstone`].
pub(super) const DELETED: &str = "deleted";

/// Every field that a filter uses. In strict mode, Qdrant refuses a filter on a field without an index.
pub(super) const INDEXED: [(&str, FieldType); 9] = [
    ("project_id", FieldType::Keyword),
    ("kind", FieldType::Keyword),
    ("state", FieldType::Keyword),
    ("category", FieldType::Keyword),
    ("scopes", FieldType::Keyword),
    (SHORT_ID, FieldType::Keyword),
    (MODEL, FieldType::Keyword),
    (POSITION, FieldType::Integer),
    (VERSION, FieldType::Integer),
];

/// The mean document length for BM25. It is a constant, because term weights are computed when a
/// point is written, without reading the other points.
const MEAN_TERMS: f32 = 50.0;

/// A vector, and the tag of the model that computed it.
pub(super) type Embedding = (vector::Vector, String);

/// The contents of one point.
pub(super) struct Point {
    pub(super) memory: Memory,
    /// The random ids of the latest writes, newest first. A writer looks for its own id here to
    /// learn whether its update was applied.
    pub(super) write_ids: Vec<String>,
}

impl Point {
    /// Returns `None` for a payload that this version of Rutter cannot read.
    pub(super) fn from_payload(payload: &HashMap<String, Value>) -> Option<Self> {
        let record = Record::parse(payload.get("record")?.as_str()?)?;
        let memory = Memory::from_daemon_record(record, unsigned(payload, VERSION)?)?;
        let writes = payload.get("writes")?.as_list()?;
        let write_ids = writes.iter().filter_map(|id| id.as_str().cloned()).collect();
        Some(Self { memory, write_ids })
    }

    /// Builds the point to send to Qdrant. `record` is the text that its memory was parsed from.
    pub(super) fn to_struct(
        &self,
        labels: Labels,
        record: &Redacted,
        embedding: Option<Embedding>,
    ) -> PointStruct {
        let Self { memory, write_ids } = self;
        let mut vectors = NamedVectors::default();
        let weights = document_weights(&terms::of_content(&memory.content));
        if !weights.is_empty() {
            let (indices, values): (Vec<_>, Vec<_>) = weights.into_iter().unzip();
            vectors = vectors.add_vector(SPARSE, Vector::new_sparse(indices, values));
        }
        if let Some((vector, _)) = &embedding {
            vectors = vectors.add_vector(DENSE, Vector::new_dense(dense(vector)));
        }
        let payload: [(&str, Value); 11] = [
            ("record", record.as_str().into()),
            ("writes", write_ids.clone().into()),
            ("project_id", labels.project_id.into()),
            ("kind", labels.kind.as_str().into()),
            ("state", labels.state.as_str().into()),
            ("category", labels.category.map_or("none", |category| category.as_str()).into()),
            ("scopes", labels.scopes.into()),
            (SHORT_ID, memory.id.short().into()),
            (MODEL, embedding.map_or_else(|| "none".to_owned(), |(_, tag)| tag).into()),
            (POSITION, labels.position.cast_signed().into()),
            (VERSION, memory.version.cast_signed().into()),
        ];
        PointStruct::new(id(&memory.id), vectors, payload)
    }
}

/// What takes the place of a deleted memory's point, so that no later memory gets its id. No filter
/// admits it.
pub(super) fn tombstone(memory: &MemoryId) -> PointStruct {
    PointStruct::new(id(memory), NamedVectors::default(), [(DELETED, Value::from(true))])
}

/// Reads a field of a payload that holds an integer of at least 0.
pub(super) fn unsigned(payload: &HashMap<String, Value>, field: &str) -> Option<u64> {
    payload.get(field)?.as_integer()?.try_into().ok()
}

/// Formats the digest of a memory's id as a UUID, because a point's id must be a number or a UUID.
pub(super) fn id(memory: &MemoryId) -> PointId {
    let digest = Digest::of(memory.as_str());
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digest.as_str()[part]).join("-").into()
}

pub(super) fn dense(vector: &vector::Vector) -> Vec<f32> {
    let values = vector.to_bytes().into_iter().map(|byte| f32::from(byte.cast_signed()));
    values.chain(std::iter::repeat(0.0)).take(DIMENSIONS).collect()
}

/// The sparse vector of a query: how often each term occurs, indexed by the hash of the term.
pub(super) fn term_counts(terms: &[String]) -> Vec<(u32, f32)> {
    let mut counts = BTreeMap::<u32, f32>::new();
    for term in terms {
        let index =
            u32::from_str_radix(&Digest::of(term).as_str()[..8], 16).expect("a digest is in hex");
        *counts.entry(index).or_default() += 1.0;
    }
    counts.into_iter().collect()
}

/// The sparse vector of a document: BM25's weight for each term. Qdrant multiplies it by the IDF,
/// so the dot product with a query's [`term_counts`] is the BM25 score.
fn document_weights(terms: &[String]) -> Vec<(u32, f32)> {
    let (k1, b) = relevance::BM25;
    let damping = k1 * (1.0 - b + b * terms.len() as f32 / MEAN_TERMS);
    let counts = term_counts(terms).into_iter();
    counts.map(|(index, count)| (index, count / (count + damping))).collect()
}

pub(super) fn filter(criteria: &Criteria) -> Filter {
    let Criteria { project_id, kinds, category, scopes, all } = criteria;
    let project_id = project_id.as_deref().filter(|id| !id.is_empty());
    let mut conditions = vec![one_of("project_id", project_id.into_iter().chain([ANY]))];
    if !all {
        conditions.push(one_of("state", [State::Active.as_str()]));
    }
    if !kinds.is_empty() {
        conditions.push(one_of("kind", kinds.iter().map(|kind| kind.as_str())));
    }
    if let Some(category) = category {
        conditions.push(one_of("category", [category.as_str()]));
    }
    if !scopes.is_empty() {
        conditions.push(one_of("scopes", scopes.iter().map(String::as_str).chain([ANY])));
    }
    Filter::must(conditions)
}

/// Matches `field` against any of `words`. Even one word is sent as a list, because the client turns
/// a single string that contains a space into a full-text match.
pub(super) fn one_of<'a>(field: &str, words: impl IntoIterator<Item = &'a str>) -> Condition {
    Condition::matches(field, words.into_iter().map(str::to_owned).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// If either changed, points that earlier releases stored could no longer be found.
    #[test]
    fn point_ids_and_term_hashes_do_not_change() {
        let expected = PointId::from("575b8348-0d34-8cd3-168f-fbb874e26156");
        assert_eq!(id(&"0".repeat(26).parse().unwrap()), expected);
        assert_eq!(term_counts(&["postgr".to_owned()]), [(0xbc44_39e8, 1.0)]);
    }
}
