use std::io::Write;

use rutter_core::text::{counted, printable};
use rutter_core::{Evidence, Origin};
use rutter_engine::report::{self, Why};

use crate::error::Result;
use crate::output::{self, BOLD};
use crate::system;

/// Show where a memory came from, and each time that it was injected or stopped a call
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Its id, or the start of it
    id: String,
    /// Print the memory and its injections as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let why = report::why(&system::memories(&system::workspace()?), &args.id)?;
    if args.json {
        return Ok(output::json(&why)?);
    }
    let Why { memory, turn, injections, stops } = &why;
    let mut out = output::stdout();
    let content = &memory.content;
    let how = match content.origin {
        Origin::Person => "Written by a person",
        Origin::Agent => "Written by an agent",
        Origin::Capture => "Captured",
        Origin::Import => "Imported",
        Origin::Sync => "Pulled from another clone",
    };
    let score = content.fix.as_ref().map(|fix| format!(", with a score of {:.2}", fix.score));
    writeln!(out, "{}\n", output::mention(memory))?;
    writeln!(
        out,
        "{BOLD}{how}{BOLD:#} {}{}",
        output::time(memory.created),
        score.unwrap_or_default()
    )?;
    let mut cite = |verb: &str, evidence: &[Evidence]| {
        evidence
            .iter()
            .try_for_each(|seen| writeln!(out, "  {verb} {}", printable(&seen.to_string())))
    };
    cite("seen in", &content.evidence)?;
    cite("its fix failed in", content.fix.as_ref().map_or(&[], |fix| &fix.refuted))?;
    if let Some(turn) = turn {
        writeln!(out, "{BOLD}In the turn of{BOLD:#} {}", turn.source())?;
        write!(out, "{}", output::indented(&turn.text))?;
    }
    if let Some(said) = content.said {
        let who = if memory.is_users_words { "You last said it" } else { "Claimed to be said" };
        writeln!(out, "{BOLD}{who}{BOLD:#} {}", output::time(said))?;
    }
    for id in content.replaced() {
        writeln!(out, "{BOLD}Replaces{BOLD:#} {}", id.short())?;
    }
    for new in &memory.replaced_by {
        writeln!(out, "{BOLD}Replaced by{BOLD:#} {} {}", new.id.short(), printable(&new.title))?;
    }
    if let Some(until) = content.until {
        let verb = if memory.ended { "Ended" } else { "Holds until" };
        writeln!(out, "{BOLD}{verb}{BOLD:#} {}", output::time(until))?;
    }
    writeln!(out, "{BOLD}Injected{BOLD:#} {}", counted(injections.len(), "time"))?;
    for injection in injections {
        let score =
            injection.score.map_or_else(|| "    ".to_owned(), |score| format!("{score:.2}"));
        let cue = format!("{} (session {})", injection.cue, injection.session);
        writeln!(out, "  {}  {score}  {}", output::time(injection.at), printable(&cue))?;
    }
    if content.guard.is_some() || !stops.is_empty() {
        writeln!(out, "{BOLD}Stopped{BOLD:#} {}", counted(stops.len(), "call"))?;
    }
    for stop in stops {
        let call = format!("{} (session {})", stop.offence, stop.session);
        writeln!(out, "  {}  {}", output::time(stop.at), printable(&call))?;
    }
    Ok(out.flush()?)
}
