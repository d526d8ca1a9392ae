//! The one API for memories. Commands, the MCP server, the page and the daemon all go through it.
//!
//! It does what no entrance may forget: it stamps the origin from its caller, applies the limits,
//! takes home folders out of what others will see, redacts, checks versions on edit, and keeps
//! anyone but a person from making a rule bind. Below it, a [`Backend`] only stores.

mod backend;
mod checked;
mod complete;
mod consent;
mod correct;
mod daemon;
mod decide;
mod draft;
mod filter;
mod follow;
mod git;
mod hide;
mod hydrate;
mod import;
mod inbox;
mod merge;
mod moving;
mod page;
mod pause;
mod purge;
mod read;
mod remember;
mod replace;
mod restore;
mod serving;
mod several;
mod share;
mod suggested;
#[cfg(test)]
mod tests;
mod write;

use rutter_core::hook::changes::{Act, AgentChange};
use rutter_core::{Memory, MemoryId, Origin, Store};
use rutter_store::AgentChanges;

use self::backend::Backend;
pub(crate) use self::checked::Checked;
pub use self::checked::new_subject;
pub use self::correct::Correction;
use self::daemon::DaemonBackend;
pub use self::decide::{Decision, Seen};
pub use self::draft::Draft;
pub use self::filter::Filter;
use self::git::GitBackend;
pub use self::import::{ImportOutcome, ImportReport, ImportedEntry};
pub use self::inbox::{Group, Inbox, Waiting};
pub use self::page::{Cursor, Page};
pub use self::purge::Purged;
pub(crate) use self::purge::masked_source;
pub use self::remember::{Destination, Remembered};
pub use self::replace::{Fate, Replaced};
pub use self::serving::Target;
pub use self::several::Action;
pub use self::suggested::{Answer, Kept};
use crate::{Error, Result, Workspace};

/// The memories of one project, as one caller may read and change them.
pub struct Memories<'a> {
    workspace: &'a Workspace,
    caller: Origin,
    git: GitBackend<'a>,
    daemon: Option<DaemonBackend<'a>>,
}

impl<'a> Memories<'a> {
    /// The memories of `workspace`. Whatever is written through them has `caller` as its origin.
    pub fn new(workspace: &'a Workspace, caller: Origin) -> Self {
        let has_daemon = workspace.settings().daemon.url.is_some();
        Self {
            workspace,
            caller,
            git: GitBackend { workspace },
            daemon: has_daemon.then_some(DaemonBackend { workspace }),
        }
    }

    /// The project that they belong to.
    pub fn workspace(&self) -> &'a Workspace {
        self.workspace
    }

    fn backend(&self, store: Store) -> Result<&dyn Backend> {
        match store {
            Store::Local | Store::Team | Store::User | Store::Machine => Ok(&self.git),
            Store::Daemon => Ok(self.daemon()?),
        }
    }

    fn daemon(&self) -> Result<&DaemonBackend<'a>> {
        self.daemon.as_ref().ok_or(Error::NoDaemon)
    }

    /// If the caller is an agent, has the user told at the turn's end that it did `act` to `memory`.
    fn tell_user(&self, act: Act, memory: &Memory) {
        if memory.store != Store::Daemon {
            self.tell_user_by_id(act, memory.id.clone());
        }
    }

    fn tell_user_by_id(&self, act: Act, id: MemoryId) {
        if self.caller == Origin::Agent
            && let Some(changes) = AgentChanges::of(self.workspace.project())
        {
            // The change is stored already, and an error would make the agent repeat it.
            let _ = changes.add(AgentChange { id, act });
        }
    }

    /// Refuses `action`, such as "accept a rule", unless the caller is a person.
    fn require_person(&self, action: &'static str) -> Result<()> {
        if self.caller == Origin::Person { Ok(()) } else { Err(Error::NeedsPerson(action)) }
    }
}
