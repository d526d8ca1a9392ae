//! The repositories that a sync talks to, and the git commands that reach them.

use std::time::Duration;

use super::ObjectId;
use crate::GitVersion;
use crate::error::{Error, Result};
use crate::git::Git;

/// The settings of a named remote that say how to reach it, in git's own spelling.
const TRANSPORT_KEYS: [&str; 5] = ["proxy", "proxyauthmethod", "receivepack", "uploadpack", "vcs"];

/// The name of the remote that stands in for one URL of the user's. It is in no configuration file.
const STAND_IN: &str = "rutter-sync";

/// One repository that has, or is to get, a store's records.
#[derive(Clone)]
pub(super) struct Remote {
    transport: Git,
    /// Its name or URL. One that is pushed to is never the user's own remote, because a push to that
    /// would also move the local refs that its fetch refspecs map the pushed ref to.
    address: String,
    /// Whether `git push` would reach it. Otherwise it is only fetched from.
    pub(super) takes_pushes: bool,
    /// The word that the user has put in place of its push URL, so that every push fails.
    pub(super) push_placeholder: Option<String>,
    /// The store's ref on the remote.
    notes_ref: &'static str,
}

impl Remote {
    /// Every repository that `git fetch` or `git push` would reach by `name`, which may be a URL.
    pub(super) fn all(git: &Git, name: &str, notes_ref: &'static str) -> Result<Vec<Self>> {
        let at = |address: &str| Self {
            transport: git.clone(),
            address: address.to_owned(),
            takes_pushes: true,
            push_placeholder: None,
            notes_ref,
        };
        let Ok(push_urls) = git.text(&["remote", "get-url", "--push", "--all", "--", name]) else {
            return Ok(vec![at(name)]);
        };
        let config = git.text(&["config", "--list", "-z"])?;
        let settings = transport_settings(&config, name);
        let mut remotes: Vec<_> =
            push_urls.lines().map(|url| at(url).with_settings(&settings)).collect();
        let fetch_url = git.text(&["remote", "get-url", "--", name])?;
        if push_urls.lines().any(|url| url == fetch_url) {
            return Ok(remotes);
        }
        if let [only] = &remotes[..]
            && looks_like_placeholder(push_urls.trim_end())
            && only.tip().is_err()
        {
            let push_placeholder = Some(push_urls.trim_end().to_owned());
            return Ok(vec![Self { push_placeholder, ..at(name) }]);
        }
        remotes.insert(0, Self { takes_pushes: false, ..at(name) });
        Ok(remotes)
    }

    /// Git applies a remote's `settings` only if it is named, so a stand-in is given them.
    fn with_settings(self, settings: &[(&str, &str)]) -> Self {
        if settings.is_empty() {
            return self;
        }
        let mut transport = self.transport;
        for (key, value) in settings.iter().copied().chain([("url", self.address.as_str())]) {
            transport = transport.with_setting(format!("remote.{STAND_IN}.{key}"), value);
        }
        Self { transport, address: STAND_IN.to_owned(), ..self }
    }

    /// The same, where git may prompt for a password.
    pub(super) fn attended(&self) -> Self {
        Self { transport: self.transport.attended(), ..self.clone() }
    }

    /// The same, reached by the git that `change` makes of the present one.
    pub(super) fn through(&self, change: impl FnOnce(Git) -> Git) -> Self {
        Self { transport: change(self.transport.clone()), ..self.clone() }
    }

    /// The tip of the store on the remote, if it has one.
    pub(super) fn tip(&self) -> Result<Option<ObjectId>> {
        let listed = self.transport.text(&["ls-remote", "--", &self.address, self.notes_ref]);
        let listed = listed.map_err(|error| GitVersion::LEAST.explain(error))?;
        Ok(self.tip_in(&listed))
    }

    /// Like [`Self::tip`], as a list of at most one, or `None` if no answer comes within `limit`.
    pub(super) fn tips_within(&self, limit: Duration) -> Option<Vec<ObjectId>> {
        let arguments = ["ls-remote", "--", self.address.as_str(), self.notes_ref];
        Some(Vec::from_iter(self.tip_in(&self.transport.text_within(&arguments, limit)?)))
    }

    fn tip_in(&self, listed: &str) -> Option<ObjectId> {
        let mut refs = listed.lines().filter_map(|line| line.split_once('\t'));
        let found = refs.find(|(_, listed)| *listed == self.notes_ref);
        found.and_then(|(id, _)| ObjectId::parse(id))
    }

    /// Fetches the commits that are new.
    pub(super) fn fetch(&self) -> Result<()> {
        fetch(&self.transport, &self.address, self.notes_ref, None)
    }

    /// Fetches every object, even those of commits that are already here.
    pub(super) fn refetch(&self) -> Result<()> {
        GitVersion::REFETCH.require()?;
        fetch(&self.transport, &self.address, self.notes_ref, Some("--refetch"))
    }

    /// Pushes `tip`. After a purge, `replaced` is the remote's tip that must be overwritten. The push
    /// is then forced, but only if the remote is still at that tip.
    pub(super) fn push(&self, tip: &ObjectId, replaced: Option<&ObjectId>) -> Result<()> {
        if let Some(placeholder) = &self.push_placeholder {
            return Err(Error::PushDisabled(placeholder.clone()));
        }
        let lease = replaced.map(|old| format!("--force-with-lease={}:{}", self.notes_ref, old.0));
        let refspec = format!("{}:{}", tip.0, self.notes_ref);
        let mut arguments = vec!["push", "--quiet", "--no-follow-tags", "--no-recurse-submodules"];
        arguments.extend(lease.as_deref());
        arguments.extend(["--", &self.address, &refspec]);
        self.transport.text(&arguments).map(drop)
    }
}

/// Whether `url` is a mere word such as `no_push`, or the null device. A real address that does not
/// answer may have records that this clone lacks, so that stays an error.
fn looks_like_placeholder(url: &str) -> bool {
    !url.contains([':', '/', '\\']) || url.trim_start_matches("file://") == "/dev/null"
}

/// Fetches the objects of `refspec` from `source`, and changes no ref.
pub(super) fn fetch(git: &Git, source: &str, refspec: &str, option: Option<&str>) -> Result<()> {
    let options = "fetch --quiet --no-prune --no-tags --no-write-fetch-head --no-filter \
        --no-recurse-submodules --no-auto-gc --refmap=";
    let arguments: Vec<_> =
        options.split(' ').chain(option).chain(["--", source, refspec]).collect();
    git.text(&arguments).map(drop).map_err(|error| GitVersion::LEAST.explain(error))
}

/// The keys and values in `config`, a listing by `git config -z`, that say how to reach `remote`.
fn transport_settings<'a>(config: &'a str, remote: &str) -> Vec<(&'a str, &'a str)> {
    let prefix = format!("remote.{remote}.");
    let settings =
        config.split('\0').filter_map(|entry| entry.strip_prefix(&prefix)?.split_once('\n'));
    settings.filter(|(key, _)| TRANSPORT_KEYS.contains(key)).collect()
}
