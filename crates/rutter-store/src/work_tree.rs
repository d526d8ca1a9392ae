//! What git knows of a project's files.

use std::collections::BTreeMap;
use std::fs;

use rutter_core::anchor::Anchor;

use crate::project::Project;

/// The size of the largest file that is compared with an earlier version of itself.
pub(crate) const MAX_COMPARED_BYTES: usize = 4 << 20;

impl Project {
    /// The commit that is checked out, if there is one.
    pub fn commit(&self) -> Option<String> {
        self.git()?.text(&["rev-parse", "-q", "--verify", "HEAD"]).ok()
    }

    /// Whether git tracks the file at `path`. If git fails, the file is assumed to be tracked.
    pub fn tracks(&self, path: &str) -> bool {
        let Some(git) = self.git() else { return false };
        match git.text(&["ls-files", "--", &format!(":(literal,icase){path}")]) {
            Ok(files) => !files.is_empty(),
            Err(_) => true,
        }
    }

    /// The contents of the file at `path` in `commit`, unless it is larger than `max_bytes`.
    pub fn file_at(&self, commit: &str, path: &str, max_bytes: usize) -> Option<Vec<u8>> {
        let git = self.git()?;
        let name = format!("{commit}:{path}");
        let size: usize = git.text(&["cat-file", "-s", &name]).ok()?.parse().ok()?;
        if size > max_bytes {
            return None;
        }
        git.run(&["cat-file", "blob", &name], &[]).ok()
    }

    /// The contents of the file at `path` in the work tree, unless it is too large to compare.
    pub(crate) fn current_file(&self, path: &str) -> Option<Vec<u8>> {
        let file = self.root().join(path);
        let metadata = file.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > MAX_COMPARED_BYTES as u64 {
            return None;
        }
        fs::read(file).ok()
    }

    /// The current contents of the anchored file, if it is new or changed since the anchor's commit.
    pub fn uncommitted(&self, anchor: &Anchor) -> Option<Vec<u8>> {
        if anchor.commit.is_empty() {
            return None;
        }
        let current = self.current_file(&anchor.path)?;
        // A committed file that is larger must differ, so it need not be read.
        let committed = self.file_at(&anchor.commit, &anchor.path, current.len());
        (committed.as_ref() != Some(&current)).then_some(current)
    }

    /// How many lines the file at `path` has gained and lost since `commit`.
    pub(crate) fn lines_changed_since(&self, commit: &str, path: &str) -> Option<(usize, usize)> {
        let path = format!(":(literal){path}");
        let counts =
            self.diff_work_tree(&["--numstat", "--ignore-all-space", commit, "--", &path])?;
        let mut counts = counts.split('\t').map(|count| count.parse().ok());
        counts.next()?.zip(counts.next()?)
    }

    /// The files of `commit` that the work tree lacks, each with its new path if it was renamed.
    pub(crate) fn removals_since(&self, commit: &str) -> BTreeMap<String, Option<String>> {
        let arguments = ["--find-renames", "--name-status", "--diff-filter=DR", "-z", commit, "--"];
        let listed = self.diff_work_tree(&arguments).unwrap_or_default();
        let mut fields = listed.split('\0').map(str::to_owned);
        let mut removals = BTreeMap::new();
        while let (Some(status), Some(from)) = (fields.next(), fields.next()) {
            let renamed_to = if status.starts_with('R') { fields.next() } else { None };
            removals.insert(from, renamed_to);
        }
        removals
    }

    /// Runs `git diff-index`, the only command with which Rutter has git read the work tree.
    fn diff_work_tree(&self, arguments: &[&str]) -> Option<String> {
        let git = self.git()?.without_repository_filters()?;
        // Looking for changes inside a submodule would run that repository's filters.
        git.text(&[&["diff-index", "--ignore-submodules=dirty"], arguments].concat()).ok()
    }
}
