//! The binary that hosts are to run, and whether a name in their settings leads to it.

use std::path::{Path, PathBuf};

use rutter_store::real_path;

use crate::{Error, User};

const NAME: &str = "rutter";

/// Folders whose contents a package manager deletes without notice, besides those named for a version.
const PASSING_FOLDERS: [&str; 8] =
    [".cache", "Caches", "Cellar", "_npx", "archive-v0", "dlx", "fnm_multishells", "installs"];

/// The same, as the starts of paths.
const PASSING_ROOTS: [&str; 2] = ["/gnu/store", "/nix/store"];

/// The names under which version managers link to the version in use.
const VERSION_LINKS: [&str; 2] = ["current", "latest"];

/// Rutter's binary, at an absolute path.
pub struct Program<'a> {
    pub(super) path: String,
    user: &'a User<'a>,
}

impl<'a> Program<'a> {
    /// The binary at `path`, on the machine of `user`.
    pub fn new(path: &Path, user: &'a User<'a>) -> Result<Self, Error> {
        let text = path.to_str().ok_or_else(|| Error::Program(path.to_owned()))?;
        Ok(Self { path: text.to_owned(), user })
    }

    /// Any binary named `rutter`, for looking at settings without changing them.
    pub(crate) fn any(user: &'a User<'a>) -> Self {
        Self { path: NAME.to_owned(), user }
    }

    /// A path of this binary that an upgrade leaves in place: its own, or a link such as those of
    /// Homebrew and Nix. A launcher script is no link, so it is never chosen.
    pub fn lasting_path(&self) -> Option<PathBuf> {
        let own = Path::new(&self.path);
        let by_version_link = own.ancestors().flat_map(|folder| {
            let rest = own.strip_prefix(folder).expect("it is an ancestor");
            VERSION_LINKS.map(|link| folder.with_file_name(link).join(rest))
        });
        let mut paths =
            [own.to_owned()].into_iter().chain(self.on_path(NAME)).chain(by_version_link);
        paths.find(|path| self.lasts(path) && is_same_file(path, own))
    }

    /// Whether `name` is this binary's path, or that of one named `rutter` in any folder.
    pub(super) fn goes_by(&self, name: &str) -> bool {
        let file = name.rsplit(['/', '\\']).next().unwrap_or(name).to_ascii_lowercase();
        file.trim_end_matches(".exe") == NAME
            || name.replace('\\', "/") == self.path.replace('\\', "/")
    }

    /// Whether `path` leads to this binary, and will do so after an upgrade if its own path does.
    pub(super) fn is_at(&self, path: &str) -> bool {
        let own = Path::new(&self.path);
        [path, NAME].contains(&self.path.as_str())
            || is_same_file(path.as_ref(), own) && (self.lasts(path.as_ref()) || !self.lasts(own))
    }

    /// Whether the `name` of a program, given without a shell, can stay in a host's settings.
    pub(super) fn can_stay_as(&self, name: &str) -> bool {
        if Self::is_absolute(name) { self.is_at(name) } else { self.finds(name) }
    }

    /// Whether a shell would find a program by `name`. If that cannot be told, it is assumed.
    pub(super) fn finds(&self, name: &str) -> bool {
        if !name.contains(['/', '\\']) {
            return self.on_path(name).any(|path| path.is_file());
        }
        let Some(rest) = name.strip_prefix(['~', '$']) else { return Path::new(name).is_file() };
        let (variable, rest) = rest.split_once(['/', '\\']).unwrap_or_default();
        let folder = match variable.trim_matches(['{', '}']).trim_start_matches("env:") {
            "" | "HOME" => Some(self.user.home.clone()),
            variable => (self.user.variable)(variable).map(PathBuf::from),
        };
        folder.is_none_or(|folder| folder.join(rest).is_file())
    }

    /// Whether `name` is an absolute path on any system.
    pub(super) fn is_absolute(name: &str) -> bool {
        matches!(name.as_bytes(), [b'/' | b'\\', ..] | [_, b':', ..])
    }

    /// Where the program `name` would be in each folder on `PATH`.
    fn on_path(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let file = Path::new(name).with_extension(std::env::consts::EXE_EXTENSION);
        let folders = (self.user.variable)("PATH").unwrap_or_default();
        let folders: Vec<_> = std::env::split_paths(&folders).collect();
        folders.into_iter().filter(|it| it.is_absolute()).map(move |folder| folder.join(&file))
    }

    fn lasts(&self, path: &Path) -> bool {
        let has_version = |name: &str| {
            name.as_bytes().windows(3).any(|it| matches!(it, [b'0'..=b'9', b'.', b'0'..=b'9']))
        };
        let passes = |name: &str| {
            has_version(name) || PASSING_FOLDERS.contains(&name) || name.starts_with("bunx-")
        };
        let mut names = path.strip_prefix(&self.user.home).unwrap_or(path).iter();
        !PASSING_ROOTS.iter().any(|root| path.starts_with(root))
            && !names.any(|name| passes(&name.to_string_lossy()))
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    real_path(one).is_ok_and(|one| real_path(other).is_ok_and(|other| one == other))
}
