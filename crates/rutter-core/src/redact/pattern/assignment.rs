//! Secrets assigned to a name that suggests one, in variables, keys, headers, queries and XML
//! elements.

use memchr::memchr3_iter;

use super::{header, scan};
use crate::redact::bytes::{
    ends_with_any, head, is_any, is_blank, is_name, is_newline, is_quote, is_word, leading,
    skip_blanks, tail, trim_end,
};
use crate::redact::label::{Label, is_compound, is_upper_case, name_ending};
use crate::redact::value::Value;
use crate::redact::{Span, looks};

/// How far to look back from a separator for the name and what precedes it.
const LOOK_BACK: usize = 160;

/// In a query, a value this long is a secret even if its name is vague.
const MIN_QUERY_SECRET_LEN: usize = 16;

/// Room for the `<` and the namespace before the name of an XML element.
const MAX_TAG_PREFIX_LEN: usize = 16;
const MAX_ELEMENT_LEN: usize = 4096;

pub(super) fn find(text: &[u8], found: &mut Vec<Span>) {
    scan(memchr3_iter(b'=', b':', b'>', text), found, |at| match text[at] {
        b'>' => element(text, at),
        _ => Assignment::around(text, at)?.secret(text),
    });
}

/// How a name is joined to its value, which says how far the name can be trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    /// `?name=value`
    Query,
    /// `name=value`, which prose does not write.
    Tight,
    /// `name = value`: configuration, or code.
    Spaced,
    /// `name: value`: configuration, code, or an error message.
    Colon,
}

struct Assignment<'a> {
    /// What precedes the name.
    before: &'a [u8],
    name: &'a [u8],
    label: Label,
    syntax: Syntax,
    value: Value<'a>,
}

impl<'a> Assignment<'a> {
    /// The assignment whose separator starts at `at`, if its name suggests a secret.
    fn around(text: &'a [u8], at: usize) -> Option<Self> {
        let left = tail(&text[..at], LOOK_BACK);
        // Skip the syntax after the name in `"name":`, `env['name'] =` and `name ?=`.
        let named =
            trim_end(left, |byte| is_blank(byte) || is_quote(byte) || b"\\]?".contains(&byte));
        let name = name_ending(named);
        let before = &named[..named.len() - name.len()];
        let label = Label::of(if is_any(name, &["value"]) { sibling_name(before) } else { name })?;

        let (syntax, separator_len) = match text[at..] {
            [b':', b'-' | b'=', ..] if before.ends_with(b"${") => {
                return Some(default(text, at, name, label));
            }
            // Other expansions, paths, the user of a URL, Gradle's `:project:task` and comparisons are
            // not assignments.
            [b':', b'a'..=b'z', ..] if before.ends_with(b" :") => return None,
            [b':', ..] if ends_with_any(before, &["${", "/"]) => return None,
            // Nor is Go's report of a test that passed.
            [b':', ..] if name == b"PASS" && before.ends_with(b"--- ") => return None,
            [b':', b':', ..] | [b'=', b'=' | b'~', ..] => return None,
            [b':', b'=', ..] | [b'=', b'>', ..] => (Syntax::Spaced, 2),
            [b':', ..] => (Syntax::Colon, 1),
            _ if left.last().copied().is_some_and(is_blank) => (Syntax::Spaced, 1),
            _ if ends_with_any(before, &["?", "&", "&amp;"]) => (Syntax::Query, 1),
            _ => (Syntax::Tight, 1),
        };
        let start = at + separator_len;
        let (syntax, value) = match syntax {
            // A blank here means that the value is empty: `GITHUB_TOKEN= gh …`.
            Syntax::Query | Syntax::Tight => (syntax, Value::at(text, start)),
            Syntax::Spaced | Syntax::Colon => {
                let value = Value::at(text, skip_blanks(text, start));
                let value =
                    on_next_line(text, value).filter(|_| label == Label::Password).unwrap_or(value);
                past_type(text, value).map_or((syntax, value), |value| (Syntax::Spaced, value))
            }
        };
        // In `grep "token=" file` the quote closes the name's string and opens nothing.
        let closes_string = named.len() == left.len()
            && before.last().is_some_and(|&mark| is_quote(mark) && text.get(start) == Some(&mark))
            && !text.get(start + 1).copied().is_some_and(is_word);
        (!closes_string).then_some(Self { before, name, label, syntax, value })
    }

