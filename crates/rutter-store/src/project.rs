//! The project that a folder belongs to, and where its stores and state are.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use rutter_core::session::ProjectKey;
use rutter_core::{path_text, remote};

use crate::clones::KnownClone;
use crate::discovery::{self, LOCAL_STORE, Refusal, Repository, copies};
use crate::error::Result;
use crate::files;
use crate::git::Git;
use crate::{identity, real_path, resolve_links};

/// The name of the folder of a project's state.
const STATE_DIR: &str = "rutter";

/// A git repository with all its worktrees, or else a plain folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    root: PathBuf,
    repository: Option<Repository>,
    /// Why the repository that the folder is in is not used.
    refusal: Option<Refusal>,
    /// Holds the `local` store and the state: the git common directory, or a folder in `data_dir`.
    storage_dir: PathBuf,
    state_dir: PathBuf,
    local_store: PathBuf,
    data_dir: PathBuf,
    identity: Identity,
}

/// Which project-specific memories of the `user` store a project sees.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Identity {
    /// Those with this id. Finding the id starts git, so that is put off until it is needed.
    Id(OnceLock<Option<String>>),
    /// All of them, because the daemon serves every project.
    Daemon,
}

impl Project {
    /// The project that `cwd` is in. `data_dir` is Rutter's folder among the user's data, and is
    /// trusted: it records which repositories may be used.
    ///
    /// Inside a repository that must not be used, the project is a plain folder with a
    /// [refusal](Self::refusal). The user's own `user` store still applies there.
    pub fn discover(cwd: &Path, data_dir: &Path) -> Self {
        let cwd = resolve_links(cwd);
        match discovery::discover(&cwd, data_dir) {
            Ok(Some(repository)) => Self::in_git(repository, data_dir),
            Ok(None) => Self::outside_git(&cwd, data_dir),
            Err(refusal) => Self { refusal: Some(refusal), ..Self::outside_git(&cwd, data_dir) },
        }
    }

    /// The same user's project at another folder, such as the main work tree.
    pub fn discover_other(&self, dir: &Path) -> Self {
        Self::discover(dir, &self.data_dir)
    }

    /// The other clones and plain folders in which this user has run Rutter, and perhaps this one.
    pub fn known_clones(&self) -> Vec<Self> {
        KnownClone::all(self).into_iter().map(|(project, _)| project).collect()
    }

    /// The daemon's project, which has only the `user` store and sees all of it.
    pub fn of_daemon(data_dir: &Path) -> Self {
        let dir = data_dir.join("daemon");
        Self { identity: Identity::Daemon, ..Self::folder(&dir, dir.clone(), data_dir) }
    }

    fn in_git(repository: Repository, data_dir: &Path) -> Self {
        let folder = Self::folder(&repository.root, repository.common_dir.clone(), data_dir);
        // The first account to use a shared clone makes these folders, and for itself alone.
        let or_own = |name: &str| {
            let shared = repository.common_dir.join(name);
            if !discovery::is_closed_by_other_user(&shared) {
                return shared;
            }
            data_dir.join("projects").join(files::name_for(&repository.common_dir)).join(name)
        };
        let state_dir = or_own(STATE_DIR);
        let local_store = or_own(LOCAL_STORE);
        Self { repository: Some(repository), state_dir, local_store, ..folder }
    }

    /// The nearest folder that already has memories, or else `cwd`. The search stops below the
    /// user's home, whose memories would otherwise apply to every folder.
    fn outside_git(cwd: &Path, data_dir: &Path) -> Self {
        let at = |root: &Path| {
            let storage_dir = data_dir.join("projects").join(files::name_for(root));
            Self::folder(root, storage_dir, data_dir)
        };
        let folders = cwd.ancestors().take_while(|folder| !data_dir.starts_with(folder));
        folders.map(at).find(|project| project.local_store().is_dir()).unwrap_or_else(|| at(cwd))
    }

    fn folder(root: &Path, storage_dir: PathBuf, data_dir: &Path) -> Self {
        Self {
            root: root.to_owned(),
            repository: None,
            refusal: None,
            state_dir: storage_dir.join(STATE_DIR),
            local_store: storage_dir.join(LOCAL_STORE),
            storage_dir,
            data_dir: data_dir.to_owned(),
            identity: Identity::Id(OnceLock::new()),
        }
    }

