use std::path::PathBuf;

use rutter_core::event::Action;
use rutter_core::guard::{GuardedRule, Stop};
use rutter_core::text::printable;
use rutter_core::{GuardMode, HostId, Proposal};
use rutter_engine::Attempt;
use serde_json::json;

use crate::error::{Error, Result};
use crate::{host_names, output, system};

/// Try the guards of your rules
#[derive(Debug, clap::Args)]
#[command(flatten_help = true, disable_help_subcommand = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Test(TestArgs),
}

/// Say which guards would stop a command or an edit, without running it
#[derive(Debug, clap::Args)]
struct TestArgs {
    /// The command line, in quotes; a single word is also tried as a path
    #[arg(required_unless_present = "path")]
    command: Option<String>,
    /// Try an edit of this file instead
    #[arg(long, short, conflicts_with = "command")]
    path: Option<PathBuf>,
    #[arg(long, help = host_names::help("The host that makes the call"))]
    #[arg(default_value_t = host_names::default(), value_parser = host_names::parse)]
    host: HostId,
    /// The type of the subagent that makes the call
    #[arg(long, value_name = "TYPE")]
    agent: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(Args { command: Command::Test(args) }: &Args) -> Result {
    let workspace = system::workspace()?;
    host_names::check(args.host, workspace.settings())?;
    let project = workspace.project();
    let env = system::environment()?;
    let cwd = system::cwd()?;
    let proposals = system::memories(&workspace).proposals()?;
    let proposed_rules: Vec<_> = proposals.iter().filter_map(proposed_guard).collect();

    let mut stops = Vec::new();
    let mut proposed = Vec::new();
    for action in &args.actions()? {
        let attempt =
            Attempt { action, cwd: &cwd, host: args.host, subagent: args.agent.as_deref() };
        stops.extend(attempt.stops(project, &env)?);
        proposed.extend(attempt.stops_among(&proposed_rules, project, &env));
    }
    if args.json {
        let stopped = !stops.is_empty();
        return Ok(output::json(
            &json!({ "stopped": stopped, "by": stops, "proposed": proposed }),
        )?);
    }
    if stops.is_empty() {
        output::say("Allowed: no guard stops this.")?;
    }
    for stop in &stops {
        let verb = if stop.mode == GuardMode::Block { "Blocked" } else { "Stopped once" };
        output::say(format_args!("{verb} by {}", describe(stop)))?;
    }
    for stop in &proposed {
        output::say(format_args!("Once you accept it: {}", describe(stop)))?;
    }
    Ok(())
}

impl TestArgs {
    fn actions(&self) -> Result<Vec<Action>> {
        Ok(match (&self.path, self.command.as_deref().map(str::trim)) {
            (Some(path), _) => vec![Action::Write(path.clone())],
            (None, None | Some("")) => return Err(Error::Usage("the command is empty")),
            (None, Some(line)) if line.contains(char::is_whitespace) => {
                vec![Action::Shell(line.to_owned())]
            }
            (None, Some(word)) => vec![Action::Shell(word.to_owned()), Action::Write(word.into())],
        })
    }
}

fn proposed_guard(proposal: &Proposal) -> Option<GuardedRule> {
    match proposal {
        Proposal::New(rule) | Proposal::Promotion(rule) | Proposal::Change(rule) => {
            GuardedRule::of(rule)
        }
        Proposal::Retirement(_) | Proposal::Demotion(_) | Proposal::Removal(_) => None,
    }
}

fn describe(Stop { id, title, offence, .. }: &Stop) -> String {
    printable(&format!("rule {}, which forbids {offence}: {title}", id.short())).into_owned()
}
