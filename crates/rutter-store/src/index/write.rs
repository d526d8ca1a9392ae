//! Bringing records into the index.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rutter_core::anchor::Anchor;
use rutter_core::{History, Record};
use tantivy::directory::RamDirectory;
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy};
use tantivy::{IndexBuilder, IndexSettings, IndexWriter, SegmentMeta};

use super::overlay::Overlay;
use super::schema::{self, DocumentInputs, Records};
use super::{CommitPayload, Damage, Index, Tips};
use crate::error::{IoContext, Result};
use crate::source::Source;
use crate::{atomic, files};

/// The writer clears a table in proportion to its memory, so it gets no more than its batch needs.
const WRITER_BYTES_FOR_EACH: usize = 16 << 10;
const MIN_WRITER_BYTES: usize = 15 << 20;
const MAX_WRITER_BYTES: usize = 256 << 20;

/// A hook reads a few scattered documents and decompresses the block of each, so blocks are small.
const STORE_BLOCK_BYTES: usize = 4096;

/// Segments with fewer documents than this all count as being of the same size.
const SMALL_SEGMENT_DOCS: u32 = 200;

/// The memory that the writer of a small segment starts with.
const SMALL_SEGMENT_BYTES: usize = 256 << 10;

/// Every hook opens every segment, so the write that finds this many small ones merges them.
const MAX_SMALL_SEGMENTS: usize = 4;

/// A segment with more documents than this is never merged again.
const LARGE_SEGMENT_DOCS: usize = 20_000;

/// Records to index, and the damage that kept others from being read.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    /// The records, grouped by the key of their memory.
    records: BTreeMap<String, Records>,
    pub(crate) damage: Damage,
}

impl Batch {
    /// Adds a record. One that this version of Rutter cannot parse stays in git and is not indexed.
    pub(crate) fn add(&mut self, from: Source, text: String) {
        if let Some(record) = Record::parse(&text) {
            self.records.entry(record.subject.key().to_owned()).or_default().insert((from, text));
        }
    }
}

impl Index {
    /// Adds to `batch` the records that this index has from the sources that `batch` found damaged.
    pub(crate) fn salvage(&self, batch: &mut Batch) -> Result<()> {
        for address in self.addresses() {
            for (source, text) in schema::records(&self.document(address)?) {
                if batch.damage.contains(source) {
                    batch.add(source, text);
                }
            }
        }
        Ok(())
    }

