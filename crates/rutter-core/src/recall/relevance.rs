//! The absolute score of a memory for a cue.

use std::collections::BTreeSet;

use super::{Cue, Intent, Job, Key, terms};
use crate::Content;
use crate::text::{self, listed};

/// BM25's `k1` and `b`, which set how soon repeats of a term stop counting and how much length
/// counts against a text.
pub const BM25: (f32, f32) = (1.2, 0.75);

/// A memory that scores less is unrelated.
pub(super) const RELATED: f32 = 0.16;

/// The score of a memory that holds every word of the cue.
const FULL_OVERLAP: f32 = 0.88;

/// The scores of exact matches, by what matched.
const SAME_ERROR: f32 = 1.0;
const SAME_FILE: f32 = 0.95;
const SAME_COMMAND: f32 = 0.9;
const MATCHING_GLOB: f32 = 0.85;
const INSIDE_FOLDER: f32 = 0.82;
const NAMED_IN_TITLE: f32 = 0.8;
const NAMED_IN_BODY: f32 = 0.55;

/// The start of a body shows what the memory is about. The rest is usually logs and detail.
const BODY_START_BYTES: usize = 1500;

/// A word that first occurs after this many bytes of a body counts for less, by the factor below.
const LEAD_BYTES: usize = 400;
const LATE_WORD_FACTOR: f32 = 0.7;

/// The total weight of shared terms that rules out a coincidence. One rare word weighs about 1.
const CONVINCING_WEIGHT: f32 = 2.0;

/// Shared terms of this weight relate a memory to a question, however long that is. No single word
/// weighs as much.
const RELATING_WEIGHT: f32 = 1.0;

/// Makes the score fall faster than the share of a question that is covered, since covering a third
/// of it is still likely to be a coincidence.
const SHARE_EXPONENT: f32 = 1.6;

/// Programs that are also everyday words, and so only count when written as code.
const PLAIN_WORDS: &str = "at build bundle convert deploy export go install just lint make open \
    patch run script service setup source start sync task test time top touch watch";

/// The score of a memory that was found under `key`.
pub fn exact(key: &Key, cue: &Cue, content: &Content) -> f32 {
    match key {
        Key::Error(_) => SAME_ERROR,
        Key::Command(_) | Key::Fix(_) => SAME_COMMAND,
        Key::Path(_) => {
            let pairs = content.anchors().flat_map(|a| cue.paths.iter().map(move |p| (a, p)));
            pairs.map(|(anchor, path)| anchored(anchor, path)).fold(0.0, f32::max)
        }
        Key::Titled(_) => NAMED_IN_TITLE,
        // A long body mentions many identifiers, so sharing one with an edit means nothing.
        Key::Mentioned(_) if cue.is_incidental(key) && content.body.len() > 2 * LEAD_BYTES => 0.0,
        Key::Mentioned(_) | Key::Said(_) => NAMED_IN_BODY,
        // One such term is no match. A topic weighs them together.
        Key::Tagged(_) | Key::Worded(_) => 0.0,
    }
}

/// Whether either of two anchors contains the other.
pub fn overlaps(a: &str, b: &str) -> bool {
    anchored(a, b) > 0.0 || anchored(b, a) > 0.0
}

fn anchored(anchor: &str, path: &str) -> f32 {
    let anchor = anchor.trim_end_matches('/');
    // As in `.gitignore`, a pattern with no folder matches in every folder.
    let subject = if anchor.contains('/') { path } else { text::file_name(path) };
    match path.strip_prefix(anchor) {
        Some("") => SAME_FILE,
        Some(rest) if rest.starts_with('/') => INSIDE_FOLDER,
        _ if fast_glob::glob_match(anchor, subject) => MATCHING_GLOB,
        _ => 0.0,
    }
}

/// Scores a memory that has no cues of its own for a command that ran `job`. A mention of the job
/// in the title is not enough. It must be written as code, start the title, make up much of the
/// title, or appear with the command's arguments.
pub fn job(job: &Job, content: &Content) -> f32 {
    let name = job.name.as_str();
    let body_start = text::head(&content.body, BODY_START_BYTES);
    let as_code = |text: &str| text::find_phrase(text, &format!("`{name}")).is_some();
    let in_prose =
        |text: &str| text::find_phrase(text, name).filter(|_| !listed(PLAIN_WORDS, name));
    let is_about_it = |at: usize| {
        let title = terms::of(&content.title);
        let is_short_title = title.len() <= 3 * name.split(' ').count() + 1;
        at == 0 || is_short_title || title.iter().any(|term| job.terms.contains(term))
    };
    if !content.cues.is_empty() {
        0.0
    } else if as_code(&content.title)
        || in_prose(&content.title).is_some_and(is_about_it)
        || content.tags.contains(&job.name)
    {
        NAMED_IN_TITLE
    } else if as_code(body_start)
        || name.contains(' ') && content.body.len() <= LEAD_BYTES && in_prose(body_start).is_some()
    {
        NAMED_IN_BODY
    } else {
        0.0
    }
}

/// The weight of a shared term, from 0 to 1, when `doc_freq` of `total` memories contain it.
///
/// A small store says little about which words are rare, so the counts are smoothed as if the store
/// had `PRIOR_MEMORIES` more memories.
pub fn weight(term: &str, doc_freq: u32, total: u32) -> f32 {
    const PRIOR_MEMORIES: f32 = 500.0;
    /// A common term is assumed to be in at least one of this many memories.
    const COMMON_ONE_IN: f32 = 4.0;
    let total = total as f32 + PRIOR_MEMORIES;
    let floor = if terms::is_common(term) { total / COMMON_ONE_IN } else { total / PRIOR_MEMORIES };
    (total / (doc_freq as f32 + floor)).ln().max(0.0) / PRIOR_MEMORIES.ln()
}

