//! Which project a folder belongs to, found without starting git.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use rutter_core::{Digest, remote};

use crate::git::Git;

/// A git repository with all its worktrees, or else a plain folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    root: PathBuf,
    /// This worktree's git directory.
    git_dir: Option<PathBuf>,
    /// The git common directory, or the project's folder in the user's data folder.
    home: PathBuf,
    id: Identity,
}

/// Which of a daemon's memories are a project's.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Identity {
    /// Those with its id. Git is only asked for that if it is needed.
    Own(OnceLock<Option<String>>),
    /// All, for it is the daemon.
    Every,
}

impl Default for Identity {
    fn default() -> Self {
        Self::Own(OnceLock::new())
    }
}

impl Project {
    /// The project that `cwd` is in. `data_dir` is Rutter's folder among the user's data.
    pub fn discover(cwd: &Path, data_dir: &Path) -> Self {
        let cwd = resolved(cwd);
        // A checkout can carry files that look like a bare repository, but never a `.git`.
        let in_worktree = cwd.ancestors().find_map(|root| Self::in_git(root, git_dir_of(root)?));
        in_worktree
            .or_else(|| cwd.ancestors().find_map(|root| Self::in_git(root, root.to_owned())))
            .unwrap_or_else(|| Self::outside_git(&cwd, data_dir))
    }

    /// The daemon's own, which has the `user` store alone, and sees it whole.
    pub fn of_daemon(data_dir: &Path) -> Self {
        let home = data_dir.join("daemon");
        Self { root: home.clone(), git_dir: None, home, id: Identity::Every }
    }

    /// This project under the id that its user gave it, if they did.
    pub fn with_id(self, id: Option<String>) -> Self {
        match self.id {
            Identity::Own(_) if id.is_some() => Self { id: Identity::Own(id.into()), ..self },
            _ => self,
        }
    }

    /// What a daemon calls it: its remote's host and path, or else its root commit.
    pub fn id(&self) -> Option<&str> {
        let Identity::Own(id) = &self.id else { return None };
        let find = || {
            let git = self.git()?;
            if let Ok(Some(name)) = git.usual_remote() {
                return Some(remote::project_id(
                    &git.text(&["remote", "get-url", "--", &name]).ok()?,
                ));
            }
            git.text(&["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]).ok()
        };
        id.get_or_init(find).as_deref()
    }

    /// Whether one of its remotes has this name or URL.
    pub(crate) fn has_remote(&self, wanted: &str) -> bool {
        let listed =
            self.git().and_then(|git| git.text(&["remote", "--verbose"]).ok()).unwrap_or_default();
        let mut remotes =
            listed.lines().filter_map(|line| line.rsplit_once(" (")?.0.split_once('\t'));
        let id = |base: &Path, url: &str| {
            let path = base.join(url).canonicalize();
            remote::project_id(&path.as_ref().map_or(url.into(), |path| path.to_string_lossy()))
        };
        remotes
            .any(|(name, url)| name == wanted || id(&self.root, url) == id(Path::new("."), wanted))
    }

    pub(crate) fn sees(&self, project_id: &str) -> bool {
        self.is_daemons() || self.id() == Some(project_id)
    }

    pub(crate) fn is_daemons(&self) -> bool {
        self.id == Identity::Every
    }

    fn in_git(root: &Path, git_dir: PathBuf) -> Option<Self> {
        if !git_dir.join("HEAD").is_file() {
            return None;
        }
        let home = match fs::read_to_string(git_dir.join("commondir")) {
            Ok(common) => resolved(&git_dir.join(common.trim_end())),
            Err(_) => git_dir.clone(),
        };
        let project =
            Self { root: root.to_owned(), git_dir: Some(git_dir), home, id: Identity::default() };
        project.home.join("objects").is_dir().then_some(project)
    }

    /// The nearest folder that already has memories, short of the user's home, or else `cwd`.
    fn outside_git(cwd: &Path, data_dir: &Path) -> Self {
        let at = |root: &Path| {
            let name = Digest::of(root.as_os_str().as_encoded_bytes());
            let home = data_dir.join("projects").join(name.as_str());
            Self { root: root.to_owned(), git_dir: None, home, id: Identity::default() }
        };
        let folders = cwd.ancestors().take_while(|folder| !data_dir.starts_with(folder));
        folders.map(at).find(|project| project.local_store().is_dir()).unwrap_or_else(|| at(cwd))
    }

    /// The top of the work tree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether it is a git repository.
    pub fn is_in_git(&self) -> bool {
        self.git_dir.is_some()
    }

    /// The tops of all its work trees, this one first.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let listed =
            self.team_store().map(|dir| Git::at(dir).text(&["worktree", "list", "--porcelain"]));
        let listed = listed.and_then(Result::ok).unwrap_or_default();
        let others = listed.lines().filter_map(|line| line.strip_prefix("worktree "));
        [self.root.clone()].into_iter().chain(others.map(PathBuf::from)).collect()
    }

    /// Whether both have the same memories, as two worktrees of one repository do.
    pub fn shares_memories_with(&self, other: &Self) -> bool {
        self.home == other.home
    }

    /// The top of the main work tree, if this is another.
    pub fn main_root(&self) -> Option<&Path> {
        self.home.parent().filter(|main| self.home.ends_with(".git") && *main != self.root)
    }

    /// Git, for this work tree.
    pub(crate) fn git(&self) -> Option<Git> {
        Some(Git::at(self.git_dir.as_ref()?).with_work_tree(&self.root))
    }

    pub(crate) fn git_index(&self) -> Option<PathBuf> {
        Some(self.git_dir.as_ref()?.join("index"))
    }

    /// `path` relative to the root and with forward slashes, or whole if it lies outside.
    pub fn relative(&self, path: &Path) -> String {
        let mut path = normalised(path);
        if !path.starts_with(&self.root) {
            path = resolved(&path);
        }
        let inside = path.strip_prefix(&self.root).unwrap_or(&path);
        inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// The folder of the queue, the index and per-session state.
    pub fn state_dir(&self) -> PathBuf {
        self.home.join("rutter")
    }

    pub(crate) fn local_store(&self) -> PathBuf {
        self.home.join("rutter.git")
    }

    pub(crate) fn team_store(&self) -> Option<&Path> {
        self.git_dir.as_ref().map(|_| self.home.as_path())
    }
}

/// Where `.git` in `root` leads: itself, or what it names in a worktree or submodule.
fn git_dir_of(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if fs::metadata(&dot_git).ok()?.is_dir() {
        return Some(dot_git);
    }
    let pointer = fs::read_to_string(dot_git).ok()?;
    Some(resolved(&root.join(pointer.strip_prefix("gitdir:")?.trim())))
}

/// `path` without symbolic links, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let existing = path.ancestors().find_map(|base| {
        let mut real = base.canonicalize().ok()?;
        real.extend(path.strip_prefix(base).ok()?);
        Some(real)
    });
    existing.unwrap_or_else(|| path.to_owned())
}

/// `path` without `.` and `..`.
fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}
