//! What is checked out where a session works.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Digest;

/// A work tree, and what it has checked out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The digest of the work tree's root. Unlike the path, it is safe from masks and purges.
    pub worktree: Digest,
    /// The branch. A detached `HEAD` and a plain folder have none.
    pub branch: Option<String>,
    /// The commit, if there is one and it is known.
    pub commit: Option<String>,
}

impl Head {
    /// The value of [`Self::worktree`] for the work tree at `root`.
    pub fn worktree_at(root: &Path) -> Digest {
        Digest::of(root.as_os_str().as_encoded_bytes())
    }

    /// Changes whenever any part does.
    pub fn digest(&self) -> Digest {
        Digest::of(format!("{self:?}"))
    }

    /// Whether both are on one branch, or in one work tree and on no branch.
    pub fn is_same_branch(&self, other: &Self) -> bool {
        self.branch == other.branch && (self.branch.is_some() || self.worktree == other.worktree)
    }
}
