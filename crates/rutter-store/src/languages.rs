//! Which languages a project is written in, by the names of the files near its top.

use std::collections::{BTreeSet, VecDeque};
use std::fs;

use rutter_core::rules::language_of;

use crate::project::Project;

// These limits keep the scan short enough for a hook, however large the project is.
const MAX_DEPTH: usize = 2;
const MAX_FOLDERS: usize = 64;
const MAX_ENTRIES: usize = 256;

/// Folders that hold dependencies or build output, which say nothing about the project's own code.
const NOT_SOURCE: [&str; 8] =
    ["build", "dist", "node_modules", "out", "target", "third_party", "vendor", "venv"];

impl Project {
    /// The languages of the files in the root and the two levels below it, scanned breadth first.
    pub fn languages(&self) -> BTreeSet<&'static str> {
        let mut found = BTreeSet::new();
        let mut folders = VecDeque::from([(self.root().to_owned(), 0)]);
        for _ in 0..MAX_FOLDERS {
            let Some((folder, depth)) = folders.pop_front() else { break };
            for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES) {
                let name = entry.file_name().to_string_lossy().into_owned();
                if name.starts_with('.') || NOT_SOURCE.contains(&name.as_str()) {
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
