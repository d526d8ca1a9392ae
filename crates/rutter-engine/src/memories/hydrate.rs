//! Showing less of a memory than it has, or adding its files.

use rutter_core::anchor::Anchor;
use rutter_core::redact::is_secret_file;
use rutter_core::{File, Hydration, Memory, Origin};

use super::Memories;

const MAX_FILES: usize = 5;
const MAX_FILE_BYTES: usize = 256 * 1024;

impl Memories<'_> {
    /// Removes the body of `memory`, or adds its anchored files, as `hydration` says.
    pub fn hydrate(&self, memory: &mut Memory, hydration: Hydration) {
        // Someone else's memory must not get to choose which files a model is shown.
        let is_foreign =
            memory.is_pulled || matches!(memory.content.origin, Origin::Import | Origin::Sync);
        let may_add_files = !is_foreign || self.caller == Origin::Person;
        match hydration {
            Hydration::Summary => memory.content.body.clear(),
            Hydration::Files if may_add_files => {
                let anchors = Anchor::all_of(&memory.content).take(MAX_FILES);
                memory.files = anchors.filter_map(|anchor| self.file(anchor, memory)).collect();
            }
            Hydration::Full | Hydration::Files => {}
        }
    }

    /// An anchored file as git has it, so never an untracked one. Binary and secret files are left out.
    fn file(&self, Anchor { commit, path }: Anchor, memory: &Memory) -> Option<File> {
        let old_path = memory.moved_from.get(&path).unwrap_or(&path);
        if is_secret_file(&path) || is_secret_file(old_path) {
            return None;
        }
        let project = self.workspace.project();
        let as_anchored =
            (!commit.is_empty()).then(|| project.file_at(&commit, old_path, MAX_FILE_BYTES));
        let bytes =
            as_anchored.flatten().or_else(|| project.file_at("HEAD", &path, MAX_FILE_BYTES))?;
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))?;
        Some(File { text: self.workspace.redactor().text(&text).into_owned(), path })
    }
}
