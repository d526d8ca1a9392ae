//! The search index: one tantivy document for each memory, holding its records.
//!
//! Segments are read directly. Tantivy's `IndexReader` would take a lock file and start threads,
//! and a hook has neither write access to count on nor time to spare.

mod schema;
mod search;
mod write;

use std::collections::BTreeMap;
use std::path::Path;

use rutter_core::recall::{Facts, Key};
use rutter_core::{History, Memory, Store};
use serde::{Deserialize, Serialize};
use tantivy::columnar::Column;
use tantivy::schema::IndexRecordOption;
use tantivy::store::StoreReader;
use tantivy::{DocId, DocSet, SegmentReader, TERMINATED, TantivyError};

use crate::error::Result;
use crate::notes::ObjectId;
use schema::Records;

pub use search::Match;
pub(crate) use write::Batch;

/// The tip of each store that has one.
pub(crate) type Tips = BTreeMap<Store, ObjectId>;

/// What an index was built from. It is committed together with the documents.
#[derive(Debug, Serialize, Deserialize)]
struct Stamp {
    version: u32,
    tips: Tips,
}

/// Where a memory is in one [`Index`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    segment: usize,
    doc: DocId,
}

/// A snapshot of every store's memories. The default is empty.
#[derive(Default)]
pub struct Index {
    segments: Vec<Segment>,
    tips: Tips,
}

struct Segment {
    reader: SegmentReader,
    store: StoreReader,
    facts: Option<Column<u64>>,
}

impl Segment {
    fn open(segment: &tantivy::Segment) -> tantivy::Result<Self> {
        let reader = SegmentReader::open(segment)?;
        let facts = reader.fast_fields().column_opt(schema::FACTS_NAME)?;
        Ok(Self { store: reader.get_store_reader(4)?, facts, reader })
    }

    fn facts(&self, doc: DocId) -> Option<Facts> {
        schema::unpack(self.facts.as_ref()?.first(doc).filter(|_| !self.reader.is_deleted(doc))?)
    }
}

impl Index {
    pub(crate) fn open(dir: &Path) -> Result<Self> {
        Self::snapshot(&tantivy::Index::open_in_dir(dir)?)
    }

    fn snapshot(index: &tantivy::Index) -> Result<Self> {
        let metas = index.load_metas()?;
        let stamp = serde_json::from_str(metas.payload.as_deref().unwrap_or_default())
            .ok()
            .filter(|stamp: &Stamp| stamp.version == schema::VERSION)
            .ok_or_else(|| TantivyError::SchemaError("another version wrote it".into()))?;
        let segments = metas.segments.into_iter().map(|meta| Segment::open(&index.segment(meta)));
        Ok(Self { segments: segments.collect::<tantivy::Result<_>>()?, tips: stamp.tips })
    }

    pub(crate) fn tips(&self) -> &Tips {
        &self.tips
    }

    /// Whether every file still has its checksum. This reads the whole index.
    pub(crate) fn is_intact(&self) -> bool {
        self.segments.first().is_none_or(|segment| {
            segment.reader.index().validate_checksum().is_ok_and(|damaged| damaged.is_empty())
        })
    }

    /// The history with this [key](rutter_core::record::Subject::key); empty if there is none.
    pub fn history(&self, key: &str) -> Result<History> {
        Ok(schema::fold(&self.records_of(key)?))
    }

    /// Up to `limit` histories with an id that starts with `prefix`.
    pub fn histories_by_id(&self, prefix: &str, limit: usize) -> Result<Vec<History>> {
        let (prefix, mut addresses) = (schema::id_key(prefix), Vec::new());
        for segment in &self.segments {
            let keys = segment.reader.inverted_index(schema::KEY)?;
            let range = keys.terms().range().ge(&prefix).into_stream();
            let mut keys = range.map_err(TantivyError::from)?;
            while addresses.len() < limit
                && keys.advance()
                && keys.key().starts_with(prefix.as_bytes())
            {
                for address in self.find(&String::from_utf8_lossy(keys.key()))? {
                    if !addresses.contains(&address) {
                        addresses.push(address);
                    }
                }
            }
        }
        addresses.into_iter().map(|address| Ok(schema::fold(&self.records(address)?))).collect()
    }

    /// Every memory that is not forgotten, in no order.
    pub fn memories(&self) -> Result<Vec<Memory>> {
        let addresses = self.segments.iter().enumerate().flat_map(|(segment, content)| {
            content.reader.doc_ids_alive().map(move |doc| Address { segment, doc })
        });
        addresses.filter_map(|address| self.memory(address).transpose()).collect()
    }

    /// The memory at `address`, unless it is forgotten.
    pub fn memory(&self, address: Address) -> Result<Option<Memory>> {
        Ok(schema::fold(&self.records(address)?).memory())
    }

    /// The facts of every memory in use.
    pub fn in_use(&self) -> impl Iterator<Item = (Address, Facts)> {
        self.segments.iter().enumerate().flat_map(|(segment, content)| {
            let docs = 0..content.reader.max_doc();
            docs.filter_map(move |doc| Some((Address { segment, doc }, content.facts(doc)?)))
        })
    }

    /// The memories in use that are filed under `key`.
    pub fn filed_under(&self, key: &Key) -> Result<Vec<(Address, Facts)>> {
        let addresses = self.find(&schema::cue_key(key))?.into_iter();
        Ok(addresses
            .filter_map(|at| Some((at, self.segments[at.segment].facts(at.doc)?)))
            .collect())
    }

    /// The histories that are filed under `key`, in use or not.
    pub fn histories_under(&self, key: &Key) -> Result<Vec<History>> {
        let addresses = self.find(&schema::cue_key(key))?.into_iter();
        addresses.map(|address| Ok(schema::fold(&self.records(address)?))).collect()
    }

    fn find(&self, key: &str) -> tantivy::Result<Vec<Address>> {
        let (term, mut addresses) = (schema::key_term(key), Vec::new());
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

    fn records_of(&self, key: &str) -> Result<Records> {
        let address = self.find(&schema::history_key(key))?.pop();
        address.map_or_else(|| Ok(Records::new()), |address| self.records(address))
    }

    fn records(&self, address: Address) -> Result<Records> {
        Ok(schema::records(&self.segments[address.segment].store.get(address.doc)?))
    }
}
