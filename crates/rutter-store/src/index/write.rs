//! Bringing records into the index.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::Path;

use rutter_core::anchor::Anchor;
use rutter_core::{History, Record};
use tantivy::indexer::LogMergePolicy;
use tantivy::{IndexBuilder, IndexSettings, IndexWriter};

use super::schema::{self, Records};
use super::{Damage, Index, Stamp, Tips};
use crate::error::{Doing, Result};
use crate::files;
use crate::model::Model;
use crate::project::Project;
use crate::shelf::Shelf;
use crate::stores::Progress;
use crate::watch::Watch;

const WRITER_MEMORY: usize = 256 << 20;

/// Records to index, and why some may be lacking.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    /// By the memory that they belong to.
    records: BTreeMap<String, Records>,
    pub(crate) damage: Damage,
}

impl Batch {
    /// Records that this build does not understand stay in git and out of the index.
    pub(crate) fn add(&mut self, from: Shelf, text: String) {
        if let Some(record) = Record::parse(&text) {
            self.records.entry(record.subject.key().to_owned()).or_default().insert((from, text));
        }
    }
}

/// What documents are made from, besides records.
pub(crate) struct Derivation<'a> {
    pub(crate) project: &'a Project,
    /// Whether a document has turned out to depend on the project's id.
    pub(crate) needs_id: Cell<bool>,
    pub(crate) model: Option<&'a Model>,
    pub(crate) watch: &'a Watch,
    pub(crate) progress: &'a Progress,
}

impl Index {
    /// A batch that adds no record, and has the memories at `anchors` indexed again.
    pub(crate) fn batch_at(&self, anchors: &[Anchor]) -> Result<Batch> {
        let mut batch = Batch::default();
        for anchor in anchors {
            let histories = self.histories(self.find(&schema::anchor_key(anchor))?)?;
            let subjects = histories.iter().filter_map(History::subject);
            batch
                .records
                .extend(subjects.map(|subject| (subject.key().to_owned(), Records::new())));
        }
        Ok(batch)
    }

    /// Builds an index beside `dir` and moves it in, so that no reader meets half of one.
    pub(crate) fn build(
        dir: &Path,
        batch: Batch,
        tips: Tips,
        derivation: &Derivation<'_>,
    ) -> Result<Self> {
        let staging = dir.with_extension("new");
        files::remove(&staging)?;
        files::create_dir(&staging)?;
        Self::default().write(&builder().create_in_dir(&staging)?, batch, tips, derivation)?;
        files::remove(dir)?;
        std::fs::rename(&staging, dir).doing("create", dir)?;
        Self::open(dir)
    }

    /// Builds an index that lasts as long as this process.
    pub(crate) fn build_in_memory(
        batch: Batch,
        tips: Tips,
        derivation: &Derivation<'_>,
    ) -> Result<Self> {
        let index = builder().create_in_ram()?;
        Self::default().write(&index, batch, tips, derivation)?;
        Self::snapshot(&index)
    }

    /// Adds `batch` to the index in `dir`, of which this is the latest snapshot.
    pub(crate) fn extend(
        &self,
        dir: &Path,
        batch: Batch,
        tips: Tips,
        derivation: &Derivation<'_>,
    ) -> Result<Self> {
        self.write(&tantivy::Index::open_in_dir(dir)?, batch, tips, derivation)?;
        Self::open(dir)
    }

    fn write(
        &self,
        index: &tantivy::Index,
        batch: Batch,
        tips: Tips,
        derivation: &Derivation<'_>,
    ) -> Result<()> {
        let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_MEMORY)?;
        writer.set_merge_policy(Box::new(merge_policy()));
        let total = batch.records.len();
        for (done, (key, mut records)) in (1..).zip(batch.records) {
            if let Some(known) = self.document_of(&key)? {
                writer.delete_term(schema::key_term(&schema::history_key(&key)));
                records.append(&mut schema::records(&known));
            }
            if let Some(document) = schema::document(&key, &records, derivation) {
                writer.add_document(document)?;
            }
            (derivation.progress)("Indexing", done, total);
        }
        let model =
            derivation.model.filter(|model| self.segments.is_empty() || self.is_embedded_by(model));
        let stamp = Stamp {
            version: schema::VERSION,
            damage: self.damage.and(batch.damage),
            tips,
            model: model.map(|model| model.tag().to_owned()),
            project_id: self.project_id.clone().or_else(|| {
                derivation
                    .needs_id
                    .get()
                    .then(|| derivation.project.id().unwrap_or_default().to_owned())
            }),
        };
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
