use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rutter_core::capture::Step;
use rutter_core::text::counted;
use rutter_engine::{Engine, Project};
use rutter_hosts::{claude, transcript};

use crate::error::Result;
use crate::{output, system};

/// Learn from this project's past conversations
///
/// The transcripts are only read, and reading them twice is the same as once.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Transcripts, or folders of them, to read in place of those that the agent keeps
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show what would be kept, and store nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let engine = system::engine()?;
    let conversations = conversations(&engine, &args.paths)?;
    let read = counted(conversations.len(), "conversation");
    let learned = engine.backfill(conversations, args.dry_run)?;
    if args.json {
        return Ok(output::json(&learned)?);
    }
    for memory in &learned.kept {
        output::say(output::row(memory, engine.now()))?;
    }
    let (kept, updated) = (counted(learned.kept.len(), "new memory"), learned.updated);
    Ok(output::say(if args.dry_run {
        format!("Read {read}. Would keep {kept} and update {updated}; nothing was stored.")
    } else {
        format!("Read {read}. Kept {kept} and updated {updated}.")
    })?)
}

/// The steps of each conversation. A subagent has a file of its own, but its parent's session.
fn conversations(engine: &Engine, given: &[PathBuf]) -> Result<Vec<Vec<Step>>> {
    let files = match given {
        [] => past_transcripts(engine.project())?,
        given => given.iter().flat_map(|path| transcript::files_in(path)).collect(),
    };
    let data_dir = system::dirs()?.data;
    // Hosts name their folders after paths, in a way that cannot tell `app/web` from `app-web`.
    let is_here = |cwd: &Path| {
        let project = engine.project();
        cwd.starts_with(project.root())
            || !cwd.exists()
            || Project::discover(cwd, &data_dir).shares_memories_with(project)
    };
    let mut sessions = BTreeMap::<String, Vec<Step>>::new();
    for file in output::progress("Reading", files.len()).wrap_iter(files.iter()) {
        let events = match claude::read_transcript(file, u64::MAX) {
            Err(error) if given.is_empty() => {
                output::warn(&crate::error::Error::from(error).message());
                continue;
            }
            events => events?,
        };
        if let Some(first) =
            events.first().filter(|first| !given.is_empty() || is_here(&first.event.cwd))
        {
            sessions.entry(first.event.session.clone()).or_default().extend(engine.replay(&events));
        }
    }
    Ok(sessions.into_values().collect())
}

/// The transcripts that the agent keeps of this project and its worktrees.
fn past_transcripts(project: &Project) -> Result<Vec<PathBuf>> {
    let config_dir = system::claude_dir()?;
    let mut files: Vec<_> = project
        .worktrees()
        .iter()
        .flat_map(|root| claude::transcripts(&config_dir, root))
        .collect();
    files.sort();
    files.dedup();
    Ok(files)
}
