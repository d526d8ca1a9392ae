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
    /// It brought back a memory that was forgotten or hidden.
    Restored,
    /// It put the memory into the team's store.
    Shared,
}

/// The notice about `changes`, the oldest first, unless there are none. `more` are still to come.
pub fn notice(changes: &[(Act, Memory)], more: usize) -> Option<String> {
    let line = |(act, memory): &(Act, Memory)| {
        let id = memory.id.short();
        let (verb, undo) = match act {
            Act::Edited(version) => ("Edited", format!("edit {id} --revert {version}")),
            Act::Retired => ("Retired", format!("edit {id} --state active")),
            Act::Forgot => ("Forgot", format!("restore {id}")),
            Act::Hid => ("Hid", format!("restore {id}")),
            Act::Restored if memory.is_pulled => ("Restored", format!("hide {id}")),
            Act::Restored => ("Restored", format!("forget {id}")),
            Act::Shared => ("Shared", format!("forget {id}")),
        };
        format!("{verb} {}\n  To undo: `rutter {undo}`.", mention(memory))
    };
    let mut lines = vec!["An agent changed Rutter's memories:".to_owned()];
    lines.extend(changes.iter().map(line));
    if more > 0 {
        lines.push(format!("And {more} more, which the next turn's end names."));
    }
    (!changes.is_empty()).then(|| lines.join("\n"))
}
