//! The command line.

use clap::{Parser, Subcommand};

use crate::commands::{
    backfill, edit, export, forget, import, init, list, recall, remember, show, stats, uninstall,
    why,
};
use crate::error::Result;
use crate::{hook, system};

/// Memory for coding agents
#[derive(Debug, Parser)]
#[command(version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Init(init::Args),
    Backfill(backfill::Args),
    Remember(remember::Args),
    Recall(recall::Args),
    List(list::Args),
    Show(show::Args),
    Edit(edit::Args),
    Forget(forget::Args),
    Why(why::Args),
    Stats(stats::Args),
    Import(import::Args),
    Export(export::Args),
    Uninstall(uninstall::Args),
    /// Bring the search index up to date, and rebuild it if it is damaged
    Reindex,
    /// Answer a host's hook, with its JSON on standard input
    Hook {
        /// The host that calls: claude
        host: String,
    },
}

impl Cli {
    pub(crate) fn run(self) -> Result {
        match self.command {
            Command::Init(args) => init::run(&args),
            Command::Backfill(args) => backfill::run(&args),
            Command::Why(args) => why::run(&args),
            Command::Stats(args) => stats::run(&args),
            Command::Remember(args) => remember::run(args),
            Command::Recall(args) => recall::run(args),
            Command::List(args) => list::run(args),
            Command::Show(args) => show::run(&args),
            Command::Edit(args) => edit::run(args),
            Command::Forget(args) => forget::run(&args),
            Command::Import(args) => import::run(&args),
            Command::Export(args) => export::run(args),
            Command::Uninstall(args) => uninstall::run(&args),
            Command::Reindex => Ok(system::engine()?.reindex()?),
            Command::Hook { host } => {
                hook::run(Some(&host));
                Ok(())
            }
        }
    }
}
