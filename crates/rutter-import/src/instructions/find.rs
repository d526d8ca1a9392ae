//! Finding a project's instruction files.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use rutter_store::Project;

/// The files that apply in the folder that holds them.
const NAMES: [&str; 6] =
    [".cursorrules", "AGENTS.md", "AGENTS.override.md", "CLAUDE.md", PRIVATE_NAME, "GEMINI.md"];

const PRIVATE_NAME: &str = "CLAUDE.local.md";

/// The hosts' folders, whose `rules` apply in the folder above.
const HOST_FOLDERS: [&str; 2] = [".claude", ".cursor"];

/// Folders that hold other projects' code, even where git does not ignore them.
const DEPENDENCIES: [&str; 3] = ["node_modules", "third_party", "vendor"];

/// How deep folders of rules are searched. It also ends a loop of symbolic links.
const MAX_RULES_DEPTH: usize = 4;

/// The instruction files in `top` and the folders below it, the outer ones first. Hidden and ignored
/// folders and other repositories are left out. An ignored file counts, since many keep theirs private.
pub(super) fn below(top: &Path, project: &Project) -> Vec<PathBuf> {
    if top.ends_with("rules") && base_of(top) != top.parent().unwrap_or(top) {
        return rule_files(top);
    }
    let ignored = project.ignored_folders();
    let is_searched = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        path.is_dir()
            && !path.is_symlink()
            && !name.starts_with('.')
            && !DEPENDENCIES.contains(&&*name)
            && !ignored.contains(path)
            && !path.join(".git").exists()
    };
    let mut files = Vec::new();
    let mut folders = VecDeque::from([top.to_owned()]);
    while let Some(folder) = folders.pop_front() {
        files.extend(in_folder(&folder));
        folders.extend(entries(&folder).into_iter().filter(is_searched));
    }
    files
}

/// The instruction files that apply in `folder` itself.
pub(crate) fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let mut files = [entries(folder), entries(&folder.join(".claude"))].concat();
    files.retain(|file| NAMES.iter().any(|name| is_named(file, name)));
    for host in HOST_FOLDERS {
        files.extend(rule_files(&folder.join(host).join("rules")));
    }
    files
}

/// The Markdown files in a folder of rules and in its subfolders.
pub(super) fn rule_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut level = entries(folder);
    for _ in 0..MAX_RULES_DEPTH {
        let (folders, others): (Vec<_>, Vec<_>) = level.into_iter().partition(|it| it.is_dir());
        files.extend(others.into_iter().filter(|file| has_extension(file, &["md", "mdc"])));
        level = folders.iter().flat_map(|folder| entries(folder)).collect();
    }
    files
}

/// The folder in which the instruction file at `path` applies.
pub(super) fn base_of(path: &Path) -> &Path {
    let is_host_folder = |folder: &&Path| HOST_FOLDERS.iter().any(|name| folder.ends_with(name));
    // A whole work tree can lie in `.claude/worktrees`, so not every such ancestor counts.
    let holds_it =
        |folder: &&Path| path.parent() == Some(folder) || path.starts_with(folder.join("rules"));
    let host_folder = path.ancestors().filter(is_host_folder).find(holds_it);
    host_folder.unwrap_or(path).parent().unwrap_or(path)
}

pub(super) fn is_private(path: &Path) -> bool {
    is_named(path, PRIVATE_NAME)
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let own = path.extension().unwrap_or_default();
    extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

/// The paths in `folder` in order, or none if it cannot be read.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
