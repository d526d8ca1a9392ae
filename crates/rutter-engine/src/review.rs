//! Putting stale and new memories before a person.

use rutter_core::anchor::{Anchor, AnchorChange};
use rutter_core::record::Change;
use rutter_core::{Content, Kind, Memory, Origin, Record, Store};

use crate::{Engine, Filter, Result};

impl Engine {
    /// The stale memories, then those that no person has written or looked at.
    pub fn to_review(&self) -> Result<Vec<Memory>> {
        let is_new = |memory: &Memory| {
            !memory.reviewed
                && matches!(memory.content.origin, Origin::Capture | Origin::Agent | Origin::Sync)
        };
        let mut memories = self.list(&Filter::default(), false)?;
        memories.retain(|memory| memory.stale || is_new(memory));
        memories.sort_by_key(|memory| !memory.stale);
        Ok(memories)
    }

    /// Records that a person stands by a memory. A stale one is anchored to the files as they are
    /// now, and loses those that are gone.
    pub fn keep(&self, prefix: &str) -> Result<()> {
        let (history, memory) = self.find(prefix)?;
        let mut content = Content { commit: self.project.commit(), ..memory.content.clone() };
        content
            .paths
            .retain(|path| history.anchor_changes().get(path) != Some(&AnchorChange::Deleted));
        content.evidence.retain(|_| memory.store != Store::Team);
        let anchors: Vec<_> = Anchor::all_of(&content).collect();
        if content.kind == Kind::Rule {
            self.require_person("keep")?;
            self.settle(&memory, history.accept(content))?;
        } else {
            let changes =
                [Change::Review].into_iter().chain(memory.stale.then(|| history.revise(content)));
            let records: Vec<_> =
                changes.map(|change| Record::new(memory.subject(), self.env.now, change)).collect();
            self.write(memory.store, &records, &self.write_redactor())?;
        }
        if memory.stale {
            self.stores.accept_anchors(&anchors)?;
        }
        Ok(())
    }
}
