//! Folders of rule files, whose front matter says when a host loads each.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

/// How much of a file's start is searched for its fields.
const MAX_START_BYTES: u64 = 16 << 10;

/// The start of a rule file.
pub(crate) struct Start(String);

impl Start {
    /// The value of the field `name`, without quotes.
    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        let mut lines = self.0.trim_start_matches('\u{feff}').lines().map(str::trim_end);
        lines.next().filter(|line| *line == "---")?;
        let mut fields = lines.take_while(|line| *line != "---");
        let value =
            fields.find_map(|line| line.strip_prefix(name)?.trim_start().strip_prefix(':'))?;
        Some(value.trim().trim_matches(['"', '\'']))
    }
}

/// The files directly in `folder` whose names end in `suffix`, and that `is_loaded`.
pub(crate) fn find(folder: &Path, suffix: &str, is_loaded: fn(&Start) -> bool) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let rules = paths.filter(|path| path.to_string_lossy().ends_with(suffix) && path.is_file());
    rules.filter(|path| start(path).is_some_and(|start| is_loaded(&start))).collect()
}

fn start(path: &Path) -> Option<Start> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_START_BYTES).read_to_end(&mut bytes).ok()?;
    Some(Start(String::from_utf8_lossy(&bytes).into_owned()))
}
