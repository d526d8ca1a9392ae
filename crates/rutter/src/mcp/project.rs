//! Which project the server serves. A host may start it in any folder.

use std::path::PathBuf;
use std::time::Duration;

use rutter_core::HostId;
use rutter_engine::Project;
use rutter_hosts::{StrayServer, wait_for};

use crate::error::{Error, Result};
use crate::system;

const MAX_WAIT: Duration = Duration::from_secs(2);

/// The project of the folder where `host` says that its session started, as for a hook, or else
/// that of the working directory. In the wrong one, memories would be kept where nobody finds them.
pub(super) fn of(host: HostId) -> Result<Project> {
    if let Some((_, server)) = stray_server()? {
        // Early in a session, the host may not have written the file that names the folder.
        let later = || wait_for(MAX_WAIT, || stray_server().ok()??.1.project_dir);
        let unknown = Error::Usage("the host has not said which project is open");
        let dir = server.project_dir.or_else(later).ok_or(unknown)?;
        return Ok(Project::discover(&dir, &system::dirs()?.data));
    }
    let variable = rutter_hosts::protocol(host).descriptor().start_dir_variable;
    let start_dir = variable.and_then(system::variable).map(PathBuf::from);
    let at_cwd = system::project()?;
    let Some(start_dir) = start_dir.filter(|dir| dir.is_dir()) else { return Ok(at_cwd) };
    let at_start = at_cwd.discover_other(&start_dir);
    // Another worktree has the same memories, but paths are relative to its own root.
    Ok(if at_cwd.shares_memories_with(&at_start) { at_cwd } else { at_start })
}

/// The host that has started this server outside its project, if one has.
pub(super) fn stray_server() -> Result<Option<(HostId, StrayServer)>> {
    let user = system::user()?;
    Ok(rutter_hosts::all().find_map(|host| Some((host.id(), host.stray_server(&user)?))))
}
