//! The daemon that the user has configured, as a backend.

use std::time::Duration;

use rutter_core::{Content, Kind, Memory, Origin, PastVersion, Proposal, State};

use super::{Backend, Checked, Filter};
use crate::daemon_client::client;
use crate::daemon_rules::{DaemonRules, LIST_WAIT};
use crate::search::Found;
use crate::{Error, Result, Workspace};

const READ_WAIT: Duration = Duration::from_secs(5);
const WRITE_WAIT: Duration = Duration::from_secs(30);

pub(super) struct DaemonBackend<'a> {
    pub(super) workspace: &'a Workspace,
}

impl DaemonBackend<'_> {
    /// The memories that `filter` admits, in no order.
    pub(super) fn list(&self, filter: &Filter) -> Result<Vec<Memory>> {
        let project_id = self.workspace.project().id();
        let client = client(self.workspace, LIST_WAIT)?;
        let listing =
            client.list(project_id, &filter.kinds, filter.includes_inactive, usize::MAX)?;
        Ok(listing.memories.into_iter().filter(|memory| filter.admits(memory)).collect())
    }
}

impl Backend for DaemonBackend<'_> {
    fn get(&self, prefix: &str) -> Result<Memory> {
        match client(self.workspace, READ_WAIT)?.get(prefix) {
            Err(error) if error.is_not_found() => Err(Error::NotFound(prefix.to_owned())),
            found => Ok(found?),
        }
    }

    fn search(&self, question: &str, filter: &Filter, limit: usize) -> Result<Found> {
        if question.trim().is_empty() || limit == 0 {
            return Ok(Found::default());
        }
        // The daemon filters only by kind. For any other filter it is asked for all it will give.
        let is_filtered_here = filter.needs_content()
            || !filter.origins.is_empty()
            || filter.since.is_some()
            || filter.until.is_some();
        let limit = if is_filtered_here { usize::MAX } else { limit };
        let project_id = self.workspace.project().id();
        let client = client(self.workspace, READ_WAIT)?;
        let mut hits = client.search(question, project_id, &filter.kinds, limit)?;
        hits.retain(|hit| filter.admits(&hit.memory));
        Ok(Found { hits, warnings: Vec::new() })
    }

    /// A daemon serves only the latest version.
    fn versions(&self, memory: &Memory) -> Result<Vec<PastVersion>> {
        let content = memory.content.clone();
        Ok(vec![PastVersion { number: memory.version, at: memory.updated, author: None, content }])
    }

    fn proposals(&self) -> Result<Vec<Proposal>> {
        let rules = self.list(&Filter { kinds: vec![Kind::Rule], ..Filter::everything() })?;
        Ok(rules.into_iter().filter(|rule| !rule.binds()).map(Proposal::New).collect())
    }

    fn proposal_about(&self, memory: &Memory) -> Result<Option<Proposal>> {
        Ok((memory.content.state == State::Pending).then(|| Proposal::New(memory.clone())))
    }

    fn create(&self, content: Checked) -> Result<Memory> {
        Ok(client(self.workspace, WRITE_WAIT)?.create(&content.into_content())?)
    }

    fn update(&self, old: &Memory, content: Checked) -> Result<Memory> {
        self.send_update(old, &content.into_content())
    }

    /// A daemon's rule binds everyone who uses the daemon once its origin is a person.
    fn accept(&self, proposal: &Proposal) -> Result<()> {
        let rule = proposal.memory();
        let content = Content { origin: Origin::Person, ..rule.content.clone() };
        self.send_update(rule, &content.checked()?).map(drop)
    }

    fn forget(&self, memory: &Memory) -> Result<()> {
        client(self.workspace, WRITE_WAIT)?.delete(memory)?;
        self.refresh_cached_rules();
        Ok(())
    }
}

impl DaemonBackend<'_> {
    /// Keeps running sessions from being given a rule that was just changed. If the daemon does not
    /// answer, the next session's start tries again.
    pub(super) fn refresh_cached_rules(&self) {
        if let Some(rules) = DaemonRules::of(self.workspace) {
            let _ = rules.refresh();
        }
    }

    fn send_update(&self, old: &Memory, content: &Content) -> Result<Memory> {
        match client(self.workspace, WRITE_WAIT)?.update(old, content) {
            Ok(memory) => {
                self.refresh_cached_rules();
                Ok(memory)
            }
            Err(error) if error.is_conflict() => {
                Err(Error::Changed(self.get(old.id.as_str())?.version))
            }
            Err(error) => Err(error.into()),
        }
    }
}
