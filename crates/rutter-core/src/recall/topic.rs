//! What a file or an edit is about, and how well a memory's tags and words match that.
//!
//! A path has only a few words, and any one of them occurs in some memory by chance. A tag can
//! count by itself, because someone chose it, whereas other words count only as far as they make
//! up both the path and the memory's title.

use std::collections::BTreeSet;

use super::{Key, terms};
use crate::text::listed;
use crate::{Content, Origin};

/// Stems that say how a project is laid out, and not what a file is about.
const LAYOUT_STEMS: &str = "api app backend base cli client cmd common compon config constant core \
    crate dev dist doc e2e exampl feat featur frontend helper impl index init integr intern java \
    js json md mod modul packag page pkg py readm rs script server servic set setup share spec \
    tmp tool ts ui unit util web";

/// The file's name and this many folders above it give a path's words.
const MAX_FOLDERS: usize = 3;

/// A longer body mentions too much for its words to show what it is about.
const MAX_BODY_BYTES: usize = 240;

/// The score of a rare tag that is the whole name of a file or folder.
const SAME_TAG: f32 = 0.8;

/// The score of a title that has the same words as the topic.
const SAME_WORDS: f32 = 0.79;

/// A word in the body counts for this much of one in the title.
const BODY_FACTOR: f32 = 0.7;

/// A tag of this weight or more is rare.
const RARE_WEIGHT: f32 = 0.8;

/// Where more words than this are in use as tags, most paths have one of them by chance. A tag then
/// counts for less, unless the memory shares a second word with the path.
const FEW_TAGS: f32 = 60.0;

/// An identifier says less about an edit than the file's path does.
const IDENTIFIER_FACTOR: f32 = 0.45;

/// The total weight of shared words that rules out a coincidence. One rare word weighs about 0.9.
const CONVINCING_WEIGHT: f32 = 1.7;

/// A term that weighs less is in so many memories that it is not worth looking up.
pub const MIN_WEIGHT: f32 = 0.4;

/// The telling words of one path, branch or identifier.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Topic {
    /// The terms of each name in it, such as a folder's or the file's.
    names: Vec<BTreeSet<String>>,
    is_identifier: bool,
}

impl Topic {
    /// The topic of a file. One outside the project has none.
    pub fn of_path(path: &str) -> Option<Self> {
        if path.starts_with(['/', '~']) || path.contains(':') {
            return None;
        }
        let mut names = path.rsplit('/');
        let file = names.next()?;
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let folders = names.take(MAX_FOLDERS).filter(|folder| !folder.starts_with('.'));
        Self::new([stem].into_iter().chain(folders), false)
    }

    /// The topic of a branch, such as `fix/stripe-retries`.
    pub fn of_branch(branch: &str) -> Option<Self> {
        Self::new(branch.rsplit(['/', '-', '_']), false)
    }

    /// The topic of an identifier. An edit has many, so one shared word is never enough.
    pub(super) fn of_identifier(identifier: &str) -> Option<Self> {
        Self::new([identifier].into_iter(), true)
    }

    fn new<'a>(names: impl Iterator<Item = &'a str>, is_identifier: bool) -> Option<Self> {
        let names = names.map(telling_terms).filter(|terms| !terms.is_empty());
        let topic = Self { names: names.collect(), is_identifier };
        (topic.terms().len() >= topic.min_shared()).then_some(topic)
    }

    /// Its terms, each once.
    pub fn terms(&self) -> BTreeSet<&str> {
        self.names.iter().flatten().map(String::as_str).collect()
    }

    /// How many of its terms a memory must have to match it at all.
    pub fn min_shared(&self) -> usize {
        if self.is_identifier { 2 } else { 1 }
    }

    /// The score of `content` for this topic. `weight` gives the weight of a shared term, and
    /// `tags_in_use` is the number of words that any memory has as a tag.
    pub fn score(&self, content: &Content, tags_in_use: u64, weight: impl Fn(&str) -> f32) -> f32 {
        let labels = Labels::of(content);
        let own = self.terms();
        let shared: BTreeSet<_> = labels.terms().filter(|term| own.contains(term)).collect();
        if shared.len() < self.min_shared() {
            return 0.0;
        }
        let mut by_tags = self.by_tags(&labels, &weight);
        if shared.len() == 1 {
            by_tags *= (FEW_TAGS / tags_in_use as f32).min(1.0).powi(2);
        }
        let score = by_tags.max(self.by_words(&labels, &weight));
        if self.is_identifier { IDENTIFIER_FACTOR * score } else { score }
    }

    /// How much of one name the tags make up. A tag that many memories have says less.
    fn by_tags(&self, labels: &Labels, weight: &impl Fn(&str) -> f32) -> f32 {
        let own = self.terms();
        let is_whole = |tag: &&BTreeSet<String>| tag.iter().all(|it| own.contains(it.as_str()));
        let tagged: BTreeSet<_> = labels.tags.iter().filter(is_whole).flatten().collect();
        let evidence: f32 = tagged.iter().map(|term| weight(term)).sum();
        let share = |name: &BTreeSet<String>| {
            name.iter().filter(|term| tagged.contains(term)).count() as f32 / name.len() as f32
        };
        let best_share = self.names.iter().map(share).fold(0.0, f32::max);
        SAME_TAG * best_share.powf(1.5) * (evidence / RARE_WEIGHT).min(1.0).powi(3)
    }

    /// How much of the topic and of the title their shared words make up.
    fn by_words(&self, labels: &Labels, weight: &impl Fn(&str) -> f32) -> f32 {
        let mut shared = 0.0;
        let mut of_topic = 0.0;
        let mut of_memory: f32 = labels.title.iter().map(|term| weight(term)).sum();
        for term in self.terms() {
            let weight = weight(term);
            of_topic += weight;
            if labels.title.contains(term) {
                shared += weight;
            } else if labels.body.contains(term) {
                shared += BODY_FACTOR * weight;
                of_memory += weight;
            }
        }
        let overlap = shared / (of_topic * of_memory).sqrt().max(f32::EPSILON);
        SAME_WORDS * overlap.powf(1.5) * (shared / CONVINCING_WEIGHT).min(1.0).powi(2)
    }
}

