//! Reading a transcript of any size in pieces.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;

use jiff::Timestamp;
use rutter_core::event::{Moment, TimedEvent};

use super::turns::{Tracker, Turns};
use super::{BYTE_ORDER_MARK, compressed, read_error, size, with_turn_ends};
use crate::Error;

/// A longer line is skipped. Only a pasted file or an image is that long.
const MAX_LINE_BYTES: u64 = 16 << 20;

const BUFFER_BYTES: usize = 64 << 10;

/// A run of a transcript's events.
#[derive(Debug, Default)]
pub struct Piece {
    /// The events, the oldest first. There is at least one.
    pub events: Vec<TimedEvent>,
    /// Each branch that the transcript names here, with the time from which it was checked out.
    pub branches: Vec<(Timestamp, Option<String>)>,
}

/// Turns the lines of one host's transcripts into events.
pub(crate) trait LineReader {
    fn read_line(&mut self, line: &str);

    /// The events since the last call, without turn ends. A call whose result has not come yet is
    /// left for a later piece.
    fn take(&mut self) -> Piece;
}

/// Where the pieces of a transcript go.
pub struct Pieces<'a> {
    /// How many bytes of the file make one piece.
    pub bytes: usize,
    /// Whether to leave out the turns that the user took back, which takes a first pass over the file.
    pub skips_rewound: bool,
    /// Takes each piece, and says whether to read on.
    pub each: &'a mut dyn FnMut(Piece) -> ControlFlow<()>,
}

impl Pieces<'_> {
    /// Reads the file of JSON lines at `path`. A host that records its rewinds has a `tracker`.
    pub(crate) fn read(
        self,
        path: &Path,
        reader: impl LineReader,
        tracker: Option<Tracker<'_>>,
    ) -> Result<(), Error> {
        // A pipe has no size, and opening it would block.
        if size(path)? == 0 {
            return Ok(());
        }
        let read = || {
            let mut turns = Turns::default();
            if let Some(tracker) = tracker.filter(|_| self.skips_rewound) {
                // Damage ends this pass. The next one reports it, after what can still be read.
                for (number, line) in lines_of(path)?.map_while(Result::ok).enumerate() {
                    turns.add(number, line.trim_start_matches(BYTE_ORDER_MARK), tracker);
                }
            }
            let is_kept = turns.into_kept();
            let lines = lines_of(path)?.enumerate();
            let kept = lines.filter(|(number, line)| line.is_err() || is_kept(*number));
            self.read_lines(kept.map(|(_, line)| line), reader)
        };
        read().map_err(|source| read_error(path, source))
    }

    pub(crate) fn read_lines(
        mut self,
        lines: impl Iterator<Item = io::Result<String>>,
        mut reader: impl LineReader,
    ) -> io::Result<()> {
        let mut lines = lines.peekable();
        let mut piece = Piece::default();
        let mut bytes = 0;
        while let Some(line) = lines.next().transpose()? {
            reader.read_line(line.trim_start_matches(BYTE_ORDER_MARK));
            bytes += line.len();
            drop(line);
            let is_last = lines.peek().is_none();
            if bytes < self.bytes && !is_last {
                continue;
            }
            bytes = 0;
            let mut new = reader.take();
            piece.events.append(&mut new.events);
            piece.branches.append(&mut new.branches);
            if self.give(&mut piece, is_last).is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Passes on the events of `piece` with their turn ends, and leaves in it what has to wait.
    pub(crate) fn give(&mut self, piece: &mut Piece, is_last: bool) -> ControlFlow<()> {
        let mut events = with_turn_ends(std::mem::take(&mut piece.events));
        // Only the next event shows whether a remark ended its turn.
        if !is_last
            && events.pop_if(|last| matches!(last.event.moment, Moment::TurnEnd(_))).is_some()
        {
            piece.events.extend(events.pop());
        }
        if events.is_empty() {
            return ControlFlow::Continue(());
        }
        (self.each)(Piece { events, branches: std::mem::take(&mut piece.branches) })
    }
}

fn lines_of(path: &Path) -> io::Result<impl Iterator<Item = io::Result<String>>> {
    let mut file = BufReader::with_capacity(BUFFER_BYTES, compressed::open(path)?);
    Ok(std::iter::from_fn(move || next_line(&mut file).transpose()))
}

fn next_line(file: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    let length = file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    if length as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
        file.skip_until(b'\n')?;
        line = Vec::new();
    }
    let lossy =
        |error: std::string::FromUtf8Error| String::from_utf8_lossy(error.as_bytes()).into_owned();
    Ok((length > 0).then(|| String::from_utf8(line).unwrap_or_else(lossy)))
}
