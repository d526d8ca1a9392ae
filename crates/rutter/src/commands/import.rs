use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rutter_core::Store;
use rutter_core::text::{counted, printable};
use rutter_engine::{ImportOutcome as Outcome, ImportReport, ImportedEntry, Memories};
use rutter_import::{ClaudeMemory, Source, jsonl};
use serde_json::json;

use super::input;
use crate::error::{Error, Result};
use crate::{logs, output, system};

/// How many of the entries that are skipped for one reason are named.
const EXAMPLES: usize = 3;

/// Import memories from another tool, from instruction files, or from a file with one JSON object a line
///
/// The source is only read, and importing it twice is the same as once. Rules wait for `accept`.
///
/// The objects are those that `export` writes; only "title" is required. A bad line stops the
/// import before anything is stored.
#[derive(Debug, clap::Args)]
#[command(arg_required_else_help = true)]
pub(crate) struct Args {
    /// The file, or - for standard input; with --from, the tool's store if not in its usual place
    #[arg(required_unless_present = "from")]
    path: Option<PathBuf>,
    /// The tool whose memories to import, or instructions for CLAUDE.md, AGENTS.md and the like
    #[arg(long, value_name = "TOOL", value_parser = sources())]
    from: Option<Source>,
    /// What claude-mem calls this project, if not by the name of its folder
    #[arg(long, value_name = "NAME", requires = "from")]
    project: Option<String>,
    /// Where new memories go: local, team or user; by default local, or where an export had them
    #[arg(long, short)]
    store: Option<Store>,
    /// Show what would become of each entry, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the counts, and what became of each entry, as JSON
    #[arg(long)]
    json: bool,
    /// Follow Claude Code's memory folder as a hook does, and write errors to the hooks' log
    #[arg(long, hide = true, requires = "from", conflicts_with_all = ["path", "store", "dry_run"])]
    unattended: bool,
}

fn sources() -> impl TypedValueParser<Value = Source> {
    let named = |name: String| {
        Source::ALL
            .into_iter()
            .find(|source| source.name() == name)
            .expect("it is a possible value")
    };
    PossibleValuesParser::new(Source::ALL.map(Source::name)).map(named)
}

pub(crate) fn run(args: &Args) -> Result {
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    if args.unattended {
        return follow(&memories, args.from)
            .inspect_err(|error| logs::error(&format!("import: {}", error.message())));
    }
    let cwd = system::cwd()?;
    let items = match (args.from, &args.path) {
        (Some(source), path) => {
            let places = system::places(workspace.project(), args.project.as_deref())?;
            source.read(&places, path.as_ref().map(|path| cwd.join(path)).as_deref())?
        }
        (None, file) => jsonl::read(&input::export(file.as_ref().expect("clap requires it"))?)?,
    };
    let ImportReport { entries, ignored_fields } =
        memories.import(items, args.store, args.dry_run)?;
    if !ignored_fields.is_empty() {
        let names: Vec<_> = ignored_fields.iter().map(|name| format!("{name:?}")).collect();
        output::warn(&format!(
            "these fields are unknown or unreadable, and are left out: {}",
            names.join(", ")
        ));
    }
    let count = |is_counted: fn(&Outcome) -> bool| {
        entries.iter().filter(|entry| is_counted(&entry.outcome)).count()
    };
    let imported = count(|outcome| matches!(outcome, Outcome::Imported { .. }));
    let updated = count(|outcome| matches!(outcome, Outcome::Updated { .. }));
    let duplicates = count(|outcome| *outcome == Outcome::Duplicate);
    let skipped = entries.len() - imported - updated - duplicates;
    let proposals = memories.proposals()?.len();
    let waiting = (proposals > 0)
        .then(|| format!("`rutter review` has {} for you", counted(proposals, "proposed rule")));
    if args.json {
        if let Some(waiting) = &waiting {
            output::warn(waiting);
        }
        return Ok(output::json(&json!({
            "imported": imported,
            "updated": updated,
            "duplicates": duplicates,
            "skipped": skipped,
            "ignored_fields": ignored_fields,
            "entries": entries,
        }))?);
    }

    let mut out = output::stdout();
    if args.dry_run {
        preview(&mut out, &entries)?;
    }
    let others = [
        (updated, format!("{updated} updated")),
        (duplicates, counted(duplicates, "duplicate")),
        (skipped, format!("{skipped} skipped")),
    ];
    let others = others.into_iter().filter(|(count, _)| *count > 0).map(|(_, text)| text);
    let parts: Vec<_> = [counted(imported, "memory")].into_iter().chain(others).collect();
    writeln!(
        out,
        "{} {}.",
        if args.dry_run { "Would import" } else { "Imported" },
        parts.join("; ")
    )?;
    for store in [Store::Team, Store::User] {
        if let count @ 1.. =
            entries.iter().filter(|entry| entry.outcome == Outcome::Imported { store }).count()
        {
            writeln!(out, "  {count} into the {store} store")?;
        }
    }
    reasons(&mut out, &entries)?;
    if let Some(waiting) = waiting {
        writeln!(out, "{waiting}.")?;
    }
    Ok(out.flush()?)
}

fn follow(memories: &Memories<'_>, source: Option<Source>) -> Result {
    if source != Some(Source::ClaudeMemory) {
        return Err(Error::Usage("only claude-memory can be imported unattended"));
    }
    let places = system::places(memories.workspace().project(), None)?;
    if let Some(folder) = ClaudeMemory::list(&places.claude_memory_dir) {
        memories.follow(&folder)?;
    }
    Ok(())
}

fn preview(out: &mut impl Write, entries: &[ImportedEntry]) -> io::Result<()> {
    entries.iter().try_for_each(|ImportedEntry { entry, outcome, title }| {
        let outcome = match outcome {
            Outcome::Imported { .. } => "new",
            Outcome::Updated { .. } => "update",
            Outcome::Duplicate => "duplicate",
            Outcome::Skipped { .. } => "skip",
        };
        writeln!(out, "{outcome:10}{}", printable(title.as_ref().unwrap_or(entry)))
    })
}

fn reasons(out: &mut impl Write, entries: &[ImportedEntry]) -> io::Result<()> {
    let mut skipped = BTreeMap::<_, Vec<_>>::new();
    for ImportedEntry { entry, outcome, .. } in entries {
        if let Outcome::Skipped { reason } = outcome {
            skipped.entry(reason).or_default().push(entry.as_str());
        }
    }
    skipped.into_iter().try_for_each(|(reason, places)| {
        let more = if places.len() > EXAMPLES { ", …" } else { "" };
        let examples = places[..places.len().min(EXAMPLES)].join(", ");
        writeln!(
            out,
            "  {} skipped because {} ({}{more})",
            places.len(),
            printable(reason),
            printable(&examples)
        )
    })
}
