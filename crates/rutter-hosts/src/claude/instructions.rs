//! The instruction files that Claude Code loads.

use std::path::Path;

use rutter_core::event::Action;
use rutter_core::instructions::HostFiles;
use serde_json::Value;

use super::{Claude, folders};
use crate::settings::read_or_default;
use crate::{Host, Situation, User};

const NAMES: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

/// The subagents that get neither instruction files nor memory.
const BARE_SUBAGENTS: [&str; 2] = ["Explore", "Plan"];

/// How much of its memory's index the client loads.
const MAX_INDEX_BYTES: usize = 25_000;

pub(super) fn files(user: &User<'_>, situation: &Situation<'_>) -> HostFiles {
    let is_set = |name| (user.variable)(name).is_some_and(|it| !matches!(&*it, "0" | "false"));
    let is_bare = situation.subagent.is_some_and(|name| BARE_SUBAGENTS.contains(&name));
    if is_bare || is_set("CLAUDE_CODE_DISABLE_CLAUDE_MDS") {
        return HostFiles::default();
    }
    let own_dir = Claude.dir(user);
    let root = situation.project.root();
    let settings = [
        situation.start_dir.join(".claude/settings.local.json"),
        situation.start_dir.join(".claude/settings.json"),
        own_dir.join("settings.json"),
    ]
    .map(|file| read_or_default::<Value>(&file));

    // The client takes `cat` for a read. A command that only names a file brings nothing in.
    let opened = situation.opened(|action| match action {
        Action::Shell(line) => line.starts_with("cat ") && !line.contains(['|', '>', ';', '&']),
        _ => true,
    });
    let folders = situation.folders(situation.start_dir.ancestors(), &opened);
    let named = |name| folders.iter().map(move |folder: &&Path| folder.join(name));
    let mut paths: Vec<_> = NAMES.into_iter().flat_map(named).collect();
    let own_file = own_dir.join("CLAUDE.md");
    paths.retain(|path| *path != own_file && path.is_file());
    if paths.is_empty() {
        paths.extend(named("AGENTS.md").filter(|path| path.starts_with(root)));
    }
    paths.push(own_file);
    let mut files: Vec<_> = paths.into_iter().map(|path| (path, usize::MAX)).collect();

    let mut rule_folders = vec![(own_dir.join("rules"), situation.start_dir.to_owned())];
    rule_folders.extend(folders.iter().map(|&base| (base.join(".claude/rules"), base.to_owned())));

    let switch = settings.iter().find_map(|settings| settings["autoMemoryEnabled"].as_bool());
    let has_memory = switch != Some(false) && !is_set("CLAUDE_CODE_DISABLE_AUTO_MEMORY");
    let memory_folder = has_memory.then(|| folders::memory_folder(user, situation.project));
    files.extend(memory_folder.iter().map(|folder| (folder.join("MEMORY.md"), MAX_INDEX_BYTES)));

    let lists = settings.iter().filter_map(|settings| settings["claudeMdExcludes"].as_array());
    let excluded = lists.flatten().filter_map(Value::as_str).map(str::to_owned).collect();
    let import_roots = vec![situation.start_dir.to_owned(), own_dir];
    HostFiles { files, rule_folders, opened, import_roots, excluded, memory_folder }
}
