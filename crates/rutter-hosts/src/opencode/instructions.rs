//! The instruction files that OpenCode loads.

use std::path::{Path, PathBuf};

use rutter_core::event::Action;
use rutter_core::instructions::HostFiles;
use serde::Deserialize;

use super::{CONFIG_FILES, config_dir, is_switched_on};
use crate::settings::read_or_default;
use crate::{Situation, User};

#[derive(Default, Deserialize)]
struct Config {
    instructions: Option<Vec<String>>,
}

/// OpenCode follows no imports. Globs and URLs in its settings are not followed here, so what such
/// files say may be repeated.
pub(super) fn files(user: &User<'_>, situation: &Situation<'_>) -> HostFiles {
    let reads_claudes = !is_switched_on(user, "OPENCODE_DISABLE_CLAUDE_CODE")
        && !is_switched_on(user, "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT");
    let mut names = vec!["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];
    names.retain(|name| reads_claudes || *name != "CLAUDE.md");

    let own_dir =
        (user.variable)("OPENCODE_CONFIG_DIR").map_or_else(|| config_dir(user), Into::into);
    let claudes = reads_claudes.then(|| user.home.join(".claude/CLAUDE.md"));
    let mut own_files = [own_dir.join("AGENTS.md")].into_iter().chain(claudes);
    let mut files = Vec::from_iter(own_files.find(|file| file.exists()));

    let folders = if is_switched_on(user, "OPENCODE_DISABLE_PROJECT_CONFIG") {
        Vec::new()
    } else if situation.project.is_in_git() {
        situation.folders_from_root()
    } else {
        situation.start_dir.ancestors().collect()
    };
    let in_folders = |name: &str| -> Vec<_> { folders.iter().map(|it| it.join(name)).collect() };
    // The first name that any of the folders has hides the other names in all of them.
    let mut by_name = names.iter().map(|name| in_folders(name));
    files.extend(by_name.find(|files| files.iter().any(|file| file.exists())).unwrap_or_default());

    for entry in configured(user, &folders) {
        match entry.strip_prefix("~/") {
            Some(in_home) => files.push(user.home.join(in_home)),
            None => files.extend(in_folders(&entry)),
        }
    }

    let opened = situation.opened(|action| matches!(action, Action::Read(_)));
    for folder in situation.folders([], &opened).into_iter().filter(|it| *it != situation.start_dir)
    {
        files.extend(names.iter().map(|name| folder.join(name)).find(|file| file.exists()));
    }
    files.dedup();
    let files = files.into_iter().map(|file| (file, usize::MAX)).collect();
    HostFiles { files, ..HostFiles::default() }
}

/// The entries under `instructions`. Of the user's own files, only the first that has the key counts.
fn configured(user: &User<'_>, folders: &[&Path]) -> Vec<String> {
    let listed_in = |file: PathBuf| read_or_default::<Config>(&file).instructions;
    let own = CONFIG_FILES.iter().find_map(|name| listed_in(config_dir(user).join(name)));
    let names =
        ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];
    let in_project = folders.iter().flat_map(|folder| names.map(|name| folder.join(name)));
    own.into_iter().chain(in_project.filter_map(listed_in)).flatten().collect()
}
