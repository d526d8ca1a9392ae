use std::path::{Path, PathBuf};

use rutter_engine::model;
use rutter_hosts::{Outcome, claude};

use super::options::{self, HostArgs};
use crate::error::{Error, Result};
use crate::{output, system};

const HUB: &str = "https://huggingface.co";

/// Set Rutter up as your agent's hooks, for every project
///
/// This also downloads the model for search by meaning (91 MB, kept as 12 MB) from Hugging Face, or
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
    let (path, command) = options::claude_settings()?;
    let done = match claude::install(&path, &command)? {
        Outcome::Changed => "hooks added to",
        Outcome::Unchanged => "already set up in",
    };
    output::say(format_args!("Claude Code: {done} {}", path.display()))?;

    if !args.no_model
        && !model::is_ready(&cache_dir)
        && let Err(error) = fetch(&cache_dir)
    {
        output::warn(&error.message());
    }
    output::say(if model::is_ready(&cache_dir) {
        "Search: by keywords and meaning"
    } else {
        "Search: by keywords alone; run `rutter init` again when you are online to add meaning"
    })?;
    output::say(
        "Rutter learns from your next conversation on. `rutter list` shows what it keeps.",
    )?;
    Ok(output::say(
        "To learn from a project's past conversations too, run `rutter backfill` in it.",
    )?)
}

fn fetch(cache_dir: &Path) -> Result {
    let bar = output::progress(format!("Downloading {}", model::NAME), 1);
    let progress = |done, total| {
        bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
    };
    model::fetch(system::variable("HF_ENDPOINT").as_deref().unwrap_or(HUB), cache_dir, &progress)
        .map_err(Error::from)
}
