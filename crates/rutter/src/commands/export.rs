use std::io::{self, Write};

use rutter_core::Memory;
use rutter_core::text::printable;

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
    let engine = system::engine()?;
    let memories = engine.list(&args.filter.resolve(&engine)?, true)?;
    match args.format {
        Format::Jsonl => output::json_lines(memories.iter().rev()),
        Format::Markdown => markdown(memories.iter().rev()),
    }?;
    list::require_whole(&engine)
}

fn markdown<'a>(memories: impl Iterator<Item = &'a Memory>) -> io::Result<()> {
    let mut out = output::stdout();
    writeln!(out, "# Memories")?;
    for memory in memories {
        writeln!(out, "\n## {}\n", printable(&memory.content.title))?;
        for (name, value) in show::fields(memory) {
            writeln!(out, "- {name}: {}", printable(&value))?;
        }
        // As a quotation, a body's own headings and open fences end with it.
        let mut body = memory.content.body.lines().peekable();
        body.peek().map_or(Ok(()), |_| writeln!(out))?;
        body.try_for_each(|line| writeln!(out, "{}", format!("> {}", printable(line)).trim_end()))?;
    }
    out.flush()
}
