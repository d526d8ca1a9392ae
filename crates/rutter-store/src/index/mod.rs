//! The search index: one tantivy document for each memory, holding its records.
//!
//! Segments are read directly. Tantivy's `IndexReader` would take a lock file and start threads,
//! but a hook may have no write access and has little time.

mod damage;
mod listing;
mod metadata;
mod newest;
mod overlay;
mod schema;
mod search;
mod write;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use jiff::Timestamp;
use rutter_core::anchor::Anchor;
use rutter_core::recall::vector::Vector;
use rutter_core::recall::{Key, Metadata};
use rutter_core::{Content, History, Memory, MemoryId};
use serde::{Deserialize, Serialize};
use tantivy::columnar::Column;
use tantivy::schema::IndexRecordOption;
use tantivy::store::StoreReader;
use tantivy::termdict::TermDictionary;
use tantivy::{DocId, DocSet, SegmentReader, TERMINATED, TantivyDocument, TantivyError};

use crate::error::{Error, Result};
use crate::model::Model;
use crate::notes::ObjectId;
use crate::project::Project;
use crate::source::Source;

use damage::Damage;
pub use listing::{Listed, Position};
pub(crate) use schema::DocumentInputs;
pub use search::Ranking;
pub(crate) use write::Batch;

/// How many decompressed blocks of documents each segment caches.
const CACHED_STORE_BLOCKS: usize = 4;

/// The tip of each store that has one. While they stay the same, so do the memories.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tips(pub(crate) BTreeMap<Source, ObjectId>);

/// What an index was built from. It is committed together with the documents.
#[derive(Debug, Serialize, Deserialize)]
struct CommitPayload {
    version: u32,
    tips: Tips,
    /// The tag of the model that made every vector, if one did.
    model: Option<String>,
    /// The project's id, if it decided which memories were indexed. It is "" for a project with none.
    project_id: Option<String>,
    #[serde(default)]
    damage: Damage,
}

/// Where a memory is in one [`Index`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    segment: usize,
    doc: DocId,
}

/// A snapshot of every store's memories at one time. A memory that is past its date by then does
/// not count as active. The default is empty.
#[derive(Default)]
pub struct Index {
    segments: Vec<Segment>,
    tips: Tips,
    model: Option<String>,
    project_id: Option<String>,
    damage: Damage,
    now: Timestamp,
}

struct Segment {
    reader: SegmentReader,
    store: StoreReader,
    metadata: Option<Column<u64>>,
    /// The documents of the memories that are past their date.
    ended: BTreeSet<DocId>,
}

impl Segment {
    fn open(segment: &tantivy::Segment, now: Timestamp) -> tantivy::Result<Self> {
        let reader = SegmentReader::open(segment)?;
        let metadata = reader.fast_fields().column_opt(schema::METADATA_NAME)?;
        let ended = ended_by(now, &reader)?;
        Ok(Self { store: reader.get_store_reader(CACHED_STORE_BLOCKS)?, metadata, ended, reader })
    }

    fn is_current(&self, doc: DocId) -> bool {
        !self.reader.is_deleted(doc) && !self.ended.contains(&doc)
    }

    fn metadata(&self, doc: DocId) -> Option<Metadata> {
        if !self.is_current(doc) {
            return None;
        }
        metadata::unpack(self.metadata.as_ref()?.first(doc)?)
    }
}

impl Index {
    pub(crate) fn open(dir: &Path, now: Timestamp) -> Result<Self> {
        Self::snapshot(&tantivy::Index::open_in_dir(dir)?, now)
    }

    fn snapshot(index: &tantivy::Index, now: Timestamp) -> Result<Self> {
        let metas = index.load_metas()?;
        let payload = serde_json::from_str(metas.payload.as_deref().unwrap_or_default())
            .ok()
            .filter(|payload: &CommitPayload| payload.version == schema::VERSION)
            .ok_or_else(|| TantivyError::SchemaError("another version wrote it".into()))?;
        let segments =
            metas.segments.into_iter().map(|meta| Segment::open(&index.segment(meta), now));
        Ok(Self {
            segments: segments.collect::<tantivy::Result<_>>()?,
            tips: payload.tips,
            model: payload.model,
            project_id: payload.project_id,
            damage: payload.damage,
            now,
        })
    }

