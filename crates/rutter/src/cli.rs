//! The list of commands, and the dispatch to the module that implements each.

use clap::{CommandFactory, Parser, Subcommand};
use rutter_core::HostId;

use crate::commands::{
    accept, backfill, completions, config, context, doctor, edit, export, forget, guard, handoff,
    hide, history, import, init, keep, list, man, merge, moving, pause, recall, reindex, remember,
    restore, resume, review, serve, share, show, stats, sync, tidy, ui, uninstall, why,
};
use crate::error::Result;
use crate::{hook, mcp};

const FIRST_STEPS: &str = "Start with `rutter init`, and then use your agent as usual. \
    `rutter list` shows what Rutter has kept, and `rutter doctor` checks that all is well.";

/// Memory for coding agents
#[derive(Debug, Parser)]
#[command(version, max_term_width = 100, after_help = FIRST_STEPS)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Init(init::Args),
    Backfill(backfill::Args),
    Ui(ui::Args),
    Remember(remember::Args),
    Recall(recall::Args),
    Handoff(handoff::Args),
    History(history::Args),
    List(list::Args),
    Show(show::Args),
    Keep(keep::Args),
    Edit(edit::Args),
    Forget(forget::Args),
    Hide(hide::Args),
    Restore(restore::Args),
    Merge(merge::Args),
    Move(moving::Args),
    Accept(accept::Args),
    Review(review::Args),
    Guard(guard::Args),
    Why(why::Args),
    Stats(stats::Args),
    Share(share::Args),
    Sync(sync::Args),
    Serve(serve::Args),
    Import(import::Args),
    Export(export::Args),
    Context(context::Args),
    Doctor(doctor::Args),
    Config(config::Args),
    Pause(pause::Args),
    Resume(resume::Args),
    Uninstall(uninstall::Args),
    Reindex(reindex::Args),
    Tidy(tidy::Args),
    Completions(completions::Args),
    Man(man::Args),
    /// Answer a host's hook, with its JSON on standard input
    Hook {
        #[arg(help = crate::host_names::help("The host that calls"))]
        host: String,
        /// At a start, give only this further page of the rules
        #[arg(long, value_name = "N")]
        page: Option<String>,
        /// Do nothing if `rutter init` has set this host up as well
        #[arg(long)]
        plugin: bool,
    },
    /// Serve the memory to an agent as MCP tools, on standard input and output
    Mcp {
        /// Offer nothing if `rutter init` has set this host up as well
        #[arg(long, value_name = "HOST", value_parser = crate::host_names::parse)]
        plugin: Option<HostId>,
    },
}

impl Cli {
    pub(crate) fn run(self) -> Result {
        match self.command {
            Command::Init(args) => init::run(&args),
            Command::Backfill(args) => backfill::run(&args),
            Command::Ui(args) => ui::run(&args),
            Command::Guard(args) => guard::run(&args),
            Command::Why(args) => why::run(&args),
            Command::Stats(args) => stats::run(&args),
            Command::Remember(args) => remember::run(args),
            Command::Recall(args) => recall::run(args),
            Command::Handoff(args) => handoff::run(&args),
            Command::History(args) => history::run(args),
            Command::List(args) => list::run(args),
            Command::Show(args) => show::run(&args),
            Command::Keep(args) => keep::run(args),
            Command::Edit(args) => edit::run(args),
            Command::Forget(args) => forget::run(&args),
            Command::Restore(args) => restore::run(&args),
            Command::Hide(args) => hide::run(&args),
            Command::Merge(args) => merge::run(args),
            Command::Move(args) => moving::run(&args),
            Command::Pause(_) => pause::run(),
            Command::Resume(_) => resume::run(),
            Command::Import(args) => import::run(&args),
            Command::Export(args) => export::run(args),
            Command::Uninstall(args) => uninstall::run(&args),
            Command::Reindex(args) => reindex::run(&args),
            Command::Tidy(args) => tidy::run(&args),
            Command::Review(args) => review::run(&args),
            Command::Config(args) => config::run(&args),
            Command::Accept(args) => accept::run(&args),
            Command::Context(args) => context::run(args),
            Command::Doctor(args) => doctor::run(&args),
            Command::Share(args) => share::run(&args),
            Command::Sync(args) => sync::run(&args),
            Command::Serve(args) => serve::run(args),
            Command::Completions(args) => completions::run(&args, Self::command()),
            Command::Man(args) => man::run(&args, Self::command()),
            Command::Mcp { plugin } => mcp::run(plugin),
            Command::Hook { host, page, plugin } => {
                let arguments = [&host, "--page", page.as_deref().unwrap_or("0")].into_iter();
                hook::run(&arguments.chain(plugin.then_some("--plugin")).collect::<Vec<_>>());
                Ok(())
            }
        }
    }
}
