//! What a work tree has checked out, and how its branch has moved on from a commit.

use std::collections::BTreeSet;
use std::fs;

use jiff::Timestamp;
use rutter_core::handoff::Since;
use rutter_core::session::Head;

use crate::notes::ObjectId;
use crate::project::Project;

/// How many new commits are listed.
const MAX_COMMITS: usize = 10;

/// What `HEAD` names in a reftable repository, whose refs only git reads.
const REFTABLE_BRANCH: &str = ".invalid";

impl Project {
    /// What is checked out. Every hook asks, so the commit of a packed ref is left unknown.
    pub fn head(&self) -> Head {
        let worktree = Head::worktree_at(self.root());
        let Some((git, common_dir)) = self.git().zip(self.team_store()) else {
            return Head { worktree, branch: None, commit: None };
        };
        let id_in = |text: &str| ObjectId::parse(text.trim_end()).map(|id| id.as_str().to_owned());
        let head = fs::read_to_string(git.dir().join("HEAD")).unwrap_or_default();
        let (branch, commit) = match head.trim_end().strip_prefix("ref: refs/heads/") {
            Some(REFTABLE_BRANCH) => {
                let branch = git.text(&["branch", "--show-current"]).ok();
                (branch.filter(|name| !name.is_empty()), None)
            }
            Some(branch) => {
                let loose = fs::read_to_string(common_dir.join("refs/heads").join(branch));
                (Some(branch.to_owned()), id_in(&loose.unwrap_or_default()))
            }
            None => (None, id_in(&head)),
        };
        Head { worktree, branch, commit }
    }

    /// The commits that the branch of `head` has gained since `at`, when it was as `head` says.
    pub fn commits_since(&self, head: &Head, at: Timestamp) -> Since {
        let Some(git) = self.git() else { return Since::default() };
        let tip = tip_of(head);
        let commit = head.commit.as_deref().and_then(ObjectId::parse);
        let is_rewritten = commit.as_ref().is_some_and(|commit| {
            git.text(&["merge-base", "--is-ancestor", commit.as_str(), &tip]).is_err()
        });
        let start = match commit.filter(|_| !is_rewritten) {
            Some(commit) => format!("^{}", commit.as_str()),
            None => format!("--max-age={}", at.as_second() + 1),
        };
        let count = format!("--max-count={}", MAX_COMMITS + 1);
        // Unlike `git log`, this runs no program that the repository's configuration names.
        let listing = git.text(&["rev-list", "--oneline", &count, &start, &tip, "--"]);
        let mut commits: Vec<_> = listing.unwrap_or_default().lines().map(str::to_owned).collect();
        let has_more_commits = commits.len() > MAX_COMMITS;
        commits.truncate(MAX_COMMITS);
        Since { commits, has_more_commits, is_rewritten, files: Vec::new() }
    }

    /// The files that differ between the commit of `head` and the tip of its branch.
    pub fn files_committed_since(&self, head: &Head) -> BTreeSet<String> {
        let listing = || {
            let commit = ObjectId::parse(head.commit.as_deref()?)?;
            let options = ["diff-tree", "-r", "--name-only", "-z"];
            self.git()?.text(&[&options[..], &[commit.as_str(), &tip_of(head), "--"]].concat()).ok()
        };
        paths_in(listing())
    }

    /// The files of the work tree that git does not ignore and that may differ from `commit`.
    pub fn files_differing_from(&self, commit: Option<&str>) -> BTreeSet<String> {
        let commit = commit.and_then(ObjectId::parse);
        let base = commit.as_ref().map_or("HEAD", |commit| commit.as_str());
        let mut files =
            paths_in(self.diff_work_tree("diff-index", &["--name-only", "-z", base, "--"]));
        let untracked = ["ls-files", "-z", "--others", "--exclude-standard"];
        files.extend(paths_in(self.git().and_then(|git| git.text(&untracked).ok())));
        files
    }

    /// When the file at `path` was last written. For one that is gone, its folder's time stands in.
    pub fn modified(&self, path: &str) -> Option<Timestamp> {
        let file = self.root().join(path);
        let metadata = file.ancestors().find_map(|path| path.symlink_metadata().ok())?;
        metadata.modified().ok()?.try_into().ok()
    }
}

fn tip_of(head: &Head) -> String {
    head.branch.as_ref().map_or_else(|| "HEAD".to_owned(), |name| format!("refs/heads/{name}"))
}

fn paths_in(listing: Option<String>) -> BTreeSet<String> {
    let listing = listing.unwrap_or_default();
    listing.split('\0').filter(|path| !path.is_empty()).map(str::to_owned).collect()
}