    pub(crate) fn tips(&self) -> &Tips {
        &self.tips
    }

    /// An error for each store that could not be read completely when the index was built.
    pub fn damage(&self) -> Vec<Error> {
        self.damage.errors()
    }

    /// Whether every file matches its checksum. This reads the whole index.
    pub(crate) fn is_intact(&self) -> bool {
        self.segments.first().is_none_or(|segment| {
            segment.reader.index().validate_checksum().is_ok_and(|damaged| damaged.is_empty())
        })
    }

    /// Whether the index is valid for the project's current id. It may not depend on the id at all.
    pub(crate) fn is_for(&self, project: &Project) -> bool {
        self.project_id.as_ref().is_none_or(|id| id == project.id().unwrap_or_default())
    }

    /// Whether `model` made its vectors.
    pub fn is_embedded_by(&self, model: &Model) -> bool {
        self.model.as_deref() == Some(model.tag())
    }

    /// The history with this [key](rutter_core::record::Subject::key); empty if there is none.
    pub fn history(&self, key: &str) -> Result<History> {
        Ok(self.document_of(key)?.as_ref().map(schema::history).unwrap_or_default())
    }

    /// Up to `limit` histories with an id that starts with `prefix`.
    pub fn histories_by_id(&self, prefix: &str, limit: usize) -> Result<Vec<History>> {
        let keys = self.keys_from(&format!("{}{prefix}", schema::ID_PREFIX), limit)?;
        let mut addresses = BTreeSet::new();
        for key in &keys {
            addresses.extend(self.find(key)?);
        }
        self.histories(addresses)
    }

    /// The anchors of the active memories, sorted. Some may belong to earlier versions.
    pub(crate) fn anchors(&self) -> Result<Vec<Anchor>> {
        let keys = self.keys_from(schema::ANCHOR_PREFIX, usize::MAX)?;
        Ok(keys.iter().filter_map(|key| schema::anchor(key)).collect())
    }

    /// How many [anchors](Self::anchors) there are, without reading them. One that is in several
    /// segments counts for each.
    pub(crate) fn count_anchors(&self) -> Result<u64> {
        let mut total = 0;
        for segment in &self.segments {
            let keys = segment.reader.inverted_index(schema::KEY)?;
            total += count_keys(keys.terms(), schema::ANCHOR_PREFIX).map_err(TantivyError::from)?;
        }
        Ok(total)
    }

    /// The files and folders that memories are [filed under](Key::Path), unless there are more than
    /// `limit`. Some may belong to earlier versions.
    pub fn anchored_places(&self, limit: usize) -> Result<Option<Vec<String>>> {
        let prefix = schema::cue_key(&Key::Path(String::new()));
        if self.count_at_least(&prefix)? > limit as u64 {
            return Ok(None);
        }
        let keys = self.keys_from(&prefix, limit)?;
        let places = keys.iter().map(|key| key[prefix.len()..].to_owned());
        Ok((keys.len() <= limit).then(|| places.collect()))
    }

    /// About how many different terms the memories have in their tags.
    pub fn count_tags(&self) -> Result<u64> {
        self.count_at_least(&schema::cue_key(&Key::Tagged(String::new())))
    }

    /// The most keys that start with `prefix` in any one segment. Segments share many of their keys.
    fn count_at_least(&self, prefix: &str) -> Result<u64> {
        let mut most = 0;
        for segment in &self.segments {
            let keys = segment.reader.inverted_index(schema::KEY)?;
            most = most.max(count_keys(keys.terms(), prefix).map_err(TantivyError::from)?);
        }
        Ok(most)
    }

    /// Every memory that is not forgotten, in no order.
    pub fn memories(&self) -> impl Iterator<Item = Result<Memory>> {
        self.addresses().filter_map(|address| self.memory(address).transpose())
    }

    fn addresses(&self) -> impl Iterator<Item = Address> {
        self.segments.iter().enumerate().flat_map(|(segment, content)| {
            content.reader.doc_ids_alive().map(move |doc| Address { segment, doc })
        })
    }

