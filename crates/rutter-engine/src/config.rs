//! Finding the files that configure a project.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use rutter_core::Roster;
use rutter_core::settings::{Config, Layer, Trust};
use rutter_store::Project;

/// The project's committed file.
const PROJECT_FILE: &str = ".rutter/config.yaml";
/// A file for the settings of rules, which may or may not be committed.
const RULES_FILE: &str = "config/context_injection.yaml";
/// The name of the user's own file, in Rutter's folder among their configuration.
pub const USER_FILE: &str = "config.yaml";
/// This checkout's own file.
const LOCAL_FILE: &str = ".claude/memory.local.md";

/// Reads a project's configuration afresh. `config_dir` is Rutter's folder among the user's.
pub(crate) fn load(
    project: &Project,
    config_dir: &Path,
    variables: &BTreeMap<String, String>,
    roster: Roster,
) -> Config {
    let user_file = config_dir.join(USER_FILE);
    let user = layer(&user_file, &user_file.to_string_lossy(), Layer::yaml)
        .or_else(|| out_of_reach(&user_file));
    if project.refusal().is_some() {
        return Config::of(roster, user.into_iter().chain(Layer::variables(variables)));
    }
    let shared = layer(&project.root().join(PROJECT_FILE), PROJECT_FILE, Layer::yaml);
    let rules = in_checkout(project, project.root(), RULES_FILE, Layer::yaml);
    // The local file is untracked, so a new worktree does not have it and uses the main one's.
    let mut roots = [project.root()].into_iter().chain(project.main_root());
    let local = roots.find_map(|root| in_checkout(project, root, LOCAL_FILE, Layer::front_matter));
    let files = [user, shared.map(|layer| layer.with_trust(Trust::Cloned)), rules, local];
    Config::of(roster, files.into_iter().flatten().chain(Layer::variables(variables)))
}

/// Stands for a file that is there but cannot be opened, such as a link whose target is missing.
/// It may hold a token, so it must not pass for a file that was never written.
fn out_of_reach(path: &Path) -> Option<Layer> {
    let problem = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => error.to_string(),
        Err(_) => return None,
        Ok(_) => "it is not a file, or a link to one".to_owned(),
    };
    Some(Layer::unreadable(path.to_string_lossy().into_owned(), problem))
}

/// The layer in a file that may be this user's own, or may have come with the clone. Asking git
/// which it is takes time, so that is done only if the layer sets something that depends on it.
fn in_checkout(
    project: &Project,
    root: &Path,
    name: &str,
    parse: fn(String, &str) -> Layer,
) -> Option<Layer> {
    let layer = layer(&root.join(name), name, parse)?;
    let matters = layer.configures_sharing()
        || layer.configures_rules()
        || layer.turns_storing_on()
        || layer.limits_history();
    let is_cloned = matters && came_with_the_clone(&project.discover_other(root), root, name);
    Some(layer.with_trust(if is_cloned { Trust::Cloned } else { Trust::Untracked }))
}

/// Whether a file is tracked, or is reached through a link or a submodule that is.
fn came_with_the_clone(project: &Project, root: &Path, name: &str) -> bool {
    let folder = name.split('/').next().unwrap_or_default();
    let is_indirect = root.join(folder).is_symlink() || root.join(folder).join(".git").exists();
    project.tracks(name) || is_indirect && project.tracks(folder)
}

/// The layer in the file at `path`, if there is such a file.
fn layer(path: &Path, name: &str, parse: fn(String, &str) -> Layer) -> Option<Layer> {
    let metadata = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            return Some(Layer::unreadable(name.to_owned(), error.to_string()));
        }
        metadata => metadata.ok()?,
    };
    // A pipe would block whoever opens it.
    let size = metadata.is_file().then_some(metadata.len())?;
    let read = || {
        if size > Layer::MAX_BYTES {
            return Err(io::Error::other(format!("it is larger than {} bytes", Layer::MAX_BYTES)));
        }
        let mut bytes = Vec::new();
        File::open(path)?.read_to_end(&mut bytes)?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
    };
    Some(match read() {
        Ok(text) => parse(name.to_owned(), &text),
        Err(error) => Layer::unreadable(name.to_owned(), error.to_string()),
    })
}