/// The keys under which `content` is found by a topic.
pub(super) fn keys(content: &Content) -> Vec<Key> {
    let labels = Labels::of(content);
    let tags = labels.tags.into_iter().flatten().map(Key::Tagged);
    tags.chain(labels.title.into_iter().chain(labels.body).map(Key::Worded)).collect()
}

/// The terms that show what a memory is about.
#[derive(Default)]
struct Labels {
    tags: Vec<BTreeSet<String>>,
    title: BTreeSet<String>,
    body: BTreeSet<String>,
}

impl Labels {
    fn of(content: &Content) -> Self {
        // The words of a lesson or a quote are incidental, and rules arrive by another way.
        let is_captured =
            content.origin == Origin::Capture || content.said.is_some() || !content.cues.is_empty();
        if is_captured || content.rule.is_some() {
            return Self::default();
        }
        let tags = content.tags.iter().filter(|tag| *tag != crate::capture::AGENT_TAG);
        let tags = tags.map(|tag| telling_terms(tag)).collect();
        // Its anchors say which files it is about, and its words do not overrule them.
        if !content.paths.is_empty() {
            return Self { tags, ..Self::default() };
        }
        let body = if content.body.len() <= MAX_BODY_BYTES { &content.body } else { "" };
        Self { tags, title: telling_terms(&content.title), body: telling_terms(body) }
    }

    fn terms(&self) -> impl Iterator<Item = &str> {
        self.tags.iter().flatten().chain(&self.title).chain(&self.body).map(String::as_str)
    }
}

/// The terms of the single words in `text`, without those that any project has.
fn telling_terms(text: &str) -> BTreeSet<String> {
    let is_telling = |term: &String| {
        term.len() > 1
            && term.contains(char::is_alphabetic)
            && !terms::is_common(term)
            && !listed(LAYOUT_STEMS, term)
    };
    let words: Vec<_> = terms::runs(text).flat_map(terms::parts).collect();
    terms::of(&words.join(" ")).into_iter().filter(is_telling).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recall::relevance;

    const TITLE: &str = "Stripe webhooks are delivered more than once";

    fn score(path: &str, content: &Content) -> f32 {
        let weight = |term: &str| relevance::weight(term, 1, 10);
        Topic::of_path(path).map_or(0.0, |topic| topic.score(content, 10, weight))
    }

    #[test]
    fn tags_and_words_fall_into_their_bands() {
        for (path, tag, band) in [
            ("src/billing/invoice.ts", "Billing", 0.8..0.9),
            ("src/RateLimiter.java", "rate-limit", 0.8..0.9),
            ("src/billing_report.py", "billing", 0.2..0.5),
            ("src/payments/stripe/webhook.ts", "", 0.3..0.5),
            ("src/rate.py", "rate-limit", 0.0..0.16),
            ("src/theme/stripe.css", "", 0.0..0.16),
            ("src/utils/index.ts", "utils", 0.0..0.16),
            ("/usr/lib/billing/invoice.ts", "billing", 0.0..0.16),
        ] {
            let content =
                Content { title: TITLE.into(), tags: vec![tag.into()], ..Content::default() };
            let score = score(path, &content);
            assert!(band.contains(&score), "{path} with tag {tag:?} scores {score}");
        }
    }

    #[test]
    fn among_hundreds_of_tags_one_is_a_coincidence_and_two_are_not() {
        let content =
            Content { tags: vec!["stripe".into(), "webhook".into()], ..Content::default() };
        let score = |path| Topic::of_path(path).unwrap().score(&content, 500, |_| 0.9);
        assert!(score("theme/stripe.css") < 0.16);
        assert!(score("stripe/webhook.ts") >= 0.8);
    }

    #[test]
    fn the_words_of_a_lesson_or_of_a_memory_about_another_file_do_not_count() {
        let plain = Content { title: TITLE.into(), ..Content::default() };
        let mut lesson = plain.clone();
        lesson.cues.errors.push("timeout".into());
        let anchored = Content { paths: vec!["other.ts".into()], ..plain.clone() };
        let matches = [plain, lesson, anchored].map(|it| score("stripe/webhook.ts", &it) > 0.0);
        assert_eq!(matches, [true, false, false]);
    }
}
