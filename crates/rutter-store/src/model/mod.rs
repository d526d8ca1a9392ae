//! The static embedding model: a table with a vector for each token, so no neural network is run.
//!
//! The prepared file is a [`Header`] on one line, the vocabulary as a finite-state transducer, and a
//! row for each token: its scale as an `f32`, then a signed byte for each dimension. The file is
//! memory-mapped, so a hook reads only the rows of the words that it embeds.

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

/// The number in the name must change whenever the file's layout does.
const FILE_NAME: &str = "model-1.bin";

/// Only this many words of a text are embedded, because its opening shows what it is about.
const MAX_WORDS: usize = 128;

/// A shorter token at the start of a word is a syllable, and not its stem.
const MIN_STEM_LETTERS: usize = 4;

/// The prefix of a token that continues a word.
const CONTINUATION_PREFIX: &str = "##";

#[derive(Debug, Serialize, Deserialize)]
struct Header {
    /// A digest of the weights, with which every vector made from them is tagged.
    tag: String,
    dimensions: usize,
    tokens: usize,
    vocabulary_bytes: usize,
}

impl Header {
    /// The size of a token's row: the scale and a byte for each dimension.
    fn row_bytes(&self) -> usize {
        size_of::<f32>() + self.dimensions
    }
}

/// A prepared embedding model.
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

    /// Opens the model in Rutter's cache folder, unless it is missing or incomplete.
    pub fn open(cache_dir: &Path) -> Option<Self> {
        let file = MmapDirectory::open(cache_dir).ok()?.open_read(FILE_NAME.as_ref()).ok()?;
        let bytes = file.read_bytes().ok()?;
        let header_bytes = memchr::memchr(b'\n', &bytes)? + 1;
        let header: Header = serde_json::from_slice(&bytes[..header_bytes]).ok()?;
        let table_bytes = header.tokens * header.row_bytes();
        if bytes.len() != header_bytes + header.vocabulary_bytes + table_bytes {
            return None;
        }
        let (_, body) = bytes.split(header_bytes);
        let (vocabulary, rows) = body.split(header.vocabulary_bytes);
        Some(Self { vocabulary: Fst::new(vocabulary).ok()?, rows, header })
    }

    /// The id of the model, which tells its vectors from those of another.
    pub fn tag(&self) -> &str {
        &self.header.tag
    }

    /// Embeds `text` as the weighted mean of its words' rows. `weight` gives each word's weight.
    pub fn embed(&self, text: &str, weight: impl Fn(&str) -> f32) -> Option<Vector> {
        let mut sum = vec![0.0; self.header.dimensions];
        for word in terms::words(text).take(MAX_WORDS) {
            let plain = without_marks(&word);
            // The syllables of jargon carry some meaning, but the letters of another script do not.
            if !plain.is_ascii() && !self.knows(&plain) {
                continue;
            }
            let tokens = self.tokens(&plain);
            // Without this, a word would count for more just because it splits into many tokens.
            let weight = weight(&word) / (tokens.len() as f32).sqrt();
            for (scale, row) in tokens.into_iter().filter_map(|token| self.row(token)) {
                vector::add_scaled(&mut sum, row, weight * scale);
            }
        }
        Vector::quantised(&sum).map(|(vector, _)| vector)
    }

    /// Whether it knows at least half of the words of `text`. It spells the others out in syllables,
    /// which all text of one language shares, so a search for them by meaning would find any of it.
    pub fn understands(&self, text: &str) -> bool {
        let words: Vec<_> = terms::words(text).take(MAX_WORDS).collect();
        2 * words.iter().filter(|word| self.knows(&without_marks(word))).count() >= words.len()
    }

    /// Whether `word` is a token, or starts with one that is long enough to be its stem.
    fn knows(&self, word: &str) -> bool {
        let Some((_, bytes)) = self.longest_token(b"", word.as_bytes()) else { return false };
        let letters = word.chars().count();
        let covered = word.char_indices().take_while(|(at, _)| *at < bytes).count();
        let is_stem = covered >= MIN_STEM_LETTERS && 2 * covered > letters;
        // A model has a token for each character of many scripts that it has not learned.
        is_stem || covered == letters && word.is_ascii()
    }

    /// Splits a word greedily into the longest known tokens. Returns none if that is not possible.
    fn tokens(&self, word: &str) -> Vec<usize> {
        let mut rest = word.as_bytes();
        let mut tokens = Vec::new();
        while !rest.is_empty() {
            let prefix = if tokens.is_empty() { "" } else { CONTINUATION_PREFIX };
            let Some((token, length)) = self.longest_token(prefix.as_bytes(), rest) else {
                return Vec::new();
            };
            tokens.push(token);
            rest = &rest[length..];
        }
        tokens
    }

    /// Finds the longest token that consists of `prefix` and the start of `text`. Returns it with
    /// the number of bytes of `text` that it covers.
    fn longest_token(&self, prefix: &[u8], text: &[u8]) -> Option<(usize, usize)> {
        let mut node = self.vocabulary.root();
        let mut output = Output::zero();
        let mut found = None;
        for (length, &byte) in (1..).zip(prefix.iter().chain(text)) {
            let Some(transition) = node.find_input(byte).map(|at| node.transition(at)) else {
                break;
            };
            node = self.vocabulary.node(transition.addr);
            output = output.cat(transition.out);
            if node.is_final() && length > prefix.len() {
                let token = output.cat(node.final_output()).value().try_into().ok()?;
                found = Some((token, length - prefix.len()));
            }
        }
        found
    }

    fn row(&self, token: usize) -> Option<(f32, &[u8])> {
        let (scale, row) =
            self.rows.chunks(self.header.row_bytes()).nth(token)?.split_first_chunk()?;
        Some((f32::from_le_bytes(*scale), row))
    }
}

/// An uncased model's tokens have no accents.
fn without_marks(word: &str) -> String {
    word.nfd().filter(|&character| !is_combining_mark(character)).collect()
}
