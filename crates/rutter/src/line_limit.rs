//! A reader that fails at a line which is too long, before all of that line is in memory.

use std::io::{self, Read};

use rutter_core::limits::MAX_RECORD_BYTES;

/// This holds the largest record, in UTF-16 too.
pub(crate) const MAX_LINE_BYTES: usize = 2 * MAX_RECORD_BYTES;

pub(crate) struct LineLimit<R> {
    reader: R,
    /// How much of the current line has been read.
    line_bytes: usize,
}

impl<R> LineLimit<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self { reader, line_bytes: 0 }
    }

    fn count(&mut self, bytes: &[u8]) -> io::Result<()> {
        for byte in bytes {
            self.line_bytes = if matches!(byte, b'\n' | b'\r') { 0 } else { self.line_bytes + 1 };
            if self.line_bytes > MAX_LINE_BYTES {
                let problem = format!("a line is longer than {MAX_LINE_BYTES} bytes");
                return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
            }
        }
        Ok(())
    }
}

impl<R: Read> Read for LineLimit<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.reader.read(buffer)?;
        self.count(&buffer[..size])?;
        Ok(size)
    }
}
