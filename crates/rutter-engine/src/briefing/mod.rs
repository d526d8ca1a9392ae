//! Choosing the memories that a context gets without a cue: the user's words and the brief.

mod in_hand;

use std::collections::btree_map::{BTreeMap, Entry};

use rutter_core::capture::hazard;
use rutter_core::recall::{Hit, brief};
use rutter_core::{HostId, Hydration, Memory, Origin};
use rutter_store::{Address, Index};

use crate::{Memories, Result, Workspace};

/// How far back a brief looks among memories of one sort, when the host has the newer ones already.
const MAX_BRIEF_DEPTH: usize = 50;

/// Tells whether a host's own files give it a memory.
type IsLoaded<'a> = &'a dyn Fn(&Memory) -> bool;

/// Why a lesson is never injected here, whatever calls for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unsound {
    OtherHost,
    LostScript,
    Unsafe,
}

/// The memories of one project, as one host may be given them.
pub(crate) struct Briefing<'a> {
    pub(crate) workspace: &'a Workspace,
    pub(crate) index: &'a Index,
    pub(crate) host: HostId,
}

impl Briefing<'_> {
    /// The user's words for an opening. Those that the host has loaded take no place.
    pub(crate) fn words(&self, is_loaded: IsLoaded<'_>) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        for address in brief::rank_words(self.index.users_words()?, self.workspace.now()) {
            if hits.len() == brief::MAX_WORDS {
                break;
            }
            hits.extend(load(self.index, [address])?.pop().filter(|hit| !is_loaded(&hit.memory)));
        }
        Ok(hits)
    }

    /// The memories of the brief.
    pub(crate) fn brief(
        &self,
        is_fresh_checkout: bool,
        is_loaded: IsLoaded<'_>,
    ) -> Result<Vec<Hit>> {
        let mut hits = self.still_sound(self.select(is_fresh_checkout, is_loaded)?);
        // A brief has no room for files.
        if self.workspace.settings().injection.hydration == Hydration::Summary {
            self.hydrate(&mut hits, Hydration::Summary);
        }
        Ok(hits)
    }

    /// A memory that the host has loaded gives its place to the next.
    fn select(&self, is_fresh_checkout: bool, is_loaded: IsLoaded<'_>) -> Result<Vec<Hit>> {
        let Self { workspace, index, host } = *self;
        let in_hand = in_hand::find(workspace, index)?;
        // Each memory that was read, or `None` if it is left out.
        let mut read = BTreeMap::<Address, Option<Hit>>::new();
        loop {
            let left_out = read.values().filter(|hit| hit.is_none()).count();
            let depth = MAX_BRIEF_DEPTH.min(brief::MAX_MEMORIES + left_out);
            let others =
                index.newest_of_each_sort(depth)?.filter(|(at, _)| !in_hand.contains_key(at));
            let due = others.chain(in_hand.clone()).filter(|(address, metadata)| {
                metadata.may_hold_in(host)
                    && (is_fresh_checkout || !metadata.is_once)
                    && read.get(address).is_none_or(Option::is_some)
            });
            let chosen = brief::select(due, |at| in_hand.contains_key(at), workspace.now());
            for &address in &chosen {
                if let Entry::Vacant(place) = read.entry(address) {
                    let hit = load(index, [address])?.pop();
                    place.insert(hit.filter(|Hit { memory, .. }| {
                        memory.only_host().is_none_or(|only| only == host) && !is_loaded(memory)
                    }));
                }
            }
            if chosen.iter().all(|address| read[address].is_some()) {
                return Ok(chosen.iter().filter_map(|address| read.remove(address)?).collect());
            }
        }
    }

    /// Leaves out the lessons that are [`Unsound`].
    pub(crate) fn still_sound(&self, mut hits: Vec<Hit>) -> Vec<Hit> {
        hits.retain(|hit| self.why_unsound(&hit.memory).is_none());
        hits
    }

    pub(crate) fn why_unsound(&self, memory: &Memory) -> Option<Unsound> {
        let content = &memory.content;
        let root = self.workspace.project().root();
        let has_lost_script = content.origin == Origin::Capture
            && content.fix.is_some()
            && content.paths.iter().any(|path| !path.contains('*') && !root.join(path).exists());
        if memory.only_host().is_some_and(|only| only != self.host) {
            Some(Unsound::OtherHost)
        } else if has_lost_script {
            Some(Unsound::LostScript)
        } else {
            hazard::is_withheld(memory).then_some(Unsound::Unsafe)
        }
    }

    pub(crate) fn hydrate(&self, hits: &mut [Hit], hydration: Hydration) {
        let memories = Memories::new(self.workspace, Origin::Agent);
        // The user's words are their body, and are shown with nothing else.
        for hit in hits.iter_mut().filter(|hit| !hit.memory.is_users_words) {
            memories.hydrate(&mut hit.memory, hydration);
        }
    }
}

/// The memories at `addresses`, as hits that no search has scored.
pub(crate) fn load(
    index: &Index,
    addresses: impl IntoIterator<Item = Address>,
) -> Result<Vec<Hit>> {
    let mut hits = Vec::new();
    for address in addresses {
        let memory = index.memory(address)?;
        hits.extend(memory.map(|memory| Hit { memory, score: 0.0, signals: None }));
    }
    Ok(hits)
}
