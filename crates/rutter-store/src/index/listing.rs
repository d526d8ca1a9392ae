//! Filtering and ordering all memories by their columns, so that a page of a list reads only its own.

use std::cmp::Reverse;

use jiff::Timestamp;
use rutter_core::recall::Metadata;
use rutter_core::{Memory, MemoryId, Review};
use tantivy::columnar::{Column, MonotonicallyMappableToU64};

use super::{Address, Index, Segment, metadata, schema};
use crate::error::Result;

/// Where a memory stands in a list: the latest first, and then by the start of the id. Two memories
/// can have the same position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    time: Reverse<u64>,
    id: u64,
}

impl Position {
    /// That of the memory `id`, which was last written at `updated`.
    pub fn new(updated: Timestamp, id: &MemoryId) -> Self {
        let id = id.short().bytes().fold(0, |start, byte| start << 8 | u64::from(byte));
        Self { time: Reverse(updated.as_microsecond().to_u64()), id }
    }
}

/// What the columns say of a memory that is not forgotten.
#[derive(Debug, Clone, Copy)]
pub struct Listed {
    /// Where the memory is.
    pub address: Address,
    /// Where it stands in a list.
    pub position: Position,
    /// Its metadata, which does not show whether it is stale.
    pub metadata: Metadata,
    /// Whether it is [in use](Memory::is_in_use).
    pub is_in_use: bool,
}

/// The values of `memory` for [`schema::LISTING_NAMES`].
pub(super) fn columns(memory: &Memory) -> [u64; 3] {
    let Position { time: Reverse(time), id } = Position::new(memory.updated, &memory.id);
    [metadata::pack(Metadata::of(memory)), time, id]
}

impl Index {
    /// Every memory that is not forgotten, or only those that wait for `review`, in no order.
    pub fn listed(&self, review: Option<Review>) -> Result<impl Iterator<Item = Listed>> {
        let addresses: Box<dyn Iterator<Item = Address>> = match review {
            Some(review) => Box::new(self.find(&schema::review_key(review))?.into_iter()),
            None => Box::new(self.addresses()),
        };
        let columns = self.segments.iter().map(Segment::listing_columns);
        let columns = columns.collect::<tantivy::Result<Vec<_>>>()?;
        Ok(addresses.filter_map(move |address| {
            let [facts, time, id] = columns[address.segment].each_ref();
            let value = |column: &Option<Column<u64>>| column.as_ref()?.first(address.doc);
            Some(Listed {
                address,
                position: Position { time: Reverse(value(time)?), id: value(id)? },
                metadata: metadata::unpack(value(facts)?)?,
                is_in_use: self.metadata(address).is_some(),
            })
        }))
    }
}

impl Segment {
    fn listing_columns(&self) -> tantivy::Result<[Option<Column<u64>>; 3]> {
        let [facts, time, id] =
            schema::LISTING_NAMES.map(|name| self.reader.fast_fields().column_opt(name));
        Ok([facts?, time?, id?])
    }
}
