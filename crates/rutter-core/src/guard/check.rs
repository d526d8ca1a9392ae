//! Which guards stop a call, and what the agent and the user are told.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Guard;
use super::command::CommandPattern;
use crate::content::has_ended;
use crate::event::{Action, Reply};
use crate::path_pattern::PathPattern;
use crate::rules::{self, ScopeContext};
use crate::shell::{Extent, Forecast, Invocation, Write, normalised};
use crate::text::{clip, printable};
use crate::{Digest, GuardMode, Memory, MemoryId, path_text};

/// How much of a rule's body a denial gives.
const MAX_BODY_BYTES: usize = 1000;

/// How many rules one denial gives.
const MAX_SHOWN_STOPS: usize = 3;

/// How many of a call's writes are checked. Each costs several system calls.
const MAX_WRITES: usize = 1000;

/// As much of a rule as it takes to stop a call and say why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GuardedRule {
    id: MemoryId,
    title: String,
    body: String,
    scopes: Vec<String>,
    until: Option<Timestamp>,
    guard: Guard,
}

/// Where a call is made, and what can be learned there about files.
pub struct Site<'a> {
    /// The folder that the call starts in.
    pub cwd: &'a Path,
    /// The root of the project that the rules belong to.
    pub root: &'a Path,
    /// The user's home folder.
    pub home: &'a Path,
    /// The time, since a rule can have an end.
    pub now: Timestamp,
    /// The host, the agent and the languages, for the rules' scopes.
    pub scopes: ScopeContext<'a>,
    /// Whether a path is a folder.
    pub is_dir: &'a dyn Fn(&Path) -> bool,
    /// A path without its links. One in another worktree of the project is moved below `root`.
    pub resolve: &'a dyn Fn(&Path) -> PathBuf,
}

/// One rule that stops a call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Stop {
    /// The rule's id.
    pub id: MemoryId,
    /// The rule's title.
    pub title: String,
    #[serde(skip)]
    body: String,
    /// Whether the same call is stopped again.
    pub mode: GuardMode,
    /// What the call does that is forbidden, in the words of the guard and not those of the call.
    pub offence: String,
}

impl GuardedRule {
    /// The guard of `memory` with its rule, if it has one. The caller knows whether that rule binds.
    pub fn of(memory: &Memory) -> Option<Self> {
        let content = &memory.content;
        Some(Self {
            guard: content.guard.clone()?,
            scopes: content.rule.as_ref()?.scopes.clone(),
            until: content.until,
            id: memory.id.clone(),
            title: content.title.clone(),
            body: clip(&content.body, MAX_BODY_BYTES).into_owned(),
        })
    }

    fn forbidden_command(&self, forecast: &Forecast, site: &Site<'_>) -> Option<String> {
        let home = path_text::with_slashes(site.home);
        let is_run = |text: &&String| {
            let concerned = forecast.invocations.iter();
            let mut concerned = concerned.filter(|it| CommandPattern::may_concern(text, it.name()));
            let pattern = LazyCell::new(|| CommandPattern::parse(text));
            concerned.any(|invocation| {
                pattern.as_ref().is_ok_and(|pattern| pattern.matches(invocation, &home))
                    && self.holds_at(|| places(invocation, site), site)
            })
        };
        self.guard.commands.iter().find(is_run).map(|text| format!("`{text}`"))
    }

    fn forbidden_write(&self, writes: &[Write], site: &Site<'_>) -> Option<String> {
        let is_written = |text: &&String| {
            writes.iter().any(|write| {
                PathPattern::new(text).covers(write, site.root, site.home)
                    && self.holds_at(|| vec![write.path.clone()], site)
            })
        };
        self.guard.paths.iter().find(is_written).map(|text| format!("writing to `{text}`"))
    }

    /// Whether the rule has no scope that is a path, or has one that contains one of `places`.
    fn holds_at(&self, places: impl FnOnce() -> Vec<PathBuf>, site: &Site<'_>) -> bool {
        let scopes = self.scopes.iter().filter_map(|scope| rules::as_path(scope));
        let scopes: Vec<_> = scopes.map(PathPattern::new).collect();
        let is_in_scope =
            |place: &PathBuf| scopes.iter().any(|it| it.contains(place, site.root, site.home));
        scopes.is_empty() || places().iter().any(is_in_scope)
    }
}