    fn secret(&self, text: &[u8]) -> Option<Span> {
        let preview = self.value.preview;
        let is_secret = match self.label {
            Label::Authorization => return header::authorization(text, self.value),
            Label::Cookie => return header::cookies(text, self.value),
            _ if !self.value.is_literal() => false,
            Label::Vague if self.syntax == Syntax::Query => {
                looks::like_password(preview) || preview.len() >= MIN_QUERY_SECRET_LEN
            }
            Label::Vague => {
                let is_lookup = is_any(self.name, &["key"]) && looks::like_identifier(preview);
                looks::like_random(preview) && !is_lookup
            }
            // In `All checks pass: 12/12`, the name is a verb.
            Label::Password if self.name == b"pass" && self.follows_prose() => {
                looks::like_password(preview) && preview.iter().any(u8::is_ascii_alphabetic)
            }
            Label::Password | Label::Token => self.is_setting() || looks::like_password(preview),
        };
        is_secret.then(|| self.value.span())
    }

    /// Whether this reads as a setting, so that even a plain word is the secret itself and not a
    /// variable's name or the next word of a sentence.
    fn is_setting(&self) -> bool {
        match self.syntax {
            Syntax::Query => true,
            // An error such as `invalid token: "foo"` is not a setting.
            _ if self.follows_prose() && self.label == Label::Token => false,
            _ if self.value.is_quoted() => true,
            Syntax::Tight => !self.is_keyword_argument(),
            Syntax::Spaced | Syntax::Colon => self.value.ends_line() || self.is_in_flow_mapping(),
        }
    }

    /// Whether the name is a word of a sentence, which goes on after a colon.
    fn follows_prose(&self) -> bool {
        let opening = trim_end(self.before, |byte| is_blank(byte) || byte == b'\\');
        self.syntax == Syntax::Colon
            && opening.last().is_some_and(u8::is_ascii_alphabetic)
            && !opening.ends_with(br"\n")
            && !is_compound(self.name)
    }

    /// Whether this is a keyword argument, as in `connect(user, password=password)`, on one line or
    /// several.
    fn is_keyword_argument(&self) -> bool {
        let opening = trim_end(self.before, is_blank);
        opening.last().is_some_and(|&byte| b"(,".contains(&byte) || is_newline(byte))
            && matches!(self.value.after(), [b',' | b')', ..])
            && !is_upper_case(self.name)
    }

    /// Whether this is in a YAML flow mapping such as `{user: app, password: swordfish}`. In code,
    /// the value would be a variable named after the field.
    fn is_in_flow_mapping(&self) -> bool {
        self.label == Label::Password
            && self.value.after().starts_with(b"}")
            && Label::of(self.value.preview).is_none()
    }
}

/// The assignment in a shell default, `${NAME:-default}`.
fn default<'a>(text: &'a [u8], at: usize, name: &'a [u8], label: Label) -> Assignment<'a> {
    let value = Value::at(text, at + ":-".len());
    Assignment { before: &[], name, label, syntax: Syntax::Tight, value }
}

/// The lone word that YAML allows on an indented line below its key.
fn on_next_line<'a>(text: &'a [u8], empty: Value<'a>) -> Option<Value<'a>> {
    let below = text[empty.start..].strip_prefix(b"\n ")?;
    let value = Value::at(text, skip_blanks(text, text.len() - below.len()));
    value.ends_line().then_some(value)
}

/// Skips the type in `name: &str = "value"`, and returns the value after it.
fn past_type<'a>(text: &'a [u8], value: Value<'a>) -> Option<Value<'a>> {
    let rest = &text[value.start..];
    let referent = rest.strip_prefix(b"&'static ").or_else(|| rest.strip_prefix(b"&"));
    let type_name = referent.map_or(value, |rest| Value::at(text, text.len() - rest.len()));
    let rest = type_name.after().strip_prefix(b" = ").filter(|_| !value.is_quoted())?;
    Some(Value::at(text, text.len() - rest.len()))
}

/// The name that a `value` belongs to in `name: DB_PASSWORD, value: …` and `key="…" value="…"`.
fn sibling_name(before: &[u8]) -> &[u8] {
    name_ending(trim_end(before, |byte| byte <= b' ' || is_quote(byte) || b",\\".contains(&byte)))
}

/// The text of `<name>text</name>`, given the first `>`.
fn element(text: &[u8], at: usize) -> Option<Span> {
    let name = name_ending(&text[..at]);
    let tag = trim_end(tail(&text[..at - name.len()], MAX_TAG_PREFIX_LEN), |byte| {
        is_name(byte) || byte == b':'
    });
    if !tag.ends_with(b"<") {
        return None;
    }
    let label = Label::of(name)?;
    let start = at + 1;
    let (content, rest) =
        text[start..].split_at(leading(head(&text[start..], MAX_ELEMENT_LEN), |byte| byte != b'<'));
    let content = content.trim_ascii_end();
    let is_secret = rest.starts_with(b"</")
        && !looks::like_placeholder(content.trim_ascii_start())
        && (label != Label::Vague || looks::like_random(content));
    is_secret.then_some(start..start + content.len())
}
