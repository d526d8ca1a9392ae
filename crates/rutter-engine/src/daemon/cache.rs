//! Taking a daemon's rules at the start of a session. Hooks then read only the cache, so the same
//! rules arrive whether or not the daemon answers.

use std::time::Duration;

use rutter_core::{Kind, Memory, rules};
use rutter_rpc::Listing;
use rutter_store::{FetchOutcome, RuleCache};

use super::client::LIST_WAIT;
use crate::{Engine, Error, Result, StoreError};

/// What a hook's deadline leaves for the daemon, whatever the settings say.
const MAX_HOOK_WAIT: Duration = Duration::from_secs(2);

/// How much of an answer a hook redacts and caches itself, and the time allowed for that.
const HOOK_BYTES: usize = 1 << 20;
const HOOK_WRITE_WAIT: Duration = Duration::from_secs(1);

impl Engine {
    /// Brings the cache of the daemon's rules up to date, and tells how many it holds.
    pub fn pull_rules(&self, is_attended: bool) -> Result<usize> {
        let cache = self.rule_cache().ok_or(Error::NoDaemon)?;
        let _turn = (!is_attended).then(|| cache.lock_background()).transpose()?;
        let rules = self.fetch_all_rules(LIST_WAIT)?;
        cache.replace(&rules)?;
        Ok(rules.len())
    }

    /// Asks the daemon on behalf of one hook of a start, if there is a daemon.
    pub(crate) fn ask_for_rules(&self, session: &str, page: usize) -> Result<FetchOutcome> {
        let Some(cache) = self.rule_cache() else { return Ok(FetchOutcome::Answered) };
        let take = || {
            let Listing { memories, is_complete } =
                self.fetch_rules(self.start_wait(), HOOK_BYTES)?;
            // The first pages have the rules that matter most, but an older whole is better still.
            if is_complete || !cache.is_filled() {
                cache.replace(&memories)?;
            }
            Ok(if is_complete { FetchOutcome::Answered } else { FetchOutcome::TooLarge })
        };
        let ask = || match take() {
            Ok(attempt) => attempt,
            Err(Error::Daemon(error)) if error.is_timeout() => {
                FetchOutcome::Slow(error.to_string())
            }
            Err(error) => FetchOutcome::Failed(error.to_string()),
        };
        Ok(cache.fetch_once(session, page, self.start_wait() + HOOK_WRITE_WAIT, ask)?)
    }

    /// The daemon's rules for a command: as they are now, or else as cached and with the reason.
    pub(crate) fn served_rules(&self) -> (Vec<Memory>, Option<Error>) {
        let Some(cache) = self.rule_cache() else { return (Vec::new(), None) };
        match self.fetch_all_rules(self.start_wait()) {
            Ok(rules) => {
                // A command in a sandbox can often read and not write.
                let _ = cache.replace(&rules);
                (rules, None)
            }
            Err(error) => {
                (cache.unanchored().chain(cache.anchored(|_| true)).collect(), Some(error))
            }
        }
    }

    /// Keeps the hooks of running sessions from giving a rule that was just changed here.
    pub(crate) fn refresh_rule_cache(&self) {
        self.served_rules();
    }

    pub(crate) fn rule_cache(&self) -> Option<RuleCache> {
        let settings = &self.env.settings;
        let source = format!("{} {:?}", settings.daemon.url.as_ref()?, settings.project_id);
        Some(RuleCache::new(&self.project, &source))
    }

    fn fetch_all_rules(&self, wait: Duration) -> Result<Vec<Memory>> {
        let listing = self.fetch_rules(wait, RuleCache::MAX_BYTES)?;
        Ok(listing.is_complete.then_some(listing.memories).ok_or(StoreError::CacheFull)?)
    }

    fn fetch_rules(&self, wait: Duration, max_bytes: usize) -> Result<Listing> {
        let mut listing =
            self.daemon(wait)?.list(self.project.id(), &[Kind::Rule], false, max_bytes)?;
        listing.memories.retain(Memory::binds);
        listing.memories.sort_by_cached_key(rules::rank);
        Ok(listing)
    }

    fn start_wait(&self) -> Duration {
        Duration::from_millis(self.env.settings.daemon.timeout_ms.into()).min(MAX_HOOK_WAIT)
    }
}
