//! A transcript for tests, which is read in steps as a session's hooks read it.

use std::fs::OpenOptions;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;

use rutter_core::event::{Call, Event, Moment};
use serde_json::Value;
use tempfile::TempDir;

use crate::transcript::{Piece, Pieces, Range};
use crate::{Host, Protocol};

/// A timestamp for lines whose time does not matter.
pub(crate) const TIME: &str = "2026-01-01T00:00:00Z";

pub(crate) struct TranscriptFile {
    host: &'static dyn Protocol,
    dir: TempDir,
    /// The offset at which the last read ended.
    end: u64,
}

impl TranscriptFile {
    pub(crate) fn new(host: &'static dyn Protocol) -> Self {
        Self { host, dir: TempDir::new().unwrap(), end: 0 }
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.dir.path().join("transcript")
    }

    pub(crate) fn append_and_read(&mut self, lines: &[Value]) -> Vec<Event> {
        let mut file = OpenOptions::new().create(true).append(true).open(self.path()).unwrap();
        for line in lines {
            writeln!(file, "{line}").unwrap();
        }
        self.read_on()
    }

    /// Reads from where the last read ended.
    pub(crate) fn read_on(&mut self) -> Vec<Event> {
        let range = Range { from: self.end, ..Range::WHOLE };
        let transcript = self.host.read_transcript(&self.path(), range).unwrap();
        self.end = transcript.end;
        transcript.events.into_iter().map(|timed| timed.event).collect()
    }
}

pub(crate) fn calls(events: &[Event]) -> Vec<&Call> {
    let calls = events.iter().filter_map(|event| match &event.moment {
        Moment::Tool(call) => Some(call),
        _ => None,
    });
    calls.collect()
}

pub(crate) fn remarks(events: &[Event]) -> Vec<&str> {
    let remarks = events.iter().filter_map(|event| match &event.moment {
        Moment::Remark(text) => Some(text.as_str()),
        _ => None,
    });
    remarks.collect()
}

/// The prompts and remarks that `backfill` gets from a transcript of `lines`, with spaces between.
pub(crate) fn kept_words(host: &dyn Host, lines: &[Value]) -> String {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    for line in lines {
        writeln!(file, "{line}").unwrap();
    }
    let mut words = Vec::new();
    let each = &mut |piece: Piece| {
        words.extend(piece.events.into_iter().filter_map(|timed| match timed.event.moment {
            Moment::Prompt(prompt) => Some(prompt.typed),
            Moment::Remark(text) => Some(text),
            _ => None,
        }));
        ControlFlow::Continue(())
    };
    host.read_pieces(file.path(), Pieces { bytes: usize::MAX, skips_rewound: true, each }).unwrap();
    words.join(" ")
}
