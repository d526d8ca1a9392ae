//! A memory as a point, and criteria as a filter. `docs/daemon.md` defines the payload.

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

/// That of the default model. Another's vectors are cut or padded to it.
pub(super) const DIMENSIONS: usize = 384;

pub(super) const POSITION: &str = "position";
pub(super) const VERSION: &str = "version";
pub(super) const SHORT_ID: &str = "short_id";
pub(super) const MODEL: &str = "model";

/// Every field that a filter names. Qdrant's strict mode refuses a filter on any other.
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

/// BM25's mean length is fixed, for a point cannot know the others.
const MEAN_TERMS: f32 = 50.0;

/// What a point holds.
pub(super) struct Point {
    pub(super) memory: Memory,
    /// A random mark of each of its latest writes, by which a writer learns whether it won.
    pub(super) writes: Vec<String>,
}

impl Point {
    /// The point with `payload`, unless this build does not understand it.
    pub(super) fn read(payload: &HashMap<String, Value>) -> Option<Self> {
        let record = Record::parse(payload.get("record")?.as_str()?)?;
        let memory = Memory::from_daemon_record(
            record,
            payload.get(VERSION)?.as_integer()?.try_into().ok()?,
        )?;
        let writes =
            payload.get("writes")?.as_list()?.iter().filter_map(|mark| mark.as_str().cloned());
        Some(Self { memory, writes: writes.collect() })
    }

    /// As it is sent. `record` is what its memory was made from.
    pub(super) fn to_struct(
        &self,
        record: &Redacted,
        meaning: Option<(vector::Vector, String)>,
    ) -> PointStruct {
        let (Self { memory, writes }, labels) = (self, Labels::of(&self.memory));
        let mut vectors = NamedVectors::default();
        let (indices, values) = sparse(&terms::of_content(&memory.content), true)
            .into_iter()
            .unzip::<_, _, Vec<_>, Vec<_>>();
        if !indices.is_empty() {
            vectors = vectors.add_vector(SPARSE, Vector::new_sparse(indices, values));
        }
        if let Some((meaning, _)) = &meaning {
            vectors = vectors.add_vector(DENSE, Vector::new_dense(dense(meaning)));
        }
        let payload: [(&str, Value); 11] = [
            ("record", record.as_str().into()),
            ("writes", writes.clone().into()),
            ("project_id", labels.project_id.into()),
            ("kind", labels.kind.as_str().into()),
            ("state", labels.state.as_str().into()),
            ("category", labels.category.map_or("none", |category| category.as_str()).into()),
            ("scopes", labels.scopes.into()),
            (SHORT_ID, memory.id.short().into()),
            (MODEL, meaning.map_or_else(|| "none".to_owned(), |(_, tag)| tag).into()),
            (POSITION, labels.position.cast_signed().into()),
            (VERSION, memory.version.cast_signed().into()),
        ];
        PointStruct::new(id(&memory.id), vectors, payload)
    }
}

/// Qdrant takes only numbers and UUIDs.
pub(super) fn id(memory: &MemoryId) -> PointId {
    let digest = Digest::of(memory.as_str());
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digest.as_str()[part]).join("-").into()
}

pub(super) fn dense(meaning: &vector::Vector) -> Vec<f32> {
    let values = meaning.to_bytes().into_iter().map(|byte| f32::from(byte.cast_signed()));
    values.chain(std::iter::repeat(0.0)).take(DIMENSIONS).collect()
}

/// The weight of each term, by its hash. Qdrant adds the IDF, which makes the dot product BM25.
pub(super) fn sparse(terms: &[String], is_document: bool) -> Vec<(u32, f32)> {
    let mut counts = BTreeMap::<u32, f32>::new();
    for term in terms {
        let index =
            u32::from_str_radix(&Digest::of(term).as_str()[..8], 16).expect("a digest is in hex");
        *counts.entry(index).or_default() += 1.0;
    }
    let (k1, b) = relevance::BM25;
    let damping = k1 * (1.0 - b + b * terms.len() as f32 / MEAN_TERMS);
    let weight = |count: f32| if is_document { count / (count + damping) } else { count };
    counts.into_iter().map(|(index, count)| (index, weight(count))).collect()
}

pub(super) fn filter(criteria: &Criteria) -> Filter {
    let Criteria { project_id, kinds, category, scopes, all } = criteria;
    let mut conditions = vec![one_of(
        "project_id",
        project_id.as_deref().filter(|id| !id.is_empty()).into_iter().chain([ANY]),
    )];
    conditions.extend((!all).then(|| one_of("state", [State::Active.as_str()])));
    conditions.extend(
        (!kinds.is_empty()).then(|| one_of("kind", kinds.iter().map(|kind| kind.as_str()))),
    );
    conditions.extend(category.map(|category| one_of("category", [category.as_str()])));
    conditions.extend(
        (!scopes.is_empty())
            .then(|| one_of("scopes", scopes.iter().map(String::as_str).chain([ANY]))),
    );
    Filter::must(conditions)
}

/// Always a list: the client turns a single string with a space in it into a full-text match.
pub(super) fn one_of<'a>(field: &str, words: impl IntoIterator<Item = &'a str>) -> Condition {
    Condition::matches(field, words.into_iter().map(str::to_owned).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Points that are stored must stay findable.
    #[test]
    fn the_id_and_the_sparse_indices_are_those_of_format_one() {
        let expected = PointId::from("575b8348-0d34-8cd3-168f-fbb874e26156");
        assert_eq!(id(&"0".repeat(26).parse().unwrap()), expected);
        assert_eq!(sparse(&["postgr".to_owned()], false), [(0xbc44_39e8, 1.0)]);
    }
}
