//! Reading a store's tip and its records.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::{Notes, ObjectId, REF};
use crate::error::{Doing, Error, Result};
use crate::files;
use crate::git::Git;

/// How a store differs from an earlier state of it.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub(crate) added: BTreeSet<ObjectId>,
    /// Whether a record is gone, as after a purge or a reset of the ref.
    pub(crate) lost_any: bool,
}

impl Notes {
    /// The commit that the ref points at. Every hook asks this, so git is only started where the
    /// ref is not in a plain file.
    pub(crate) fn tip(&self) -> Result<Option<ObjectId>> {
        let dir = self.git.dir();
        let loose = files::read(&dir.join(REF))?;
        if let Ok(tip) = String::from_utf8_lossy(&loose).trim_end().to_owned().try_into() {
            return Ok(Some(tip));
        }
        if dir.join("reftable").is_dir() || loose.starts_with(b"ref:") {
            let listed = self.git.text(&["for-each-ref", "--format=%(objectname)", REF])?;
            return Ok(listed.try_into().ok());
        }
        if dir.join(REF).is_file() {
            return self.mend_ref(REF).map(Some);
        }
        let path = dir.join("packed-refs");
        File::open(&path).map_or(Ok(None), |file| packed_tip(file).doing("read", &path))
    }

    /// Puts the last tip that the ref's log names in place of a damaged ref.
    pub(super) fn mend_ref(&self, name: &str) -> Result<ObjectId> {
        let (path, log) =
            (self.git.dir().join(name), files::read(&self.git.dir().join("logs").join(name))?);
        let log = String::from_utf8_lossy(&log);
        let last = log
            .lines()
            .rev()
            .find_map(|line| ObjectId::try_from(line.split(' ').nth(1)?.to_owned()).ok());
        let tip = last.ok_or_else(|| Error::DamagedRef(path.clone()))?;
        std::fs::write(&path, format!("{}\n", tip.0)).doing("mend", &path)?;
        Ok(tip)
    }

    /// Whether the repository has `tip` and all that it leads to.
    pub(super) fn is_whole(&self, tip: &ObjectId) -> bool {
        let walk = ["rev-list", "--objects", "--missing=print", "--quiet", &tip.0, "--"];
        self.git.text(&walk).is_ok_and(|missing| missing.is_empty())
    }

    /// What happened between two tips, whatever fanout their trees have.
    pub(crate) fn changes(
        &self,
        from: Option<&ObjectId>,
        to: Option<&ObjectId>,
    ) -> Result<Changes> {
        let column = |line: &str, index| {
            ObjectId::try_from(line.split([' ', '\t']).nth(index)?.to_owned())
                .ok()
                .filter(|id| id.0.bytes().any(|digit| digit != b'0'))
        };
        Ok(match (from, to) {
            _ if from == to => Changes::default(),
            (_, None) => Changes { lost_any: true, ..Changes::default() },
            (None, Some(to)) => {
                let listing = self.git.text(&["ls-tree", "-r", "--full-tree", &to.0])?;
                let blobs = listing.lines().filter(|line| line.split(' ').nth(1) == Some("blob"));
                let added = blobs.filter_map(|line| column(line, 2)).collect();
                Changes { added, lost_any: false }
            }
            (Some(from), Some(to)) => {
                let listing =
                    self.git.text(&["diff-tree", "-r", "--no-renames", &from.0, &to.0])?;
                let side = |index| -> BTreeSet<_> {
                    listing.lines().filter_map(|line| column(line, index)).collect()
                };
                let (before, after) = (side(2), side(3));
                Changes { added: &after - &before, lost_any: !before.is_subset(&after) }
            }
        })
    }

    /// The text of those of `blobs` that the store has. It is empty for one that is not UTF-8.
    pub(crate) fn records(&self, blobs: &BTreeSet<ObjectId>) -> Result<Vec<(ObjectId, String)>> {
        let found = texts(&self.git, blobs)?;
        Ok(found.into_iter().map(|(id, text)| (id, text.unwrap_or_default())).collect())
    }
}

/// The tip of the store in `dir`, read without starting git or repairing anything. This is safe
/// for a store that is not trusted yet.
pub(crate) fn tip_from_files(dir: &Path) -> Option<ObjectId> {
    let loose = dir.join(REF);
    if loose.is_file() {
        return std::fs::read_to_string(loose).ok()?.trim_end().to_owned().try_into().ok();
    }
    let packed = Some(dir.join("packed-refs")).filter(|path| path.is_file())?;
    packed_tip(File::open(packed).ok()?).ok()?
}

/// Those of `blobs` that the repository has, each with its text if it is UTF-8.
pub(crate) fn texts(
    git: &Git,
    blobs: &BTreeSet<ObjectId>,
) -> Result<Vec<(ObjectId, Option<String>)>> {
    if blobs.is_empty() {
        return Ok(Vec::new());
    }
    let request: String = blobs.iter().flat_map(|blob| [&blob.0, "\n"]).collect();
    let output = git.run(&["cat-file", "--batch", "--buffer"], request.as_bytes())?;
    let (mut rest, mut texts) = (output.as_slice(), Vec::new());
    while let Some(end) = memchr::memchr(b'\n', rest) {
        let header = String::from_utf8_lossy(&rest[..end]);
        rest = &rest[end + 1..];
        // "<id> missing" has no size and no content.
        let size = header.rsplit(' ').next().and_then(|size| size.parse::<usize>().ok());
        if let Some((content, after)) = size.and_then(|size| rest.split_at_checked(size)) {
            let id = header.split(' ').next().and_then(|id| id.to_owned().try_into().ok());
            texts.extend(id.map(|id| (id, str::from_utf8(content).ok().map(str::to_owned))));
            rest = after.get(1..).unwrap_or_default();
        }
    }
    Ok(texts)
}

/// Finds the ref in `packed-refs`, which git keeps sorted and which can hold a hundred thousand.
fn packed_tip(mut file: File) -> std::io::Result<Option<ObjectId>> {
    const WINDOW: u64 = 8192;
    let (mut low, mut high) = (0, file.metadata()?.len());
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
        match refs_after(middle, 1024)?.first() {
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
        let (ours, theirs) = ("a".repeat(40), "b".repeat(40));
        for (branches, tags) in [(0, 0), (0, 3000), (3000, 0), (137, 2500), (2500, 139)] {
            for present in [true, false] {
                let mut file = tempfile::tempfile().unwrap();
                let mut lines = vec!["# pack-refs with: peeled fully-peeled sorted ".to_owned()];
                lines.extend((0..branches).map(|n| format!("{theirs} refs/heads/{n:05}")));
                lines.extend(present.then(|| format!("{ours} {REF}")));
                lines.extend((0..tags).map(|n| format!("{theirs} refs/tags/{n:05}\n^{theirs}")));
                writeln!(file, "{}", lines.join("\n")).unwrap();
                let expected = present.then(|| ObjectId(ours.clone()));
                assert_eq!(packed_tip(file).unwrap(), expected, "{branches} and {tags}");
            }
        }
    }
}
