//! Finding the records of a store whose commits or trees are damaged.

use std::collections::BTreeSet;

use data_encoding::HEXLOWER;

use super::objects::{Kind, Object, read_objects};
use super::recovery::LAST_WRITTEN_REF;
use super::{Notes, ObjectId, Owner, REF};
use crate::error::{Error, Result};

/// The mode of a tree's entry that is a tree itself.
const TREE_MODE: &[u8] = b"40000";

/// What can be found of a damaged store.
#[derive(Debug, Default)]
pub(super) struct Remains {
    /// The blobs that it lists, whether or not they can be read.
    pub(super) blobs: BTreeSet<ObjectId>,
    /// The commits and trees that cannot be read.
    pub(super) unreadable: BTreeSet<ObjectId>,
}

impl Notes {
    /// Whether every record can be read.
    pub(crate) fn is_sound(&self) -> Result<bool> {
        let read_all = || {
            let blobs = self.changes(None, self.tip()?.as_ref())?.added;
            Ok(self.records(&blobs)?.len() == blobs.len())
        };
        match read_all() {
            Err(Error::Git { .. } | Error::DamagedRef(_)) => Ok(false),
            result => result,
        }
    }

    /// The blobs of the store's records, found past any damage to its ref, commits and trees.
    pub(crate) fn find_blobs(&self) -> Result<BTreeSet<ObjectId>> {
        Ok(self.remains()?.blobs)
    }

    /// The records in those of `blobs` that can be read, without their final newline.
    pub(crate) fn texts(&self, blobs: &BTreeSet<ObjectId>) -> Result<BTreeSet<String>> {
        let lines = self.records(blobs)?.into_iter().map(|(_, mut text)| {
            text.truncate(text.trim_end_matches('\n').len());
            text
        });
        Ok(lines.filter(|line| !line.is_empty()).collect())
    }

    pub(super) fn remains(&self) -> Result<Remains> {
        if let Ok(all) = self.tip().and_then(|tip| self.changes(None, tip.as_ref())) {
            return Ok(Remains { blobs: all.added, ..Remains::default() });
        }
        // Earlier commits have most of the same records, in other trees.
        let mut commits: BTreeSet<_> = self.tip().ok().flatten().into_iter().collect();
        commits.extend([REF, LAST_WRITTEN_REF].into_iter().flat_map(|name| self.logged_tips(name)));
        let mut remains = self.walk(commits)?;
        if self.owner == Owner::Rutter {
            // In Rutter's own repository every blob is a record, even if no tree leads to it.
            let format = "--batch-check=%(objecttype) %(objectname)";
            let all = ["cat-file", "--batch-all-objects", format];
            let listing = self.git.run_until_failure(&all, &[])?;
            let blob_in = |line: &str| ObjectId::parse(line.strip_prefix("blob ")?);
            remains.blobs.extend(String::from_utf8_lossy(&listing).lines().filter_map(blob_in));
        }
        Ok(remains)
    }

    /// Follows `commits` to their blobs, one level of trees at a time.
    fn walk(&self, commits: BTreeSet<ObjectId>) -> Result<Remains> {
        let mut remains = Remains::default();
        let mut level = commits;
        while !level.is_empty() {
            let mut next = BTreeSet::new();
            for object in read_objects(&self.git, &level)? {
                level.remove(&object.id);
                match object.kind {
                    Kind::Commit => next.extend(tree_of(&object)),
                    Kind::Tree => {
                        for (id, is_tree) in entries(&object) {
                            if is_tree { &mut next } else { &mut remains.blobs }.insert(id);
                        }
                    }
                    Kind::Other => {}
                }
            }
            remains.unreadable.append(&mut level);
            level = next;
        }
        Ok(remains)
    }
}

fn tree_of(commit: &Object) -> Option<ObjectId> {
    let text = String::from_utf8_lossy(&commit.content);
    ObjectId::parse(text.lines().next()?.strip_prefix("tree ")?)
}

/// The id of each entry, and whether it is a tree. An entry is "MODE NAME", a zero and the raw id.
fn entries(tree: &Object) -> impl Iterator<Item = (ObjectId, bool)> {
    let id_bytes = tree.id.as_str().len() / 2;
    let mut rest = tree.content.as_slice();
    std::iter::from_fn(move || {
        let is_tree = rest.starts_with(TREE_MODE);
        let name_end = memchr::memchr(0, rest)?;
        let (id, after) = rest[name_end + 1..].split_at_checked(id_bytes)?;
        rest = after;
        Some((ObjectId(HEXLOWER.encode(id)), is_tree))
    })
}
