use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rutter_core::event::{SessionId, TimedEvent};
use rutter_core::text::counted;
use rutter_engine::backfill::{self, PastSession};
use rutter_engine::{Project, Workspace};
use rutter_hosts::transcript::{self, Range};
use rutter_hosts::{HOSTS, Host};

use crate::error::Result;
use crate::{output, system};

/// Learn from this project's past sessions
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
    let workspace = system::workspace()?;
    let journals = journals(&workspace, &args.paths)?;
    let read = counted(journals.len(), "session");
    let learned = backfill::learn(&workspace, journals, args.dry_run)?;
    if args.json {
        return Ok(output::json(&learned)?);
    }
    for memory in &learned.kept {
        output::say(output::row(memory, workspace.now()))?;
    }
    let kept = counted(learned.kept.len(), "new memory");
    let updated = learned.updated;
    Ok(output::say(if args.dry_run {
        format!("Read {read}. Would keep {kept} and update {updated}; nothing was stored.")
    } else {
        format!("Read {read}. Kept {kept} and updated {updated}.")
    })?)
}

/// The journal of each session in the `given` transcripts, or else in those that the hosts keep.
fn journals(workspace: &Workspace, given: &[PathBuf]) -> Result<Vec<PastSession>> {
    let project = workspace.project();
    let were_given = !given.is_empty();
    let files = if were_given {
        let files = given.iter().flat_map(|path| transcript::files_in(path));
        files.map(|file| (file, HOSTS.as_slice())).collect()
    } else {
        past_transcripts(project)?
    };
    // A subagent has a file of its own, but belongs to its parent's session.
    let mut journals = BTreeMap::<SessionId, PastSession>::new();
    for (file, hosts) in output::progress("Reading", files.len()).wrap_iter(files.iter()) {
        let events = match read(file, hosts) {
            Ok(events) => events,
            Err(error) if were_given => return Err(error),
            Err(error) => {
                output::warn(&error.message());
                continue;
            }
        };
        if let Some(TimedEvent { event, .. }) = events.first()
            && (were_given || is_in(project, &event.cwd))
        {
            let journal = journals.entry(event.session.clone()).or_default();
            journal.add(workspace, &events);
        }
    }
    Ok(journals.into_values().collect())
}

/// Whether a session that ran in `cwd` was one of `project`. Hosts name their folders after paths,
/// in a way that cannot tell `app/web` from `app-web`, so the folder alone does not show it.
fn is_in(project: &Project, cwd: &Path) -> bool {
    cwd.starts_with(project.root())
        || !cwd.exists()
        || project.discover_other(cwd).shares_memories_with(project)
}

/// The events of a transcript, as read by the first of `hosts` that finds any in it.
fn read(file: &Path, hosts: &[&dyn Host]) -> Result<Vec<TimedEvent>> {
    for host in hosts {
        let events = host.read_transcript(file, Range::WHOLE)?.events;
        if !events.is_empty() {
            return Ok(events);
        }
    }
    Ok(Vec::new())
}

/// The transcripts that the hosts keep of this project and its worktrees, each with its host.
fn past_transcripts(project: &Project) -> Result<BTreeMap<PathBuf, &'static [&'static dyn Host]>> {
    let user = system::user()?;
    let roots = project.worktrees();
    let mut found = BTreeMap::new();
    for host in &HOSTS {
        let files = roots.iter().flat_map(|root| host.transcripts(&user, root));
        found.extend(files.map(|file| (file, std::slice::from_ref(host))));
    }
    Ok(found)
}
