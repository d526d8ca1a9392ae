//! Completing the word that someone is still typing into a search.

use rutter_core::recall::terms;
use rutter_store::{Index, IndexCheck};

use super::Memories;
use crate::Result;

/// How many ways of completing a word are searched for together.
const MAX_COMPLETIONS: usize = 3;

/// A longer word is complete, or no word at all.
const MAX_WORD_BYTES: usize = 40;

impl Memories<'_> {
    /// `typed`, with the commonest words of the memories that its last word may be the start of. A
    /// word that is followed by a space, or that a memory has as it is, is left alone.
    pub fn complete(&self, typed: &str) -> Result<String> {
        let before = typed.trim_end_matches(char::is_alphabetic);
        let start = typed[before.len()..].to_lowercase();
        if start.is_empty() || start.len() > MAX_WORD_BYTES {
            return Ok(typed.to_owned());
        }
        let words = (self.workspace)
            .read_without_anchors(IndexCheck::Opens, |index| completions(index, &start))?;
        Ok(if words.is_empty() { typed.to_owned() } else { format!("{before}{}", words.join(" ")) })
    }
}

fn completions(index: &Index, start: &str) -> Result<Vec<String>> {
    for term in terms::of(start) {
        if index.doc_freq(&term)? > 0 {
            return Ok(Vec::new());
        }
    }
    // The index has stems. One can be longer than what was typed, or shorter, as `migrat` is than `migrati`.
    let mut stems = index.terms_from(start, MAX_COMPLETIONS)?;
    stems.extend(start.char_indices().rev().map(|(end, _)| start[..end].to_owned()));

    // A search takes words and not stems, so each stem is looked up in a memory that has it.
    let mut words = Vec::new();
    for stem in stems {
        for address in index.by_terms(std::slice::from_ref(&stem))?.best(1, |_, _| true) {
            let text = index.memory(address)?.map(|it| it.content.text()).unwrap_or_default();
            let fits = |word: &String| word.starts_with(start) && terms::of(word).contains(&stem);
            words.extend(terms::words(&text).find(fits));
        }
    }
    Ok(words)
}
