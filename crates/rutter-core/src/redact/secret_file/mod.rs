//! Files that exist to hold secrets, and the values in them.

mod lines;
mod ordinary;
mod paths;

pub(super) use ordinary::is_ordinary;
pub use paths::is_secret_file;

use super::{Fingerprint, looks, pattern};

/// The number is limited because fingerprints are saved with the session and searched for in every
/// hook.
const MAX_VALUES: usize = 256;

/// Fingerprints of the values in the text of a secret file, whatever they are called.
///
/// The format is worked out line by line, so the text may be a part of the file, or a numbered
/// listing of it. Plainly ordinary values such as `true` and `8080` are left out.
pub fn fingerprints(content: &str) -> Vec<Fingerprint> {
    fingerprints_where(content, |_| true)
}

/// Like [`fingerprints`], but for a file that no agent is known to have read. It keeps only the
/// values that a pattern finds or that look like a password, because the rest are mostly names that
/// the project uses everywhere.
pub fn likely_fingerprints(content: &str) -> Vec<Fingerprint> {
    fingerprints_where(content, |value| looks::like_password(value.as_bytes()))
}

fn fingerprints_where(content: &str, could_be_secret: fn(&str) -> bool) -> Vec<Fingerprint> {
    let content = content.trim_start_matches('\u{feff}');
    // Patterns find values such as the password inside a URL. They come first so that the limit
    // does not drop them.
    let recognised = pattern::find(content.as_bytes()).into_iter();
    let recognised = recognised.filter_map(|span| content.get(span));
    let unnamed =
        content.lines().filter(|line| !ordinary::is_setting(line)).flat_map(lines::values);
    let values = recognised
        .filter(|value| !value.contains('\n'))
        .chain(unnamed.filter(|value| could_be_secret(value)))
        .filter(|value| !is_ordinary(value));

    let mut found = Vec::new();
    for fingerprint in values.filter_map(|value| Fingerprint::of(value.as_bytes())) {
        if let Err(place) = found.binary_search(&fingerprint) {
            found.insert(place, fingerprint);
        }
        if found.len() == MAX_VALUES {
            break;
        }
    }
    found
}
