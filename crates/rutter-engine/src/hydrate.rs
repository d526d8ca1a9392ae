//! Showing less of a memory, or more.

use rutter_core::anchor::Anchor;
use rutter_core::redact::is_secret_file;
use rutter_core::{File, Hydration, Memory, Origin};

use crate::Engine;

const MAX_FILES: usize = 5;
const MAX_FILE_BYTES: usize = 256 * 1024;

impl Engine {
    /// Takes the body off `memory`, or adds its files.
    pub fn hydrate(&self, memory: &mut Memory, hydration: Hydration) {
        // Whoever else wrote a memory must not get to choose which files a model is shown.
        let is_foreign =
            matches!(memory.content.origin, Origin::Import | Origin::Sync) || memory.is_pulled;
        match hydration {
            Hydration::Summary => memory.content.body.clear(),
            Hydration::Files if !(is_foreign && self.env.origin == Origin::Agent) => {
                let files = Anchor::all_of(&memory.content)
                    .take(MAX_FILES)
                    .filter_map(|anchor| self.file(anchor, memory));
                memory.files = files.collect();
            }
            Hydration::Full | Hydration::Files => {}
        }
    }

    /// An anchored file as git has it, so never an untracked one, unless it is binary or secret.
    fn file(&self, Anchor { commit, path }: Anchor, memory: &Memory) -> Option<File> {
        let was_at = memory.moved_from.get(&path).unwrap_or(&path);
        if is_secret_file(&path) || is_secret_file(was_at) {
            return None;
        }
        let versions = [(commit.as_str(), was_at), ("HEAD", &path)];
        let mut versions = versions.into_iter().filter(|(commit, _)| !commit.is_empty());
        let bytes = versions
            .find_map(|(commit, path)| self.project.file_at(commit, path, MAX_FILE_BYTES))?;
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))?;
        Some(File { text: self.write_redactor().text(&text).into_owned(), path: path.clone() })
    }
}
