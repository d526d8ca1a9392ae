//! Telling a fresh checkout from one that has been worked in.

use std::path::PathBuf;

use rutter_core::Digest;

use crate::error::Result;
use crate::files;
use crate::project::Project;

/// One work tree of a project. It is fresh until the end of the first session that works in it.
#[derive(Debug)]
pub struct Checkout {
    /// The file that names that session. It lies in the work tree's own git folder, so it goes
    /// when the work tree does.
    first_session: PathBuf,
}

impl Checkout {
    /// The work tree that `project` was found from.
    pub fn of(project: &Project) -> Self {
        let own_git_dir = project.git_index().map(|index| index.with_file_name("rutter"));
        let dir = own_git_dir.unwrap_or_else(|| project.state_dir());
        Self { first_session: dir.join("first-session") }
    }

    /// Whether no other session than `session` has worked here.
    pub fn is_fresh_for(&self, session: &Digest) -> bool {
        let first: Vec<Digest> = files::read_lines(&self.first_session).unwrap_or_default();
        first.first().is_none_or(|first| first == session)
    }

    /// Records that `session` has worked here.
    pub fn note_work(&self, session: &Digest) -> Result<()> {
        if self.first_session.exists() {
            return Ok(());
        }
        files::append_values(&self.first_session, &[session])
    }
}
