//! Recognising a repository by its files, as gitrepository-layout(5) describes them.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Refusal, resolve_links};

/// The name of the `local` store's repository.
pub(crate) const LOCAL_STORE: &str = "rutter.git";

/// The most that is read of any file here. Git has the same limit for a `.git` file.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Where the parts of a repository are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Repository {
    /// The top of the work tree, or the git directory if the repository is bare.
    pub(crate) root: PathBuf,
    /// The git directory of this work tree.
    pub(crate) git_dir: PathBuf,
    /// The git directory that all work trees share.
    pub(crate) common_dir: PathBuf,
}

impl Repository {
    /// The repository that `.git` in `root` is or names.
    ///
    /// As in git, a `.git` folder that is no repository is passed over, but a `.git` file that names
    /// none is an error.
    pub(super) fn of_work_tree(root: &Path) -> Result<Option<Self>, Refusal> {
        let dot_git = root.join(".git");
        let Ok(metadata) = dot_git.metadata() else { return Ok(None) };
        if !metadata.is_file() {
            return Ok(Self::open(root, dot_git));
        }
        let text = read_text(&dot_git).unwrap_or_default();
        let git_dir = text.strip_prefix("gitdir: ").map(|path| resolve_links(&root.join(path)));
        if let Some(git_dir) = git_dir.clone().filter(|git_dir| !git_dir.exists()) {
            return Err(Refusal::MissingGitDir { git_dir });
        }
        let repository = git_dir.and_then(|git_dir| Self::open(root, git_dir));
        repository.map(Some).ok_or(Refusal::BrokenGitFile { path: dot_git })
    }

    /// The repository whose git directory is `dir` itself.
    pub(super) fn bare(dir: &Path) -> Option<Self> {
        Self::open(dir, dir.to_owned())
    }

    fn open(root: &Path, git_dir: PathBuf) -> Option<Self> {
        if !is_valid_head(&git_dir.join("HEAD")) {
            return None;
        }
        let common_dir = match read_text(&git_dir.join("commondir")) {
            Some(path) => resolve_links(&git_dir.join(path)),
            None => git_dir.clone(),
        };
        let is_complete = common_dir.join("objects").is_dir() && common_dir.join("refs").is_dir();
        is_complete.then(|| Self { root: root.to_owned(), git_dir, common_dir })
    }

    pub(super) fn is_bare(&self) -> bool {
        self.root == self.git_dir
    }

    pub(crate) fn local_store(&self) -> PathBuf {
        self.common_dir.join(LOCAL_STORE)
    }

    /// Whether `inner`, whose work tree lies inside this one, is checked out as a submodule.
    pub(crate) fn has_submodule(&self, inner: &Self) -> bool {
        if inner.git_dir.starts_with(resolve_links(&self.git_dir).join("modules")) {
            return true;
        }
        // `git submodule add` leaves the `.git` folder of an existing clone where it is.
        let Ok(wanted) = inner.root.strip_prefix(&self.root) else { return false };
        let modules = read_text(&self.root.join(".gitmodules")).unwrap_or_default();
        let mut settings = modules.lines().filter_map(|line| line.split_once('='));
        settings.any(|(key, value)| {
            let path = Path::new(value.trim().trim_matches('"'));
            key.trim().eq_ignore_ascii_case("path") && path == wanted
        })
    }
}

/// Whether `HEAD` names a ref or starts with an object id. Very old repositories use a link.
fn is_valid_head(path: &Path) -> bool {
    if let Ok(target) = fs::read_link(path) {
        return target.starts_with("refs");
    }
    let text = read_text(path).unwrap_or_default();
    match text.strip_prefix("ref:") {
        Some(name) => name.trim_start().starts_with("refs/"),
        None => text.bytes().take_while(u8::is_ascii_hexdigit).count() >= 40,
    }
}

/// The text of a regular file without its final line break. A pipe is not opened: it would block.
fn read_text(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).to_owned())
}
