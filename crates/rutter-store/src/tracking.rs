//! Whether git tracks a file.
//!
//! Git reads its whole index to answer, and each hook may ask. So the answer is kept for as long as
//! that index stays the same. It is kept in the data folder, where no clone or archive can put one.

use std::path::Path;
use std::time::SystemTime;

use rutter_core::redact::Redactor;

use crate::files;
use crate::project::Project;

/// The folder, in the data folder, that has one file for each answer.
const ANSWERS: &str = "tracked";

/// A file's size, and when it was modified and created. Git replaces its index to change it.
type Stamp = (u64, SystemTime, Option<SystemTime>);

impl Project {
    /// Whether git tracks the file at `path`. If git fails, the file is assumed to be tracked.
    pub fn tracks(&self, path: &str) -> bool {
        let Some(git) = self.git() else { return false };
        let file = self.data_dir().join(ANSWERS).join(files::name_for(&self.root().join(path)));
        let stamp = self.git_index().as_deref().and_then(stamp);
        let kept = files::read_lines::<(Stamp, bool)>(&file).unwrap_or_default().pop();
        if let Some((_, is_tracked)) = kept.filter(|(kept, _)| Some(*kept) == stamp) {
            return is_tracked;
        }

        let Ok(listed) = git.text(&["ls-files", "--", &format!(":(literal,icase){path}")]) else {
            return true;
        };
        let is_tracked = !listed.is_empty();
        if let Some(stamp) = stamp {
            // If the answer cannot be kept, git is asked again next time.
            let _ = files::replace(&file, &[Redactor::default().json(&(stamp, is_tracked))]);
        }
        is_tracked
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?, metadata.created().ok()))
}
