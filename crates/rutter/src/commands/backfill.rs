use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rutter_core::capture::Step;
use rutter_core::event::Recorded;
use rutter_core::text::counted;
use rutter_engine::{Engine, Project};
use rutter_hosts::{HOSTS, Host, transcript};

use crate::error::Result;
use crate::{output, system};

/// Learn from this project's past conversations
///
/// The transcripts are only read, and reading them twice is the same as once.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Transcripts, or folders of them, to read in place of those that the agents keep
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show what would be kept, and store nothing
    #[arg(long)]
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
        given => {
            let files = given.iter().flat_map(|path| transcript::files_in(path));
            files.map(|file| (file, HOSTS.as_slice())).collect()
        }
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
    for (file, hosts) in output::progress("Reading", files.len()).wrap_iter(files.iter()) {
        let events = match read(file, hosts) {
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

/// The events of a transcript, by the first of `hosts` that finds any in it.
fn read(file: &Path, hosts: &[&dyn Host]) -> Result<Vec<Recorded>, rutter_hosts::Error> {
    let mut readings = hosts.iter().map(|host| host.read_transcript(file, u64::MAX));
    readings.find(|events| !events.as_ref().is_ok_and(Vec::is_empty)).unwrap_or(Ok(Vec::new()))
}

/// The transcripts that the agents keep of this project and its worktrees, each with its host.
fn past_transcripts(project: &Project) -> Result<BTreeMap<PathBuf, &'static [&'static dyn Host]>> {
    let (user, roots, mut found) = (system::user()?, project.worktrees(), BTreeMap::new());
    for host in &HOSTS {
        let files = roots.iter().flat_map(|root| host.transcripts(&user, root));
        found.extend(files.map(|file| (file, std::slice::from_ref(host))));
    }
    Ok(found)
}
