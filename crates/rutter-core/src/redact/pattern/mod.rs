//! Secrets that their form or their surroundings give away.
//!
//! The scanners are independent, and their findings may overlap. None reports a value that is
//! already masked.

mod assignment;
mod command;
mod header;
mod phrase;
mod private_key;
mod token;
mod url;
pub(super) mod vendors;

use super::Span;

pub(super) fn find(text: &[u8]) -> Vec<Span> {
    let mut found = Vec::new();
    token::find(text, &mut found);
    private_key::find(text, &mut found);
    url::find(text, &mut found);
    assignment::find(text, &mut found);
    command::find(text, &mut found);
    phrase::find(text, &mut found);
    found
}

/// Asks `secret_at` about each of the ascending `anchors`, except those inside a secret it has
/// already found: reading a long secret again from each anchor in it would be quadratic.
fn scan(
    anchors: impl Iterator<Item = usize>,
    found: &mut Vec<Span>,
    mut secret_at: impl FnMut(usize) -> Option<Span>,
) {
    let mut done = 0;
    for anchor in anchors {
        if anchor >= done
            && let Some(secret) = secret_at(anchor).filter(|secret| !secret.is_empty())
        {
            done = secret.end;
            found.push(secret);
        }
    }
}
