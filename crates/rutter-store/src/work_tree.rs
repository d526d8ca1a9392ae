//! What git knows of a project's files.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use rutter_core::anchor::Anchor;

use crate::notes::ObjectId;
use crate::project::Project;

/// The size of the largest file that is compared with an earlier version of itself.
pub(crate) const MAX_COMPARED_BYTES: usize = 4 << 20;

impl Project {
    /// The commit that is checked out, if there is one.
    pub fn commit(&self) -> Option<String> {
        let git = self.git()?;
        let common_dir = self.team_store()?;
        let ask_git = || git.text(&["rev-parse", "-q", "--verify", "HEAD"]).ok();
        let id_in = |text: &str| ObjectId::parse(text.trim_end()).map(|id| id.as_str().to_owned());
        // Every write asks this, so git is only started where the answer is not in a plain file.
        let head = fs::read_to_string(git.dir().join("HEAD")).unwrap_or_default();
        let Some(branch) = head.trim_end().strip_prefix("ref: refs/heads/") else {
            return id_in(&head).or_else(ask_git);
        };
        let is_unpacked = || !common_dir.join("packed-refs").exists();
        let branch = common_dir.join("refs/heads").join(branch);
        match branch.metadata() {
            Ok(file) if file.is_file() => id_in(&fs::read_to_string(branch).ok()?).or_else(ask_git),
            Err(error) if error.kind() == ErrorKind::NotFound && is_unpacked() => None,
            _ => ask_git(),
        }
    }

    /// The folders that git ignores. Those inside them may be left out.
    pub fn ignored_folders(&self) -> BTreeSet<PathBuf> {
        let options =
            ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let listing = self.git().and_then(|git| git.text(&options).ok()).unwrap_or_default();
        let folders = listing.split('\0').filter_map(|path| path.strip_suffix('/'));
        folders.map(|folder| self.root().join(folder)).collect()
    }

    /// The id of the file or folder at each commit and path, if that commit has one.
    pub(crate) fn object_ids(&self, places: &[(&str, &str)]) -> Vec<Option<ObjectId>> {
        let name =
            |(commit, path): &(&str, &str)| format!("{commit}:{}", path.trim_end_matches('/'));
        self.resolve(places.iter().map(name))
    }

    /// The full id of each of `commits` that the repository has.
    pub(crate) fn commit_ids<'a>(
        &self,
        commits: impl Iterator<Item = &'a str>,
    ) -> Vec<Option<ObjectId>> {
        self.resolve(commits.map(|commit| format!("{commit}^{{commit}}")))
    }

    /// Resolves any number of names with one process.
    fn resolve(&self, names: impl Iterator<Item = String>) -> Vec<Option<ObjectId>> {
        // Git reads one name from each line, so a name with a line break cannot be asked for.
        let line = |name: String| if name.contains('\n') { "\n".to_owned() } else { name + "\n" };
        let lines: Vec<_> = names.map(line).collect();
        let arguments = ["cat-file", "--buffer", "--batch-check=%(objectname)"];
        let git = self.git().filter(|_| !lines.is_empty());
        let listing = git.and_then(|git| git.run(&arguments, lines.concat().as_bytes()).ok());
        let listing = listing.unwrap_or_default();
        let mut ids: Vec<_> =
            String::from_utf8_lossy(&listing).lines().map(ObjectId::parse).collect();
        ids.resize(lines.len(), None);
        ids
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

    /// How many lines the file at `path` has gained and lost since it was `blob`.
    pub(crate) fn lines_changed_since(
        &self,
        blob: &ObjectId,
        path: &str,
    ) -> Option<(usize, usize)> {
        // This form of `git diff` does not read git's index, which is as large as the tree.
        let path = format!(":(literal){path}");
        let options = ["--numstat", "--ignore-all-space", "--no-ext-diff", "--no-textconv"];
        let arguments = [&options[..], &[blob.as_str(), "--", &path]].concat();
        let counts = self.diff_work_tree("diff", &arguments)?;
        let mut counts = counts.split('\t').map(|count| count.parse().ok());
        counts.next()?.zip(counts.next()?)
    }

    /// Runs `git diff` or `git diff-index`. Only through here does Rutter have git read the work tree.
    pub(crate) fn diff_work_tree(&self, command: &str, arguments: &[&str]) -> Option<String> {
        let git = self.git()?.without_repository_filters()?;
        // Looking for changes inside a submodule would run that repository's filters.
        git.text(&[&[command, "--ignore-submodules=dirty"], arguments].concat()).ok()
    }
}
