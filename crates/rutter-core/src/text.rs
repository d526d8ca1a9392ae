//! Small operations on text: fitting it into a line, a budget or a terminal, and finding words.

use std::borrow::Cow;

use crate::path_text::spellings;
use std::fmt::Write;

/// `text` with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` with every line ending as a newline.
pub fn with_newlines(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// The start of `text` in at most `bytes` bytes.
pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// `text` in at most `bytes` bytes, with an ellipsis if it was cut.
pub fn clip(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    format!("{}…", head(text, bytes.saturating_sub('…'.len_utf8())).trim_end()).into()
}

/// Escapes every character in `text` that could start a line, control a terminal, or hide or reorder
/// text. Text of several lines is shown a line at a time, so that the caller marks each of them.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |shown, character| shown.extend(character.escape_unicode()))
}

/// Like [`printable`] for JSON on one line, which still parses to the same value afterwards.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    escape(json, |shown, character| {
        for unit in character.encode_utf16(&mut [0; 2]) {
            let _ = write!(shown, "\\u{unit:04x}");
        }
    })
}

fn escape(text: &str, spell_out: impl Fn(&mut String, char)) -> Cow<'_, str> {
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            spell_out(&mut shown, character);
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

/// The joiners and the common variation selectors are kept, because scripts and emoji need them.
fn needs_escape(character: char) -> bool {
    let breaks_line = matches!(character, '\u{2028}' | '\u{2029}');
    let sets_direction = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{206f}'
    );
    let is_invisible = matches!(
        character,
        '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e01ef}'
    );
    breaks_line || sets_direction || is_invisible || character.is_control() && character != '\t'
}

/// Estimates the number of tokens in `text`. A token is about five letters or spaces, two digits or
/// symbols, or a little more than one character of Chinese or Japanese.
pub fn tokens(text: &str) -> usize {
    // Each character costs this many twentieths of a token.
    let twentieths = |character: char| match character.len_utf8() {
        1 if character.is_ascii_alphabetic() || character == ' ' => 4,
        1 => 12,
        2 => 6,
        _ => 16,
    };
    text.chars().map(twentieths).sum::<usize>().div_ceil(20)
}

/// Replaces the home folder `own`, and anyone's home folder in the usual places, with `~`.
pub fn without_homes(text: &str, own: &str) -> String {
    let own = own.trim_end_matches('/');
    let owns = spellings(own).into_iter().filter(|own| !own.is_empty());
    let text = owns.fold(text.to_owned(), |text, own| without_home(&text, &own, false));
    let usual = ["/var/home/", "/mnt/c/Users/", "C:/Users/", "/home/", "/Users/"];
    usual
        .into_iter()
        .flat_map(spellings)
        .fold(text, |text, homes| without_home(&text, &homes, true))
}

/// Replaces each home folder that begins with `start`. If `has_name`, a user's name follows `start`
/// and is replaced too.
fn without_home(text: &str, start: &str, has_name: bool) -> String {
    let is_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let mut parts = text.split(start);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(is_name);
        // `src/home/page` is a folder of the project, and `-I/home/ada` is not.
        let before = &result[result.trim_end_matches(is_name).len()..];
        let is_home =
            (rest.len() < part.len()) == has_name && (before.is_empty() || before.starts_with('-'));
        result.extend(if is_home { ["~", rest] } else { [start, part] });
    }
    result
}

/// An error and all its causes, on one line.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    causes.fold(error.to_string(), |message, cause| format!("{message}: {cause}"))
}

/// A count with its noun: "1 memory", "2 memories".
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{count} {stem}ies"),
        (_, None) => format!("{count} {noun}s"),
    }
}

/// Splits `text` into sentences. A sentence never spans lines, and does not end inside backticks or
/// at an abbreviation.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let split = |line| {
        let mut in_code = false;
        let mut has_ended = false;
        let mut word = String::new();
        str::split(line, move |character: char| {
            let is_gap = has_ended && character == ' ' && !listed("cf. e.g. i.e. vs.", &word);
            match character {
                ' ' | '(' => word.clear(),
                _ => word.push(character.to_ascii_lowercase()),
            }
            in_code ^= character == '`';
            has_ended = !in_code && matches!(character, '.' | '!' | '?');
            is_gap
        })
    };
    text.lines().flat_map(split).map(str::trim).filter(|sentence| !sentence.is_empty())
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The [`file_name`] of a program, without an extension that Windows adds by itself.
pub(crate) fn program_name(path: &str) -> &str {
    let name = file_name(path);
    [".exe", ".cmd", ".bat"].iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name)
}

/// The offset of the first occurrence of `phrase` in `text` that is not part of a longer word.
pub(crate) fn find_phrase(text: &str, phrase: &str) -> Option<usize> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    text.match_indices(phrase).map(|(at, _)| at).find(|&at| {
        !text[..at].ends_with(is_word) && !text[at + phrase.len()..].starts_with(is_word)
    })
}

/// Whether `word` is in a table of words separated by single spaces. Such a table costs nothing at
/// start-up, whereas an array of strings needs a relocation for each entry.
pub fn listed(table: &str, word: &str) -> bool {
    let is_edge =
        |at: Option<usize>| at.and_then(|at| table.as_bytes().get(at)).is_none_or(|b| *b == b' ');
    !word.is_empty()
        && !word.contains(' ')
        && memchr::memmem::find_iter(table.as_bytes(), word)
            .any(|at| is_edge(at.checked_sub(1)) && is_edge(Some(at + word.len())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_keeps_to_the_budget_and_to_whole_characters() {
        assert_eq!(clip("short", 5), "short");
        assert_eq!(clip("ééééé", 8), "éé…");
    }

    #[test]
    fn escapes_and_overrides_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\u{202e}\r\n\tb"), "a\\u{1b}[2J\\u{202e}\\u{d}\\u{a}\tb");
        assert_eq!(printable("می\u{200c}روم 👩\u{200d}💻"), "می\u{200c}روم 👩\u{200d}💻");
    }

    #[test]
    fn escaped_json_keeps_its_value() {
        let text = "a\\\u{9b}\u{202e}\u{e0041}\n";
        let json = serde_json::to_string(text).unwrap();
        let escaped = printable_json(&json);
        assert!(escaped.is_ascii(), "{escaped}");
        assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), text);
    }
}
