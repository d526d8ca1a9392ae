use std::io::{self, Write};

use rutter_core::text::printable;
use rutter_core::{Memory, Store};
use rutter_engine::Filter;

use super::options::FilterArgs;
use super::{list, show};
use crate::error::Result;
use crate::{output, system};

/// Print every memory, the oldest first
///
/// Lessons about this machine are printed only with `--store machine`.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    filter: FilterArgs,
    /// jsonl is one object a line, which `import` reads back; markdown is for people
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Accepted for symmetry with the other commands
    #[arg(long, hide = true, conflicts_with = "format")]
    json: bool,
}

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Jsonl,
    Markdown,
}

pub(crate) fn run(args: Args) -> Result {
    let workspace = system::workspace()?;
    let filter = Filter { includes_inactive: true, ..args.filter.resolve(&workspace)? };
    let mut memories = system::memories(&workspace).list(&filter)?;
    // An export is a way to another machine, where these would be wrong.
    if filter.stores.is_empty() {
        memories.retain(|memory| memory.store != Store::Machine);
    }
    match args.format {
        Format::Jsonl => output::json_lines(memories.iter().rev()),
        Format::Markdown => markdown(memories.iter().rev()),
    }?;
    list::fail_if_damaged(&workspace)
}

fn markdown<'a>(memories: impl Iterator<Item = &'a Memory>) -> io::Result<()> {
    let mut out = output::stdout();
    writeln!(out, "# Memories")?;
    for memory in memories {
        writeln!(out, "\n## {}\n", printable(&memory.content.title))?;
        for (name, value) in show::fields(memory) {
            writeln!(out, "- {name}: {}", printable(&value))?;
        }
        if !memory.content.body.is_empty() {
            writeln!(out)?;
        }
        // The body is quoted, so that its own headings and open code fences end where it does.
        for line in memory.content.body.lines() {
            writeln!(out, "{}", format!("> {}", printable(line)).trim_end())?;
        }
    }
    out.flush()
}
