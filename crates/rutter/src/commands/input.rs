//! Reading the text that a command is given.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::error::{Error, Result};

const MAX_BYTES: u64 = 1 << 30;

/// The text of the file at `path`, or of standard input for `-`, without a byte-order mark.
pub(super) fn read(path: &Path) -> Result<String> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "standard input".to_owned() } else { path.display().to_string() };
    let mut bytes = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(MAX_BYTES + 1).read_to_end(&mut bytes);
    let size = if is_stdin {
        read(&mut io::stdin())
    } else {
        File::open(path).and_then(|mut file| read(&mut file))
    };
    if size.map_err(Error::io(format!("read {name}")))? as u64 > MAX_BYTES {
        return Err(Error::TooLarge { name, limit: MAX_BYTES });
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (text, _, true) => {
            let line = text.lines().take_while(|line| !line.contains('\u{fffd}')).count() + 1;
            Err(Error::Encoding { name, line })
        }
    }
}

/// The value of `--body`, where `-` stands for standard input.
pub(super) fn body(value: String) -> Result<String> {
    if value == "-" { read(value.as_ref()) } else { Ok(value) }
}
