//! A tantivy directory that reads from the disk and writes to memory.
//!
//! To change one memory, tantivy writes a segment, merges it into another and deletes it again. It
//! rewrites its list of files for each of those files, and waits for the disk every time. Here only
//! the result reaches the disk.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    FileHandle, MmapDirectory, RamDirectory, WatchCallback, WatchHandle, WritePtr,
};
use tantivy::{Directory, IndexMeta, TantivyError};

use crate::atomic::{Fsync, write_atomically};
use crate::error::{IoContext, Result};
use crate::files;

/// Tantivy's list of its files.
const FILE_LIST: &str = ".managed.json";

/// Tantivy's list of the segments. Replacing it is what commits a change.
const SEGMENT_LIST: &str = "meta.json";

/// A file up to this size is not waited for. If a power cut takes it, the index does not open and is
/// rebuilt. A larger file could keep its footer and lose a part that only a later search reads.
const MAX_UNSYNCED_BYTES: usize = 256 << 10;

#[derive(Debug, Clone)]
pub(super) struct Overlay {
    dir: PathBuf,
    disk: MmapDirectory,
    memory: RamDirectory,
}

impl Overlay {
    pub(super) fn over(dir: &Path) -> tantivy::Result<Self> {
        let disk = MmapDirectory::open(dir)?;
        Ok(Self { dir: dir.to_owned(), disk, memory: RamDirectory::create() })
    }

    /// The part that takes the writes. It is empty at first.
    pub(super) fn memory(&self) -> RamDirectory {
        self.memory.clone()
    }

    /// Makes the index on the disk what `meta` describes. The caller holds the index's lock.
    pub(super) fn save(&self, meta: &IndexMeta) -> Result<()> {
        let mut in_use = meta.list_segment_files();
        in_use.retain(|name| self.exists(name).unwrap_or_default());
        for name in in_use.iter().filter(|name| self.is_in_memory(name)) {
            let path = self.dir.join(name);
            let contents = self.atomic_read(name).map_err(TantivyError::from)?;
            write_segment_file(&path, &contents).io_context("write", &path)?;
        }
        self.replace(FILE_LIST, &in_use)?;
        self.replace(SEGMENT_LIST, meta)?;
        // This also removes what a killed process left. Windows refuses to remove a file that a
        // reader has open, so that one waits for the next time.
        for path in files::list(&self.dir) {
            let name = Path::new(path.file_name().unwrap_or_default());
            if !in_use.contains(name) && name != FILE_LIST && name != SEGMENT_LIST {
                let _ = fs::remove_file(&path);
            }
        }
        Ok(())
    }

    fn replace(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.dir.join(name);
        let json = serde_json::to_vec(value).expect("tantivy's lists are plain data");
        write_atomically(&path, &json, Fsync::No).io_context("write", &path)
    }

    fn is_in_memory(&self, name: &Path) -> bool {
        self.memory.exists(name).unwrap_or_default()
    }

    fn layer_with(&self, name: &Path) -> &dyn Directory {
        if self.is_in_memory(name) { &self.memory } else { &self.disk }
    }
}

fn write_segment_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(contents)?;
    if contents.len() > MAX_UNSYNCED_BYTES {
        file.sync_data()?;
    }
    Ok(())
}

impl Directory for Overlay {
    fn get_file_handle(&self, name: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        self.layer_with(name).get_file_handle(name)
    }

    fn exists(&self, name: &Path) -> Result<bool, OpenReadError> {
        self.layer_with(name).exists(name)
    }

    fn atomic_read(&self, name: &Path) -> Result<Vec<u8>, OpenReadError> {
        self.layer_with(name).atomic_read(name)
    }

    fn open_write(&self, name: &Path) -> Result<WritePtr, OpenWriteError> {
        self.memory.open_write(name)
    }

    fn atomic_write(&self, name: &Path, contents: &[u8]) -> io::Result<()> {
        self.memory.atomic_write(name, contents)
    }

    /// Readers still need the files on the disk, so those stay until [`Self::save`].
    fn delete(&self, name: &Path) -> Result<(), DeleteError> {
        if self.is_in_memory(name) { self.memory.delete(name) } else { Ok(()) }
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}
