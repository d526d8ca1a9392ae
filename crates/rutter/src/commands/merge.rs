use rutter_engine::Correction;

use super::{input, remember};
use crate::error::Result;
use crate::{output, system};

/// Merge memories into the first of them, and retire the others
///
/// The first gains their words, tags, paths and evidence. All must be in one store. Rules, and what
/// you said in a session, cannot be merged.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Their ids, or the starts of them
    #[arg(required = true, num_args = 2.., value_name = "ID")]
    ids: Vec<String>,
    /// The title, in place of the first one's
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// The body, in place of all their words; - reads it from standard input
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// Print the merged memory as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result {
    let body = args.body.map(input::body).transpose()?;
    let wording = Correction { title: args.title, body, ..Correction::default() };
    let (memory, replaced) = system::memories(&system::workspace()?).merge(&args.ids, wording)?;
    if args.json {
        output::json(&memory)?;
    } else {
        output::say(format_args!("Merged into {}", output::mention(&memory)))?;
    }
    remember::report_replaced(&replaced, args.json)
}
