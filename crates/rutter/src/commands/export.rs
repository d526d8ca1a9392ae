use std::io::{self, Write};

use rutter_core::capture::hazard;
use rutter_core::text::printable;
use rutter_core::{Kind, Memory, Store, instructions};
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
    /// jsonl is one object a line, which `import` reads back; markdown is for people;
    /// instructions is what is in use, to paste into a file such as AGENTS.md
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
    Instructions,
}

pub(crate) fn run(args: Args) -> Result {
    let workspace = system::workspace()?;
    let includes_inactive = !matches!(args.format, Format::Instructions);
    let filter = Filter { includes_inactive, ..args.filter.resolve(&workspace)? };
    let mut memories = system::memories(&workspace).list(&filter)?;
    // An export is a way to another machine, where these would be wrong.
    if filter.stores.is_empty() {
        memories.retain(|memory| memory.store != Store::Machine);
    }
    match args.format {
        Format::Jsonl => output::json_lines(memories.iter().rev()),
        Format::Markdown => markdown(memories.iter().rev()),
        Format::Instructions => {
            memories.retain(|memory| is_fit_to_instruct(memory, &filter));
            memories.reverse();
            io::stdout().write_all(instructions::markdown(&memories).as_bytes())
        }
    }?;
    list::fail_if_damaged(&workspace)
}

/// An agent obeys an instruction file, so this leaves out what is unsafe, out of date or only someone
/// else's word. A file cannot end a memory on its date, and a blocker ends so soon that it has to be
/// asked for.
fn is_fit_to_instruct(memory: &Memory, filter: &Filter) -> bool {
    let is_wanted = memory.content.kind != Kind::Blocker || filter.kinds.contains(&Kind::Blocker);
    let is_doubtful = memory.is_unvetted || memory.stale || hazard::is_withheld(memory);
    memory.content.until.is_none() && (memory.binds() || is_wanted && !is_doubtful)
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
