//! The list of the clones and plain folders in which this user has run Rutter.
//!
//! A purge finds the other clones by it, and a clone finds its [backup](crate::backup). It is in the
//! data folder, so nothing that comes with a clone can change it.

use std::ffi::OsString;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use rutter_core::Digest;
use serde::{Deserialize, Serialize};

use crate::discovery::copies;
use crate::error::Result;
use crate::files;
use crate::notes::ObjectId;
use crate::project::Project;

/// A clone has these files from git, which writes them in place.
const WRITTEN_BY_GIT: [&str; 5] = ["HEAD", "config", "description", "index", "packed-refs"];

/// What is known of one clone or plain folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct KnownClone {
    root: OsString,
    /// Tells this clone from an earlier one in the same place.
    instance: Digest,
    /// Changes whenever the clone may have become another project.
    setup: Digest,
    /// Whether its git directory came from an archive, whose author could name any remote in it.
    pub(crate) is_unpacked: bool,
    /// The name of its backup. A plain folder has none, since its store is in the data folder.
    pub(crate) backup: Option<String>,
    pub(crate) last_exchange: Exchange,
}

/// The point at which a `local` store and its backup last had the same records.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Exchange {
    pub(crate) tip: Option<ObjectId>,
    pub(crate) backup_size: u64,
}

impl KnownClone {
    /// The entry for `project` as it is now, with no backup yet.
    pub(crate) fn new(project: &Project) -> Self {
        let was_copied =
            |dir: &Path| WRITTEN_BY_GIT.iter().any(|name| copies::was_copied(&dir.join(name)));
        Self {
            root: project.main_root().unwrap_or(project.root()).into(),
            instance: instance(project),
            setup: setup(project),
            is_unpacked: project.team_store().is_some_and(was_copied),
            backup: None,
            last_exchange: Exchange::default(),
        }
    }

    /// The entry of `project`, unless it is that of an earlier clone in the same place.
    pub(crate) fn read(project: &Project) -> Option<Self> {
        files::read_json(&path(project)).filter(|known: &Self| known.instance == instance(project))
    }

    /// Every listed clone that is still there, with its entry.
    pub(crate) fn all(seen_from: &Project) -> Vec<(Project, Self)> {
        let listed = files::list(&folder(seen_from)).filter_map(|path| files::read_json(&path));
        let projects = listed.map(|known: Self| seen_from.discover_other(Path::new(&known.root)));
        projects.filter_map(|project| Self::read(&project).map(|known| (project, known))).collect()
    }

    /// Whether the entry still describes `project`. This starts no process.
    pub(crate) fn is_current(&self, project: &Project) -> bool {
        self.setup == setup(project) && Path::new(&self.root).exists()
    }

    pub(crate) fn write(&self, project: &Project) -> Result<()> {
        files::replace_json(&path(project), self)
    }
}

fn folder(project: &Project) -> PathBuf {
    project.data_dir().join("clones")
}

fn path(project: &Project) -> PathBuf {
    folder(project).join(files::name_for(&project.local_store()))
}

fn instance(project: &Project) -> Digest {
    let metadata = project.team_store().and_then(|dir| dir.metadata().ok());
    let origin = metadata.map(|metadata| (inode(&metadata), metadata.created().ok()));
    Digest::of(format!("{origin:?}"))
}

/// The remotes are in the configuration, and the first commit creates the log of `HEAD`.
fn setup(project: &Project) -> Digest {
    let of_repository = |dir: &Path| {
        let config = dir.join("config").metadata().ok();
        let config = config.map(|file| (inode(&file), file.len(), file.modified().ok()));
        (config, dir.join("logs/HEAD").exists())
    };
    Digest::of(format!("{:?}", project.team_store().map(of_repository)))
}

#[cfg(unix)]
fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> u64 {
    0
}
