use std::io::{self, Write};

use rutter_core::Memory;
use rutter_core::text::printable;
use rutter_engine::Filter;

use super::options::FilterArgs;
use super::{list, show};
use crate::error::Result;
use crate::{output, system};

/// Print every memory, the oldest first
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
    let memories = system::memories(&workspace).list(&filter)?;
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
