//! Secrets that are handed to a function or a PowerShell command that stores them.

use memchr::{memchr_iter, memchr2_iter};

use super::scan;
use crate::redact::Span;
use crate::redact::bytes::{
    ends_with_any, is_blank, is_name, is_quote, leading, skip_blanks, starts_with_any, tail,
    trim_end,
};
use crate::redact::label::{Label, name_ending};
use crate::redact::value::Value;

/// How far to look back for the function and its first argument, or for what is piped in.
const LOOK_BACK: usize = 160;

/// The two halves of `ConvertTo-SecureString`.
const VERB: &str = "convertto";
const NOUN: &str = "-securestring";

/// That command has no more switches than this.
const MAX_SWITCHES: usize = 3;

pub(super) fn find(text: &[u8], found: &mut Vec<Span>) {
    scan(memchr_iter(b',', text), found, |at| second_argument(text, at));
    scan(memchr_iter(b'-', text), found, |at| secure_string(text, at));
}

/// The value in `setenv("DB_PASSWORD", "value")` and the like, given the comma.
fn second_argument(text: &[u8], comma: usize) -> Option<Span> {
    let (&quote, left) = tail(&text[..comma], LOOK_BACK).split_last()?;
    let name = is_quote(quote).then(|| name_ending(left))?;
    let opening = trim_end(&left[..left.len() - name.len()], is_quote).strip_suffix(b"(")?;
    let function = name_ending(opening).rsplit(|&byte| byte == b'.').next()?;
    let value = Value::at(text, skip_blanks(text, comma + 1));
    let is_secret = starts_with_any(function, &["put", "set"])
        && matches!(Label::of(name)?, Label::Password | Label::Token);
    (is_secret && value.is_quoted() && value.is_literal()).then(|| value.span())
}

/// The text that `ConvertTo-SecureString` is given as an argument or through a pipe, given its dash.
fn secure_string(text: &[u8], dash: usize) -> Option<Span> {
    if !starts_with_any(&text[dash..], &[NOUN]) || !ends_with_any(&text[..dash], &[VERB]) {
        return None;
    }
    let start = piped_text(text, dash - VERB.len()).unwrap_or_else(|| {
        let mut at = skip_blanks(text, dash + NOUN.len());
        for _ in 0..MAX_SWITCHES {
            if text[at..].starts_with(b"-") {
                at = skip_blanks(text, at + leading(&text[at..], is_name));
            }
        }
        at
    });
    let value = Value::at(text, start);
    (value.is_quoted() && value.is_literal()).then(|| value.span())
}

/// The offset of the quoted text that is piped to the command at `command`.
fn piped_text(text: &[u8], command: usize) -> Option<usize> {
    let before = trim_end(trim_end(&text[..command], is_blank).strip_suffix(b"|")?, is_blank);
    let (&quote, inside) = before.split_last()?;
    let near = tail(inside, LOOK_BACK);
    let opening = memchr2_iter(b'"', b'\'', near).rfind(|&at| near[at] == quote)?;
    Some(inside.len() - near.len() + opening)
}
