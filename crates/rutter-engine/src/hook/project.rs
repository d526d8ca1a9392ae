//! Which project an event belongs to.

use std::path::{Path, PathBuf};

use rutter_core::event::{Action, Call, Event, Moment};
use rutter_core::session::folder_after;
use rutter_store::Project;

/// The project of `event`, in a session that started in `start_dir`. `at_cwd` is the project of the
/// folder that the host reported, which the caller has found already.
///
/// A session belongs to the repository where it started, whatever folder a call runs in. One that
/// started outside any repository follows each call into the repository that it works in.
pub(super) fn of_event(
    event: &Event,
    start_dir: Option<&Path>,
    reported_cwd: &Path,
    at_cwd: Project,
) -> Project {
    let project_at = |dir: &Path| {
        if dir == reported_cwd { at_cwd.clone() } else { at_cwd.discover_other(dir) }
    };
    let start_dir = start_dir.unwrap_or(reported_cwd);
    let at_start = project_at(start_dir);
    if at_start.is_in_git() {
        // Another worktree has the same memories, but paths are relative to its own root.
        return if at_cwd.shares_memories_with(&at_start) { at_cwd } else { at_start };
    }
    let visited = project_at(&work_dir(event, start_dir));
    if visited.is_in_git() { visited } else { at_start }
}

/// The folder that `event` works in.
fn work_dir(event: &Event, start_dir: &Path) -> PathBuf {
    let (Moment::Tool(Call { action, .. }) | Moment::Attempt(action)) = &event.moment else {
        return event.cwd.clone();
    };
    if let Action::Shell(line) = action {
        return folder_after(line, &event.cwd);
    }
    // A file elsewhere, such as the source of a dependency, is only being consulted.
    let file = action.files().first().map(|file| event.cwd.join(file));
    let folder = file.as_deref().and_then(Path::parent).filter(|dir| dir.starts_with(start_dir));
    folder.unwrap_or(&event.cwd).to_owned()
}
