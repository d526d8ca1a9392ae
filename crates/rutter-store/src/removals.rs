//! Finding out whether files that the work tree lacks were deleted or renamed.
//!
//! Comparing a commit with the work tree costs as much as the tree is large, so that is done at most
//! once, and only for a removal that is not committed. The rest is found by comparing commits, which
//! costs as much as they differ.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use rutter_core::anchor::AnchorChange;

use crate::notes::ObjectId;
use crate::project::Project;

/// The most paths that git is given on one command line.
const MAX_PATHSPECS: usize = 1000;

const LIST_REMOVALS: [&str; 4] = ["--find-renames", "--name-status", "--diff-filter=DR", "-z"];

/// The files that one state has and a later one lacks, each with its new path if it was renamed.
#[derive(Debug, Default)]
struct Removals(BTreeMap<String, Option<String>>);

impl Removals {
    /// Adds the removal whose status is `status` and whose paths come next in `fields`.
    fn add<'a>(&mut self, status: &str, fields: &mut impl Iterator<Item = &'a str>) {
        let Some(from) = fields.next() else { return };
        let renamed_to = if status.starts_with('R') { fields.next() } else { None };
        self.0.insert(from.to_owned(), renamed_to.map(str::to_owned));
    }

    /// Whether the file or folder at `path` was moved or deleted.
    fn change_of(&self, path: &str) -> Option<AnchorChange> {
        let path = path.trim_end_matches('/');
        let mut change = None;
        for (from, to) in self.0.range(path.to_owned()..) {
            let Some(rest) = from.strip_prefix(path) else { break };
            if !rest.is_empty() && !rest.starts_with('/') {
                continue;
            }
            // A folder has moved if one of its files has the same relative path under another folder.
            if let Some(new_path) = to.as_ref().and_then(|to| to.strip_suffix(rest)) {
                return Some(AnchorChange::Moved(new_path.to_owned()));
            }
            change = Some(AnchorChange::Deleted);
        }
        change
    }
}

/// A file or folder that the work tree lacks.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Missing<'a> {
    pub(crate) path: &'a str,
    /// The commits that may have it, in the order in which they are tried.
    pub(crate) commits: [Option<&'a str>; 2],
    /// A commit at which an earlier search found it deleted.
    pub(crate) deleted_at: Option<&'a str>,
}

/// What became of a missing file or folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Removal {
    /// The commit that is checked out lacks it, under any name. Only a later commit can change that.
    Committed,
    /// It was moved, or its deletion is not committed.
    Other(AnchorChange),
}

/// A file or folder, with the full id of a commit that has it.
type Origin<'a> = (&'a str, ObjectId);

/// Traces missing files to the work tree, by way of the commit that is checked out.
pub(crate) struct RemovalSearch<'a> {
    project: &'a Project,
    head: &'a str,
    uncommitted: OnceCell<Removals>,
}

impl<'a> RemovalSearch<'a> {
    pub(crate) fn new(project: &'a Project, head: &'a str) -> Self {
        Self { project, head, uncommitted: OnceCell::new() }
    }

