//! Which languages a project is written in, by the names of the files near its top.

use std::collections::{BTreeSet, VecDeque};
use std::fs;

use rutter_core::rules::language_of;
use rutter_core::text::listed;

use crate::project::Project;

const MAX_DEPTH: usize = 2;
const MAX_FOLDERS: usize = 64;
const MAX_ENTRIES: usize = 256;

/// Folders of what others wrote, or what a build made.
const NOT_SOURCE: &str = "build dist node_modules out target third_party vendor venv";

impl Project {
    /// The languages that show in the root and the two levels below it, the upper folders first.
    pub fn languages(&self) -> BTreeSet<&'static str> {
        let (mut found, mut folders) = (BTreeSet::new(), VecDeque::from([(self.root().into(), 0)]));
        for _ in 0..MAX_FOLDERS {
            let Some((folder, depth)): Option<(std::path::PathBuf, _)> = folders.pop_front() else {
                break;
            };
            for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES) {
                let name = entry.file_name().to_string_lossy().into_owned();
                if name.starts_with('.') || listed(NOT_SOURCE, &name) {
                    continue;
                }
                if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    found.extend(language_of(&name));
                } else if depth < MAX_DEPTH {
                    folders.push_back((entry.path(), depth + 1));
                }
            }
        }
        found
    }
}
