//! Secrets that follow a label and a space, as in `Bearer x`, `config set token x`, SQL and prose.

use memchr::memchr_iter;

use super::scan;
use crate::redact::bytes::{
    ends_with_any, is_any, is_blank, is_quote, skip_blanks, tail, trim_end,
};
use crate::redact::label::{Label, is_upper_case, name_ending};
use crate::redact::value::Value;
use crate::redact::{Span, looks};

/// How far to look back from a space for the label and the words before it.
const LOOK_BACK: usize = 160;

/// Words that may stand between a name and its value.
const LINKS: &[&str] = &["is", "was", "to", "as"];

/// After these, a name and a value are a setting, whatever the value looks like.
const SETTERS: &[&str] =
    &["config set", "configure set", "git config", "--global", "setenv", "setx"];

pub(super) fn find(text: &[u8], found: &mut Vec<Span>) {
    let ends_word = |&at: &usize| at > 0 && text[at - 1].is_ascii_alphabetic();
    scan(memchr_iter(b' ', text).filter(ends_word), found, |at| secret_after(text, at));
}

/// The secret that the word ending at `at` introduces.
fn secret_after(text: &[u8], at: usize) -> Option<Span> {
    let (before, name) = last_word(tail(&text[..at], LOOK_BACK));
    if is_any(name, &["by"]) {
        // `IDENTIFIED BY 'x'` and `IDENTIFIED WITH plugin BY 'x'`
        let value = Value::at(text, skip_blanks(text, at));
        let is_sql = ends_with_any(last_word(before).0, &["identified with"])
            || before.ends_with(b"IDENTIFIED")
            || (ends_with_any(before, &["identified"]) && value.is_quoted());
        return (is_sql && value.is_literal()).then(|| value.span());
    }

    let label = Label::of(name)?;
    let mut value = Value::at(text, skip_blanks(text, at));
    let is_linked = is_any(value.preview, LINKS);
    if is_linked {
        let after = value.after();
        let after = after.strip_prefix(b":").unwrap_or(after);
        value = Value::at(text, skip_blanks(text, text.len() - after.len()));
    }
    let preview = value.preview;
    // Rule out a flag, a comment, a bracket and another assignment.
    let is_one_word =
        !matches!(preview, [b'-' | b'=' | b'(' | b'#', ..]) && !preview.contains(&b' ');
    let is_password =
        is_one_word && looks::like_password(preview) && !is_reference_in_prose(preview);
    let is_random = is_one_word && looks::like_random(preview) && !is_reference_in_prose(preview);

    let is_secret = match label {
        Label::Password | Label::Token if is_setter(before, name) => {
            is_one_word || value.is_quoted()
        }
        // Alone, `pass` is nearly always the verb.
        Label::Password if name == b"pass" => {
            let has_digit = preview.iter().any(u8::is_ascii_digit);
            is_random || is_password && has_digit && !preview.contains(&b'-')
        }
        Label::Password => {
            let is_sql =
                is_upper_case(name) || ends_with_any(before, &["with", "encrypted", "login"]);
            let is_netrc = ends_with_any(last_word(before).0, &[" login"]) && value.ends_line();
            is_password || is_netrc || (value.is_quoted() && (is_linked || is_sql))
        }
        Label::Token => is_random || (is_linked && is_password),
        Label::Vague if is_any(name, &["bearer"]) => is_random || is_password,
        Label::Vague if is_any(name, &["key"]) => {
            is_random && ends_with_any(before, &["api", "access", "secret", "license"])
        }
        Label::Vague | Label::Authorization | Label::Cookie => false,
    };
    (is_secret && value.is_literal()).then(|| value.span())
}

/// Splits off the last name, and drops the blanks before it.
fn last_word(text: &[u8]) -> (&[u8], &[u8]) {
    let name = name_ending(text);
    (trim_end(&text[..text.len() - name.len()], is_blank), name)
}

fn is_setter(before: &[u8], name: &[u8]) -> bool {
    // npm scopes a key to a registry: `//registry.example/:_authToken`.
    let is_scoped = before.ends_with(b"/:") && name.starts_with(b"_");
    is_scoped || before.ends_with(b"ENV") || ends_with_any(trim_end(before, is_quote), SETTERS)
}

/// Whether `word` is a file, a location, a version or an assignment, such as `src/auth.rs:12`, `v1.2.3` or
/// `ttl=3600`. These mix letters and digits as passwords do.
fn is_reference_in_prose(word: &[u8]) -> bool {
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b"v.-:".contains(byte);
    let has_separator = word.iter().any(|byte| b"/:=".contains(byte));
    let is_plain = |part: &[u8]| {
        part.first().is_some_and(u8::is_ascii_lowercase)
            && trim_end(part, |byte| byte.is_ascii_digit()).iter().all(u8::is_ascii_lowercase)
    };
    let is_file = word.split(|&byte| byte == b'.').all(is_plain)
        && matches!(word, [.., b'.', _, _] | [.., b'.', _, _, _]);
    is_file
        || (word.contains(&b'.') && word.iter().all(is_numeric))
        || (has_separator && (word.contains(&b'.') || !looks::like_random(word)))
}
