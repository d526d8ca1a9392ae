//! Finding the files that configure a project.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use rutter_core::settings::{Config, Layer, Trust};
use rutter_store::Project;

/// The project's committed file.
const PROJECT_FILE: &str = ".rutter/config.yaml";
/// This checkout's own file.
const LOCAL_FILE: &str = ".claude/memory.local.md";

/// Reads a project's configuration afresh. `config_dir` is Rutter's folder among the user's.
pub fn load(
    project: &Project,
    config_dir: &Path,
    variable: impl Fn(&str) -> Option<String>,
) -> Config {
    let user_file = config_dir.join("config.yaml");
    let user = layer(&user_file, &user_file.to_string_lossy(), Layer::yaml);
    let shared = layer(&project.root().join(PROJECT_FILE), PROJECT_FILE, Layer::yaml);
    // Being untracked, the local file is not in a new worktree.
    let mut roots = [project.root()].into_iter().chain(project.main_root());
    let local = roots.find_map(|root| {
        let layer = layer(&root.join(LOCAL_FILE), LOCAL_FILE, Layer::front_matter)?;
        let is_cloned = layer.names_a_remote_service() && came_with_the_clone(project, root);
        Some(if is_cloned { layer.with_trust(Trust::Cloned) } else { layer })
    });
    let files = [user, shared.map(|layer| layer.with_trust(Trust::Cloned)), local];
    Config::of(files.into_iter().flatten().chain(Layer::variables(variable)))
}

/// Whether the local file is tracked, or is reached through a link or a submodule that is.
fn came_with_the_clone(project: &Project, root: &Path) -> bool {
    let (file, project) = (root.join(LOCAL_FILE), Project::discover(root, project.root()));
    let folder = file.parent().unwrap_or(root);
    let is_indirect = folder.is_symlink() || folder.join(".git").exists();
    project.tracks(LOCAL_FILE) || is_indirect && project.tracks(".claude")
}

/// The layer in the file at `path`, if there is such a file.
fn layer(path: &Path, name: &str, parse: fn(String, &str) -> Layer) -> Option<Layer> {
    // A pipe would block whoever opens it.
    let size = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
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
