//! Reading the text that a command is given.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rutter_core::limits::MAX_BODY_BYTES;

use crate::error::{Error, Result};
use crate::line_limit::LineLimit;

const MAX_EXPORT_BYTES: u64 = 1 << 30;

/// Text can be longer than the body that it becomes, because of UTF-16 and line endings. Text that
/// is longer than this cannot fit.
const MAX_RAW_BODY_BYTES: u64 = 4 * MAX_BODY_BYTES as u64;

/// The text of an export, in the file at `path` or on standard input for `-`.
pub(super) fn export(path: &Path) -> Result<String> {
    read(path, MAX_EXPORT_BYTES)
}

/// The value of `--body`, where `-` stands for standard input.
pub(super) fn body(value: String) -> Result<String> {
    if value == "-" { draft(value.as_ref()) } else { Ok(value) }
}

/// The text for one memory, in the file at `path` or on standard input for `-`.
pub(super) fn draft(path: &Path) -> Result<String> {
    read(path, MAX_RAW_BODY_BYTES).map_err(|error| match error {
        Error::TooLarge { .. } => {
            Error::TooLarge { name: "the body".into(), limit: MAX_BODY_BYTES as u64 }
        }
        other => other,
    })
}

/// Reads no more than `limit` bytes, and returns them as text without a byte-order mark.
fn read(path: &Path, limit: u64) -> Result<String> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "standard input".to_owned() } else { path.display().to_string() };
    let mut bytes = Vec::new();
    let mut read =
        |source: &mut dyn Read| LineLimit::new(source.take(limit + 1)).read_to_end(&mut bytes);
    let size = if is_stdin {
        read(&mut io::stdin())
    } else {
        File::open(path).and_then(|mut file| read(&mut file))
    };
    if size.map_err(Error::io(format!("read {name}")))? as u64 > limit {
        return Err(Error::TooLarge { name, limit });
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (text, _, true) => {
            let line = text.lines().take_while(|line| !line.contains('\u{fffd}')).count() + 1;
            Err(Error::Encoding { name, line })
        }
    }
}
