//! What the API asks of a place that keeps memories.

use rutter_core::{Memory, PastVersion, Proposal};

use super::{Checked, Filter};
use crate::Result;
use crate::search::Found;

/// The stores in git, or a daemon. A backend redacts what it writes, and decides nothing else.
pub(super) trait Backend {
    /// The one memory whose id starts with `prefix`, which is in lower case.
    fn get(&self, prefix: &str) -> Result<Memory>;

    /// The best `limit` answers to `question` that `filter` admits.
    fn search(&self, question: &str, filter: &Filter, limit: usize) -> Result<Found>;

    /// The versions that it keeps of `memory`, the oldest first.
    fn versions(&self, memory: &Memory) -> Result<Vec<PastVersion>>;

    /// Everything that waits for a person to accept it.
    fn proposals(&self) -> Result<Vec<Proposal>>;

    /// What is proposed about `memory`, if anything is.
    fn proposal_about(&self, memory: &Memory) -> Result<Option<Proposal>>;

    /// Stores a new memory.
    fn create(&self, content: Checked) -> Result<Memory>;

    /// Stores the version after `old`, or fails with `Error::Changed` if there already is one.
    /// If the new version only proposes a change to a rule, the proposal is returned.
    fn update(&self, old: &Memory, content: Checked) -> Result<Memory>;

    /// Records a person's consent to `proposal`.
    fn accept(&self, proposal: &Proposal) -> Result<()>;

    /// Ends `memory`, whatever its version.
    fn forget(&self, memory: &Memory) -> Result<()>;
}