    /// The binding rules that have no anchors, sorted by rank. They are read lazily.
    pub fn rules(&self) -> Result<impl Iterator<Item = Result<Memory>>> {
        let read = |key: String| -> Result<Vec<Memory>> {
            let active = self.active_under(&key)?.into_iter();
            active.filter_map(|(at, _)| self.memory(at).transpose()).collect()
        };
        let found = self.keys_from(schema::RULE_PREFIX, usize::MAX)?.into_iter().map(read);
        Ok(found.flat_map(|rules| match rules {
            Ok(rules) => rules.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        }))
    }

    /// The binding rules that have a guard.
    pub(crate) fn guarded_rules(&self) -> Result<Vec<Memory>> {
        Ok(self
            .histories(self.find(schema::GUARDED)?)?
            .iter()
            .filter_map(History::memory)
            .collect())
    }

    /// The histories with a [proposal](History::proposal).
    pub fn with_proposals(&self) -> Result<Vec<History>> {
        self.histories(self.find(schema::PROPOSED)?)
    }

    /// The histories with an edit that lost to a concurrent one.
    pub fn with_conflicts(&self) -> Result<Vec<History>> {
        self.histories(self.find(schema::IN_CONFLICT)?)
    }

    /// The histories of the memories that were forgotten. This reads every inactive one.
    pub fn forgotten_histories(&self) -> Result<Vec<History>> {
        let inactive = self.addresses().filter(|&address| self.metadata(address).is_none());
        Ok(self.histories(inactive)?.into_iter().filter(History::is_forgotten).collect())
    }

    /// The history of every memory, forgotten ones included.
    pub fn all_histories(&self) -> Result<Vec<History>> {
        self.histories(self.addresses())
    }

    /// The active memories that are scoped to a project other than `project_id`.
    pub fn of_other_projects(&self, project_id: &str) -> Result<HashSet<Address>> {
        let own = schema::project_key(project_id);
        let mut found = HashSet::new();
        for key in self.keys_from(&schema::project_key(""), usize::MAX)? {
            if key != own {
                found.extend(self.find(&key)?);
            }
        }
        Ok(found)
    }

    /// How many histories have a proposal.
    pub fn count_proposals(&self) -> Result<usize> {
        Ok(self.find(schema::PROPOSED)?.len())
    }

    /// The memory at `address`, unless it is forgotten.
    pub fn memory(&self, address: Address) -> Result<Option<Memory>> {
        Ok(self.entry(address)?.map(|(memory, _)| memory))
    }

    /// The memory at `address`, with its vector if it has one.
    pub fn entry(&self, address: Address) -> Result<Option<(Memory, Option<Vector>)>> {
        let document = self.document(address)?;
        let memory = schema::history(&document).memory();
        Ok(memory.map(|memory| (memory.at(self.now), schema::vector(&document))))
    }

    fn metadata(&self, address: Address) -> Option<Metadata> {
        self.segments[address.segment].metadata(address.doc)
    }

    /// The metadata of every active memory.
    pub fn active(&self) -> impl Iterator<Item = (Address, Metadata)> {
        self.segments.iter().enumerate().flat_map(|(segment, content)| {
            let docs = 0..content.reader.max_doc();
            docs.filter_map(move |doc| Some((Address { segment, doc }, content.metadata(doc)?)))
        })
    }

    /// The active memories that are indexed under `key`.
    pub fn with_key(&self, key: &Key) -> Result<Vec<(Address, Metadata)>> {
        self.active_under(&schema::cue_key(key))
    }

    /// The active memories that are the user's own words.
    pub fn users_words(&self) -> Result<Vec<(Address, Metadata)>> {
        self.active_under(schema::USERS_WORDS)
    }

    /// The memories, in use or not, that have the [words](Content::wording_digest) of `content`.
    pub fn worded_like(&self, content: &Content) -> Result<Vec<Memory>> {
        let mut found = self.memories_under(&schema::wording_key(content))?;
        found.retain(|memory| memory.content.wording_digest() == content.wording_digest());
        Ok(found)
    }

    /// The memories, in use or not, that say that they replace the one with this id.
    pub fn successors(&self, id: &MemoryId) -> Result<Vec<Memory>> {
        self.memories_under(&schema::successor_key(id))
    }