    /// What became of each of `missing`, or `None` for one that git does not see as removed.
    pub(crate) fn run(&self, missing: &[Missing<'_>]) -> Vec<Option<Removal>> {
        let at_head: Vec<_> = missing.iter().map(|file| (self.head, file.path)).collect();
        let at_head = self.project.object_ids(&at_head);
        let origins = self.origins(missing);

        let mut removals = vec![None; missing.len()];
        let mut untraced = BTreeMap::new();
        let mut deleted_before = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (position, (file, origin)) in missing.iter().zip(origins).enumerate() {
            if at_head[position].is_some() {
                removals[position] = self.uncommitted().change_of(file.path).map(Removal::Other);
            } else if let Some(origin) = origin {
                removals[position] = Some(Removal::Committed);
                match file.deleted_at {
                    Some(at) => deleted_before.entry(at).or_default().insert(position, origin),
                    None => untraced.insert(position, origin),
                };
            }
        }
        for (deleted_at, deleted) in deleted_before {
            untraced.extend(self.perhaps_added_again(deleted, deleted_at));
        }

        let committed = self.committed_since(untraced.values(), &[]);
        for (position, (path, commit)) in untraced {
            let change = committed.get(&commit).and_then(|removals| removals.change_of(path));
            if let Some(AnchorChange::Moved(to)) = change {
                removals[position] = Some(Removal::Other(self.follow(to)));
            }
        }
        removals
    }

    /// For each of `missing`, the first of its commits that has it.
    fn origins<'m>(&self, missing: &[Missing<'m>]) -> Vec<Option<Origin<'m>>> {
        let mut positions = Vec::new();
        let mut names = Vec::new();
        for (position, file) in missing.iter().enumerate() {
            for commit in file.commits.into_iter().flatten() {
                positions.push(position);
                names.push((commit, file.path));
            }
        }
        let files = self.project.object_ids(&names);
        let commits = self.project.commit_ids(names.iter().map(|(commit, _)| *commit));
        let mut origins = vec![None; missing.len()];
        for ((position, file), commit) in positions.into_iter().zip(files).zip(commits) {
            if origins[position].is_none() && file.is_some() {
                origins[position] = commit.map(|commit| (missing[position].path, commit));
            }
        }
        origins
    }

    /// Those of the files that were deleted at `deleted_at` which resemble a file added since.
    fn perhaps_added_again<'m>(
        &self,
        mut deleted: BTreeMap<usize, Origin<'m>>,
        deleted_at: &str,
    ) -> BTreeMap<usize, Origin<'m>> {
        let Some(added) = self.added_since(deleted_at) else { return deleted };
        if added.is_empty() {
            return BTreeMap::new();
        }
        let paths = deleted.values().map(|(path, _)| *path);
        let paths: Vec<_> = paths.chain(added.split_terminator('\0')).collect();
        if paths.len() <= MAX_PATHSPECS {
            let committed = self.committed_since(deleted.values(), &paths);
            deleted.retain(|_, (path, commit)| {
                let change = committed.get(commit).and_then(|removals| removals.change_of(path));
                change != Some(AnchorChange::Deleted)
            });
        }
        deleted
    }

    /// The files that were added since `commit`, each followed by a null character.
    fn added_since(&self, commit: &str) -> Option<String> {
        if commit == self.head {
            return Some(String::new());
        }
        let options = ["diff-tree", "-r", "-z", "--no-renames", "--name-only", "--diff-filter=A"];
        self.project.git()?.text(&[&options[..], &[commit, self.head, "--"]].concat()).ok()
    }

    /// The removals since each commit of `origins`, among `paths` or, if there are none, everywhere.
    fn committed_since<'m>(
        &self,
        origins: impl Iterator<Item = &'m Origin<'m>>,
        paths: &[&str],
    ) -> BTreeMap<ObjectId, Removals> {
        let commits: BTreeSet<_> = origins.map(|(_, commit)| commit).collect();
        let Some(git) = self.project.git().filter(|_| !commits.is_empty()) else {
            return BTreeMap::new();
        };
        // Git compares the first commit of each line with the second, as if that were its parent.
        let input: String =
            commits.iter().flat_map(|old| [self.head, " ", old.as_str(), "\n"]).collect();
        let pathspecs: Vec<_> = paths.iter().map(|path| format!(":(literal){path}")).collect();
        let mut arguments = vec!["diff-tree", "-r", "--stdin", "--always"];
        arguments.extend(LIST_REMOVALS);
        arguments.push("--");
        arguments.extend(pathspecs.iter().map(String::as_str));
        let listing = git.run(&arguments, input.as_bytes()).unwrap_or_default();
        let listing = String::from_utf8_lossy(&listing);

        let mut each = Vec::new();
        let mut fields = listing.split_terminator('\0');
        while let Some(field) = fields.next() {
            if field == self.head {
                each.push(Removals::default());
            } else if let Some(removals) = each.last_mut() {
                removals.add(field, &mut fields);
            }
        }
        commits.into_iter().cloned().zip(each).collect()
    }

    /// The change of a file that a commit moved to `path`, from where it may have moved on.
    fn follow(&self, path: String) -> AnchorChange {
        if self.project.root().join(&path).exists() {
            return AnchorChange::Moved(path);
        }
        self.uncommitted().change_of(&path).unwrap_or(AnchorChange::Moved(path))
    }

    fn uncommitted(&self) -> &Removals {
        self.uncommitted.get_or_init(|| {
            let arguments = [&LIST_REMOVALS[..], &[self.head, "--"]].concat();
            let listing = self.project.diff_work_tree("diff-index", &arguments).unwrap_or_default();
            let mut removals = Removals::default();
            let mut fields = listing.split_terminator('\0');
            while let Some(status) = fields.next() {
                removals.add(status, &mut fields);
            }
            removals
        })
    }
}
