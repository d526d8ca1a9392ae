//! One store: a notes ref in which each record is a note on its own blob.

mod erase;
mod merge;
mod object_format;
mod objects;
mod preview;
mod read;
mod recovery;
mod remote;
mod repair;
mod salvage;
mod settled;
mod signature;
mod sync;
mod write;

use std::cell::RefCell;
use std::path::PathBuf;

use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::git::Git;

pub(crate) use objects::read_blobs;
pub use preview::SyncState;
pub(crate) use read::{Changes, tip_from_files};
pub use sync::{Skipped, Synced};

/// The ref of every store.
pub(crate) const REF: &str = "refs/notes/rutter/memories";

const SHA1_HEX_DIGITS: usize = 40;
const SHA256_HEX_DIGITS: usize = 64;

/// A git object id, in hex.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ObjectId(String);

impl ObjectId {
    /// The id that no object has.
    pub(crate) fn null() -> Self {
        Self("0".repeat(SHA1_HEX_DIGITS))
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::try_from(text.to_owned()).ok()
    }

    /// The id of a blob with `contents`, in a repository that uses SHA-256 or else SHA-1.
    fn of_blob(contents: &[u8], is_sha256: bool) -> Self {
        fn hash<H: Digest>(contents: &[u8]) -> String {
            let header = format!("blob {}\0", contents.len());
            HEXLOWER.encode(&H::new().chain_update(header).chain_update(contents).finalize())
        }
        Self(if is_sha256 { hash::<Sha256>(contents) } else { hash::<Sha1>(contents) })
    }

    pub(crate) fn is_id_of_blob(&self, contents: &[u8]) -> bool {
        *self == Self::of_blob(contents, self.is_sha256())
    }

    fn is_sha256(&self) -> bool {
        self.0.len() == SHA256_HEX_DIGITS
    }

    fn is_null(&self) -> bool {
        self.0.bytes().all(|digit| digit == b'0')
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ObjectId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let has_id_length = matches!(text.len(), SHA1_HEX_DIGITS | SHA256_HEX_DIGITS);
        let is_id = has_id_length && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id.then_some(Self(text)).ok_or("not an object id")
    }
}

/// Whose repository a store is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    /// Rutter creates the repository and collects its garbage.
    Rutter,
    /// The repository is the project's own, so the user's git changes it too.
    Project,
}

/// The notes ref in one repository, with the lock file that Rutter's writers take.
#[derive(Debug, Clone)]
pub(crate) struct Notes {
    git: Git,
    owner: Owner,
    lock: PathBuf,
    /// Whether its commits can reach a remote.
    is_pushed: bool,
    last_write: RefCell<Option<write::LastWrite>>,
}

impl Notes {
    pub(crate) fn new(repository: impl Into<PathBuf>, owner: Owner, lock: PathBuf) -> Self {
        Self {
            git: Git::at(repository),
            owner,
            lock,
            is_pushed: true,
            last_write: RefCell::default(),
        }
    }

    /// The same store, for commits that never leave this machine.
    pub(crate) fn never_pushed(self) -> Self {
        Self { is_pushed: false, ..self }
    }

    pub(crate) fn git(&self) -> &Git {
        &self.git
    }
}
