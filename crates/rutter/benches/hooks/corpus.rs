//! Made-up memories whose words follow Zipf's law, as real ones do.

use fastrand::Rng;
use serde_json::{Value, json};

const VOCABULARY: f64 = 30_000.0;

/// The commonest words. The rest are strings of syllables.
const WORDS: &str = "error test build file failed cache server request config database connection \
    timeout user token queue worker client schema migration index lock thread memory pool socket \
    refused deploy container network retry handler parser session stream buffer port permission \
    version package module import compile linker certificate proxy header response upload storage";
const SYLLABLES: [&str; 16] = [
    "ba", "con", "der", "fi", "gra", "hol", "ki", "lan", "mo", "nu", "por", "ra", "sto", "tri",
    "ve", "zan",
];

/// The file that memory `number` is about. Ten memories share each file.
pub(crate) fn path(number: usize) -> String {
    format!("src/part{}/unit{}.rs", number / 1000, number / 10)
}

pub(crate) fn memory(number: usize) -> Value {
    let mut random = Rng::with_seed(number as u64);
    let kind = ["gotcha", "decision", "gotcha", "learning"][number % 4];
    let title = words(&mut random, 8);
    let body = words(&mut random, 60);
    json!({ "kind": kind, "title": title, "body": body, "paths": [path(number)] })
}

pub(crate) fn title(number: usize) -> String {
    words(&mut Rng::with_seed(number as u64), 8)
}

pub(crate) fn words(random: &mut Rng, count: usize) -> String {
    (0..count).map(|_| word(random)).collect::<Vec<_>>().join(" ")
}

fn word(random: &mut Rng) -> String {
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "from 1 to 30,000")]
    let rank = VOCABULARY.powf(random.f64()) as usize;
    WORDS.split(' ').nth(rank - 1).map_or_else(|| made_up(rank), str::to_owned)
}

/// A made-up word that is different for each `number`.
pub(crate) fn made_up(number: usize) -> String {
    let digits = std::iter::successors(Some(number), |rest| Some(rest / 16).filter(|&n| n > 0));
    digits.map(|rest| SYLLABLES[rest % 16]).collect()
}
