//! The static token table, by which texts get a meaning without a neural network being run.
//!
//! The prepared file is a [`Header`] on one line, the vocabulary as a finite-state transducer, and a
//! row for each token: its scale as an `f32`, then a signed byte for each dimension. It is mapped,
//! so a hook pays only for the rows of its own words.

mod prepare;

use std::path::{Path, PathBuf};

use fst::raw::{Fst, Output};
use rutter_core::recall::terms;
use rutter_core::recall::vector::{self, Vector};
use serde::{Deserialize, Serialize};
use tantivy::Directory;
use tantivy::directory::{MmapDirectory, OwnedBytes};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use prepare::prepare;

/// The name changes with the layout.
const FILE_NAME: &str = "model-1.bin";

/// What a text is about shows in its opening.
const MAX_WORDS: usize = 128;

#[derive(Debug, Serialize, Deserialize)]
struct Header {
    /// A digest of the weights, with which every vector made from them is tagged.
    tag: String,
    dimensions: usize,
    tokens: usize,
    vocabulary_bytes: usize,
}

/// A prepared token table.
pub struct Model {
    header: Header,
    vocabulary: Fst<OwnedBytes>,
    rows: OwnedBytes,
}

impl Model {
    /// Where the model is kept in Rutter's cache folder.
    pub(crate) fn path(cache_dir: &Path) -> PathBuf {
        cache_dir.join(FILE_NAME)
    }

    /// The model in Rutter's cache folder, if a whole one is there.
    pub fn open(cache_dir: &Path) -> Option<Self> {
        let file = MmapDirectory::open(cache_dir).ok()?.open_read(FILE_NAME.as_ref()).ok()?;
        let bytes = file.read_bytes().ok()?;
        let start = memchr::memchr(b'\n', &bytes)? + 1;
        let header: Header = serde_json::from_slice(&bytes[..start]).ok()?;
        if bytes.len() != start + header.vocabulary_bytes + header.tokens * (header.dimensions + 4)
        {
            return None;
        }
        let (vocabulary, rows) = bytes.split(start).1.split(header.vocabulary_bytes);
        Some(Self { vocabulary: Fst::new(vocabulary).ok()?, rows, header })
    }

    /// What tells its vectors from another model's.
    pub fn tag(&self) -> &str {
        &self.header.tag
    }

    /// The mean of the rows of `text`'s words, each word weighed by `weight` of its search term.
    pub fn embed(&self, text: &str, weight: impl Fn(&str) -> f32) -> Option<Vector> {
        let mut sum = vec![0.0; self.header.dimensions];
        for word in terms::words(text).take(MAX_WORDS) {
            let plain: String =
                word.nfd().filter(|&character| !is_combining_mark(character)).collect();
            let tokens = self.tokens(&plain);
            // A word in many pieces is no more important for that.
            let weight = weight(&word) / (tokens.len() as f32).sqrt();
            for (scale, row) in tokens.into_iter().filter_map(|token| self.row(token)) {
                vector::add_scaled(&mut sum, row, weight * scale);
            }
        }
        Vector::quantised(&sum).map(|(vector, _)| vector)
    }

    /// Cuts a word into the longest known pieces. One that cannot be cut has no tokens.
    fn tokens(&self, word: &str) -> Vec<usize> {
        let (mut rest, mut tokens) = (word.as_bytes(), Vec::new());
        while !rest.is_empty() {
            let prefix: &[u8] = if tokens.is_empty() { b"" } else { b"##" };
            let Some((token, length)) = self.longest(prefix, rest) else { return Vec::new() };
            tokens.push(token);
            rest = &rest[length..];
        }
        tokens
    }

    /// The longest token that is `prefix` and the start of `text`, and how much of `text` it takes.
    fn longest(&self, prefix: &[u8], text: &[u8]) -> Option<(usize, usize)> {
        let (mut node, mut output, mut found) = (self.vocabulary.root(), Output::zero(), None);
        for (length, &byte) in (1..).zip(prefix.iter().chain(text)) {
            let Some(transition) = node.find_input(byte).map(|at| node.transition(at)) else {
                break;
            };
            (node, output) = (self.vocabulary.node(transition.addr), output.cat(transition.out));
            if node.is_final() && length > prefix.len() {
                found = Some((
                    output.cat(node.final_output()).value().try_into().ok()?,
                    length - prefix.len(),
                ));
            }
        }
        found
    }

    fn row(&self, token: usize) -> Option<(f32, &[u8])> {
        let (scale, row) =
            self.rows.chunks(self.header.dimensions + 4).nth(token)?.split_first_chunk()?;
        Some((f32::from_le_bytes(*scale), row))
    }
}
