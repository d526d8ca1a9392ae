//! What a new session's agent would be given, found by the code that its hooks run.

use rutter_core::event::Capabilities;
use rutter_core::hook::{self, Material, Rehearsal};
use rutter_core::recall::Metadata;
use rutter_core::rules::{Omission, Selection};
use rutter_core::{Digest, Kind, Memory};
use rutter_import::Loaded;
use rutter_store::{Checkout, IndexCheck};

use crate::briefing::{Briefing, Unsound};
use crate::{Filter, Memories, Result, Rulebook, Rules};

/// How many of the latest memories are looked at, to say why the opening does not have them.
const MAX_EXPLAINED: usize = 50;

/// The opening of one host.
#[derive(Debug)]
pub struct Opening {
    /// The text of each hook.
    pub rehearsal: Rehearsal,
    /// How the rules fit their budget, unless the settings give this host none.
    pub rules: Option<Rules>,
    /// Whether the settings, or a pause, keep all other memories back.
    pub are_memories_off: bool,
    /// The latest memories that it does not have, each with the reason.
    pub left_out: Vec<(Memory, String)>,
    /// How many memories it has neither given nor explained.
    pub unexplained: usize,
}

/// The opening of a session that starts now in `host`, which has `loaded` from its own files. This
/// writes no state and asks no daemon.
pub fn of(memories: &Memories<'_>, host: Capabilities, loaded: &Loaded) -> Result<Opening> {
    let workspace = memories.workspace();
    let settings = workspace.settings();
    let are_memories_off = !settings.injects() || workspace.is_paused();
    let is_fresh_checkout = Checkout::of(workspace.project()).is_fresh_for(&Digest::of(""));
    let is_loaded = |memory: &Memory| loaded.has(memory);
    let kinds = Kind::ALL.iter().copied().filter(|&kind| kind != Kind::Rule).collect();
    let latest = memories.page(&Filter { kinds, ..Filter::default() }, None, MAX_EXPLAINED)?;
    let (rulebook, _) = Rulebook::open(workspace);

    workspace.read(IndexCheck::Quick, |index| {
        let briefing = Briefing { workspace, index, host: host.id };
        let mut material = Material::default();
        let mut rules = None;
        if settings.gives_rules(host.id) {
            let selection = Selection::of(host.id);
            material.opening_rules = rulebook.for_opening(index, &selection, is_loaded)?.entries;
            rules = Some(rulebook.explain_offline(index, &selection, loaded)?);
        }
        if !are_memories_off {
            material.words = briefing.words(&is_loaded)?;
            material.brief = briefing.brief(is_fresh_checkout, &is_loaded)?;
        }
        let rehearsal = hook::rehearse(&material, &workspace.project().key(), host, settings);

        let absent = latest.memories.iter().filter(|it| !rehearsal.memories.contains(&it.id));
        let explain = |memory| why_absent(memory, &briefing, loaded, is_fresh_checkout);
        let left_out: Vec<_> = absent.map(|memory| (memory.clone(), explain(memory))).collect();
        let total = latest.memories.len() + latest.remaining;
        let unexplained = total.saturating_sub(left_out.len() + rehearsal.memories.len());
        Ok(Opening { rehearsal, rules, are_memories_off, left_out, unexplained })
    })
}

fn why_absent(
    memory: &Memory,
    briefing: &Briefing<'_>,
    loaded: &Loaded,
    is_fresh_checkout: bool,
) -> String {
    let metadata = Metadata::of(memory);
    let reason = match briefing.why_unsound(memory) {
        Some(Unsound::OtherHost) => "it holds only in another host",
        Some(Unsound::LostScript) => "the file that its fix runs is gone",
        Some(Unsound::Unsafe) => "its advice is unsafe, and you have not kept it",
        None if loaded.has(memory) => return Omission::Loaded.to_string(),
        None if memory.stale => "it is stale",
        None if metadata.is_once && !is_fresh_checkout => "only a fresh checkout needs it",
        None if metadata.is_background && !memory.is_users_words => "it waits for its cue",
        None => "others took the room, so it waits for its cue",
    };
    reason.to_owned()
}
