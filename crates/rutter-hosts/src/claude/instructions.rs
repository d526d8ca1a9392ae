//! The instruction files that Claude Code loads.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rutter_core::event::Action;
use rutter_core::instructions::HostFiles;
use serde_json::Value;

use super::{Claude, folders};
use crate::settings::read_or_default;
use crate::{Host, Situation, User};

const NAMES: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

/// The subagents that get neither instruction files nor memory.
const BARE_SUBAGENTS: [&str; 2] = ["Explore", "Plan"];

/// How much of its memory's index every version of the client loads. Later ones load a little more.
const MAX_INDEX_LINES: usize = 200;
const MAX_INDEX_BYTES: u64 = 25_000;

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
    files.extend(memory_folder.iter().map(|folder| memory_index(folder)));

    let lists = settings.iter().filter_map(|settings| settings["claudeMdExcludes"].as_array());
    let excluded = lists.flatten().filter_map(Value::as_str).map(str::to_owned).collect();
    let import_roots = vec![situation.start_dir.to_owned(), own_dir];
    let home = Some(user.home.clone());
    HostFiles {
        files,
        rule_folders,
        opened,
        import_roots,
        importers: None,
        home,
        excluded,
        memory_folder,
    }
}

/// The index in the memory `folder`, and how many of its bytes are loaded.
fn memory_index(folder: &Path) -> (PathBuf, usize) {
    let path = folder.join("MEMORY.md");
    let mut start = Vec::new();
    if path.is_file() {
        // Of an index that cannot be read, nothing is loaded.
        let _ =
            File::open(&path).and_then(|file| file.take(MAX_INDEX_BYTES).read_to_end(&mut start));
    }
    let lines = start.split_inclusive(|byte| *byte == b'\n').take(MAX_INDEX_LINES);
    (path, lines.map(<[u8]>::len).sum())
}
