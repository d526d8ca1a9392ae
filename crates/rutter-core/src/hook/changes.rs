//! The notice that tells the user, at a turn's end, what an agent changed and how to undo it.

use serde::{Deserialize, Serialize};

use super::notice::mention;
use crate::{Memory, MemoryId};

/// How many changes one notice names.
pub const MAX_NAMED: usize = 10;

/// One thing that an agent did to a memory. It holds no text, so a purge has nothing to take out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentChange {
    /// The memory.
    pub id: MemoryId,
    /// What the agent did.
    pub act: Act,
}

/// What an agent can do to a memory that exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    /// It edited the version with this number.
    Edited(u64),
    /// It took the memory out of use.
    Retired,
    /// It forgot the memory.
    Forgot,
    /// It hid the memory from this user.
    Hid,
    /// It showed a hidden memory again.
    Unhid,
    /// It brought back a memory that was forgotten.
    Restored,
    /// It put the memory into the team's store.
    Shared,
    /// It purged the memory.
    Purged,
}

impl AgentChange {
    /// The lines that name the change and its undo. `memory` is `None` once it has been purged, and
    /// then only the purge is worth naming.
    pub fn describe(&self, memory: Option<&Memory>) -> Option<String> {
        let id = self.id.short();
        let undo = |command: &str| format!("To undo: `rutter {command}`.");
        let (verb, advice) = match self.act {
            Act::Edited(version) => ("Edited", undo(&format!("edit {id} --revert {version}"))),
            Act::Retired => ("Retired", undo(&format!("edit {id} --state active"))),
            Act::Forgot => ("Forgot", undo(&format!("restore {id}"))),
            Act::Hid => ("Hid", undo(&format!("restore {id}"))),
            Act::Unhid => ("Restored", undo(&format!("hide {id}"))),
            Act::Restored => ("Restored", undo(&format!("forget {id}"))),
            // A plain `forget` leaves the text in the team's store, from where it would be sent.
            Act::Shared => (
                "Shared",
                format!(
                    "The next sync sends it to the team. To stop that or take it back, copy what \
                     you want to keep, then run `rutter forget {id} --purge`."
                ),
            ),
            Act::Purged => return Some(format!("Purged [{id}]\n  This cannot be undone.")),
        };
        Some(format!("{verb} {}\n  {advice}", mention(memory?)))
    }
}

/// The notice of the [described](AgentChange::describe) `changes`, the oldest first, unless there are
/// none. `more` are still to come.
pub fn notice(changes: &[String], more: usize) -> Option<String> {
    let mut lines = vec!["An agent changed Rutter's memories:".to_owned()];
    lines.extend_from_slice(changes);
    if more > 0 {
        lines.push(format!("And {more} more, which the next turn's end names."));
    }
    (!changes.is_empty()).then(|| lines.join("\n"))
}
