use rutter_core::redact::MASK;
use rutter_core::{Content, Kind, Memory, Origin, Severity, State, Store};
use rutter_engine::{Destination, Fate, Remembered, Replaced};

use super::options::{LifeArgs, RuleArgs};
use super::{hosts, input};
use crate::error::{Error, Result};
use crate::{output, system};

/// Write down a memory
///
/// The same words a second time give the same memory.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// One line that says it
    title: String,
    /// The details and the reason; - reads them from standard input
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// gotcha, decision, learning, blocker or rule
    #[arg(long, short, default_value_t)]
    kind: Kind,
    /// A file, folder or glob that it concerns (repeatable)
    #[arg(long = "path", short, value_name = "PATH")]
    paths: Vec<String>,
    /// A label (repeatable)
    #[arg(long = "tag", short, value_name = "TAG")]
    tags: Vec<String>,
    /// sev-0 (fails silently), sev-1 (hard error), sev-2 (recoverable) or sev-3 (minor)
    #[arg(long)]
    severity: Option<Severity>,
    /// local (this project, only yours), team (the project's refs), user (all your projects) or daemon
    #[arg(long, short, default_value_t)]
    store: Store,
    /// With --store daemon: for every project, and not for this one alone
    #[arg(long)]
    all_projects: bool,
    #[command(flatten)]
    life: LifeArgs,
    /// Print the memory as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    rule: RuleArgs,
}

pub(crate) fn run(args: Args) -> Result {
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    let cwd = system::cwd()?;
    let mut content = Content {
        kind: args.kind,
        title: args.title,
        body: args.body.map(input::body).transpose()?.unwrap_or_default(),
        tags: args.tags,
        paths: args.paths.iter().map(|path| workspace.anchor(&cwd, path)).collect(),
        severity: args.severity,
        until: args.life.until,
        ..Content::default()
    };
    args.rule.warn_of_unknown_scopes(&workspace);
    args.rule.resolve(&workspace)?.apply(&mut content);
    let destination = match (args.store, args.all_projects) {
        (Store::Daemon, true) => Destination::DaemonForAllProjects,
        (Store::Local | Store::Team, true) => {
            return Err(Error::Usage("--all-projects goes with --store daemon"));
        }
        (store, _) => Destination::Store(store),
    };
    let masks_before = count_masks(&content);
    let Remembered { memory, was_known, replaced } =
        memories.remember_once(content, destination, &args.life.replaces)?;
    let verb = if was_known { "Already remembered:" } else { "Remembered" };
    report(verb, &Stored::of(memory, masks_before), args.json)?;
    report_replaced(&replaced, args.json)
}

/// Says what became of the memories that were to be replaced. One that stays in use is a warning.
pub(super) fn report_replaced(replaced: &[Replaced], json: bool) -> Result {
    for old in replaced {
        if old.fate != Fate::Retired {
            output::warn(&output::fate(old));
        } else if !json {
            output::say(output::fate(old))?;
        }
    }
    Ok(())
}

/// A memory that a command has just written.
pub(super) struct Stored {
    pub(super) memory: Memory,
    /// Whether redaction changed what was given.
    was_redacted: bool,
}

impl Stored {
    /// Stores `content` by calling `write`.
    pub(super) fn by(
        content: Content,
        write: impl FnOnce(Content) -> rutter_engine::Result<Memory>,
    ) -> rutter_engine::Result<Self> {
        let masks_before = count_masks(&content);
        Ok(Self::of(write(content)?, masks_before))
    }

    /// For text that was stored before, and so was redacted then.
    pub(super) fn unchanged_by_redaction(memory: Memory) -> Self {
        Self { memory, was_redacted: false }
    }

    fn of(memory: Memory, masks_before: usize) -> Self {
        Self { was_redacted: count_masks(&memory.content) > masks_before, memory }
    }
}

/// Says what was stored, and warns if redaction changed it.
pub(super) fn report(verb: &str, Stored { memory, was_redacted }: &Stored, json: bool) -> Result {
    if *was_redacted {
        output::warn(&format!("what looked like a secret was stored as {MASK}"));
    }
    if memory.content.guard.is_some() {
        hosts::warn_of_missing_hooks()?;
    }
    if memory.ended {
        output::warn("it is past its date, so it is neither injected nor recalled");
    }
    if json {
        return Ok(output::json(memory)?);
    }
    let guard = output::guard(&memory.content);
    if memory.content.state == State::Pending {
        let mention = output::mention(memory);
        let id = memory.id.short();
        let step = if system::caller() == Origin::Person {
            format!("you run `rutter accept {id}`")
        } else {
            format!("the user runs `rutter accept {id}` in their own terminal")
        };
        return Ok(output::say(format_args!("Proposed {mention}\n{guard}It binds once {step}."))?);
    }
    Ok(output::say(format!("{verb} {}\n{guard}", output::mention(memory)).trim_end())?)
}

fn count_masks(content: &Content) -> usize {
    let texts =
        [&content.title, &content.body].into_iter().chain(&content.tags).chain(&content.paths);
    texts.map(|text| text.matches(MASK).count()).sum()
}
