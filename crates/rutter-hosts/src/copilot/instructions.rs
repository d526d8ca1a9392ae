//! The instruction files that Copilot CLI loads.

use std::path::Path;

use rutter_core::event::Action;
use rutter_core::instructions::HostFiles;

use crate::{Situation, rule_files};

const NAMES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];

/// The files whose imports Copilot follows.
const IMPORTERS: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "copilot-instructions.md"];

/// The one subagent that is known to get instruction files.
const FULL_SUBAGENT: &str = "general-purpose";

pub(super) fn files(own_dir: &Path, situation: &Situation<'_>) -> HostFiles {
    if situation.subagent.is_some_and(|name| name != FULL_SUBAGENT) {
        return HostFiles::default();
    }
    let at_start = situation.folders_from_root();
    let top = at_start.first().copied().unwrap_or(situation.start_dir);
    let opened = situation.opened(|action| matches!(action, Action::Read(_)));
    let folders = situation.folders(at_start, &opened);

    let mut paths: Vec<_> = folders.iter().flat_map(|it| NAMES.map(|name| it.join(name))).collect();
    paths.extend([own_dir, &top.join(".github")].map(|it| it.join("copilot-instructions.md")));
    paths.extend(rule_files::find(&top.join(".github/instructions"), ".instructions.md", |rule| {
        rule.field("applyTo").is_none_or(|glob| glob == "**")
            && rule.field("excludeAgent").is_none()
    }));

    let files = paths.into_iter().map(|path| (path, usize::MAX)).collect();
    let rule_folders = vec![(top.join(".claude/rules"), top.to_owned())];
    let import_roots = vec![top.to_owned()];
    HostFiles {
        files,
        rule_folders,
        opened,
        import_roots,
        importers: Some(&IMPORTERS),
        ..HostFiles::default()
    }
}