    /// The records that this index has from `wanted`, without their final newline.
    pub(crate) fn records_from(&self, wanted: Source) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for address in self.addresses() {
            let records = schema::records(&self.document(address)?).into_iter();
            let of_source = records.filter(|(source, _)| *source == wanted);
            found.extend(of_source.map(|(_, text)| text.trim_end_matches('\n').to_owned()));
        }
        Ok(found)
    }

    /// A batch with no new records, which causes the memories at `anchors` to be indexed again.
    pub(crate) fn batch_at(&self, anchors: &[Anchor]) -> Result<Batch> {
        let mut batch = Batch::default();
        for anchor in anchors {
            let histories = self.histories(self.find(&schema::anchor_key(anchor))?)?;
            for subject in histories.iter().filter_map(History::subject) {
                batch.records.insert(subject.key().to_owned(), Records::new());
            }
        }
        Ok(batch)
    }

    /// Builds an index beside `dir` and renames it, so that no reader sees an incomplete one.
    pub(crate) fn build(
        dir: &Path,
        batch: Batch,
        tips: Tips,
        inputs: &DocumentInputs<'_>,
    ) -> Result<Self> {
        let staging = dir.with_extension("new");
        files::remove(&staging)?;
        files::create_dir(&staging)?;
        Self::default().write(&builder().create_in_dir(&staging)?, batch, tips, inputs)?;
        files::remove(dir)?;
        atomic::rename(&staging, dir).io_context("create", dir)?;
        Self::open(dir, inputs.now)
    }

    /// Builds an index that lasts as long as this process.
    pub(crate) fn build_in_memory(
        batch: Batch,
        tips: Tips,
        inputs: &DocumentInputs<'_>,
    ) -> Result<Self> {
        let index = builder().create_in_ram()?;
        Self::default().write(&index, batch, tips, inputs)?;
        Self::snapshot(&index, inputs.now)
    }

    /// Adds `batch` to the index in `dir`, of which this is the latest snapshot.
    pub(crate) fn extend(
        &self,
        dir: &Path,
        batch: Batch,
        tips: Tips,
        inputs: &DocumentInputs<'_>,
    ) -> Result<Self> {
        let overlay = Overlay::over(dir)?;
        let index = tantivy::Index::open(overlay.clone())?;
        if self.can_add_unmerged(&batch)? {
            let mut meta = index.load_metas()?;
            meta.segments.extend(write_segment(overlay.memory(), &batch, inputs)?);
            meta.payload = Some(self.payload(batch.damage, tips, inputs));
            overlay.save(&meta)?;
        } else {
            self.write(&index, batch, tips, inputs)?;
            overlay.save(&index.load_metas()?)?;
        }
        Self::open(dir, inputs.now)
    }

    /// Whether `batch` can become one more small segment. Tantivy's full writer, which takes longer
    /// to start than that takes to write, is only needed to delete documents and to merge segments.
    fn can_add_unmerged(&self, batch: &Batch) -> Result<bool> {
        let sizes = self.segments.iter().map(|segment| segment.reader.max_doc());
        let has_room = sizes.filter(|&size| size < SMALL_SEGMENT_DOCS).count() < MAX_SMALL_SEGMENTS;
        if !has_room || batch.records.len() >= SMALL_SEGMENT_DOCS as usize {
            return Ok(false);
        }
        for key in batch.records.keys() {
            if !self.find(&schema::history_key(key))?.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn write(
        &self,
        index: &tantivy::Index,
        batch: Batch,
        tips: Tips,
        inputs: &DocumentInputs<'_>,
    ) -> Result<()> {
        let total = batch.records.len();
        let memory = (total * WRITER_BYTES_FOR_EACH).clamp(MIN_WRITER_BYTES, MAX_WRITER_BYTES);
        let options =
            IndexWriterOptions::builder().memory_budget_per_thread(memory).num_merge_threads(1);
        let mut writer: IndexWriter = index.writer_with_options(options.build())?;
        writer.set_merge_policy(Box::new(merge_policy()));
        for (done, (key, mut records)) in (1..).zip(batch.records) {
            if let Some(known) = self.document_of(&key)? {
                writer.delete_term(schema::key_term(&schema::history_key(&key)));
                records.append(&mut schema::records(&known));
            }
            if let Some(document) = schema::document(&key, &records, inputs) {
                writer.add_document(document)?;
            }
            (inputs.progress)("Indexing", done, total);
        }
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&self.payload(batch.damage, tips, inputs));
        commit.commit()?;
        Ok(writer.wait_merging_threads()?)
    }

    /// The [`CommitPayload`] of the next snapshot, once its documents have been made from `inputs`.
    fn payload(&self, damage: Damage, tips: Tips, inputs: &DocumentInputs<'_>) -> String {
        // The model is recorded only if it made the vectors of the older documents too.
        let model =
            inputs.model.filter(|model| self.segments.is_empty() || self.is_embedded_by(model));
        let mut project_id = self.project_id.clone();
        if project_id.is_none() && inputs.depends_on_project_id.get() {
            project_id = Some(inputs.project.id().unwrap_or_default().to_owned());
        }
        let payload = CommitPayload {
            version: schema::VERSION,
            damage: self.damage.merged_with(damage),
            tips,
            model: model.map(|model| model.tag().to_owned()),
            project_id,
        };
        serde_json::to_string(&payload).expect("the payload is plain data")
    }
}

/// Writes the new memories of `batch` into the empty `dir` as one segment, unless there are none.
fn write_segment(
    dir: RamDirectory,
    batch: &Batch,
    inputs: &DocumentInputs<'_>,
) -> Result<Option<SegmentMeta>> {
    let mut writer = builder().single_segment_index_writer(dir, SMALL_SEGMENT_BYTES)?;
    for (key, records) in &batch.records {
        if let Some(document) = schema::document(key, records, inputs) {
            writer.add_document(document)?;
        }
    }
    let segment = writer.finalize()?.searchable_segment_metas()?.pop();
    Ok(segment.filter(|segment| segment.max_doc() > 0))
}

fn builder() -> IndexBuilder {
    let settings = IndexSettings {
        docstore_blocksize: STORE_BLOCK_BYTES,
        docstore_compress_dedicated_thread: false,
        ..IndexSettings::default()
    };
    IndexBuilder::new().schema(schema::schema()).settings(settings)
}

/// Small segments all merge into one. Large ones never merge, which bounds what one write can cost.
fn merge_policy() -> LogMergePolicy {
    let mut policy = LogMergePolicy::default();
    policy.set_min_num_segments(2);
    policy.set_min_layer_size(SMALL_SEGMENT_DOCS);
    policy.set_level_log_size(2.0);
    policy.set_max_docs_before_merge(LARGE_SEGMENT_DOCS);
    policy
}
