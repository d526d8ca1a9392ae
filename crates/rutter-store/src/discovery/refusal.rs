//! Why a repository is not used, and what the user can do about it.

use std::path::{Path, PathBuf};

/// The reason that Rutter treats a folder inside a repository as a plain folder.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// Another user owns the repository, and git does not trust it.
    #[error("{} belongs to another user, so Rutter does not use that repository ({cause})", root.display())]
    OtherOwner {
        /// The top of the work tree.
        root: PathBuf,
        /// What git said, or why it could not be asked.
        cause: String,
    },
    /// The repository is bare, and git does not accept it.
    #[error("Rutter does not use the bare repository {} ({cause})", root.display())]
    Bare {
        /// The repository's folder.
        root: PathBuf,
        /// What git said, or why it could not be asked.
        cause: String,
    },
    /// A `.git` file names no repository.
    #[error("{} does not name a git repository", path.display())]
    BrokenGitFile {
        /// The `.git` file.
        path: PathBuf,
    },
    /// The git directory of a worktree is not there, as in a container that mounts only the worktree.
    #[error("the git directory of this worktree, {}, is missing, so memories from here are kept apart from the project's", git_dir.display())]
    MissingGitDir {
        /// The folder that the `.git` file names.
        git_dir: PathBuf,
    },
    /// The `local` store was unpacked or copied here, and this user's Rutter has never seen it.
    #[error("{} was unpacked or copied from elsewhere, so Rutter does not use that repository", store.display())]
    CopiedStore {
        /// The store's folder.
        store: PathBuf,
    },
}

impl Refusal {
    /// What to run so that the repository is used.
    pub fn hint(&self) -> String {
        match self {
            Self::OtherOwner { root, .. } => format!(
                "if you trust it, run `git config --global --add safe.directory {}`",
                quote(root)
            ),
            Self::Bare { root, .. } => {
                format!("work in a checkout of it, made with `git clone {}`", quote(root))
            }
            Self::BrokenGitFile { .. } => {
                "run `git worktree repair` in the main work tree, or delete that file".to_owned()
            }
            Self::MissingGitDir { .. } => {
                "in a container, mount the main clone at that path too; if it has moved, run `git worktree repair` in it"
                    .to_owned()
            }
            Self::CopiedStore { .. } => {
                "if its memories and rules are your own, run `rutter doctor \
                --adopt`; if not, delete that folder"
                    .to_owned()
            }
        }
    }
}

/// `path` as one word of a shell command. Whoever made the repository chose its name.
fn quote(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}
