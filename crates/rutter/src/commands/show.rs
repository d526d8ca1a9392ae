use std::io::{self, Write};

use rutter_core::guard::Guard;
use rutter_core::text::{one_line, printable};
use rutter_core::{Hydration, Memory, PastVersion};

use crate::error::Result;
use crate::output::{self, BOLD, DIM};
use crate::system;

/// Show one memory or suggestion in full
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Its id, or the start of it
    id: String,
    /// summary (no body), full, or files (also the anchored files as they were)
    #[arg(long, value_name = "LEVEL", visible_alias = "hydrate", default_value_t)]
    hydration: Hydration,
    /// Show every version that it has had, the oldest first
    #[arg(long, conflicts_with = "hydration")]
    history: bool,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    if args.history {
        return history(&memories.versions(&args.id)?, args.json);
    }
    let mut memory = memories.get_or_suggested(&args.id)?;
    memories.hydrate(&mut memory, args.hydration);
    if args.json {
        return Ok(output::json(&memory)?);
    }
    let mut out = output::stdout();
    let content = &memory.content;
    writeln!(out, "{BOLD}{}{BOLD:#}\n", printable(&content.title))?;
    if !content.body.is_empty() {
        writeln!(out, "{}", output::indented(&content.body))?;
    }
    for (name, value) in fields(&memory) {
        writeln!(out, "{DIM}{name:9}{DIM:#}{}", printable(&value))?;
    }
    for lost in &memory.conflicts {
        write!(out, "\n{}", output::lost_edit(lost))?;
    }
    files(&mut out, &memory)?;
    Ok(out.flush()?)
}

/// All that is known of a memory besides its text.
pub(super) fn fields(memory: &Memory) -> Vec<(&'static str, String)> {
    let content = &memory.content;
    let mut fields = vec![
        ("id", memory.id.to_string()),
        ("kind", content.kind.to_string()),
        ("rule", content.rule.as_ref().map(output::rule_summary).unwrap_or_default()),
        ("severity", content.severity.map(|severity| severity.to_string()).unwrap_or_default()),
        ("state", content.state.to_string()),
        ("hidden", if memory.hidden { "from you alone".to_owned() } else { String::new() }),
        ("said", content.said.map(output::time).unwrap_or_default()),
        ("summary", content.summary.as_deref().map(by_agent).unwrap_or_default()),
        (
            if memory.ended { "ended" } else { "until" },
            content.until.map(output::time).unwrap_or_default(),
        ),
        ("stale", memory.stale_because.clone().unwrap_or_default()),
        ("tags", output::list(&content.tags)),
        ("paths", output::list(&content.paths)),
        ("store", memory.store.to_string()),
        ("project", content.project_id.clone().unwrap_or_default()),
        ("origin", content.origin.to_string()),
        ("author", memory.author.clone().unwrap_or_default()),
        ("commit", content.commit.clone().unwrap_or_default()),
        ("created", output::time(memory.created)),
        ("updated", output::time(memory.updated)),
    ];
    fields.extend(content.guard.iter().flat_map(Guard::describe).map(|phrase| ("guard", phrase)));
    fields.extend(content.evidence.iter().map(|seen| ("evidence", seen.to_string())));
    fields.extend(content.links.iter().map(|link| ("link", link.to_string())));
    fields.extend(
        memory
            .replaced_by
            .iter()
            .map(|new| ("replaced", format!("by {} {}", new.id.short(), new.title))),
    );
    fields.retain(|(_, value)| !value.is_empty());
    fields
}

fn by_agent(summary: &str) -> String {
    format!("(an agent's) {}", one_line(summary))
}

fn history(versions: &[PastVersion], json: bool) -> Result {
    if json {
        return Ok(output::json(&versions)?);
    }
    let mut out = output::stdout();
    for PastVersion { number, at, author, content } in versions {
        let author = printable(author.as_deref().unwrap_or(content.origin.as_str()));
        writeln!(out, "{DIM}Version {number}, {}, by {author}{DIM:#}", output::time(*at))?;
        writeln!(out, "{}", output::wording(content))?;
    }
    Ok(out.flush()?)
}

/// Prints the files that a memory was hydrated with.
pub(super) fn files(out: &mut impl Write, memory: &Memory) -> io::Result<()> {
    memory.files.iter().try_for_each(|file| {
        writeln!(out, "\n{BOLD}{}{BOLD:#}", printable(&file.path))?;
        write!(out, "{}", output::indented(&file.text))
    })
}