    fn active_under(&self, key: &str) -> Result<Vec<(Address, Metadata)>> {
        Ok(self.find(key)?.into_iter().filter_map(|at| Some((at, self.metadata(at)?))).collect())
    }

    fn memories_under(&self, key: &str) -> Result<Vec<Memory>> {
        self.find(key)?.into_iter().filter_map(|at| self.memory(at).transpose()).collect()
    }

    /// The histories that are indexed under `key`, whether or not their memory is active.
    pub fn histories_with_key(&self, key: &Key) -> Result<Vec<History>> {
        self.histories(self.find(&schema::cue_key(key))?)
    }

    fn find(&self, key: &str) -> tantivy::Result<Vec<Address>> {
        let term = schema::key_term(key);
        let mut addresses = Vec::new();
        for (segment, content) in self.segments.iter().enumerate() {
            let keys = content.reader.inverted_index(schema::KEY)?;
            let Some(mut docs) = keys.read_postings(&term, IndexRecordOption::Basic)? else {
                continue;
            };
            while docs.doc() != TERMINATED {
                if !content.reader.is_deleted(docs.doc()) {
                    addresses.push(Address { segment, doc: docs.doc() });
                }
                docs.advance();
            }
        }
        Ok(addresses)
    }

    /// The keys that start with `prefix`, up to `limit` from each segment, in order.
    fn keys_from(&self, prefix: &str, limit: usize) -> tantivy::Result<Vec<String>> {
        let mut found = Vec::new();
        for segment in &self.segments {
            let before = found.len();
            let inverted_index = segment.reader.inverted_index(schema::KEY)?;
            let mut keys = inverted_index.terms().range().ge(prefix).into_stream()?;
            while found.len() - before < limit
                && keys.advance()
                && keys.key().starts_with(prefix.as_bytes())
            {
                found.push(String::from_utf8_lossy(keys.key()).into_owned());
            }
        }
        found.sort();
        found.dedup();
        Ok(found)
    }

    fn histories(&self, addresses: impl IntoIterator<Item = Address>) -> Result<Vec<History>> {
        addresses.into_iter().map(|address| Ok(schema::history(&self.document(address)?))).collect()
    }

    fn document_of(&self, key: &str) -> Result<Option<TantivyDocument>> {
        let address = self.find(&schema::history_key(key))?.pop();
        address.map(|address| self.document(address)).transpose()
    }

    fn document(&self, address: Address) -> Result<TantivyDocument> {
        Ok(self.segments[address.segment].store.get(address.doc)?)
    }
}

/// The documents of the memories whose end is before `now`.
fn ended_by(now: Timestamp, reader: &SegmentReader) -> tantivy::Result<BTreeSet<DocId>> {
    let inverted_index = reader.inverted_index(schema::KEY)?;
    let range = inverted_index.terms().range().ge(schema::UNTIL_PREFIX).lt(schema::until_key(now));
    let mut keys = range.into_stream()?;
    let mut ended = BTreeSet::new();
    while keys.advance() {
        let mut docs =
            inverted_index.read_postings_from_terminfo(keys.value(), IndexRecordOption::Basic)?;
        while docs.doc() != TERMINATED {
            ended.insert(docs.doc());
            docs.advance();
        }
    }
    Ok(ended)
}

/// How many keys start with `prefix`. Keys are numbered in order, so only two are looked at.
fn count_keys(keys: &TermDictionary, prefix: &str) -> std::io::Result<u64> {
    let number_of_first_from = |start: &[u8]| -> std::io::Result<u64> {
        let mut rest = keys.range().ge(start).into_stream()?;
        Ok(if rest.advance() { rest.term_ord() } else { keys.num_terms() as u64 })
    };
    Ok(number_of_first_from(&after_all_with(prefix.as_bytes()))?
        - number_of_first_from(prefix.as_bytes())?)
}

/// What sorts just after every key that starts with `prefix`. UTF-8 never has the highest byte.
fn after_all_with(prefix: &[u8]) -> Vec<u8> {
    [prefix, &[u8::MAX]].concat()
}
