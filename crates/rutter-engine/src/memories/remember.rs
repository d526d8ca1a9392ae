//! Storing what a person or an agent writes down.

use rutter_core::{Content, Kind, Link, Memory, Origin, State, Store, anchor};
use rutter_store::{IndexCheck, Lock, TimeBudget};

use super::replace::Reach;
use super::{Checked, Fate, Memories, Replaced};
use crate::{Error, Result};

/// Where a new memory goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// Into this store. In the daemon, the memory is for the current project only.
    Store(Store),
    /// Into the daemon, for every project.
    DaemonForAllProjects,
}

impl From<Store> for Destination {
    fn from(store: Store) -> Self {
        Self::Store(store)
    }
}

/// What came of remembering something.
#[derive(Debug)]
pub struct Remembered {
    /// The memory, as it is stored.
    pub memory: Memory,
    /// Whether it was there already.
    pub was_known: bool,
    /// What became of each memory that it was to replace.
    pub replaced: Vec<Replaced>,
}

impl Memories<'_> {
    /// Stores a new memory, even if a similar one exists, and returns it as it was stored.
    pub fn remember(&self, content: Content, to: impl Into<Destination>) -> Result<Memory> {
        let destination = to.into();
        let store = match destination {
            Destination::Store(store) => store,
            Destination::DaemonForAllProjects => Store::Daemon,
        };
        let backend = self.backend(store)?;
        // Only capture hears the user.
        let mut content = Content { origin: self.caller, said: None, summary: None, ..content };
        if destination == Destination::Store(Store::Daemon) {
            let project_id = self.workspace.project().id().ok_or(Error::NoProjectId)?;
            content.project_id = Some(project_id.to_owned());
        }
        backend.create(Checked::new(content, store, self.workspace)?)
    }

    /// Stores `content` unless a memory there says the same, and retires the memories whose ids
    /// start with `replaces`.
    pub fn remember_once(
        &self,
        mut content: Content,
        to: impl Into<Destination>,
        replaces: &[String],
    ) -> Result<Remembered> {
        let destination = to.into();
        let old = self.to_replace(replaces)?;
        // A second copy is better than a refusal, so neither the lock nor the index is required.
        let _lock = Lock::Remembering.take(self.workspace.project(), TimeBudget::Command.wait());
        let as_given = self.saying_the_same(&content, destination).ok().flatten();
        let was_anchored = self.anchor_decision(&mut content, destination);
        let as_anchored = || self.saying_the_same(&content, destination).ok().flatten();
        let known = as_given.or_else(|| was_anchored.then(as_anchored)?);
        // Naming a memory with the same words is the way to get a new one in its place.
        let known = known.filter(|known| old.iter().all(|old| old.id != known.id));

        // A rule retires what it replaces when a person accepts it, whoever proposed it.
        let is_replaced = |old: &&Memory| {
            content.kind == Kind::Rule || self.fate(old, &content, Reach::Full) != Fate::Left
        };
        let ids: Vec<_> = old.iter().filter(is_replaced).map(|old| old.id.clone()).collect();
        content.links.extend(ids.into_iter().map(Link::replacing));
        let memory = match &known {
            Some(known) => self.repeat(known, content)?,
            None => self.remember(content, destination)?,
        };
        let fates = self.retire_for(&memory, old, Reach::Full)?;
        Ok(Remembered { memory, was_known: known.is_some(), replaced: fates })
    }

    /// Anchors a decision to the files that it names, if its store is this project's alone. Returns
    /// whether that gave it any.
    pub(super) fn anchor_decision(&self, content: &mut Content, to: Destination) -> bool {
        let before = content.paths.len();
        if matches!(to, Destination::Store(Store::Local | Store::Team)) {
            let root = self.workspace.project().root();
            anchor::to_named_files(content, |path| root.join(path).is_file());
        }
        content.paths.len() > before
    }

    /// The memory at `destination` that has the words of `content`, for the same purpose and place.
    fn saying_the_same(&self, content: &Content, to: Destination) -> Result<Option<Memory>> {
        let Destination::Store(store @ (Store::Local | Store::Team | Store::User | Store::Machine)) =
            to
        else {
            return Ok(None);
        };
        let mut new = Checked::new(content.clone(), store, self.workspace)?.into_content();
        let redactor = self.workspace.redactor();
        for text in [&mut new.title, &mut new.body] {
            *text = redactor.text(text).into_owned();
        }
        let found = (self.workspace)
            .read_without_anchors(IndexCheck::Opens, |index| Ok(index.worded_like(&new)?))?;
        Ok(found.into_iter().find(|known| {
            let is_current = known.content.state != State::Retired && !known.ended && !known.hidden;
            let is_here = known.store == store && !known.is_unvetted;
            is_current && is_here && essence(&known.content) == essence(&new)
        }))
    }

    /// Adds the labels of `again` to `known`, which says the same.
    fn repeat(&self, known: &Memory, again: Content) -> Result<Memory> {
        let mut content = known.content.clone();
        content.tags.extend(again.tags);
        content.links.extend(again.links);
        content.severity = again.severity.or(content.severity);
        content.until = again.until.or(content.until);
        // Saying it again speaks of the files as they are now, so a stale memory is fresh again.
        if !content.paths.is_empty() && content.rule.is_none() {
            content.commit = self.workspace.project().commit();
        }
        // What a person writes is theirs, whoever had it first. If it is a rule, it binds.
        if self.caller == Origin::Person && (content.origin != Origin::Person || !known.is_in_use())
        {
            return self.replace(known, content);
        }
        self.edit(known, content)
    }
}

/// `content` without its words, its labels and what Rutter fills in.
fn essence(content: &Content) -> Content {
    Content {
        title: String::new(),
        body: String::new(),
        tags: Vec::new(),
        links: Vec::new(),
        severity: None,
        until: None,
        origin: Origin::default(),
        commit: None,
        evidence: Vec::new(),
        state: State::Active,
        ..content.clone()
    }
}
