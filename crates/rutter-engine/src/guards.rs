//! Checking a call against the guards of a project, and of the projects around it.
//!
//! No setting takes part in that, so no file that came with a clone can switch a guard off.

use std::path::{Path, PathBuf};

use rutter_core::HostId;
use rutter_core::event::Action;
use rutter_core::guard::{self, GuardedRule, Site, Stop};
use rutter_core::rules::ScopeContext;
use rutter_store::{Project, Stores};

use crate::{Environment, Mode, Result, Workspace};

/// A call that has not been made yet.
#[derive(Debug, Clone, Copy)]
pub struct Attempt<'a> {
    /// What the tool is asked to do.
    pub action: &'a Action,
    /// The folder that it starts in, which is absolute.
    pub cwd: &'a Path,
    /// The host that would make it.
    pub host: HostId,
    /// The type of the subagent that asks for it, if one does.
    pub subagent: Option<&'a str>,
}

impl Attempt<'_> {
    /// The rules that bind in `project` and forbid this call.
    pub fn stops(&self, project: &Project, env: &Environment) -> Result<Vec<Stop>> {
        let mut stops = Vec::<Stop>::new();
        for project in std::iter::successors(Some(project.clone()), Project::superproject) {
            for stop in self.stops_among(&binding_guards(&project, env)?, &project, env) {
                // The `user` store is seen through each project.
                if stops.iter().all(|earlier| earlier.id != stop.id) {
                    stops.push(stop);
                }
            }
        }
        Ok(stops)
    }

    /// Those of `rules` that would forbid this call if they were rules of `project`.
    pub fn stops_among(
        &self,
        rules: &[GuardedRule],
        project: &Project,
        env: &Environment,
    ) -> Vec<Stop> {
        let site = Site {
            cwd: self.cwd,
            root: project.root(),
            home: &env.home,
            now: env.now,
            scopes: ScopeContext::new(env.roster, self.host, self.subagent, &[], || {
                project.languages()
            }),
            is_dir: &Path::is_dir,
            resolve: &|path| in_own_worktree(path, project),
        };
        guard::stops(rules, self.action, &site)
    }
}

fn binding_guards(project: &Project, env: &Environment) -> Result<Vec<GuardedRule>> {
    let stores = Stores::new(project, &env.cache_dir, Box::new(|_, _, _| {}), env.now);
    if let Some(rules) = stores.cached_guards()? {
        return Ok(rules);
    }
    // The index goes by the project's id, which the settings can give.
    Ok(Workspace::open(project.clone(), env.clone(), Mode::Hook).stores().read_guards()?)
}

/// `path` without links, and below the root of `project` if it is in another of its worktrees.
fn in_own_worktree(path: &Path, project: &Project) -> PathBuf {
    let real = rutter_store::resolve_links(path);
    let nearest_root = real.ancestors().find(|dir| dir.join(".git").exists());
    let other_root = nearest_root.filter(|root| {
        *root != project.root() && project.discover_other(root).shares_memories_with(project)
    });
    match other_root.and_then(|root| real.strip_prefix(root).ok()) {
        Some(relative) => project.root().join(relative),
        None => real,
    }
}
