//! From text to the terms that search matches on.

use frostem::{Algorithm, Stemmer};

use super::joined::{self, is_joined};
use crate::Content;
use crate::redact::MASK;
use crate::text::listed;

/// Longer runs of letters are hashes or encoded data.
const MAX_WORD_BYTES: usize = 64;

const LONGEST_STOP_WORD: usize = 7;
const STOP_WORDS: &str = "a about after again am an and any are as at be because been before \
    being both but by can could d did didn do does doesn doing don each for from had has have \
    having he her here hers him his how i if in into is isn it its just ll m me more most my no \
    nor not of on once or other our ours please re s she should so some such t than that the \
    their theirs them then there these they this those through to too us ve very was we were \
    what when where which while who whom why will with would you your yours";

/// Stems that are so common in writing about software that sharing one means little, even if few
/// memories contain it.
const COMMON_STEMS: &str = "add all also alway bash bin call cannot chang check choos chose code command \
    creat decid directori error exist exit expect fail failur fatal file find first fix found get go got \
    invalid issu let lib like line look main make must name need never new now one onli out over \
    problem project result run see set src start test thing time tri type unabl unknown up updat \
    use usr valu want warn way work";

/// The terms of `text`, in order and with repeats: the stem of each word, and for an identifier
/// such as `readFile` or `read_file` the whole of it as well as its parts.
pub fn of(text: &str) -> Vec<String> {
    let stemmer = Stemmer::new(Algorithm::English);
    let mut terms = Vec::new();
    for run in runs(text) {
        if run.contains(is_joined) {
            terms.extend(run.split(is_joined).flat_map(of));
            terms.extend(joined::pieces(run));
        } else if run.len() <= MAX_WORD_BYTES {
            let parts = parts(joined::without_article(run));
            let whole = (parts.len() > 1).then(|| parts.concat());
            let words = parts.into_iter().chain(whole.as_deref()).filter_map(meaningful);
            terms.extend(words.map(|word| stemmer.stem(&word).into_owned()));
        }
    }
    terms
}

/// The terms by which `text` is found: [its own](of), and the short words that may hide in it.
pub(crate) fn findable(text: &str) -> Vec<String> {
    let mut terms = of(text);
    terms.extend(runs(text).flat_map(joined::short_words));
    terms
}

/// The words of `text` that carry its meaning, in lower case and unstemmed.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    let words = runs(text).filter(|run| run.len() <= MAX_WORD_BYTES).flat_map(parts);
    words.filter(|word| !word.contains(char::is_numeric)).filter_map(meaningful)
}

/// Whether `word` is a stop word, or so common in writing about software that it says nothing.
pub(crate) fn is_everyday(word: &str) -> bool {
    let stemmer = Stemmer::new(Algorithm::English);
    meaningful(word).is_none_or(|word| listed(COMMON_STEMS, &stemmer.stem(&word)))
}

/// The runs of letters and digits in `text`. The mask of a secret is no word, and matches nothing.
pub(crate) fn runs(text: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| !c.is_alphanumeric() && c != '_' && !is_joined(c);
    text.split(MASK).flat_map(move |part| part.split(is_gap))
}

/// Returns `word` in lower case, or `None` if it is a stop word.
fn meaningful(word: &str) -> Option<String> {
    Some(word.to_lowercase())
        .filter(|word| word.len() > LONGEST_STOP_WORD || !listed(STOP_WORDS, word))
}

/// The terms by which a memory is found.
pub fn of_content(content: &Content) -> Vec<String> {
    let texts = [&content.title, &content.body].into_iter().chain(&content.summary);
    texts.chain(&content.tags).chain(&content.paths).flat_map(|text| findable(text)).collect()
}

/// Whether a term is too common to be evidence by itself.
pub(crate) fn is_common(term: &str) -> bool {
    listed(COMMON_STEMS, term) || term.len() <= 2 && term.bytes().all(|b| b.is_ascii_digit())
}

/// The words of an identifier: `parse`, `HTTP` and `Header` in `parse_HTTPHeader`.
pub(super) fn parts(identifier: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for word in identifier.split('_').filter(|word| !word.is_empty()) {
        let mut start = 0;
        let mut previous: Option<char> = None;
        let mut characters = word.char_indices().peekable();
        while let Some((at, character)) = characters.next() {
            let before_lower = characters.peek().is_some_and(|(_, next)| next.is_lowercase());
            let starts_part = character.is_uppercase()
                && previous.is_some_and(|p| p.is_lowercase() || before_lower && at - start > 1);
            if starts_part {
                parts.push(&word[start..at]);
                start = at;
            }
            previous = Some(character);
        }
        parts.push(&word[start..]);
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_stemmed_and_stop_words_dropped() {
        assert_eq!(of("Why are the migrations failing?"), ["migrat", "fail"]);
    }

    #[test]
    fn identifiers_count_whole_and_in_parts() {
        assert_eq!(of("parse_HTTPHeader"), ["pars", "http", "header", "parsehttphead"]);
        assert_eq!(of("retryCount"), of("RETRY_COUNT"));
    }

    #[test]
    fn unspaced_scripts_are_cut_into_pairs() {
        assert_eq!(of("用Redis做缓存"), ["redi", "用", "做缓", "缓存"]);
    }

    #[test]
    fn a_word_is_found_among_its_neighbours_and_another_is_not() {
        for (text, word, other) in [
            ("데이터베이스는 매일 백업합니다", "데이터베이스를", "배포합니다"),
            ("돈은 정수로 저장한다", "돈", "돌"),
            ("ฐานข้อมูลต้องสำรองทุกวัน", "ข้อมูล", "อาหาร"),
            ("ห้ามเก็บยาไว้ที่นี่", "ยา", "รถ"),
            ("写入前必须加锁", "锁", "猫"),
            ("鍵を毎月交換する", "鍵", "猫"),
            ("يجب نسخ القاعدة", "قاعدة", "طعام"),
            ("הסיסמה נשמרת בשרת", "שרת", "אוכל"),
        ] {
            let found = findable(text);
            assert!(of(word).iter().all(|term| found.contains(term)), "{word} in {text}");
            assert!(!of(other).iter().any(|term| found.contains(term)), "{other} in {text}");
        }
    }
}
