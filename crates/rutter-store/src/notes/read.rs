//! Reading a store's tip and its records.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::{Notes, ObjectId, REF, read_blobs};
use crate::error::{Error, IoContext, Result};
use crate::files;

/// The column of an object's type in the output of `git ls-tree`.
const LS_TREE_TYPE: usize = 1;
/// The column of an object's id in the output of `git ls-tree`.
const LS_TREE_ID: usize = 2;
/// The columns of a file's old and new id in the output of `git diff-tree`.
const DIFF_TREE_OLD_ID: usize = 2;
const DIFF_TREE_NEW_ID: usize = 3;

/// How a store differs from an earlier state of it.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub(crate) added: BTreeSet<ObjectId>,
    /// Whether a record is gone, as after a purge or a reset of the ref.
    pub(crate) has_removals: bool,
}

impl Notes {
    /// The commit that the ref points at. Every hook asks this, so git is only started where the
    /// ref is not in a plain file.
    pub(crate) fn tip(&self) -> Result<Option<ObjectId>> {
        let dir = self.git.dir();
        let loose = files::read(&dir.join(REF))?;
        if let Some(tip) = ObjectId::parse(String::from_utf8_lossy(&loose).trim_end()) {
            return Ok(Some(tip));
        }
        if dir.join("reftable").is_dir() || loose.starts_with(b"ref:") {
            let listed = self.git.text(&["for-each-ref", "--format=%(objectname)", REF])?;
            return Ok(listed.try_into().ok());
        }
        if dir.join(REF).is_file() {
            return self.repair_ref(REF).map(Some);
        }
        let path = dir.join("packed-refs");
        File::open(&path).map_or(Ok(None), |file| packed_tip(file).io_context("read", &path))
    }

    /// Repairs a damaged ref by pointing it at the last commit in its reflog.
    pub(super) fn repair_ref(&self, name: &str) -> Result<ObjectId> {
        let path = self.git.dir().join(name);
        let tip = self.logged_tips(name).pop().ok_or_else(|| Error::DamagedRef(path.clone()))?;
        std::fs::write(&path, format!("{}\n", tip.0)).io_context("mend", &path)?;
        Ok(tip)
    }

    /// Whether the repository has `tip` and every object that is reachable from it.
    pub(super) fn has_all_objects(&self, tip: &ObjectId) -> bool {
        let walk = ["rev-list", "--objects", "--missing=print", "--quiet", &tip.0, "--"];
        self.git.text(&walk).is_ok_and(|missing| missing.is_empty())
    }

    /// The difference between two tips. Blobs are compared by id, so the trees' fanout is irrelevant.
    pub(crate) fn changes(
        &self,
        from: Option<&ObjectId>,
        to: Option<&ObjectId>,
    ) -> Result<Changes> {
        if let Some(added) = self.just_written_between(from, to) {
            return Ok(Changes { added, ..Changes::default() });
        }
        let id_in_column = |line: &str, column| {
            let field = line.split([' ', '\t']).nth(column)?;
            ObjectId::parse(field).filter(|id| !id.is_null())
        };
        Ok(match (from, to) {
            _ if from == to => Changes::default(),
            (_, None) => Changes { has_removals: true, ..Changes::default() },
            (None, Some(to)) => {
                let listing = self.git.text(&["ls-tree", "-r", "--full-tree", &to.0])?;
                let is_blob = |line: &&str| line.split(' ').nth(LS_TREE_TYPE) == Some("blob");
                let blobs = listing.lines().filter(is_blob);
                let added = blobs.filter_map(|line| id_in_column(line, LS_TREE_ID)).collect();
                Changes { added, has_removals: false }
            }
            (Some(from), Some(to)) => {
                let listing =
                    self.git.text(&["diff-tree", "-r", "--no-renames", &from.0, &to.0])?;
                let ids = |column| -> BTreeSet<_> {
                    listing.lines().filter_map(|line| id_in_column(line, column)).collect()
                };
                let before = ids(DIFF_TREE_OLD_ID);
                let after = ids(DIFF_TREE_NEW_ID);
                Changes { added: &after - &before, has_removals: !before.is_subset(&after) }
            }
        })
    }

    /// The text of those of `blobs` that can be read. It is empty for one that is not UTF-8.
    pub(crate) fn records(&self, blobs: &BTreeSet<ObjectId>) -> Result<Vec<(ObjectId, String)>> {
        if let Some(records) = self.take_just_written(blobs) {
            return Ok(records);
        }
        let found = read_blobs(&self.git, blobs)?;
        Ok(found.into_iter().map(|(id, text)| (id, text.unwrap_or_default())).collect())
    }
}

/// The tip of the store in `dir`, read without starting git or repairing anything. This is safe
/// for a store that is not trusted yet.
pub(crate) fn tip_from_files(dir: &Path) -> Option<ObjectId> {
    let loose = dir.join(REF);
    if loose.is_file() {
        return ObjectId::parse(std::fs::read_to_string(loose).ok()?.trim_end());
    }
    let packed = Some(dir.join("packed-refs")).filter(|path| path.is_file())?;
    packed_tip(File::open(packed).ok()?).ok()?
}

/// Finds the ref in `packed-refs` by binary search. Git keeps that file sorted, and it can hold a
/// hundred thousand refs.
fn packed_tip(mut file: File) -> std::io::Result<Option<ObjectId>> {
    /// A range of this many bytes is scanned instead of being halved again.
    const WINDOW: u64 = 8192;
    /// This many bytes are enough to hold a whole line, wherever they start.
    const PROBE_BYTES: u64 = 1024;
    let mut low = 0;
    let mut high = file.metadata()?.len();
    let mut refs_after = |offset: u64, length: u64| -> std::io::Result<Vec<(String, String)>> {
        file.seek(SeekFrom::Start(offset))?;
        let lines = BufReader::new((&file).take(length)).split(b'\n');
        let whole_lines = lines.map_while(Result::ok).skip(usize::from(offset > 0));
        let split = |line: Vec<u8>| {
            let line = String::from_utf8_lossy(&line);
            line.split_once(' ').map(|(id, name)| (name.to_owned(), id.to_owned()))
        };
        Ok(whole_lines.filter_map(split).collect())
    };
    while high - low > WINDOW {
        let middle = low.midpoint(high);
        match refs_after(middle, PROBE_BYTES)?.first() {
            Some((name, _)) if name.as_str() < REF => low = middle,
            _ => high = middle,
        }
    }
    let found = refs_after(low, 2 * WINDOW)?.into_iter().find(|(name, _)| name == REF);
    Ok(found.and_then(|(_, id)| id.try_into().ok()))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_ref_is_found_anywhere_among_packed_refs() {
        let ours = "a".repeat(40);
        let theirs = "b".repeat(40);
        for (branches, tags) in [(0, 0), (0, 3000), (3000, 0), (137, 2500), (2500, 139)] {
            for present in [true, false] {
                let mut file = tempfile::tempfile().unwrap();
                let mut lines = vec!["# pack-refs with: peeled fully-peeled sorted ".to_owned()];
                lines.extend((0..branches).map(|n| format!("{theirs} refs/heads/{n:05}")));
                if present {
                    lines.push(format!("{ours} {REF}"));
                }
                lines.extend((0..tags).map(|n| format!("{theirs} refs/tags/{n:05}\n^{theirs}")));
                writeln!(file, "{}", lines.join("\n")).unwrap();
                let expected = present.then(|| ObjectId(ours.clone()));
                assert_eq!(packed_tip(file).unwrap(), expected, "{branches} and {tags}");
            }
        }
    }
}