/// Whether `content` may be matched by keywords and meaning. Error messages resemble each other, so
/// unless someone asks, a captured lesson matches only its own error or command.
pub fn is_found_by_text(intent: Intent, content: &Content) -> bool {
    intent == Intent::Question || content.cues.is_empty()
}

/// The score of a memory for the words of a cue: how much of the cue it covers, or how much of its
/// title the cue covers.
pub fn keyword_score(
    asked: &BTreeSet<String>,
    intent: Intent,
    content: &Content,
    mut weight: impl FnMut(&str) -> f32,
) -> f32 {
    let title: BTreeSet<String> = terms::of(&content.title).into_iter().collect();
    let body = match intent {
        Intent::Question => &content.body,
        Intent::Unprompted => text::head(&content.body, BODY_START_BYTES),
    };
    let labels = content.tags.iter().chain(&content.paths).map(String::as_str);
    let (lead, rest) = body.split_at(text::head(body, LEAD_BYTES).len());
    let early: BTreeSet<String> =
        labels.chain([&content.title, lead]).flat_map(terms::findable).collect();
    let later: BTreeSet<String> =
        terms::findable(rest).into_iter().filter(|term| !early.contains(term)).collect();

    let mut total =
        |terms: &mut dyn Iterator<Item = &String>| terms.map(|t| weight(t)).sum::<f32>();
    let shared = total(&mut asked.intersection(&early))
        + LATE_WORD_FACTOR * total(&mut asked.intersection(&later));
    let in_title = total(&mut asked.intersection(&title));
    let of_cue = shared / total(&mut asked.iter()).max(f32::EPSILON);
    let of_title = in_title / total(&mut title.iter()).max(f32::EPSILON);
    // A share that rests on few or common words may be a coincidence, so it is discounted.
    let discounted = |share: f32, weight: f32| share * (weight / CONVINCING_WEIGHT).min(1.0);
    match intent {
        Intent::Question => {
            let least = if shared >= RELATING_WEIGHT { RELATED } else { 0.0 };
            from_share(of_cue.max(discounted(of_title, in_title))).max(least)
        }
        Intent::Unprompted => {
            let share = discounted(of_cue, shared).max(discounted(of_title, in_title));
            FULL_OVERLAP * share.powi(3)
        }
    }
}

/// The score of an answer that covers `share` of a question.
fn from_share(share: f32) -> f32 {
    FULL_OVERLAP * share.powf(SHARE_EXPONENT)
}

/// The score of an answer whose rank score is `ratio` of the best answer's, which scored `best`.
pub(super) fn relative_score(best: f32, ratio: f32) -> f32 {
    best * from_share(ratio) / FULL_OVERLAP
}

#[cfg(test)]
mod tests {
    use super::*;

    fn content(title: &str, body: &str) -> Content {
        Content { title: title.into(), body: body.into(), ..Content::default() }
    }

    fn named(name: &str) -> Job {
        Job { name: name.into(), terms: terms::of("--force") }
    }

    fn score(text: &str, intent: Intent, content: &Content) -> f32 {
        keyword_score(&terms::of(text).into_iter().collect(), intent, content, |t| weight(t, 1, 10))
    }

    #[test]
    fn anchors_match_files_folders_and_globs() {
        for (anchor, path, matches) in [
            ("src/db.rs", "src/db.rs", true),
            ("src/", "src/net/tls.rs", true),
            ("src", "src-old/db.rs", false),
            ("*.sql", "db/migrations/1.sql", true),
            ("db/*.sql", "db/migrations/1.sql", false),
            ("db/**/*.{sql,ddl}", "db/migrations/1.ddl", true),
            ("app/[id]/page.tsx", "app/[id]/page.tsx", true),
        ] {
            assert_eq!(anchored(anchor, path) >= 0.8, matches, "{anchor} on {path}");
        }
    }

    #[test]
    fn a_program_that_is_an_everyday_word_counts_only_as_code() {
        assert!(job(&named("make"), &content("We make retries explicit", "")) < 0.1);
        assert!(job(&named("make"), &content("`make` needs GNU sed", "")) >= 0.8);
        assert!(job(&named("npm test"), &content("Time zones", "npm test needs TZ=UTC")) >= 0.5);
        assert!(job(&named("npm test"), &content("pnpm tests are slow", "")) < 0.1);
    }

    #[test]
    fn a_long_title_that_mentions_a_job_needs_its_arguments_too() {
        let long = "Release managers compare tracker versions, branch names, tags and git push";
        assert!(job(&named("git push"), &content(long, "")) < 0.1);
        assert!(job(&named("git push"), &content(&format!("{long} --force"), "")) >= 0.8);
        assert!(job(&named("git push"), &content("Run the linter before git push", "")) >= 0.8);
    }

    #[test]
    fn scores_fall_into_their_bands() {
        let memory = content("Connection refused on 5432", "Start Postgres with `make db`.");
        let error = "psql: connection to server at localhost, port 5432 failed: Connection refused";
        assert!(score(error, Intent::Unprompted, &memory) >= 0.8);
        assert!(score("postgres", Intent::Question, &memory) >= 0.8);
        assert!(score("postgres", Intent::Unprompted, &memory) < 0.16);
        assert!(score("the customer refused our invoice", Intent::Question, &memory) < 0.16);
    }
}
