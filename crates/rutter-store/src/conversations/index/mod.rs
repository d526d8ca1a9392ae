//! The index of turns, with one tantivy document for each.
//!
//! As with the index of memories, segments are read directly, so a search needs no write access.

mod schema;
mod write;

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use rutter_core::conversation::{Listing, Posting, Turn};
use rutter_core::event::SessionId;
use tantivy::directory::RamDirectory;
use tantivy::postings::BlockSegmentPostings;
use tantivy::schema::IndexRecordOption;
use tantivy::{Index, SegmentReader, TantivyError, Term};

pub use self::schema::Label;
pub(super) use self::write::{build, extend};
use super::Conversations;
use super::file::Conversation;
use crate::error::{IoContext, Result};

/// The memory that the writer of the pending turns starts with.
const PENDING_WRITER_BYTES: usize = 256 << 10;

/// A snapshot of a project's turns. Each is known by its position among the [listings](Self::listings).
pub struct TurnIndex<'a> {
    conversations: &'a Conversations,
    segments: Vec<Segment>,
    listings: Vec<Listing>,
    /// Where each turn starts in its conversation's file.
    offsets: Vec<u64>,
}

struct Segment {
    reader: SegmentReader,
    /// The position of each document's turn, unless it is deleted or out of date.
    positions: Vec<Option<u32>>,
}

impl<'a> TurnIndex<'a> {
    /// The index in `dir`, if there is one, with the conversations in `changes` read from their files
    /// from the given offsets on.
    pub(super) fn open(
        conversations: &'a Conversations,
        dir: Option<&Path>,
        changes: &BTreeMap<u64, u64>,
    ) -> Result<Self> {
        let mut index =
            Self { conversations, segments: Vec::new(), listings: Vec::new(), offsets: Vec::new() };
        if let Some(dir) = dir {
            index.add_segments(&open_dir(dir)?, changes)?;
        }
        if !changes.is_empty() {
            let builder = schema::builder();
            let mut writer = builder
                .single_segment_index_writer(RamDirectory::create(), PENDING_WRITER_BYTES)?;
            for (&id, &from) in changes {
                for (offset, turn) in conversations.with_id(id).read(from, usize::MAX)? {
                    writer.add_document(schema::document(id, offset, &turn))?;
                }
            }
            index.add_segments(&writer.finalize()?, &BTreeMap::new())?;
        }
        Ok(index)
    }

    fn add_segments(&mut self, index: &Index, changes: &BTreeMap<u64, u64>) -> tantivy::Result<()> {
        for segment in index.searchable_segments()?.iter().filter(|it| it.meta().max_doc() > 0) {
            let reader = SegmentReader::open(segment)?;
            let mut columns = schema::COLUMNS.map(|_| vec![0; reader.max_doc() as usize]);
            for (name, values) in schema::COLUMNS.iter().zip(&mut columns) {
                reader.fast_fields().u64(name)?.values.get_range(0, values);
            }
            let mut positions = Vec::with_capacity(reader.max_doc() as usize);
            for doc in 0..reader.max_doc() {
                let [conversation, offset, second, length] =
                    columns.each_ref().map(|it| it[doc as usize]);
                if reader.is_deleted(doc)
                    || changes.get(&conversation).is_some_and(|&from| offset >= from)
                {
                    positions.push(None);
                    continue;
                }
                positions.push(self.listings.len().try_into().ok());
                let at = Timestamp::from_second(second.cast_signed()).unwrap_or_default();
                self.listings.push(Listing {
                    conversation,
                    at,
                    length: length.try_into().unwrap_or(u32::MAX),
                });
                self.offsets.push(offset);
            }
            self.segments.push(Segment { reader, positions });
        }
        Ok(())
    }

    /// What is known of each turn. Those of one session are in their order.
    pub fn listings(&self) -> &[Listing] {
        &self.listings
    }

    /// The number by which a listing names `session`.
    pub fn id_of(session: &SessionId) -> u64 {
        Conversation::id_of(session)
    }

    /// The turns that have `term`.
    pub fn postings(&self, term: &str) -> Result<Vec<Posting>> {
        let term = Term::from_field_text(schema::TEXT, term);
        let mut postings = Vec::new();
        for segment in &self.segments {
            let text = segment.reader.inverted_index(schema::TEXT)?;
            let blocks = text.read_block_postings(&term, IndexRecordOption::WithFreqs);
            if let Some(blocks) = blocks.io_context("read", &self.conversations.index_dir())? {
                segment.for_each(blocks, |posting| postings.push(posting));
            }
        }
        Ok(postings)
    }

    /// For each turn, whether it has a `label` whose value `is_wanted`.
    pub fn with_label(&self, label: Label, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<bool>> {
        let mut has_label = vec![false; self.listings.len()];
        for segment in &self.segments {
            let labels = segment.reader.inverted_index(schema::LABELS)?;
            let mut mark = || {
                let mut terms = labels.terms().range().ge(label.prefix()).into_stream()?;
                while let Some((term, info)) = terms.next()
                    && let Some(value) = term.strip_prefix(label.prefix().as_bytes())
                {
                    if is_wanted(&String::from_utf8_lossy(value)) {
                        let blocks = labels
                            .read_block_postings_from_terminfo(info, IndexRecordOption::Basic)?;
                        segment.for_each(blocks, |posting| has_label[posting.turn] = true);
                    }
                }
                Ok(())
            };
            mark().io_context("read", &self.conversations.index_dir())?;
        }
        Ok(has_label)
    }

    /// The turn at `position`, unless its file has been rewritten since this snapshot was taken.
    pub fn turn(&self, position: usize) -> Result<Option<Turn>> {
        let Listing { conversation, at, .. } = self.listings[position];
        let read = self.conversations.with_id(conversation).read(self.offsets[position], 1)?.pop();
        Ok(read.map(|(_, turn)| turn).filter(|turn| turn.at.as_second() == at.as_second()))
    }
}

impl Segment {
    fn for_each(&self, mut blocks: BlockSegmentPostings, mut visit: impl FnMut(Posting)) {
        while !blocks.docs().is_empty() {
            for (at, &doc) in blocks.docs().iter().enumerate() {
                if let Some(&Some(turn)) = self.positions.get(doc as usize) {
                    let count = blocks.freqs().get(at).copied().unwrap_or(1);
                    visit(Posting { turn: turn as usize, count });
                }
            }
            blocks.advance();
        }
    }
}

fn open_dir(dir: &Path) -> tantivy::Result<Index> {
    let index = Index::open_in_dir(dir)?;
    if index.load_metas()?.payload.as_deref() != Some(schema::VERSION) {
        return Err(TantivyError::SchemaError("another version wrote it".into()));
    }
    Ok(index)
}
