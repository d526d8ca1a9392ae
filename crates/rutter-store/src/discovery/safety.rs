//! Git's `safe.directory` and `safe.bareRepository` settings.
//!
//! Where they matter we ask git, so that every way of setting them works as it does in the installed
//! version. Git reads none of the repository's configuration before it has accepted the repository.
//! An acceptance is cached, so that tool hooks in a container do not each start a process.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rutter_core::Digest;
use rutter_core::redact::Redactor;
use serde::{Deserialize, Serialize};

use super::{Repository, resolve_links};
use crate::error::Error;
use crate::{files, git};

/// How long a cached acceptance lasts. A change of configuration ends it at once, unless the change
/// is in an included file that was missing or empty, which git does not list.
const MAX_CACHE_AGE: Duration = Duration::from_mins(1);

/// A record that git accepted a repository.
#[derive(Serialize, Deserialize)]
struct Acceptance {
    /// The files that git read its configuration from.
    config_files: Vec<PathBuf>,
    /// The [`fingerprint`] at that time.
    fingerprint: Digest,
}

/// Whether this user owns what git checks: the work tree, its `.git` and the git directory.
#[cfg(unix)]
pub(super) fn is_owned_by_user(repository: &Repository) -> bool {
    use std::os::unix::fs::MetadataExt;

    let user = rustix::process::geteuid();
    // Under `sudo`, git also accepts the files of the user who ran it.
    let sudo_user = env::var("SUDO_UID").ok().and_then(|id| id.parse().ok());
    let sudo_user = sudo_user.filter(|_| user.is_root());
    let is_owned = |path: &Path| {
        let owner = path.symlink_metadata().map(|metadata| metadata.uid());
        owner.is_ok_and(|owner| owner == user.as_raw() || Some(owner) == sudo_user)
    };
    is_owned(&repository.root)
        && is_owned(&repository.git_dir)
        && (repository.is_bare() || is_owned(&repository.root.join(".git")))
}

/// Only git knows how to check ownership on other systems, so it is always asked.
#[cfg(not(unix))]
pub(super) fn is_owned_by_user(_: &Repository) -> bool {
    false
}

/// Whether `dir` belongs to another user, who does not let this one in.
#[cfg(unix)]
pub(crate) fn is_closed_by_other_user(dir: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    let user = rustix::process::geteuid().as_raw();
    dir.metadata().is_ok_and(|metadata| metadata.uid() != user) && dir.read_dir().is_err()
}

#[cfg(not(unix))]
pub(crate) fn is_closed_by_other_user(_: &Path) -> bool {
    false
}

/// Checks that git, when run in the repository's root, accepts it. The error is git's reason.
pub(super) fn ask_git(repository: &Repository, data_dir: &Path) -> Result<(), String> {
    let cache = data_dir.join("accepted").join(files::name_for(&repository.root));
    let cached = files::read_lines::<Acceptance>(&cache).unwrap_or_default().pop();
    if let Some(cached) = cached
        && files::age(&cache) < MAX_CACHE_AGE
        && cached.fingerprint == fingerprint(repository, &cached.config_files)
    {
        return Ok(());
    }

    let found = git::run_in(&repository.root, &["rev-parse", "--absolute-git-dir"]);
    let found = found.map_err(|error| match error {
        Error::Git { message, .. } => format!("git: {}", message.trim_start_matches("fatal: ")),
        other => other.to_string(),
    })?;
    let found = found.trim_end_matches('\n');
    if resolve_links(Path::new(found))
        != Path::new(&*resolve_links(&repository.git_dir).to_string_lossy())
    {
        return Err(format!("git uses {found} there"));
    }

    let config_files = config_files(&repository.root);
    let acceptance =
        Acceptance { fingerprint: fingerprint(repository, &config_files), config_files };
    // Without the cache, for example in a read-only home, git is asked again next time.
    let _ = files::replace(&cache, &[Redactor::default().json(&acceptance)]);
    Ok(())
}

/// The files that git reads settings from when it runs in `root`.
fn config_files(root: &Path) -> Vec<PathBuf> {
    let listing = git::run_in(root, &["config", "--list", "--show-origin", "--name-only", "-z"]);
    let listing = listing.unwrap_or_default();
    let origins = listing.split('\0').filter_map(|field| field.strip_prefix("file:"));
    let mut paths: Vec<_> = origins.map(|path| root.join(path)).collect();
    paths.sort();
    paths.dedup();
    paths
}

/// The places where the user can create a configuration file that git would then read.
fn standard_config_files() -> impl Iterator<Item = PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let paths = [
        Some(PathBuf::from("/etc/gitconfig")),
        variable("GIT_CONFIG_SYSTEM"),
        variable("GIT_CONFIG_GLOBAL"),
        variable("HOME").map(|home| home.join(".gitconfig")),
        variable("HOME").map(|home| home.join(".config/git/config")),
        variable("USERPROFILE").map(|home| home.join(".gitconfig")),
        variable("XDG_CONFIG_HOME").map(|dir| dir.join("git/config")),
    ];
    paths.into_iter().flatten()
}

/// A digest of what git's decision depends on: variables, configuration files and the repository.
fn fingerprint(repository: &Repository, config_files: &[PathBuf]) -> Digest {
    let is_relevant = |name: &OsString| {
        name.as_encoded_bytes().starts_with(b"GIT_CONFIG")
            || ["HOME", "SUDO_UID", "XDG_CONFIG_HOME"].iter().any(|known| name == known)
    };
    let mut variables: Vec<_> = env::vars_os().filter(|(name, _)| is_relevant(name)).collect();
    variables.sort();
    let paths = config_files.iter().cloned().chain(standard_config_files());
    let contents: Vec<_> = paths.map(|path| files::read(&path).map(Digest::of).ok()).collect();
    let is_owned = is_owned_by_user(repository);
    Digest::of(format!("{repository:?} {is_owned} {variables:?} {contents:?}"))
}
