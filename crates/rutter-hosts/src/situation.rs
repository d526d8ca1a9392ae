//! Where an agent is and what it does, which decides the instruction files that its host has loaded.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rutter_core::event::Action;
use rutter_store::Project;

/// One agent at one moment.
#[derive(Debug, Clone, Copy)]
pub struct Situation<'a> {
    /// The project that it works in.
    pub project: &'a Project,
    /// The folder that its session started in, without symbolic links.
    pub start_dir: &'a Path,
    /// Its type, if it is a subagent.
    pub subagent: Option<&'a str>,
    /// The call that it has just made, if any.
    pub action: Option<&'a Action>,
    /// The paths that the call touched, relative to the project's root.
    pub touched_paths: &'a [String],
}

impl<'a> Situation<'a> {
    /// The touched paths, if the host takes the call for one that `opens` them.
    pub(crate) fn opened(&self, opens: impl Fn(&Action) -> bool) -> Vec<PathBuf> {
        let paths = if self.action.is_some_and(opens) { self.touched_paths } else { &[] };
        paths.iter().map(|path| self.project.root().join(path)).collect()
    }

    /// The folders from the repository's root down to the start folder. Outside a repository, that
    /// is only the start folder.
    pub(crate) fn folders_from_root(&self) -> Vec<&'a Path> {
        let root = self.project.root();
        let is_inside = self.project.is_in_git() && self.start_dir.starts_with(root);
        let top = if is_inside { root } else { self.start_dir };
        let mut folders: Vec<_> =
            self.start_dir.ancestors().take_while(|folder| folder.starts_with(top)).collect();
        folders.reverse();
        folders
    }

    /// The folders that a host reads `at_start`, and those between the start folder and an `opened` file.
    pub(crate) fn folders<'p>(
        &self,
        at_start: impl IntoIterator<Item = &'p Path>,
        opened: &'p [PathBuf],
    ) -> BTreeSet<&'p Path> {
        let above_opened = opened.iter().flat_map(|file| file.ancestors().skip(1));
        above_opened.filter(|folder| folder.starts_with(self.start_dir)).chain(at_start).collect()
    }
}
