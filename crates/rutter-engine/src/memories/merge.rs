//! Making one memory of several.

use rutter_core::{Kind, Link, Memory, Store};

use super::replace::Reach;
use super::{Correction, Memories, Replaced};
use crate::{Error, Result};

impl Memories<'_> {
    /// Merges the memories whose ids start with `prefixes` into the first, and retires the others.
    /// `wording` takes the place of what the merge would give.
    pub fn merge(
        &self,
        prefixes: &[String],
        wording: Correction,
    ) -> Result<(Memory, Vec<Replaced>)> {
        let all = self.to_replace(prefixes)?;
        let Some((first, others @ [_, ..])) = all.split_first() else {
            return Err(Error::NothingToMerge);
        };
        if let Some((memory, reason)) = all.iter().find_map(|it| Some((it, obstacle(it, first)?))) {
            return Err(Error::unsuitable(memory, "merged", reason));
        }
        // One memory has one end, so some of the words would outlast their date or end too soon.
        if wording.body.is_none()
            && let Some(memory) = others.iter().find(|it| it.content.until != first.content.until)
        {
            let reason =
                "its end date is not the first one's; give both the same, or write a new body";
            return Err(Error::unsuitable(memory, "merged", reason));
        }
        if matches!(first.store, Store::Team | Store::Daemon) {
            self.require_person("merge shared memories")?;
        }
        let mut content = first.content.clone();
        for other in others {
            content.absorb(&other.content);
            content.links.push(Link::replacing(other.id.clone()));
        }
        let merged = self.edit(first, wording.applied_to(content))?;
        let replaced = self.retire_for(&merged, others.to_vec(), Reach::Full)?;
        Ok((merged, replaced))
    }
}

/// Why `memory` cannot be part of a merge into `first`.
fn obstacle(memory: &Memory, first: &Memory) -> Option<&'static str> {
    if memory.content.kind == Kind::Rule {
        Some("a rule binds only in the words that were accepted")
    } else if memory.content.said.is_some() {
        Some("what the user said stays word for word")
    } else if !memory.is_in_use() {
        Some("it is not in use")
    } else if (memory.store, &memory.content.project_id) != (first.store, &first.content.project_id)
    {
        // A merge must neither publish a private text nor take a shared one away.
        Some("it is in another store than the first")
    } else {
        None
    }
}
