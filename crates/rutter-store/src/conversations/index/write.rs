//! Writing conversations into the index.

use std::path::Path;

use tantivy::indexer::{IndexWriterOptions, LogMergePolicy};
use tantivy::{Index, IndexWriter, TantivyError, Term};

use super::{open_dir, schema};
use crate::conversations::file::Conversation;
use crate::error::{IoContext, Result};
use crate::{atomic, files};

const WRITER_BYTES: usize = 32 << 20;

/// A search opens every segment, so they are merged as soon as this many are of one size.
const SEGMENTS_TO_MERGE: usize = 3;

/// Segments with fewer documents than this all count as being of the same size.
const SMALL_SEGMENT_DOCS: u32 = 1000;

/// A segment is written anew once this share of its documents has been deleted.
const MAX_DELETED_SHARE: f32 = 0.2;

/// Builds an index beside `dir` and renames it, so that no reader sees an incomplete one.
pub(in crate::conversations) fn build(dir: &Path, all: &[Conversation]) -> Result<()> {
    let staging = dir.with_extension("new");
    files::remove(&staging)?;
    files::create_dir(&staging)?;
    write(&schema::builder().create_in_dir(&staging)?, all, &[])?;
    files::make_private(&staging)?;
    files::remove(dir)?;
    atomic::rename(&staging, dir).io_context("create", dir)
}

/// Indexes the `changed` conversations anew. It fails if the index in `dir` is missing or damaged.
pub(in crate::conversations) fn extend(dir: &Path, changed: &[Conversation]) -> Result<()> {
    let index = open_dir(dir)?;
    if !index.validate_checksum()?.is_empty() {
        return Err(TantivyError::InternalError("a checksum is wrong".into()).into());
    }
    if !changed.is_empty() {
        write(&index, changed, changed)?;
    }
    files::make_private(dir)
}

fn write(index: &Index, added: &[Conversation], removed: &[Conversation]) -> Result<()> {
    let options =
        IndexWriterOptions::builder().memory_budget_per_thread(WRITER_BYTES).num_merge_threads(1);
    let mut writer: IndexWriter = index.writer_with_options(options.build())?;
    let mut policy = LogMergePolicy::default();
    policy.set_min_num_segments(SEGMENTS_TO_MERGE);
    policy.set_min_layer_size(SMALL_SEGMENT_DOCS);
    policy.set_level_log_size(2.0);
    policy.set_del_docs_ratio_before_merge(MAX_DELETED_SHARE);
    writer.set_merge_policy(Box::new(policy));
    for conversation in removed {
        writer.delete_term(Term::from_field_u64(schema::CONVERSATION, conversation.id()));
    }
    for conversation in added {
        for (offset, turn) in conversation.read(0, usize::MAX)? {
            writer.add_document(schema::document(conversation.id(), offset, &turn))?;
        }
    }
    let mut commit = writer.prepare_commit()?;
    commit.set_payload(schema::VERSION);
    commit.commit()?;
    Ok(writer.wait_merging_threads()?)
}
