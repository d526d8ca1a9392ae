//! Bringing records into the index.

use std::collections::BTreeMap;
use std::path::Path;

use rutter_core::{Record, Store};
use tantivy::indexer::LogMergePolicy;
use tantivy::{IndexBuilder, IndexSettings, IndexWriter};

use super::schema::{self, Records};
use super::{Index, Stamp, Tips};
use crate::error::{Doing, Result};
use crate::files;
use crate::library::Progress;

const WRITER_MEMORY: usize = 256 << 20;

/// Records to index, by the memory that they belong to.
#[derive(Debug, Default)]
pub(crate) struct Batch(BTreeMap<String, Records>);

impl Batch {
    /// Records that this build does not understand stay in git and out of the index.
    pub(crate) fn add(&mut self, store: Store, text: String) {
        if let Some(record) = Record::parse(&text) {
            self.0.entry(record.subject.key().to_owned()).or_default().insert((store, text));
        }
    }
}

impl Index {
    /// Builds an index beside `dir` and moves it in, so that no reader meets half of one.
    pub(crate) fn build(
        dir: &Path,
        batch: Batch,
        tips: Tips,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let staging = dir.with_extension("new");
        files::remove(&staging)?;
        files::create_dir(&staging)?;
        Self::default().write(&builder().create_in_dir(&staging)?, batch, tips, progress)?;
        files::remove(dir)?;
        std::fs::rename(&staging, dir).doing("create", dir)?;
        Self::open(dir)
    }

    /// Builds an index that lasts as long as this process.
    pub(crate) fn build_in_memory(
        batch: Batch,
        tips: Tips,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let index = builder().create_in_ram()?;
        Self::default().write(&index, batch, tips, progress)?;
        Self::snapshot(&index)
    }

    /// Adds `batch` to the index in `dir`, of which this is the latest snapshot.
    pub(crate) fn extend(
        &self,
        dir: &Path,
        batch: Batch,
        tips: Tips,
        progress: Progress<'_>,
    ) -> Result<Self> {
        self.write(&tantivy::Index::open_in_dir(dir)?, batch, tips, progress)?;
        Self::open(dir)
    }

    fn write(
        &self,
        index: &tantivy::Index,
        batch: Batch,
        tips: Tips,
        progress: Progress<'_>,
    ) -> Result<()> {
        let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_MEMORY)?;
        writer.set_merge_policy(Box::new(merge_policy()));
        let total = batch.0.len();
        for (done, (key, mut records)) in (1..).zip(batch.0) {
            let mut known = self.records_of(&key)?;
            if !known.is_empty() {
                writer.delete_term(schema::key_term(&schema::history_key(&key)));
                records.append(&mut known);
            }
            writer.add_document(schema::document(&key, &records))?;
            progress(done, total);
        }
        let stamp = Stamp { version: schema::VERSION, tips };
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&serde_json::to_string(&stamp).expect("a stamp is plain data"));
        commit.commit()?;
        Ok(writer.wait_merging_threads()?)
    }
}

fn builder() -> IndexBuilder {
    // A hook reads a few scattered documents, and pays for the whole block of each.
    let settings = IndexSettings { docstore_blocksize: 4096, ..IndexSettings::default() };
    IndexBuilder::new().schema(schema::schema()).settings(settings)
}

/// Every hook opens every segment, so small ones merge at once. Large ones never do, which bounds
/// what one write can cost.
fn merge_policy() -> LogMergePolicy {
    let mut policy = LogMergePolicy::default();
    policy.set_min_num_segments(2);
    policy.set_min_layer_size(200);
    policy.set_level_log_size(2.0);
    policy.set_max_docs_before_merge(20_000);
    policy
}
