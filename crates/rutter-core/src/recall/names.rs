//! The files and identifiers that a text names.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::terms;
use crate::text::{file_name, listed};

/// Shorter identifiers are too common to match on, and longer ones are encoded data.
const IDENTIFIER_BYTES: RangeInclusive<usize> = 7..=64;
const MAX_ACCESSOR_BYTES: usize = 10;
const MAX_EXTENSION_BYTES: usize = 10;
const MAX_PATH_BYTES: usize = 256;

/// Anything shorter with a dot in it is an abbreviation such as "e.g".
const MIN_FILE_NAME_BYTES: usize = 4;

/// Files that are known by a name with no extension.
const BARE_FILES: &str = "Dockerfile Gemfile Jenkinsfile Justfile Makefile Procfile Rakefile";

/// File stems that occur in so many folders that the name alone does not identify a file.
const GENERIC_STEMS: &str = "__init__ app changelog cli config constants dockerfile helpers index lib \
    main makefile mod package page pom readme settings setup test tests types util utils";

/// Words of which any code base makes identifiers, as in `filePath` and `TypeError`.
const EVERYDAY_PARTS: &str = "after base before camel case clean data dir each error file git hub id \
    java json key list name out path read script session start string sync timed type up url user \
    value write";

/// A file or an identifier, in lower case.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Name(pub(super) String);

impl Name {
    /// Whether it is a short accessor such as `isEmpty` or `toString`, which occurs in any code
    /// base.
    fn is_accessor(&self) -> bool {
        self.0.len() <= MAX_ACCESSOR_BYTES
            && ["as", "get", "has", "is", "set", "to"].iter().any(|verb| self.0.starts_with(verb))
    }

    /// Whether many unrelated files have this name.
    pub(super) fn is_generic(&self) -> bool {
        listed(GENERIC_STEMS, self.0.split('.').next().unwrap_or_default())
    }
}

/// Finds the names in prose or code. A path is reduced to its last two parts, so that it matches
/// the file wherever the path starts but not a file of the same name in another folder.
pub(super) fn in_text(text: &str) -> impl Iterator<Item = Name> {
    let tokens = text.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c));
    let paths = tokens.map(|token| token.trim_end_matches(['.', '-']));
    let files = paths.filter(|path| is_file(path)).map(|path| Name(tail(path).to_lowercase()));
    files.chain(identifiers(text))
}

/// The identifiers of two or more words in `text`, such as `RetryPolicy` and `max_retries`.
fn identifiers(text: &str) -> impl Iterator<Item = Name> {
    identifiers_as_written(text).map(|word| Name(word.to_lowercase()))
}

/// Each of the [`identifiers`] in `text` that not every code base has, once and as it is written.
/// The most frequent come first.
pub(super) fn telling_identifiers(text: &str) -> Vec<&str> {
    let is_telling = |word: &str| {
        let is_everyday = |part: &&str| listed(EVERYDAY_PARTS, &part.to_lowercase());
        !Name(word.to_lowercase()).is_accessor() && !terms::parts(word).iter().all(is_everyday)
    };
    let counted = identifiers_as_written(text).sorted().dedup_with_count();
    let counted = counted.filter(|(_, word)| is_telling(word));
    let ranked = counted.sorted_by_key(|(count, word)| Reverse((*count, word.len())));
    ranked.map(|(_, word)| word).collect()
}

fn identifiers_as_written(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| IDENTIFIER_BYTES.contains(&word.len()) && terms::parts(word).len() > 1)
}

/// The names by which a text could refer to the file at `path`.
pub(super) fn of_path(path: &str) -> impl Iterator<Item = Name> {
    let name = file_name(path);
    let stem = name.split('.').next().unwrap_or(name);
    [tail(path), name].map(|name| Name(name.to_lowercase())).into_iter().chain(identifiers(stem))
}

/// Whether `token` looks like the path of a file.
pub(super) fn is_file(token: &str) -> bool {
    let name = file_name(token);
    let has_extension = name.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=MAX_EXTENSION_BYTES).contains(&extension.len())
            && extension.starts_with(|c: char| c.is_ascii_lowercase())
            && extension.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    });
    token.len() <= MAX_PATH_BYTES
        && (has_extension && name.len() >= MIN_FILE_NAME_BYTES || listed(BARE_FILES, name))
}

/// The last two parts of `path`.
fn tail(path: &str) -> &str {
    let path = path.trim_start_matches("./");
    path.rmatch_indices('/').nth(1).map_or(path, |(at, _)| &path[at + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_names_files_and_identifiers_but_not_words() {
        let text = "RetryPolicy (see ./src/net/retry.rs, e.g. v1.2) reads the Makefile.";
        let names: Vec<_> = in_text(text).map(|name| name.0).collect();
        assert_eq!(names, ["net/retry.rs", "makefile", "retrypolicy"]);
    }
}
