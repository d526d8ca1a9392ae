//! Options that several commands take.

use jiff::Timestamp;
use rutter_core::guard::Guard;
use rutter_core::rules::{self, Rule};
use rutter_core::{Authority, Category, Content, GuardMode, Kind, Store};
use rutter_engine::{Filter, Workspace};

use crate::error::Result;
use crate::{output, system};

#[derive(Debug, clap::Args)]
pub(super) struct FilterArgs {
    /// Only this kind: gotcha, decision, learning, blocker or rule (repeatable)
    #[arg(long = "kind", short, value_name = "KIND")]
    kinds: Vec<Kind>,
    /// Only this store: local, team, user, machine or daemon (repeatable); a list has the daemon only if it is named
    #[arg(long = "store", short, value_name = "STORE")]
    stores: Vec<Store>,
    /// Only with this tag (repeatable; all must be there)
    #[arg(long = "tag", short, value_name = "TAG")]
    tags: Vec<String>,
    /// Only anchored at, above or below this path (repeatable)
    #[arg(long = "path", short, value_name = "PATH")]
    paths: Vec<String>,
    /// Only written or confirmed on this day (UTC) or later; also takes a time
    #[arg(long, value_name = "DATE", value_parser = start_of)]
    since: Option<Timestamp>,
    /// Only written or confirmed on this day (UTC) or earlier; also takes a time
    #[arg(long, value_name = "DATE", value_parser = end_of)]
    until: Option<Timestamp>,
}

impl FilterArgs {
    pub(super) fn resolve(self, workspace: &Workspace) -> Result<Filter> {
        let Self { kinds, stores, tags, paths, since, until } = self;
        let cwd = system::cwd()?;
        let paths = paths.iter().map(|path| workspace.anchor(&cwd, path)).collect();
        Ok(Filter { kinds, stores, tags, paths, since, until, ..Filter::default() })
    }
}

/// What a new memory says about its life.
#[derive(Debug, clap::Args)]
pub(super) struct LifeArgs {
    /// A memory that this one replaces, which is retired (repeatable)
    #[arg(long, value_name = "ID")]
    pub(super) replaces: Vec<String>,
    /// The last day (UTC) on which it holds; also takes a time
    #[arg(long, value_name = "DATE", value_parser = end_of)]
    pub(super) until: Option<Timestamp>,
}

/// A time, or the start of a day.
pub(crate) fn start_of(text: &str) -> Result<Timestamp, &'static str> {
    time(text.trim(), "00:00:00")
}

/// A time, or the end of a day.
pub(crate) fn end_of(text: &str) -> Result<Timestamp, &'static str> {
    time(text.trim(), "23:59:59")
}

/// A time, or a date at `time_of_day`.
fn time(text: &str, time_of_day: &str) -> Result<Timestamp, &'static str> {
    let time = text.parse().or_else(|_| format!("{text}T{time_of_day}Z").parse());
    time.map_err(|_| "expected a date like 2026-01-31, or a time like 2026-01-31T09:30:00Z")
}

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "For a rule")]
pub(super) struct RuleArgs {
    /// absolute (always arrives whole) or default
    #[arg(long)]
    authority: Option<Authority>,
    /// preference, behavior (the default), agent, format, knowledge or context
    #[arg(long)]
    category: Option<Category>,
    /// From 0 to 100, the higher first; 50 by default
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = clap::value_parser!(u8).range(0..=100))]
    priority: Option<u8>,
    /// Where it holds: a language, a host, agent:TYPE, or a path or glob (repeatable)
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Option<Vec<String>>,
    /// A command that agents are kept from running, such as "git push --force" (repeatable); in an edit, "" leaves none
    #[arg(long = "forbid-command", value_name = "COMMAND", allow_hyphen_values = true)]
    forbidden_commands: Option<Vec<String>>,
    /// A file, folder or glob that agents are kept from writing (repeatable); in an edit, "" leaves none
    #[arg(long = "forbid-path", value_name = "GLOB")]
    forbidden_paths: Option<Vec<String>>,
    /// block (the default) stops every try; remind stops the first, and lets the same call through after that
    #[arg(long, value_name = "MODE")]
    guard: Option<GuardMode>,
}

impl RuleArgs {
    /// Makes the forbidden paths relative to the project's root.
    pub(super) fn resolve(mut self, workspace: &Workspace) -> Result<Self> {
        let cwd = system::cwd()?;
        for path in self.forbidden_paths.iter_mut().flatten() {
            *path = workspace.forbidden_path(&cwd, path);
        }
        Ok(self)
    }

    pub(super) fn warn_of_unknown_scopes(&self, workspace: &Workspace) {
        for scope in self.scopes.iter().flatten() {
            if !scope.is_empty() && !rules::is_known_scope(scope, workspace.settings()) {
                output::warn(&format!(
                    "the scope {scope:?} is no language, host or path, so it only holds where it is asked for; a folder is written \"{scope}/\""
                ));
            }
        }
    }

    /// Sets the options that were given. If `content` is not a rule, any of them makes it invalid.
    pub(super) fn apply(&self, content: &mut Content) {
        if *self == Self::default() {
            // A rule that has become another kind of memory loses what only rules have.
            content.rule.take_if(|_| content.kind != Kind::Rule);
            return;
        }
        let old = content.rule.take().unwrap_or_default();
        content.rule = Some(Rule {
            authority: self.authority.unwrap_or(old.authority),
            category: self.category.unwrap_or(old.category),
            priority: self.priority.unwrap_or(old.priority),
            scopes: self.scopes.clone().unwrap_or(old.scopes),
        });
        content.guard = self.guard_after(content.guard.take());
    }

    /// An edit that leaves nothing forbidden ends the guard. A new guard without anything is invalid.
    fn guard_after(&self, old: Option<Guard>) -> Option<Guard> {
        if self.forbidden_commands.is_none()
            && self.forbidden_paths.is_none()
            && self.guard.is_none()
        {
            return old;
        }
        let had_guard = old.is_some();
        let old = old.unwrap_or_default();
        let guard = Guard {
            mode: self.guard.unwrap_or(old.mode),
            commands: self.forbidden_commands.clone().unwrap_or(old.commands),
            paths: self.forbidden_paths.clone().unwrap_or(old.paths),
        };
        let is_ended = had_guard && guard.patterns().all(|pattern| pattern.trim().is_empty());
        (!is_ended).then_some(guard)
    }
}
