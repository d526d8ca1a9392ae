use std::path::{Path, PathBuf};

use rutter_engine::{Mode, SyncState, Workspace, model};
use rutter_hosts::setup::{ALLOWED_TOOLS, Direction};
use rutter_hosts::{Host, Obstacle};
use rutter_import::Source;

use super::hosts::{self, HostArgs};
use crate::binary::Binary;
use crate::error::Result;
use crate::{outdated_hooks, output, system};

/// Set Rutter up in your agents, for every project
///
/// This adds hooks, an MCP server and slash commands to each agent's own settings.
///
/// It also downloads the model for search by meaning (91 MB, kept as 12 MB) from Hugging Face, or
/// from the mirror in `HF_ENDPOINT`. Without it, search uses keywords alone.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    hosts: HostArgs,
    /// Take the model from a folder with model.safetensors and tokenizer.json
    #[arg(long, value_name = "FOLDER")]
    model: Option<PathBuf>,
    /// Download nothing
    #[arg(long, conflicts_with = "model")]
    no_model: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let cache_dir = system::dirs()?.cache;
    if let Some(folder) = &args.model {
        model::take(folder, &cache_dir)?;
    }
    let binary = Binary::for_hosts()?;
    binary.provide()?;
    if binary.is_copy {
        output::say(format_args!(
            "This binary is in a folder that an upgrade or a clean-up may delete, so hooks run a copy: {}",
            binary.path.display()
        ))?;
    }
    if args.hosts.finds_none()? {
        output::say(
            "Found no agent, so only Claude Code is set up. Run this again after you install another.",
        )?;
    }
    args.hosts.for_each(|host| set_up(host, &binary))?;
    if let Err(error) = system::check_git() {
        output::warn(&format!("{}; {}", error.message(), error.hint().unwrap_or_default()));
    }

    if !args.no_model
        && !model::is_ready(&cache_dir)
        && let Err(error) = fetch(&cache_dir)
    {
        output::warn(&error.message());
    }
    output::say(if model::is_ready(&cache_dir) {
        "Search: by keywords and meaning"
    } else if args.no_model {
        "Search: by keywords alone"
    } else {
        "Search: by keywords alone; run `rutter init` again when you are online to add meaning"
    })?;
    output::say("\nRutter learns from your next session on. `rutter list` shows what it keeps.")?;
    output::say(format_args!(
        "It also keeps your conversations and where each left off, with secrets masked and on this machine only.\n  \
         To stop that, set `history.enabled` and `handoff.enabled` to false in {}",
        system::dirs()?.config_file().display()
    ))?;
    output::say("To learn from a project's past sessions too, run `rutter backfill` in it.")?;
    let project = system::project()?;
    let places = system::places(&project, None)?;
    let capture = system::config()?.settings.capture;
    for source in Source::ALL.into_iter().filter(|source| source.is_present(&places)) {
        let name = source.name();
        let command = format!("`rutter import --from {name}`");
        match source {
            Source::ClaudeMemory if capture.enabled && capture.claude_memory => {}
            Source::Instructions => output::say(format_args!(
                "Found instruction files: {command} offers them as rules for every host."
            ))?,
            _ => output::say(format_args!("Found memories of {name}: {command} brings them in."))?,
        }
    }
    let workspace = Workspace::open(project, system::environment()?, Mode::quiet_command());
    if matches!(workspace.stores().team_sync_state(), Ok(SyncState::Behind)) {
        output::say("The remote has team memories: `rutter sync` fetches them.")?;
    }
    Ok(())
}

fn set_up(host: &dyn Host, binary: &Binary) -> Result {
    let user = system::user()?;
    let title = host.title();
    let setup = host.setup(&user);
    let had_hooks = setup.has_hooks(&user);
    let edits = setup.installing(&binary.program(&user)?)?;
    let changes_hooks = edits.iter().any(|edit| edit.path == setup.hooks_path());
    let is_changed = hosts::apply(edits, Direction::Install)?;
    let dir = host.dir(&user);
    outdated_hooks::reset(host.id());
    let done = match (is_changed, had_hooks) {
        (false, _) => "already set up",
        (true, false) if setup.has_shortcuts() => "hooks, MCP server and commands added",
        (true, false) => "hooks and MCP server added",
        (true, true) => "brought up to date",
    };
    output::say(format_args!("{title}: {done} in {}", dir.display()))?;
    if is_changed && !had_hooks && !host.descriptor().asks_before_tools {
        let tools = ALLOWED_TOOLS.join(", ");
        output::say(format_args!(
            "  The agent may use these tools of Rutter's without asking: {tools}."
        ))?;
    }
    if let Some(Obstacle { problem, remedy }) = host.obstacle(&user, system::project()?.root()) {
        output::say(format_args!("  One more step: {remedy}.\n  For now, {problem}."))?;
    } else if let Some(step) = setup.next_step.filter(|_| changes_hooks) {
        output::say(format_args!("  One more step: {step}."))?;
    }
    Ok(())
}

fn fetch(cache_dir: &Path) -> Result {
    let bar = output::progress(format!("Downloading {}", model::NAME), 1);
    let progress = |done, total| {
        bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
    };
    Ok(model::fetch(&system::variable, cache_dir, &progress)?)
}
