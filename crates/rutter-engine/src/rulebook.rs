//! Gathering the rules that bind in a project, and fitting them into a host's token budget.
//!
//! Rules come from the project's own stores, from the daemon's cache and, in a submodule, from the
//! projects around it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use itertools::Itertools;
use rutter_core::recall::{Key, relevance};
use rutter_core::rules::{self, Allocation, Omission, Selection, Selector};
use rutter_core::settings::Delivery;
use rutter_core::{HostId, Kind, Memory, Method, State};
use rutter_import::Loaded;
use rutter_store::{Index, IndexCheck};

use crate::daemon_rules::DaemonRules;
use crate::{Error, Result, Workspace};

/// The rules for one selection, as `rutter context` shows them.
#[derive(Debug)]
pub struct Rules {
    /// Which rules arrive, and why the others do not.
    pub allocation: Allocation,
    /// The rules that arrive, in the host's format.
    pub text: String,
    /// How the host gets them.
    pub delivery: Delivery,
    /// A warning for the user, if the absolute rules exceed the token budget or `max_rules`.
    pub excess: Option<String>,
    /// Why the daemon's rules had to be taken from the cache, if they did.
    pub daemon_error: Option<Error>,
}

/// The rules of one project.
pub struct Rulebook<'a> {
    workspace: &'a Workspace,
    superprojects: Vec<Superproject>,
}

/// A project that has the rulebook's own as a submodule.
struct Superproject {
    index: Index,
    /// The submodule's path from this project's root.
    submodule_path: String,
}

impl Superproject {
    /// `selection` with its paths as this project's rules name them.
    fn translate(&self, selection: &Selection) -> Selection {
        let paths = selection.paths.iter().map(|path| format!("{}/{path}", self.submodule_path));
        Selection { paths: paths.collect(), ..selection.clone() }
    }
}

impl<'a> Rulebook<'a> {
    /// The rulebook of `workspace`, and an error for each project around it that cannot be read.
    /// Such a project must not keep the other rules from arriving.
    pub fn open(workspace: &'a Workspace) -> (Self, Vec<Error>) {
        let open = |outer: Workspace| -> Result<Superproject> {
            let submodule_path = outer.project().relative(workspace.project().root());
            Ok(Superproject { index: outer.current_index()?, submodule_path })
        };
        let (superprojects, errors) =
            workspace.superprojects().into_iter().map(open).partition_result();
        (Self { workspace, superprojects }, errors)
    }

    /// The rules for `selection`, with the reason for leaving out each other rule that binds.
    pub fn explain(&self, selection: &Selection, loaded: &Loaded) -> Result<Rules> {
        let mut own = self.workspace.read(IndexCheck::Full, all_rules)?;
        let mut daemon_error = None;
        if let Some(daemon) = DaemonRules::of(self.workspace) {
            own.extend(daemon.refresh().unwrap_or_else(|error| {
                daemon_error = Some(error);
                daemon.cached()
            }));
        }
        Ok(Rules { daemon_error, ..self.explain_among(own, selection, loaded)? })
    }

    /// Like [`Self::explain`], with the daemon's rules as they are cached.
    pub(crate) fn explain_offline(
        &self,
        index: &Index,
        selection: &Selection,
        loaded: &Loaded,
    ) -> Result<Rules> {
        let mut own = all_rules(index)?;
        own.extend(DaemonRules::of(self.workspace).iter().flat_map(DaemonRules::cached));
        self.explain_among(own, selection, loaded)
    }

    fn explain_among(
        &self,
        own: Vec<Memory>,
        selection: &Selection,
        loaded: &Loaded,
    ) -> Result<Rules> {
        let mut sources = vec![(own, Cow::Borrowed(selection))];
        for outer in &self.superprojects {
            sources.push((all_rules(&outer.index)?, Cow::Owned(outer.translate(selection))));
        }

        let mut seen = BTreeSet::new();
        let mut applying = Vec::new();
        let mut omitted = Vec::new();
        for (rules, selection) in sources {
            let selector = self.selector(&selection);
            for rule in rules.into_iter().filter(|rule| seen.insert(rule.id.clone())) {
                match selector.omission(&rule) {
                    None if loaded.has(&rule) => omitted.push((rule, Omission::Loaded)),
                    None => applying.push(rule),
                    Some(omission) => omitted.push((rule, omission)),
                }
            }
        }
        applying.sort_by_cached_key(rules::rank);
        omitted.sort_by_cached_key(|(rule, _)| rules::rank(rule));
        let mut allocation = self.allocate(applying.into_iter(), selection.host, true);
        allocation.omitted.append(&mut omitted);

        let settings = self.workspace.settings();
        let delivery = settings.context_injection.delivery(selection.host).clone();
        let text = delivery.style().text(&allocation.entries);
        let excess = rules::excess_warning(&allocation, selection.host, settings);
        Ok(Rules { allocation, text, delivery, excess, daemon_error: None })
    }

    /// Writes `text` into the rules file of `host`, if its injection method is `file`.
    pub fn write_file(workspace: &Workspace, host: HostId, text: &str) -> Result<()> {
        let delivery = workspace.settings().context_injection.delivery(host);
        if let (Method::File, Some(path)) = (delivery.injection_method, &delivery.injection_path) {
            workspace.project().write_context(path, text)?;
        }
        Ok(())
    }

