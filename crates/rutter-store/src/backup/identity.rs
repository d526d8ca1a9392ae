//! Deciding which backup belongs to a clone.
//!
//! History alone proves nothing, because every fork has it, and a clone's files can claim any name.
//! What the author of a repository cannot choose is the URL that the user cloned it from. So a project
//! is known by that address, or by its folder if it has no remote. An address can be reused for
//! another project, so the history has to match too.

use std::collections::BTreeSet;
use std::path::Path;

use rutter_core::{Digest, remote};
use serde::{Deserialize, Serialize};

use super::Backup;
use crate::error::{Error, Result};
use crate::git::Git;
use crate::notes::ObjectId;
use crate::project::Project;

/// How far back the history is followed. Its true root can take many seconds to reach.
const MAX_COMMITS: &str = "--max-count=1000";

/// How many old commits a backup remembers. Each rewrite of the history can add one.
const MAX_OLD_COMMITS: usize = 16;

/// What a project is recognised by.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// The address of its default remote. It is a digest, because a URL can hold a password.
    remote: Option<Digest>,
    folder: String,
    /// The oldest commits that its clones were seen to have, the latest sighting first.
    old_commits: Vec<ObjectId>,
    /// The commit that was last seen checked out.
    head: Option<ObjectId>,
    #[serde(skip)]
    is_shallow: bool,
}

/// A backup that may belong to a clone.
#[derive(Debug)]
pub(crate) struct Candidate {
    pub(crate) backup: Backup,
    pub(crate) identity: Identity,
    /// Whether the clone has one of the backup's old commits.
    shares_history: bool,
    /// Whether the clone has the commit that the backup last saw checked out.
    has_head: bool,
}

/// How a backup relates to a clone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kinship {
    /// It is the backup of the clone's project.
    Same,
    /// It was, before the project got a remote or moved to another folder.
    Earlier,
    /// It may be, as after a repository was renamed, or may be a fork's. Only a person can tell.
    Possible,
    Unrelated,
}

impl Identity {
    /// Asks git about the repository of `project`.
    pub(crate) fn of(project: &Project, git: &Git) -> Result<Self> {
        let mut remote = None;
        if let Some(name) = git.default_remote()? {
            let url = git.text(&["remote", "get-url", "--", &name])?;
            remote = Some(address(project.root(), &url));
        }
        let walk = ["rev-list", "--first-parent", "--ignore-missing", MAX_COMMITS, "HEAD", "--"];
        let commits = match git.text(&walk) {
            Err(Error::Git { .. }) => String::new(),
            listed => listed?,
        };
        Ok(Self {
            remote,
            folder: project.main_root().unwrap_or(project.root()).to_string_lossy().into_owned(),
            old_commits: commits
                .lines()
                .next_back()
                .and_then(ObjectId::parse)
                .into_iter()
                .collect(),
            head: commits.lines().next().and_then(ObjectId::parse),
            is_shallow: project.team_store().is_some_and(|dir| dir.join("shallow").exists()),
        })
    }

    /// This identity for a repository whose word about its remote does not count.
    pub(crate) fn without_remote(self) -> Self {
        Self { remote: None, ..self }
    }

    pub(crate) fn folder(&self) -> &Path {
        Path::new(&self.folder)
    }

    /// This backup's identity with what `clone` shows of the project now.
    pub(crate) fn updated_from(mut self, clone: Self) -> Self {
        self.old_commits.retain(|commit| !clone.old_commits.contains(commit));
        self.old_commits.splice(..0, clone.old_commits);
        self.old_commits.truncate(MAX_OLD_COMMITS);
        // Without a remote, the folder is the address and has to stay.
        let folder = if self.remote.is_some() { clone.folder } else { self.folder };
        Self { folder, head: clone.head.or(self.head), ..self }
    }

    fn address(&self) -> Digest {
        let of_folder = || Digest::of(remote::project_id(&self.folder));
        self.remote.clone().unwrap_or_else(of_folder)
    }

    /// How `candidate` relates to this clone. `is_in_use` says that it has been this clone's so far.
    pub(crate) fn kinship(&self, candidate: &Candidate, is_in_use: bool) -> Kinship {
        let theirs = &candidate.identity;
        let is_same_address = self.address() == theirs.address();
        let is_same_folder = self.folder == theirs.folder;
        let has_remotes = self.remote.is_some() && theirs.remote.is_some();
        let is_history_unknown =
            self.is_shallow || self.old_commits.is_empty() || theirs.old_commits.is_empty();
        let is_same_history =
            candidate.shares_history || is_in_use || (has_remotes && is_history_unknown);
        let has_moved = self.remote.is_none() && candidate.has_head && !theirs.folder().exists();

        if is_same_address && is_same_history {
            Kinship::Same
        } else if theirs.remote.is_none() && is_same_history && (is_same_folder || has_moved) {
            Kinship::Earlier
        } else if is_same_address || is_same_folder || candidate.shares_history {
            Kinship::Possible
        } else {
            Kinship::Unrelated
        }
    }
}

impl Candidate {
    /// Every backup, compared with the history in `git`.
    pub(crate) fn all(data_dir: &Path, git: &Git) -> Result<Vec<Self>> {
        let with_identity = |backup: Backup| backup.identity().map(|identity| (backup, identity));
        let backups: Vec<_> = Backup::all(data_dir).filter_map(with_identity).collect();
        let commits = backups.iter().flat_map(|(_, it)| it.old_commits.iter().chain(&it.head));
        let present = present_commits(git, commits)?;
        let candidate = |(backup, identity): (Backup, Identity)| Self {
            shares_history: identity.old_commits.iter().any(|commit| present.contains(commit)),
            has_head: identity.head.as_ref().is_some_and(|commit| present.contains(commit)),
            backup,
            identity,
        };
        Ok(backups.into_iter().map(candidate).collect())
    }
}

fn present_commits<'a>(
    git: &Git,
    commits: impl Iterator<Item = &'a ObjectId>,
) -> Result<BTreeSet<ObjectId>> {
    let request: String = commits.flat_map(|commit| [commit.as_str(), "\n"]).collect();
    if request.is_empty() {
        return Ok(BTreeSet::new());
    }
    // The line of an absent object has "missing" after the id, so it does not parse.
    let listed = git.run(&["cat-file", "--batch-check=%(objectname)"], request.as_bytes())?;
    Ok(String::from_utf8_lossy(&listed).lines().filter_map(ObjectId::parse).collect())
}

/// One digest for the usual ways of writing a URL. A relative path is taken from `base`.
fn address(base: &Path, url: &str) -> Digest {
    // The author of a repository does choose the URLs of its submodules. With one of these, as in
    // `https://evil.example#@github.com/acme/app`, a URL can name one host and lead to another.
    let is_ambiguous = url.contains(['#', '?', '\\', '%', '[']) || url.contains("::");
    Digest::of(if is_ambiguous { url.to_owned() } else { crate::project::remote_id(base, url) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_that_leads_elsewhere_does_not_get_the_address_that_it_names() {
        let of = |url| address(Path::new("/nowhere"), url);
        let real = of("https://example.com/acme/app");
        assert_eq!(of("git@example.com:Acme/app.git"), real);
        for url in [
            "https://evil.example#@example.com/acme/app",
            "https://evil.example?@example.com/acme/app",
            "https://evil.example\\@example.com/acme/app",
            "https://evil.example/@example.com/acme/app",
            "example.com/acme/app",
        ] {
            assert_ne!(of(url), real, "{url}");
        }
    }
}
