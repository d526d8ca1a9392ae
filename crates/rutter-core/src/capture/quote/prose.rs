//! Cutting a text into paragraphs, and into the sentences that its speaker wrote.
//!
//! Every piece is a slice of the text, so that a quote can run from one piece to another unchanged.

use super::sign::{Sentence, Sign};
use crate::text;

const FENCE: &str = "```";

/// Lines that start with these are quoted, or were copied from a terminal, a table or a patch.
const COPIED_LINE_STARTS: &str = ">|#+$[{<@/❯➜⏺●│⎿";

/// In prose, at least this share of the characters are letters and spaces.
const MIN_LETTER_PERCENT: usize = 70;

/// The pieces of `text` between blank lines. A block of code is never divided.
pub(super) fn paragraphs(text: &str) -> Vec<&str> {
    let mut paragraphs: Vec<&str> = Vec::new();
    let mut is_in_code = false;
    let mut follows_gap = true;
    for line in text.lines() {
        is_in_code ^= line.matches(FENCE).count() % 2 == 1;
        if line.trim().is_empty() {
            follows_gap |= !is_in_code;
            continue;
        }
        match paragraphs.last_mut().filter(|_| !follows_gap) {
            Some(paragraph) => *paragraph = span(text, paragraph, line),
            None => paragraphs.push(line),
        }
        follows_gap = false;
    }
    paragraphs
}

/// The sentences of `paragraph`, without code, quotations and copied output.
pub(super) fn own_sentences(paragraph: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = Vec::new();
    for prose in paragraph.split(FENCE).step_by(2) {
        let mut is_open = false;
        for line in prose.lines() {
            let continues = is_open && line.trim_start().starts_with(char::is_lowercase);
            let is_own = continues || is_typed(line);
            match lines.last_mut().filter(|_| continues) {
                Some(wrapped) => *wrapped = span(paragraph, wrapped, line),
                None if is_own => lines.push(list_item(line).unwrap_or(line)),
                None => {}
            }
            is_open = is_own && !line.trim_end().ends_with(['.', '!', '?', ':']);
        }
    }
    lines.into_iter().flat_map(sentences).collect()
}

/// The text of `line` after its bullet or number, if it has one.
pub(super) fn list_item(line: &str) -> Option<&str> {
    let (marker, rest) = line.trim_start().split_once(' ')?;
    let number = marker.strip_suffix(['.', ')']).filter(|number| number.parse::<u8>().is_ok());
    (number.is_some() || matches!(marker, "-" | "*" | "•")).then_some(rest)
}

/// The part of `text` from the start of `first` to the end of `last`, which are slices of it.
pub(super) fn span<'a>(text: &'a str, first: &str, last: &str) -> &'a str {
    let offset = |piece: &str| piece.as_ptr().addr() - text.as_ptr().addr();
    &text[offset(first)..offset(last) + last.len()]
}

/// Whether a line looks typed. What is copied from a terminal is indented, or full of symbols.
fn is_typed(line: &str) -> bool {
    let is_marked = line.starts_with(|first| COPIED_LINE_STARTS.contains(first));
    let is_indented = line.starts_with("  ") || line.starts_with('\t');
    let words = line.split('`').step_by(2).flat_map(|prose| prose.split_inclusive(' '));
    let characters = || words.clone().filter(|word| !word.contains('/')).flat_map(str::chars);
    let letters =
        characters().filter(|it| it.is_ascii_alphabetic() || *it == ' ' || !it.is_ascii());
    let is_prose = 100 * letters.count() >= MIN_LETTER_PERCENT * characters().count();
    // A request may be full of versions and addresses.
    let opens_request = || Sentence::new(text::head(line, 60)).has(Sign::Request);
    !is_marked && !is_indented && (is_prose || opens_request())
}

/// A sentence does not end inside quotes or at an abbreviation.
fn sentences(line: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    let mut is_quoted = false;
    for (at, character) in line.char_indices() {
        is_quoted ^= matches!(character, '`' | '"');
        let end = at + character.len_utf8();
        let is_end = match character {
            '。' | '！' | '？' | '।' => true,
            '.' | '!' | '?' => {
                line[end..].starts_with(char::is_whitespace) && !ends_in_abbreviation(&line[..end])
            }
            _ => false,
        };
        if is_end && !is_quoted {
            sentences.push(line[start..end].trim());
            start = end;
        }
    }
    sentences.push(line[start..].trim());
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

fn ends_in_abbreviation(prose: &str) -> bool {
    let word = prose.rsplit([' ', '\n', '(']).next().unwrap_or_default();
    Sign::Abbreviation.lists(&text::head(word, 16).to_lowercase())
}

/// Whether `sentence` has code, a proper name, a number or a path in it.
pub(super) fn names_something(sentence: &str) -> bool {
    let is_name = |word: &str| {
        let word = word.trim_end_matches(['.', ',']);
        word.len() > 1
            && word.contains(|c: char| c.is_uppercase() || c.is_numeric() || "./_".contains(c))
    };
    // The first word, and any word after a colon, may be capitalised without being a name.
    sentence.contains('`') || sentence.split(": ").any(|part| part.split(' ').skip(1).any(is_name))
}

/// Whether `text` names a function or a source file, as a remark on one piece of code does.
pub(super) fn names_source(text: &str) -> bool {
    const SOURCE_EXTENSIONS: &str = "c cc cpp cs go h java js jsx kt php py rb rs swift ts tsx";
    let is_source = |word: &str| {
        let extension = word.trim_end_matches('.').rsplit_once('.').map_or("", |(_, it)| it);
        word.contains("()") || text::listed(SOURCE_EXTENSIONS, extension)
    };
    let is_camel_case = |code: &str| {
        let is_hump = |[a, b, c]: &[u8; 3]| {
            a.is_ascii_lowercase() && b.is_ascii_uppercase() && c.is_ascii_lowercase()
        };
        code.as_bytes().array_windows().any(is_hump)
    };
    let mut words =
        text.split([' ', '\n', '`', '[', ']', ':', ',']).filter(|it| !it.starts_with("//"));
    // Outside backticks, a word with a capital at its start and in its middle is a name: "GitHub".
    text.split('`').skip(1).step_by(2).any(is_camel_case)
        || words.any(|word| {
            is_source(word) || word.starts_with(char::is_lowercase) && is_camel_case(word)
        })
}
