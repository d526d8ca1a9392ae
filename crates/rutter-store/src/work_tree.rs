//! What git knows of a project's files.

use std::collections::BTreeMap;
use std::fs;

use rutter_core::anchor::Anchor;

use crate::project::Project;

/// A larger file is not read to be compared.
pub(crate) const MAX_COMPARED_BYTES: usize = 4 << 20;

impl Project {
    /// The commit that is checked out, if there is one.
    pub fn commit(&self) -> Option<String> {
        self.git()?.text(&["rev-parse", "-q", "--verify", "HEAD"]).ok()
    }

    /// Whether git tracks the file at `path`, or may: a git that fails is no proof that it does not.
    pub fn tracks(&self, path: &str) -> bool {
        let listed =
            self.git().map(|git| git.text(&["ls-files", "--", &format!(":(literal,icase){path}")]));
        listed.is_some_and(|listed| !listed.is_ok_and(|files| files.is_empty()))
    }

    /// The file at `path` as `commit` has it, unless it is larger than `max_bytes`.
    pub fn file_at(&self, commit: &str, path: &str, max_bytes: usize) -> Option<Vec<u8>> {
        let (git, name) = (self.git()?, format!("{commit}:{path}"));
        let size: usize = git.text(&["cat-file", "-s", &name]).ok()?.parse().ok()?;
        (size <= max_bytes).then(|| git.run(&["cat-file", "blob", &name], &[]).ok())?
    }

    /// The file at `path` as the work tree has it, unless it is too large to compare.
    pub(crate) fn file_now(&self, path: &str) -> Option<Vec<u8>> {
        let file = self.root().join(path);
        let metadata = file.metadata().ok()?;
        (metadata.is_file() && metadata.len() <= MAX_COMPARED_BYTES as u64)
            .then(|| fs::read(file).ok())?
    }

    /// The file at `anchor` as it is now, if the anchor's commit has it otherwise or not at all.
    pub fn uncommitted(&self, anchor: &Anchor) -> Option<Vec<u8>> {
        let now = self.file_now(&anchor.path).filter(|_| !anchor.commit.is_empty())?;
        (self.file_at(&anchor.commit, &anchor.path, now.len()).as_ref() != Some(&now))
            .then_some(now)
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
        let (mut fields, mut removals) = (listed.split('\0').map(str::to_owned), BTreeMap::new());
        while let (Some(status), Some(from)) = (fields.next(), fields.next()) {
            removals.insert(from, if status.starts_with('R') { fields.next() } else { None });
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
