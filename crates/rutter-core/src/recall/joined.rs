//! Terms for the scripts that join a word to its neighbours.
//!
//! Without a dictionary nothing shows where such a word ends, so the text is cut into overlapping
//! pieces. A word then has the same pieces wherever it stands.

use itertools::Itertools;

/// The particles and verb endings that Korean appends to a word. A longer one comes before its own
/// ending.
const KOREAN_ENDINGS: &str = "했습니다 합니다 입니다 됩니다 습니다 해주세요 하세요 에서 에게 으로 부터 까지 \
    처럼 보다 한다 했다 된다 이다 하는 해야 해줘 은 는 을 를 이 가 의 에 도 만 로 와 과";

/// The Arabic article, alone and after the words that are written as one with it.
const ARABIC_ARTICLES: [&str; 6] = ["ال", "وال", "بال", "فال", "كال", "لل"];

/// The Hebrew words of one letter, which are written as the start of the next word.
const HEBREW_PREFIXES: [char; 7] = ['ה', 'ו', 'ב', 'ל', 'מ', 'ש', 'כ'];

/// What is left of a word after its prefix has at least this many letters.
const MIN_STEM_LETTERS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Script {
    /// Chinese and Japanese.
    Han,
    Hangul,
    /// Thai, Lao, Burmese and Khmer, which are alphabets, so a piece needs more characters.
    SoutheastAsian,
}

impl Script {
    fn of(character: char) -> Option<Self> {
        match character {
            '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{3400}'..='\u{9fff}' => Some(Self::Han),
            '\u{ac00}'..='\u{d7a3}' => Some(Self::Hangul),
            '\u{0e01}'..='\u{0edf}' | '\u{1000}'..='\u{103f}' | '\u{1780}'..='\u{17d3}' => {
                Some(Self::SoutheastAsian)
            }
            _ => None,
        }
    }
}

/// Whether `character` is of a script that is cut into pieces.
pub(super) fn is_joined(character: char) -> bool {
    Script::of(character).is_some()
}

/// The pieces of the joined text in `run`.
pub(super) fn pieces(run: &str) -> Vec<String> {
    let cut = |(script, text): (Script, String)| match script {
        Script::Han => [windows(&text, 2), lone_ideographs(&text)].concat(),
        Script::Hangul => windows(without_endings(&text), 2),
        Script::SoutheastAsian => windows(&text, 3),
    };
    stretches(run).into_iter().flat_map(cut).collect()
}

/// The words that may hide in `run` and are too short to have one of its pieces. A memory is found
/// by them too, but a question is not cut so finely, because it would then match any text.
pub(super) fn short_words(run: &str) -> Vec<String> {
    if run.is_ascii() {
        return Vec::new();
    }
    let cut = |(script, text): (Script, String)| match script {
        Script::Han => text.chars().filter(|&it| is_ideograph(it)).map(String::from).collect(),
        Script::Hangul => Vec::new(),
        Script::SoutheastAsian => windows(&text, 2),
    };
    let unprefixed = std::iter::successors(Some(run), |word| word.strip_prefix(HEBREW_PREFIXES));
    let unprefixed = unprefixed.skip(1).take(2).filter(|rest| is_stem(rest)).map(str::to_owned);
    stretches(run).into_iter().flat_map(cut).chain(unprefixed).collect()
}

/// `word` without the Arabic article.
pub(super) fn without_article(word: &str) -> &str {
    let mut rests = ARABIC_ARTICLES.iter().filter_map(|article| word.strip_prefix(article));
    rests.find(|rest| is_stem(rest)).unwrap_or(word)
}

fn is_stem(rest: &str) -> bool {
    rest.chars().count() >= MIN_STEM_LETTERS
}

/// The stretches of `run` that are in one joined script.
fn stretches(run: &str) -> Vec<(Script, String)> {
    let chunks = run.chars().chunk_by(|&character| Script::of(character));
    chunks.into_iter().filter_map(|(script, chunk)| Some((script?, chunk.collect()))).collect()
}

/// Every `size` neighbouring characters of `text`, or all of it if it is shorter.
fn windows(text: &str, size: usize) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters.windows(characters.len().clamp(1, size)).map(String::from_iter).collect()
}

/// In Japanese, an ideograph with kana on both sides is a word by itself.
fn lone_ideographs(text: &str) -> Vec<String> {
    let words = text.split(|character| !is_ideograph(character));
    words.filter(|word| word.chars().count() == 1 && *word != text).map(str::to_owned).collect()
}

fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}')
}

/// All endings are removed, since a word's own last syllable can look like one.
fn without_endings(mut word: &str) -> &str {
    while let Some(rest) = KOREAN_ENDINGS
        .split(' ')
        .find_map(|ending| word.strip_suffix(ending).filter(|rest| !rest.is_empty()))
    {
        word = rest;
    }
    word
}
