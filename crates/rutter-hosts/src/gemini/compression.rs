//! Noticing that Gemini has compressed its context, which no hook reports.
//!
//! The client then appends a summary in the user's name, a fixed answer to it, and a copy of each
//! message that it kept.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use crate::transcript;

/// The end of that answer's line. Its quotes are not escaped, so no text in a message can pass for it.
pub(super) const ANSWER: &str =
    r#""type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]"#;

/// How much of a transcript's end is searched. The copies of the kept messages must fit into it.
const RECENT_BYTES: u64 = 2 << 20;

/// The offset of the latest compression in the transcript at `path`, if that was recent.
pub(super) fn latest(path: &Path) -> Option<u64> {
    // A pipe has no size, and opening it would block.
    let size = transcript::size(path).ok().filter(|size| *size > 0)?;
    let mut file = File::open(path).ok()?;
    let start = file.seek(SeekFrom::Start(size.saturating_sub(RECENT_BYTES))).ok()?;
    let mut recent = Vec::with_capacity(usize::try_from(size - start).ok()?);
    file.take(RECENT_BYTES).read_to_end(&mut recent).ok()?;
    Some(start + memchr::memmem::find_iter(&recent, ANSWER).last()? as u64)
}
