//! Deleting purged records from the objects of the project's own repository.
//!
//! `git gc --prune=now` would also delete unreachable objects that the user still wants, such as a
//! dropped stash. So exactly the purged blobs are taken out, and every other object stays.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Notes, ObjectId};
use crate::error::{IoContext, Result};
use crate::files;

/// The files beside a pack that tell git how to treat it, and that its replacement needs too.
const PACK_MARKERS: [&str; 2] = ["keep", "promisor"];

impl Notes {
    /// Deletes those of `blobs` that nothing in the repository leads to any more. One that a ref of
    /// the user's still reaches has to stay, or the repository would be corrupt.
    pub(super) fn erase_blobs(&self, blobs: &BTreeSet<ObjectId>) -> Result<()> {
        if blobs.is_empty() {
            return Ok(());
        }
        let walk = "rev-list --objects --no-object-names --all --reflog --indexed-objects \
            --missing=allow-any";
        let reachable = self.git.text(&walk.split(' ').collect::<Vec<_>>())?;
        let mut unwanted: BTreeSet<_> = blobs.iter().map(ObjectId::as_str).collect();
        for id in reachable.lines() {
            unwanted.remove(id);
        }
        for blob in blobs.iter().filter(|blob| unwanted.contains(blob.as_str())) {
            files::remove(&self.loose_object(blob))?;
        }
        let indexes: Vec<_> = files::list(&self.pack_dir())
            .filter(|path| path.extension().is_some_and(|extension| extension == "idx"))
            .collect();
        indexes.iter().try_for_each(|index| self.repack_without(index, &unwanted))
    }

    /// The file that holds `id`, unless it is in a pack.
    pub(super) fn loose_object(&self, ObjectId(id): &ObjectId) -> PathBuf {
        self.git.dir().join("objects").join(&id[..2]).join(&id[2..])
    }

    /// Replaces the pack of `index` with one that lacks the `unwanted` objects, if it has any.
    fn repack_without(&self, index: &Path, unwanted: &BTreeSet<&str>) -> Result<()> {
        let listing = self.git.run(&["show-index"], &files::read(index)?)?;
        let listing = String::from_utf8_lossy(&listing);
        // Each line has an object's offset, its id and a checksum.
        let ids = listing.lines().filter_map(|line| line.split(' ').nth(1));
        let (dropped, kept): (Vec<_>, Vec<_>) = ids.partition(|id| unwanted.contains(id));
        if dropped.is_empty() {
            return Ok(());
        }
        if !kept.is_empty() {
            self.write_pack(&kept, index)?;
        }
        // Git finds a pack by its index, so that goes first. The index over all packs is a cache.
        files::remove(index)?;
        for path in files::list(&self.pack_dir()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if path.file_stem() == index.file_stem() || name.starts_with("multi-pack-index") {
                files::remove(&path)?;
            }
        }
        Ok(())
    }

    fn write_pack(&self, ids: &[&str], old_index: &Path) -> Result<()> {
        let base = self.pack_dir().join("pack").to_string_lossy().into_owned();
        let request = ids.join("\n") + "\n";
        let pack = ["pack-objects", "--quiet", "--delta-base-offset", &base];
        let names = self.git.run(&pack, request.as_bytes())?;
        for name in String::from_utf8_lossy(&names).lines() {
            for marker in PACK_MARKERS {
                let old = old_index.with_extension(marker);
                if old.exists() {
                    std::fs::copy(&old, format!("{base}-{name}.{marker}"))
                        .io_context("copy", &old)?;
                }
            }
        }
        Ok(())
    }

    fn pack_dir(&self) -> PathBuf {
        self.git.dir().join("objects/pack")
    }
}
