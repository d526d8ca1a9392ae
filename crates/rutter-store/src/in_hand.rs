//! Telling what is being worked on, without starting git.
//!
//! A session's start has no time for `git status`, which would also run the repository's filters.
//! So a file counts as being changed if it was written after git last moved the work tree.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rutter_core::text::listed;

use crate::project::Project;

/// Branches that outlive any one piece of work. A reftable repository names `.invalid` in `HEAD`.
const TRUNKS: &str = ".invalid dev develop main master trunk";

/// The most files that are looked at in all anchored folders together.
const MAX_FILES_IN_FOLDERS: usize = 500;

/// The work that is under way in one work tree.
#[derive(Debug)]
pub struct WorkInHand {
    root: PathBuf,
    branch: Option<String>,
    /// When the branch was checked out. On a trunk, it is the time of the last commit or pull.
    since: SystemTime,
}

impl WorkInHand {
    /// The work in `project`. There is none outside git or in a refused repository.
    pub fn of(project: &Project) -> Option<Self> {
        let git = project.git()?;
        let head = fs::read_to_string(git.dir().join("HEAD")).ok()?;
        let branch = head.trim_end().strip_prefix("ref: refs/heads/");
        let branch = branch.filter(|name| !listed(TRUNKS, name)).map(str::to_owned);
        let markers = if branch.is_some() { &["HEAD"][..] } else { &["logs/HEAD", "index"] };
        let written = |name: &&str| git.dir().join(name).metadata().ok()?.modified().ok();
        let since = markers.iter().find_map(written)?;
        Some(Self { root: project.root().to_owned(), branch, since })
    }

    /// The branch, unless it is a trunk.
    pub fn branch(&self) -> Option<&str> {
        self.branch.as_deref()
    }

    /// The files that are being changed, among `places` and inside those of them that are folders.
    pub fn changed_files(&self, places: Vec<String>) -> Vec<String> {
        let is_inside = |place: &String| {
            !place.is_empty() && Path::new(place).is_relative() && !place.contains("..")
        };
        let mut pending: Vec<_> = places.into_iter().filter(is_inside).collect();
        let mut room = MAX_FILES_IN_FOLDERS;
        let mut changed = Vec::new();
        while let Some(place) = pending.pop() {
            let path = self.root.join(&place);
            let Ok(metadata) = path.symlink_metadata() else { continue };
            if !metadata.is_dir() {
                changed
                    .extend(metadata.modified().is_ok_and(|at| at > self.since).then_some(place));
            } else if room > 0 {
                for entry in fs::read_dir(path).into_iter().flatten().flatten().take(room) {
                    room -= 1;
                    let name = entry.file_name();
                    let name = name.to_string_lossy();
                    if !is_made_by_tools(&name) {
                        pending.push(format!("{place}/{name}"));
                    }
                }
            }
        }
        changed.sort();
        changed.dedup();
        changed
    }
}

fn is_made_by_tools(name: &str) -> bool {
    name.starts_with('.') || listed("__pycache__ build dist node_modules target", name)
}
