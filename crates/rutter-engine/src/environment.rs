//! What the engine is told about the world outside. It reads no variable and no clock itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rutter_core::Roster;
use rutter_core::settings::Config;
use rutter_store::Project;

use crate::config;

/// The user's folders and variables, and the time.
#[derive(Debug, Clone)]
pub struct Environment {
    /// The user's home folder.
    pub home: PathBuf,
    /// Rutter's folder among the user's data.
    pub data_dir: PathBuf,
    /// Rutter's folder among the user's caches, which holds the model.
    pub cache_dir: PathBuf,
    /// Rutter's folder among the user's settings.
    pub config_dir: PathBuf,
    /// The environment variables that may override settings.
    pub variables: BTreeMap<String, String>,
    /// The hosts that this build supports.
    pub roster: Roster,
    /// The time at which the operation began.
    pub now: Timestamp,
}

impl Environment {
    /// The project that `dir` is in.
    pub fn project_at(&self, dir: &Path) -> Project {
        Project::discover(dir, &self.data_dir)
    }

    /// Reads the configuration of `project` from its files and from the variables.
    pub fn config_of(&self, project: &Project) -> Config {
        config::load(project, &self.config_dir, &self.variables, self.roster)
    }
}
