use rutter_core::text::counted;
use rutter_engine::report::{self, Stats};

use crate::error::Result;
use crate::output::{self, DIM};
use crate::system;

/// Show what Rutter has captured and injected here, and what came of it
///
/// Captures are the memories that Rutter kept by itself. Asks are the suggestions that it put to an
/// agent. Injections are the memories that it gave to agents, and tokens their estimated size.
/// Recurred counts known failures that came again, with or without their lesson having been given.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let stats = report::stats(&system::memories(&system::workspace()?))?;
    if args.json {
        return Ok(output::json(&stats)?);
    }
    let Stats { memories, captures, retired, suggestions, asks, answers, activity } = stats;
    let mut held: Vec<_> =
        memories.iter().map(|(kind, &count)| counted(count, kind.as_str())).collect();
    if held.is_empty() {
        held.push("0 in use".to_owned());
    }
    held.push(format!("{retired} retired"));
    let since = activity.since.map(|since| format!(", since {}", output::time(since)));
    let warned = activity.recurred_with_warning;
    let unwarned = activity.recurred_without_warning;
    let rows = [
        ("memories", held.join(", ")),
        ("captures", format!("{captures}, and {}", counted(suggestions, "suggestion"))),
        ("asks", format!("{asks}, and {answers} answered")),
        (
            "injections",
            format!(
                "{} in {}{}",
                activity.injections,
                counted(activity.sessions, "session"),
                since.unwrap_or_default()
            ),
        ),
        (
            "tokens",
            format!(
                "about {} for memories, and {} for rules and the rest",
                activity.tokens, activity.other_tokens
            ),
        ),
        ("recurred", format!("{warned} with a warning, {unwarned} without")),
        ("stopped", format!("{} by guards", counted(activity.stops, "call"))),
    ];
    Ok(rows
        .iter()
        .try_for_each(|(name, value)| output::say(format_args!("{DIM}{name:12}{DIM:#}{value}")))?)
}
