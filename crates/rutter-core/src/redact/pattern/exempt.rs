//! Values that stand where a secret would, and are none. They are often the fix itself.

use crate::redact::bytes::{ends_with_any, is_any, is_name, is_quote, tail, trim_end};
use crate::redact::label::{name_ending, words_from_last};
use crate::redact::{Span, looks};

/// How far to look back for the name that a value belongs to, and for the command.
const LOOK_BACK: usize = 160;

/// With one of these words, a name such as `existingSecret` refers to a secret that is kept elsewhere.
const REFERRING_WORDS: &[&str] = &["existing", "pull", "set", "tls", "update"];

/// The last word of a name that a secret is filed under, as in `stripe-key-v2`.
const NAMING_WORDS: &[&str] = &["cert", "credentials", "creds", "key", "tls"];

/// Whether the value at `span` is a stock value, the name of a secret, or no value of the flag before it.
pub(super) fn is_exempt(text: &[u8], span: &Span) -> bool {
    let value = &text[span.clone()];
    let before = tail(&text[..span.start], LOOK_BACK);
    let name = name_ending(trim_end(before, |byte| is_quote(byte) || b" =:".contains(&byte)));
    // Git takes settings from pairs of variables, of which this one holds the setting's name.
    name.starts_with(b"GIT_CONFIG_KEY_")
        || looks::like_stock_value(value)
        || names_secret(before, name, value)
        || is_switch(name, value)
}

fn names_secret(before: &[u8], name: &[u8], value: &[u8]) -> bool {
    // Cloud Run maps a variable to a version of a secret: `DB_PASSWORD=db-pass:latest`.
    if value.ends_with(b":latest") {
        return !looks::like_random(value);
    }
    if !ends_with_any(name, &["secret", "secrets"]) || looks::like_random(value) {
        return false;
    }
    let is_resource_name = value.iter().all(|&byte| is_name(byte) && !byte.is_ascii_uppercase());
    let is_referring = words_from_last(name).any(|word| is_any(word, REFERRING_WORDS))
        || name == b"--secret" && memchr::memmem::find(before, b" secrets ").is_some();
    let last_word = words_from_last(value).find(|word| *word != b"v").unwrap_or_default();
    value.starts_with(b"id=")
        || is_resource_name
            && (is_referring || name == b"--secret" && is_any(last_word, NAMING_WORDS))
}

/// Whether `name` is a flag such as `--ask-pass`, which takes no value, or `-pass`, which takes a count.
fn is_switch(name: &[u8], value: &[u8]) -> bool {
    let is_count = value.len() <= 2 && value.iter().all(u8::is_ascii_digit);
    name.starts_with(b"-")
        && (is_count || [&b"--ask-"[..], b"--no-"].iter().any(|start| name.starts_with(start)))
        && !looks::like_random(value)
}
