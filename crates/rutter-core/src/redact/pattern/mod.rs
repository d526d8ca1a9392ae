//! Finding secrets by their format or by the text around them.
//!
//! The scanners are independent, and their findings may overlap. None reports a value that is
//! already masked.

mod assignment;
mod command;
mod exempt;
mod header;
mod phrase;
mod private_key;
mod setter;
mod token;
mod url;
pub(super) mod vendors;

use super::Span;

pub(super) fn find(text: &[u8]) -> Vec<Span> {
    let mut found = Vec::new();
    url::find(text, &mut found);
    assignment::find(text, &mut found);
    command::find(text, &mut found);
    phrase::find(text, &mut found);
    setter::find(text, &mut found);
    found.retain(|span| !exempt::is_exempt(text, span));
    token::find(text, &mut found);
    private_key::find(text, &mut found);
    found
}

/// Calls `secret_at` for each of the ascending `offsets`, except those inside a secret that it has
/// already found. Reading a long secret again from each offset in it would take quadratic time.
fn scan(
    offsets: impl Iterator<Item = usize>,
    found: &mut Vec<Span>,
    mut secret_at: impl FnMut(usize) -> Option<Span>,
) {
    let mut done = 0;
    for offset in offsets {
        if offset >= done
            && let Some(secret) = secret_at(offset).filter(|secret| !secret.is_empty())
        {
            done = secret.end;
            found.push(secret);
        }
    }
}
