//! The cache of a daemon's rules.
//!
//! It is refreshed at the start of a session. Other hooks read only the cache, so the same rules
//! arrive whether or not the daemon answers.

use std::time::Duration;

use rutter_core::event::SessionId;
use rutter_core::{Kind, Memory, rules};
use rutter_rpc::Listing;
use rutter_store::{FetchOutcome, RuleCache};

use crate::daemon_client::client;
use crate::{Error, Result, StoreError, Workspace};

/// How long a command waits for all pages of a list.
pub(crate) const LIST_WAIT: Duration = Duration::from_mins(2);

/// The most of a hook's deadline that goes to the daemon, whatever the settings say.
const MAX_HOOK_WAIT: Duration = Duration::from_secs(2);

/// How much of an answer a hook redacts and caches itself, and the time allowed for that.
const MAX_HOOK_BYTES: usize = 1 << 20;
const HOOK_WRITE_WAIT: Duration = Duration::from_secs(1);

/// The daemon's rules for one project.
pub(crate) struct DaemonRules<'a> {
    workspace: &'a Workspace,
    cache: RuleCache,
}

impl<'a> DaemonRules<'a> {
    /// Returns `None` if no daemon is configured.
    pub(crate) fn of(workspace: &'a Workspace) -> Option<Self> {
        let settings = workspace.settings();
        let source = format!("{} {:?}", settings.daemon.url.as_ref()?, settings.project_id);
        Some(Self { workspace, cache: RuleCache::new(workspace.project(), &source) })
    }

    pub(crate) fn cache(&self) -> &RuleCache {
        &self.cache
    }

    /// Refreshes the cache, however long that takes, and returns the number of rules.
    pub(crate) fn pull(&self, is_attended: bool) -> Result<usize> {
        let _lock = if is_attended { None } else { Some(self.cache.lock_background()?) };
        let rules = self.fetch_all(LIST_WAIT)?;
        self.cache.replace(&rules)?;
        Ok(rules.len())
    }

    /// Refreshes the cache for one hook of a start. Only one of the start's hooks asks the daemon.
    pub(crate) fn refresh_at_start(
        &self,
        session: &SessionId,
        page: usize,
    ) -> Result<FetchOutcome> {
        let fetch = || match self.fetch_into_cache() {
            Ok(outcome) => outcome,
            Err(Error::Daemon(error)) if error.is_timeout() => {
                FetchOutcome::Slow(error.to_string())
            }
            Err(error) => FetchOutcome::Failed(error.to_string()),
        };
        let wait = self.start_wait() + HOOK_WRITE_WAIT;
        Ok(self.cache.fetch_once(session.as_str(), page, wait, fetch)?)
    }

    /// Fetches the rules as they are now, and caches them if it can.
    pub(crate) fn refresh(&self) -> Result<Vec<Memory>> {
        let rules = self.fetch_all(self.start_wait())?;
        // A command in a sandbox can often read the project but not write to it.
        let _ = self.cache.replace(&rules);
        Ok(rules)
    }

    /// Every rule in the cache.
    pub(crate) fn cached(&self) -> Vec<Memory> {
        self.cache.unanchored().chain(self.cache.anchored(|_| true)).collect()
    }

    fn fetch_into_cache(&self) -> Result<FetchOutcome> {
        let listing = self.fetch(self.start_wait(), MAX_HOOK_BYTES)?;
        // A cut-off list has the most important rules, but an older complete one is better still.
        if listing.is_complete || !self.cache.is_filled() {
            self.cache.replace(&listing.memories)?;
        }
        Ok(if listing.is_complete { FetchOutcome::Answered } else { FetchOutcome::TooLarge })
    }

    fn fetch_all(&self, wait: Duration) -> Result<Vec<Memory>> {
        let listing = self.fetch(wait, RuleCache::MAX_BYTES)?;
        if listing.is_complete { Ok(listing.memories) } else { Err(StoreError::CacheFull.into()) }
    }

    fn fetch(&self, wait: Duration, max_bytes: usize) -> Result<Listing> {
        let client = client(self.workspace, wait)?;
        let project_id = self.workspace.project().id();
        let mut listing = client.list(project_id, &[Kind::Rule], false, max_bytes)?;
        listing.memories.retain(Memory::binds);
        listing.memories.sort_by_cached_key(rules::rank);
        Ok(listing)
    }

    fn start_wait(&self) -> Duration {
        let configured = self.workspace.settings().daemon.timeout_ms;
        Duration::from_millis(configured.into()).min(MAX_HOOK_WAIT)
    }
}
