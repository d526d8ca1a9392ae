//! Finding the repository that a folder is in, by git's rules, and deciding whether to use it.
//!
//! A repository's rules count as its user's consent, and its git configuration can name programs to
//! run. So a repository is used only if git would use it, and if its `local` store is this user's.
//! On Unix, no process is started for a work tree that the user owns.

pub(crate) mod copies;
mod refusal;
mod repository;
mod safety;

use std::env;
use std::path::{Path, PathBuf};

pub use refusal::Refusal;
pub(crate) use repository::{LOCAL_STORE, Repository};
pub(crate) use safety::is_closed_by_other_user;

use crate::resolve_links;

/// The repository that the absolute path `cwd` is in, if there is one.
pub(crate) fn discover(cwd: &Path, data_dir: &Path) -> Result<Option<Repository>, Refusal> {
    let Some(repository) = find(cwd)? else { return Ok(None) };
    if !safety::is_owned_by_user(&repository) {
        // Git accepts it only through `safe.directory`, which is the user's word that all of it,
        // with its `local` store, can be trusted.
        safety::ask_git(&repository, data_dir)
            .map_err(|cause| Refusal::OtherOwner { root: repository.root.clone(), cause })?;
        // On Windows git is asked about the user's own repositories too, so its answer says less.
        if cfg!(unix) {
            return Ok(Some(repository));
        }
    } else if repository.is_bare() {
        safety::ask_git(&repository, data_dir)
            .map_err(|cause| Refusal::Bare { root: repository.root.clone(), cause })?;
    }
    if copies::has_foreign_store(&repository, data_dir) {
        return Err(Refusal::CopiedStore { store: repository.local_store() });
    }
    Ok(Some(repository))
}

/// The nearest `.git` at or above `cwd`, or else the nearest bare repository.
///
/// Git takes whichever is nearer. We prefer `.git`, because a clone can bring files that look like
/// a bare repository, but it can never bring a `.git`.
fn find(cwd: &Path) -> Result<Option<Repository>, Refusal> {
    for dir in search_path(cwd) {
        if let Some(repository) = Repository::of_work_tree(dir)? {
            return Ok(Some(repository));
        }
    }
    Ok(search_path(cwd).find_map(Repository::bare))
}

/// `cwd` and the folders above it, up to a ceiling directory or the end of the file system.
fn search_path(cwd: &Path) -> impl Iterator<Item = &Path> {
    let ceilings = ceiling_directories();
    let may_cross = env::var("GIT_DISCOVERY_ACROSS_FILESYSTEM").is_ok_and(|text| is_true(&text));
    let mut first_device = None;
    cwd.ancestors().take_while(move |&dir| {
        if dir != cwd && ceilings.iter().any(|ceiling| ceiling == dir) {
            return false;
        }
        // The working folder may have been deleted, so the first folder that exists sets the device.
        may_cross || device(dir).is_none_or(|device| *first_device.get_or_insert(device) == device)
    })
}

/// The absolute paths in `GIT_CEILING_DIRECTORIES`. As in git, the links in the entries after an
/// empty one are not resolved, so that a slow network mount is not touched.
fn ceiling_directories() -> Vec<PathBuf> {
    let list = env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
    let mut resolves_links = true;
    let mut ceilings = Vec::new();
    for entry in env::split_paths(&list) {
        if entry.as_os_str().is_empty() {
            resolves_links = false;
        } else if entry.is_absolute() {
            ceilings.push(if resolves_links { resolve_links(&entry) } else { entry });
        }
    }
    ceilings
}

/// Reads a boolean as git does.
fn is_true(text: &str) -> bool {
    ["true", "yes", "on"].iter().any(|word| text.eq_ignore_ascii_case(word))
        || text.parse::<i64>().is_ok_and(|number| number != 0)
}

#[cfg(unix)]
fn device(dir: &Path) -> Option<u64> {
    Some(std::os::unix::fs::MetadataExt::dev(&dir.metadata().ok()?))
}

#[cfg(not(unix))]
fn device(_: &Path) -> Option<u64> {
    None
}