impl Stop {
    /// What a context keeps once it has been reminded of this rule for `action`.
    pub(crate) fn reminder(&self, action: &Action) -> Digest {
        Digest::of(format!("{} {action:?}", self.id))
    }
}

/// Those of `rules` that forbid `action`.
pub fn stops(rules: &[GuardedRule], action: &Action, site: &Site<'_>) -> Vec<Stop> {
    let forecast = LazyCell::new(|| match action {
        Action::Shell(line) => Forecast::of(line, site.cwd, site.home),
        _ => Forecast::default(),
    });
    let writes = LazyCell::new(|| writes(action, &forecast, site));
    let stop = |rule: &GuardedRule| {
        let offence = rule.forbidden_command(&forecast, site).or_else(|| {
            if rule.guard.paths.is_empty() { None } else { rule.forbidden_write(&writes, site) }
        })?;
        // Scopes come last, since finding the project's languages means reading its folders.
        site.scopes.admits_scopes(&rule.scopes).then(|| Stop {
            id: rule.id.clone(),
            title: rule.title.clone(),
            body: rule.body.clone(),
            mode: rule.guard.mode,
            offence,
        })
    };
    rules.iter().filter(|rule| !has_ended(rule.until, site.now)).filter_map(stop).collect()
}

/// What `action` writes, both by the names that it uses and by those that they lead to.
fn writes(action: &Action, forecast: &Forecast, site: &Site<'_>) -> Vec<Write> {
    let mut named = forecast.writes(site.is_dir);
    if action.changes_files() {
        let paths = action.files().iter().map(|file| normalised(&site.cwd.join(file)));
        named.extend(paths.map(|path| Write { path, extent: Extent::Contents }));
    }
    named.retain(|write| !write.path.starts_with("/dev"));
    named.truncate(MAX_WRITES);
    let resolved = |Write { path, extent }: &Write| {
        let path = match (extent, path.parent(), path.file_name()) {
            (Extent::Name | Extent::Tree, Some(folder), Some(name)) => {
                (site.resolve)(folder).join(name)
            }
            _ => (site.resolve)(path),
        };
        Write { path, extent: *extent }
    };
    let others: Vec<_> = named.iter().map(resolved).filter(|it| !named.contains(it)).collect();
    [named, others].concat()
}

/// The folder that `invocation` runs in, and the paths that its arguments may name.
fn places(invocation: &Invocation, site: &Site<'_>) -> Vec<PathBuf> {
    let arguments = invocation.arguments();
    let folder = invocation.working_folder(&arguments);
    let operands = arguments.operands[arguments.subcommands..].iter().map(|it| it.text.as_str());
    let values = arguments.flags.iter().filter_map(|flag| flag.value.as_deref());
    let named = ["."].into_iter().chain(operands).chain(values).take(MAX_WRITES);
    named.filter_map(|path| folder.locate(path)).map(|path| (site.resolve)(&path)).collect()
}

/// Every denial has these words, which tell it from an error of the tool.
pub const STOPPED: &str = "Rutter stopped the whole call";

/// The reply that denies a call because of `stops`, or silence if there are none.
pub fn reply(stops: &[Stop]) -> Reply {
    let Some(first) = stops.first() else { return Reply::default() };
    let mut lines = Vec::new();
    for Stop { id, title, body, offence, .. } in stops.iter().take(MAX_SHOWN_STOPS) {
        lines.push(format!("The user's rule [{}] forbids {offence}: {title}", id.short()));
        lines.extend(body.lines().map(|line| format!("    {line}")));
    }
    lines.push(if stops.iter().any(|stop| stop.mode == GuardMode::Block) {
        format!("{STOPPED}. Do not get the same effect in another way. If it is needed, ask the user.")
    } else {
        format!("{STOPPED} as a reminder. If the rule does not apply here, make the same call again and it will run.")
    });
    let denial = lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n");
    let notice = format!("Rutter stopped a call for rule {}: {}", first.id.short(), first.title);
    Reply { denial: Some(denial), notice: Some(printable(&notice).into_owned()), context: None }
}