    /// Why the repository around this folder is not used. Its configuration must not be read either.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_ref()
    }

    /// Accepts a [copied store](Refusal::CopiedStore) as the user's own, and returns the project
    /// with it. Any other project is returned as it is. Only a person may ask for this.
    pub fn adopt_copied_store(self) -> Result<Self> {
        let Some(Refusal::CopiedStore { store }) = &self.refusal else { return Ok(self) };
        copies::adopt(store, &self.data_dir)?;
        Ok(self.discover_other(&self.root))
    }

    /// The project that has this one checked out as a submodule. A clone that merely lies inside
    /// another has none, and neither does a submodule of a repository that is refused.
    pub fn superproject(&self) -> Option<Self> {
        let inner = self.repository.as_ref()?;
        let outer = discovery::discover(self.root.parent()?, &self.data_dir).ok()??;
        outer.has_submodule(inner).then(|| Self::in_git(outer, &self.data_dir))
    }

    /// This project with the id from the user's configuration, if that has one.
    pub fn with_id(self, id: Option<String>) -> Self {
        if id.is_none() || self.is_daemon() {
            return self;
        }
        Self { identity: Identity::Id(id.into()), ..self }
    }

    /// The id that a daemon knows it by: its remote's host and path, or else its root commit.
    pub fn id(&self) -> Option<&str> {
        let Identity::Id(id) = &self.identity else { return None };
        id.get_or_init(|| self.id_from_git()).as_deref()
    }

    fn id_from_git(&self) -> Option<String> {
        let git = self.git()?;
        if let Ok(Some(name)) = git.default_remote() {
            let url = git.text(&["remote", "get-url", "--", &name]).ok()?;
            return Some(remote::project_id(&url));
        }
        git.text(&["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]).ok()
    }

    /// Whether one of its remotes has this name or URL.
    pub(crate) fn has_remote(&self, name_or_url: &str) -> bool {
        let listing = self.git().and_then(|git| git.text(&["remote", "--verbose"]).ok());
        let listing = listing.unwrap_or_default();
        // Each line reads "NAME<tab>URL (fetch)".
        let mut remotes =
            listing.lines().filter_map(|line| line.rsplit_once(" (")?.0.split_once('\t'));
        let wanted_id = remote_id(Path::new("."), name_or_url);
        remotes.any(|(name, url)| name == name_or_url || remote_id(&self.root, url) == wanted_id)
    }

    /// Whether a memory that was stored for the project `project_id` applies here.
    pub(crate) fn sees(&self, project_id: &str) -> bool {
        self.is_daemon() || self.id() == Some(project_id)
    }

    pub(crate) fn is_daemon(&self) -> bool {
        self.identity == Identity::Daemon
    }

    /// The top of the work tree, or the folder itself outside git. It is absolute and has no links.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether it is a git repository that Rutter uses, and so has a `team` store.
    pub fn is_in_git(&self) -> bool {
        self.repository.is_some()
    }

    /// The roots of all its work trees, this one first. This starts git.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let git = self.team_store().map(Git::at);
        let listing = git.and_then(|git| git.text(&["worktree", "list", "--porcelain"]).ok());
        let listing = listing.unwrap_or_default();
        let others = listing.lines().filter_map(|line| line.strip_prefix("worktree "));
        [self.root.clone()].into_iter().chain(others.map(PathBuf::from)).collect()
    }

    /// Whether both have the same memories, as two worktrees of one repository do.
    pub fn shares_memories_with(&self, other: &Self) -> bool {
        self.storage_dir == other.storage_dir
    }

    /// The root of the main work tree, if this is a linked worktree.
    pub fn main_root(&self) -> Option<&Path> {
        let parent = self.storage_dir.parent()?;
        (self.storage_dir.ends_with(".git") && parent != self.root).then_some(parent)
    }

    /// Runs git in this work tree. There is none outside git or in a refused repository.
    pub(crate) fn git(&self) -> Option<Git> {
        Some(Git::at(&self.repository.as_ref()?.git_dir).with_work_tree(&self.root))
    }

    /// The git identity of this user in the project, as `Name <address>`, if they have set one.
    pub fn author(&self) -> Option<String> {
        identity::author(&self.git()?)
    }

    /// The file that holds git's staging area.
    pub(crate) fn git_index(&self) -> Option<PathBuf> {
        Some(self.repository.as_ref()?.git_dir.join("index"))
    }

    /// `path` relative to the root, or absolute if it lies outside. It has forward slashes.
    pub fn relative(&self, path: &Path) -> String {
        let mut path = normalise(path);
        if !path.starts_with(&self.root) {
            path = resolve_links(&path);
        }
        path_text::with_slashes(path.strip_prefix(&self.root).unwrap_or(&path))
    }

    /// The folder of the index, the journals, session state and the history. No memory is lost with it.
    pub fn state_dir(&self) -> PathBuf {
        self.state_dir.clone()
    }

    /// What identifies the project in a session's state.
    pub fn key(&self) -> ProjectKey {
        ProjectKey::of(&self.state_dir())
    }

    /// Rutter's folder among the user's data.
    pub(crate) fn data_dir(&self) -> &Path {
        &self.data_dir
    }

    /// The repository of the `local` store.
    pub fn local_store(&self) -> PathBuf {
        self.local_store.clone()
    }

    pub(crate) fn team_store(&self) -> Option<&Path> {
        Some(&self.repository.as_ref()?.common_dir)
    }
}

/// One id for every way of writing a remote's URL. A relative path is taken from `base`.
pub(crate) fn remote_id(base: &Path, url: &str) -> String {
    match real_path(&base.join(url)) {
        Ok(path) => remote::project_id(&path_text::with_slashes(&path)),
        Err(_) => remote::project_id(url),
    }
}

/// `path` without `.` and `..`. The file system is not consulted.
fn normalise(path: &Path) -> PathBuf {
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
