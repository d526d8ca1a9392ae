//! What the commands that take several ids have in common.

use rutter_core::Memory;
use rutter_engine::{Action, Memories};

use crate::error::Result;
use crate::output;

#[derive(Debug, clap::Args)]
pub(super) struct IdArgs {
    /// Their ids, or the starts of them; if one is wrong, nothing is done
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Print each memory as JSON, on a line of its own
    #[arg(long)]
    json: bool,
}

impl IdArgs {
    /// Checks every id for `action`, then calls `act` with each and says so with `verb`. People get
    /// `advice` at the end.
    pub(super) fn for_each(
        &self,
        memories: &Memories<'_>,
        action: Action,
        act: impl Fn(&str) -> rutter_engine::Result<Memory>,
        verb: &str,
        advice: Option<&str>,
    ) -> Result {
        for id in memories.check_all(action, &self.ids)? {
            let memory = act(&id)?;
            if self.json {
                output::json(&memory)?;
            } else {
                output::say(format_args!("{verb} {}", output::mention(&memory)))?;
            }
        }
        Ok(advice.filter(|_| !self.json).map_or(Ok(()), output::say)?)
    }
}
