//! Reading a transcript that Codex has compressed with Zstandard, as it does with old ones.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

pub(super) const EXTENSION: &str = "zst";

/// Opens the text of the file at `path`, whether it is compressed or not.
pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    if path.extension() != Some(EXTENSION.as_ref()) {
        return Ok(Box::new(file));
    }
    Ok(Box::new(Frames(Some(frame(BufReader::new(file))?))))
}

type Frame = StreamingDecoder<BufReader<File>, FrameDecoder>;

fn frame(file: BufReader<File>) -> io::Result<Frame> {
    StreamingDecoder::new(file).map_err(io::Error::other)
}

/// The library reads one frame, and a file that was appended to has several.
struct Frames(Option<Frame>);

impl Read for Frames {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(current) = &mut self.0 {
            let length = current.read(buffer)?;
            if length > 0 || buffer.is_empty() || current.get_mut().fill_buf()?.is_empty() {
                return Ok(length);
            }
            self.0 = self.0.take().map(|ended| frame(ended.into_inner())).transpose()?;
        }
        Ok(0)
    }
}
