//! Where the hosts keep their own files on this machine.

use std::path::{Path, PathBuf};

use rutter_core::HostId;
use rutter_core::event::{Action, Event, Moment};
use rutter_core::instructions::HostFiles;
use rutter_core::rules::Selection;
use rutter_engine::{FindFiles, Project, real_path};
use rutter_hosts::Situation;
use rutter_import::Loaded;

use crate::system;

/// Finds the files of one host, as this user has set it up.
pub(crate) struct Finder(pub(crate) HostId);

impl Finder {
    /// The files that the host has loaded in `situation`.
    pub(crate) fn in_situation(&self, situation: &Situation<'_>) -> HostFiles {
        let (Some(host), Ok(user)) = (rutter_hosts::host(self.0), system::user()) else {
            return HostFiles::default();
        };
        host.instruction_files(&user, situation)
    }
}

impl FindFiles for Finder {
    fn loaded(
        &self,
        project: &Project,
        start_dir: &Path,
        event: &Event,
        touched_paths: &[String],
    ) -> HostFiles {
        let action = match &event.moment {
            Moment::Tool(call) => Some(&call.action),
            _ => None,
        };
        let start_dir = &real_path(start_dir).unwrap_or_else(|_| start_dir.to_owned());
        let subagent = event.agent_type.as_deref();
        self.in_situation(&Situation { project, start_dir, subagent, action, touched_paths })
    }

    fn claude_memory(&self, project: &Project) -> Option<PathBuf> {
        Some(rutter_hosts::claude_memory_folder(&system::user().ok()?, project))
    }
}

/// What the host would have loaded in a session that starts in `cwd` and reads the selected paths.
pub(crate) fn loaded_by_host(project: &Project, cwd: &Path, selection: &Selection) -> Loaded {
    Loaded::new(Finder(selection.host).in_situation(&Situation {
        project,
        start_dir: cwd,
        subagent: selection.subagent.as_deref(),
        action: Some(&Action::Read(cwd.to_owned())),
        touched_paths: &selection.paths,
    }))
}
