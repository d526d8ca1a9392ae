//! The instruction files that Codex loads.

use std::path::{Path, PathBuf};

use rutter_core::instructions::HostFiles;
use toml_edit::{Item, Value};

use super::Codex;
use crate::{Host, Situation, User};

/// Of these, Codex loads the first that a folder has.
const NAMES: [&str; 2] = ["AGENTS.override.md", "AGENTS.md"];

/// How much Codex reads of all the project's files together, unless it is configured otherwise.
const DEFAULT_MAX_BYTES: usize = 32 << 10;

/// Codex follows no imports, and loads nothing after its start.
pub(super) fn files(user: &User<'_>, situation: &Situation<'_>) -> HostFiles {
    let config = Codex.config(user);
    let fallbacks = config.get("project_doc_fallback_filenames").and_then(Item::as_array);
    let fallbacks = fallbacks.into_iter().flatten().filter_map(Value::as_str);
    let names: Vec<_> = NAMES.into_iter().chain(fallbacks).collect();
    let max_bytes = config.get("project_doc_max_bytes").and_then(Item::as_integer);
    let mut room = max_bytes.and_then(|bytes| bytes.try_into().ok()).unwrap_or(DEFAULT_MAX_BYTES);

    let own_file = first_in(&Codex.dir(user), &NAMES);
    let mut files = Vec::from_iter(own_file.map(|(path, _)| (path, usize::MAX)));
    for folder in situation.folders_from_root() {
        if let Some((path, size)) = first_in(folder, &names) {
            files.push((path, room));
            room = room.saturating_sub(size);
        }
    }
    HostFiles { files, ..HostFiles::default() }
}

/// The first of `names` that is a file in `folder`, with its size.
fn first_in(folder: &Path, names: &[&str]) -> Option<(PathBuf, usize)> {
    let path = names.iter().map(|name| folder.join(name)).find(|path| path.is_file())?;
    let size = path.metadata().ok()?.len().try_into().ok()?;
    Some((path, size))
}
