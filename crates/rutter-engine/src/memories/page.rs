//! Lists of memories, a page at a time.

use rutter_core::{Memory, MemoryId, Store};
use rutter_store::{Index, IndexCheck, Listed, Position};

use super::{Filter, Memories};
use crate::Result;

/// A place in a list. It stays valid when memories are added or forgotten between two pages.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    position: Position,
    id: MemoryId,
}

impl Cursor {
    /// The place of `memory`.
    pub fn at(memory: &Memory) -> Self {
        Self { position: Position::new(memory.updated, &memory.id), id: memory.id.clone() }
    }
}

/// One page of a list.
#[derive(Debug, Default)]
pub struct Page {
    /// The memories, the latest first.
    pub memories: Vec<Memory>,
    /// How many more come after them.
    pub remaining: usize,
}

impl Page {
    /// Adds those of `memories` that come after `after`, and keeps the first `limit` of all.
    fn extend(&mut self, memories: Vec<Memory>, after: Option<&Cursor>, limit: usize) {
        let is_due = |memory: &Memory| after.is_none_or(|after| Cursor::at(memory) > *after);
        self.memories.extend(memories.into_iter().filter(is_due));
        self.memories.sort_by_cached_key(Cursor::at);
        self.remaining += self.memories.len().saturating_sub(limit);
        self.memories.truncate(limit);
    }
}

impl Memories<'_> {
    /// All the memories that `filter` admits, the latest first.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Memory>> {
        Ok(self.page(filter, None, usize::MAX)?.memories)
    }

    /// Up to `limit` memories of the [list](Self::list), from its start or from `after`.
    pub fn page(&self, filter: &Filter, after: Option<&Cursor>, limit: usize) -> Result<Page> {
        // Checking a large index in full takes far longer than reading one page of it.
        let check = if limit == usize::MAX { IndexCheck::Full } else { IndexCheck::Quick };
        let mut page = self.workspace.read(check, |index| page_of(index, filter, after, limit))?;
        if filter.stores.contains(&Store::Daemon) {
            page.extend(self.daemon()?.list(filter)?, after, limit);
        }
        Ok(page)
    }
}

/// Reads only the memories of the page, unless `filter` goes by their content.
fn page_of(index: &Index, filter: &Filter, after: Option<&Cursor>, limit: usize) -> Result<Page> {
    let may_be_due = |listed: &Listed| {
        filter.admits_metadata(&listed.metadata)
            && (listed.is_in_use || filter.includes_inactive)
            && after.is_none_or(|after| listed.position >= after.position)
    };
    let listed = index.listed(filter.review)?.filter(may_be_due);
    let mut listed: Vec<_> = listed.map(|it| (it.position, it.address)).collect();
    let mut page = Page::default();
    if !filter.needs_content() {
        listed.sort_unstable();
        // Only their whole ids order the memories at one position, so none of them is cut off.
        let at_cursor =
            after.map_or(0, |after| listed.partition_point(|it| it.0 == after.position));
        let needed = match listed.get(at_cursor.saturating_add(limit)) {
            Some(&(last, _)) => listed.partition_point(|it| it.0 <= last),
            None => listed.len(),
        };
        page.remaining = listed.drain(needed..).len();
    }

    // Neighbours in the index are compressed together, so this order is the fastest to read in.
    listed.sort_unstable_by_key(|&(_, address)| address);
    let mut found = Vec::new();
    for (_, address) in listed {
        found.extend(index.memory(address)?.filter(|memory| filter.admits(memory)));
    }
    page.extend(found, after, limit);
    Ok(page)
}
