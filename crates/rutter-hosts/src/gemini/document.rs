//! Reading the one JSON document of an older client a message at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde::Deserialize;
use serde_json::Deserializer;
use serde_json::value::RawValue;

/// The fields before the messages take a few hundred bytes.
const MAX_HEADER_BYTES: u64 = 64 << 10;

const MESSAGES: &[u8] = b"\"messages\"";

pub(super) struct Document {
    /// The document up to its messages, completed as JSON.
    pub(super) header: String,
    /// Stands at the first message.
    file: BufReader<File>,
}

impl Document {
    /// Opens the file at `path`, unless its start has no list of messages.
    pub(super) fn open(path: &Path) -> io::Result<Option<Self>> {
        let mut file = BufReader::new(File::open(path)?);
        let mut start = Vec::new();
        file.by_ref().take(MAX_HEADER_BYTES).read_to_end(&mut start)?;
        let field = start.windows(MESSAGES.len()).position(|bytes| bytes == MESSAGES);
        let list =
            field.and_then(|at| Some(at + start[at..].iter().position(|&byte| byte == b'[')?));
        let Some(list) = list else { return Ok(None) };
        file.seek(SeekFrom::Start(list as u64 + 1))?;
        let header = String::from_utf8_lossy(&start[..=list]);
        Ok(Some(Self { header: format!("{}]}}", header.trim_start_matches('\u{feff}')), file }))
    }

    /// The JSON of each message, up to the end of the list or the first that is broken.
    pub(super) fn messages(mut self) -> impl Iterator<Item = io::Result<String>> {
        std::iter::from_fn(move || {
            let message =
                Box::<RawValue>::deserialize(&mut Deserializer::from_reader(&mut self.file));
            match message {
                Ok(message) => Some(self.file.skip_until(b',').map(|_| message.get().to_owned())),
                Err(error) => error.is_io().then(|| Err(error.into())),
            }
        })
    }
}
