use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::event::{SessionId, TimedEvent};
use rutter_core::text::counted;
use rutter_engine::backfill::{Backfill, PastSession, TakePiece};
use rutter_engine::{Learned, Project};
use rutter_hosts::transcript::{self, Piece, Pieces};
use rutter_hosts::{HOSTS, Host};
use serde::Serialize;

use super::explain::Candidate;
use crate::error::{Error, Result};
use crate::{output, system};

/// How many bytes of a transcript are in memory at a time.
const PIECE_BYTES: usize = 4 << 20;

/// A transcript, and the host that can read it.
type Transcript = (PathBuf, &'static dyn Host);

/// Transcripts, each with the hosts that may have written it.
type Transcripts = BTreeMap<PathBuf, &'static [&'static dyn Host]>;

/// Learn from this project's past sessions, and add them to the history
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
    /// Show every lesson, kept or not, with the rule and the evidence that decided it
    #[arg(long)]
    explain: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    learned: &'a Learned,
    /// How many turns were new to the history.
    turns: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    candidates: Option<Vec<Candidate<'a>>>,
}

pub(crate) fn run(args: &Args) -> Result {
    let workspace = system::workspace()?;
    let sessions = sessions(workspace.project(), &args.paths)?;
    let mut backfill = Backfill::new(&workspace, args.dry_run);
    for session in output::progress("Reading", sessions.len()).wrap_iter(sessions.iter()) {
        match backfill.add(session, read_pieces) {
            // The host may have removed the transcript meanwhile.
            Err(error @ Error::Host(_)) if args.paths.is_empty() => output::warn(&error.message()),
            added => added?,
        }
    }
    let turns = backfill.new_turns;
    let learned = backfill.finish()?;
    let read = counted(sessions.len(), "session");
    let candidates = args.explain.then(|| learned.decisions.iter().map(Candidate::of).collect());
    if args.json {
        return Ok(output::json(&Report { learned: &learned, turns, candidates })?);
    }
    for candidate in candidates.iter().flatten() {
        output::say(candidate)?;
    }
    for memory in &learned.kept {
        output::say(output::row(memory, workspace.now()))?;
    }
    if turns > 0 {
        output::say(format_args!("Added {} to the history.", counted(turns, "turn")))?;
    }
    if sessions.is_empty() && args.paths.is_empty() {
        let root = workspace.project().root().display();
        return Ok(output::say(format_args!(
            "Found no past sessions in {root}. If their transcripts are elsewhere, give the path."
        ))?);
    }
    let kept = counted(learned.kept.len(), "new memory");
    let updated = learned.updated;
    Ok(output::say(if args.dry_run {
        format!("Read {read}. Would keep {kept} and update {updated}; nothing was stored.")
    } else {
        format!("Read {read}. Kept {kept} and updated {updated}.")
    })?)
}

/// The sessions in the `given` transcripts, or else in those that the hosts keep, the oldest first.
fn sessions(project: &Project, given: &[PathBuf]) -> Result<Vec<PastSession<Transcript>>> {
    let were_given = !given.is_empty();
    let roots = project.worktrees();
    let files =
        if were_given { given_transcripts(&roots, given) } else { past_transcripts(&roots)? };
    // A subagent has a file of its own, but belongs to its parent's session.
    let mut sessions = BTreeMap::<SessionId, (Timestamp, PastSession<Transcript>)>::new();
    for (file, hosts) in files {
        let (host, TimedEvent { at, event }) = match first_event(&file, hosts) {
            Ok(Some(first)) => first,
            Ok(None) => continue,
            Err(error) if were_given => return Err(error),
            Err(error) => {
                output::warn(&error.message());
                continue;
            }
        };
        if were_given || is_in(project, &roots, &event.cwd) {
            let id = event.session;
            let new = PastSession { id: id.clone(), host: host.id(), transcripts: Vec::new() };
            let (start, session) = sessions.entry(id).or_insert((at, new));
            *start = at.min(*start);
            session.transcripts.push((file, host));
        }
    }
    let mut sessions: Vec<_> = sessions.into_values().collect();
    sessions.sort_by_key(|(start, _)| *start);
    Ok(sessions.into_iter().map(|(_, session)| session).collect())
}

/// Whether a session that ran in `cwd` was one of `project`, whose worktrees are at `roots`. Hosts name
/// their folders after paths, in a way that cannot tell `app/web` from `app-web`.
fn is_in(project: &Project, roots: &[PathBuf], cwd: &Path) -> bool {
    // Old transcripts of Gemini name no folder, and were found by the digest of a root.
    !cwd.has_root()
        || roots.iter().any(|root| cwd.starts_with(root))
        || project.discover_other(cwd).shares_memories_with(project)
}

/// The first event of a transcript, with the first of `hosts` that finds any in it.
fn first_event(
    file: &Path,
    hosts: &[&'static dyn Host],
) -> Result<Option<(&'static dyn Host, TimedEvent)>> {
    for &host in hosts {
        let mut first = None;
        let each = &mut |piece: Piece| {
            first = piece.events.into_iter().next();
            ControlFlow::Break(())
        };
        host.read_pieces(file, Pieces { bytes: 0, skips_rewound: false, each })?;
        if let Some(first) = first {
            return Ok(Some((host, first)));
        }
    }
    Ok(None)
}

fn read_pieces((file, host): &Transcript, take: TakePiece<'_>) -> Result {
    let each = &mut |piece: Piece| {
        take(&piece.events, &piece.branches);
        ControlFlow::Continue(())
    };
    Ok(host.read_pieces(file, Pieces { bytes: PIECE_BYTES, skips_rewound: true, each })?)
}

/// The transcripts at `paths`. A host's database has the sessions of all projects, so of those only
/// this project's are taken.
fn given_transcripts(roots: &[PathBuf], paths: &[PathBuf]) -> Transcripts {
    let mut found = BTreeMap::new();
    for file in paths.iter().flat_map(|path| transcript::files_in(path)) {
        let in_database = HOSTS.iter().find_map(|host| {
            let each_root = roots.iter().map(|root| host.transcripts_in(&file, root));
            Some((each_root.collect::<Option<Vec<_>>>()?.concat(), std::slice::from_ref(host)))
        });
        let (files, hosts) = in_database.unwrap_or((vec![file], HOSTS));
        found.extend(files.into_iter().map(|file| (file, hosts)));
    }
    found
}

/// The transcripts that the hosts keep of this project and its worktrees.
fn past_transcripts(roots: &[PathBuf]) -> Result<Transcripts> {
    let user = system::user()?;
    let mut found = BTreeMap::new();
    for host in HOSTS {
        let files = roots.iter().flat_map(|root| host.transcripts(&user, root));
        found.extend(files.map(|file| (file, std::slice::from_ref(host))));
    }
    Ok(found)
}