    /// Writes the current rules into each rules file that Rutter has written before.
    pub(crate) fn refresh_files(workspace: &Workspace) -> Result<()> {
        for host in workspace.settings().context_injection.tools.hosts() {
            let delivery = workspace.settings().context_injection.delivery(host);
            let path = delivery.injection_path.as_deref();
            if path.is_some_and(|path| workspace.project().has_context(path)) {
                let rules = Rulebook::open(workspace)
                    .0
                    .explain(&Selection::of(host), &Loaded::default())?;
                Self::write_file(workspace, host, &rules.text)?;
            }
        }
        Ok(())
    }

    /// The rules of an opening, which wait for no path. Rules past `max_rules` are not even read.
    /// A rule that `is_loaded` by the host is left out, and takes no room.
    pub(crate) fn for_opening(
        &self,
        index: &Index,
        selection: &Selection,
        mut is_loaded: impl FnMut(&Memory) -> bool,
    ) -> Result<Allocation> {
        let mut sources: Vec<Box<dyn Iterator<Item = rutter_store::Result<Memory>>>> =
            vec![Box::new(index.rules()?)];
        if let Some(daemon) = DaemonRules::of(self.workspace) {
            sources.push(Box::new(daemon.cache().unanchored().map(Ok)));
        }
        for outer in &self.superprojects {
            sources.push(Box::new(outer.index.rules()?));
        }

        // Each source is in order of rank. An error has no rank, so it comes first and ends the merge.
        let rank = |rule: &rutter_store::Result<Memory>| rule.as_ref().ok().map(rules::rank);
        let merged = sources.into_iter().kmerge_by(|a, b| rank(a) < rank(b));
        let selector = self.selector(selection);
        Ok(merged.process_results(|rules| {
            // The `user` store is seen through each project, and through a daemon on this machine.
            let distinct = rules.unique_by(|rule| rule.id.clone());
            let applying = distinct.filter(|rule| selector.omission(rule).is_none());
            self.allocate(applying.filter(|rule| !is_loaded(rule)), selection.host, false)
        })?)
    }

    /// The rules that are anchored at the paths of `selection`, and are not loaded by the host.
    pub(crate) fn for_paths(
        &self,
        index: &Index,
        selection: &Selection,
        mut is_loaded: impl FnMut(&Memory) -> bool,
    ) -> Result<Allocation> {
        let mut own = rules_at(index, &selection.paths)?;
        if let Some(daemon) = DaemonRules::of(self.workspace) {
            let is_touched =
                |anchor: &str| selection.paths.iter().any(|path| relevance::overlaps(anchor, path));
            own.extend(daemon.cache().anchored(is_touched));
        }
        let mut applying = self.keep_applying(own, selection);
        for outer in &self.superprojects {
            let selection = outer.translate(selection);
            let found = rules_at(&outer.index, &selection.paths)?;
            applying.extend(self.keep_applying(found, &selection));
        }
        // Rules that the context already holds still take their share of the budget. Otherwise the
        // rest would trickle in, a few with each call.
        let ranked =
            applying.into_iter().unique_by(|rule| rule.id.clone()).sorted_by_key(rules::rank);
        Ok(self.allocate(ranked.filter(|rule| !is_loaded(rule)), selection.host, false))
    }

    fn keep_applying(&self, mut rules: Vec<Memory>, selection: &Selection) -> Vec<Memory> {
        let selector = self.selector(selection);
        rules.retain(|rule| selector.omission(rule).is_none());
        rules
    }

    fn selector<'s>(&'s self, selection: &'s Selection) -> Selector<'s> {
        Selector::new(selection, self.workspace.settings(), || self.workspace.project().languages())
    }

    fn allocate(
        &self,
        ranked: impl Iterator<Item = Memory>,
        host: HostId,
        is_exhaustive: bool,
    ) -> Allocation {
        let settings = &self.workspace.settings().context_injection;
        let delivery = settings.delivery(host);
        Allocation::of(ranked, settings, &delivery.style(), delivery.token_budget, is_exhaustive)
    }
}

/// Every rule in `index` that binds and is in use.
pub(crate) fn all_rules(index: &Index) -> Result<Vec<Memory>> {
    let mut rules = Vec::new();
    for (address, _) in index.active().filter(|(_, metadata)| metadata.kind == Kind::Rule) {
        rules.extend(index.memory(address)?.filter(|rule| rule.content.state == State::Active));
    }
    Ok(rules)
}

/// The rules in `index` that may be anchored at one of `paths`.
fn rules_at(index: &Index, paths: &[String]) -> Result<Vec<Memory>> {
    let keys: BTreeSet<_> = paths.iter().flat_map(|path| Key::for_path(path)).collect();
    let mut rules = Vec::new();
    for key in keys {
        for (address, metadata) in index.with_key(&key)? {
            if metadata.kind == Kind::Rule {
                rules.extend(index.memory(address)?);
            }
        }
    }
    Ok(rules)
}
