//! Finding where a value ends, without knowing whether the text is shell, JSON, YAML or code.

use super::bytes::{head, is_blank, is_name, is_newline, is_quote, leading, trailing};
use super::{Span, looks};

/// Only this many bytes are read to decide whether a value is secret. It is read to its end only if
/// it is masked, and a scanner skips what it masked, so `key=key=key=…` takes linear time.
const PREVIEW_LEN: usize = 160;

/// Room for a quotation mark and the backslashes of three levels of nesting.
const MAX_QUOTE_LEN: usize = 8;

/// How far to look for the `=` of the next `name=` pair.
const MAX_PAIR_NAME_LEN: usize = 32;

/// The value that starts at some offset of a text.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    text: &'a [u8],
    /// The offset of the value, which is after its opening quote if it has one.
    pub(super) start: usize,
    quote: Option<Quote>,
    /// The value, or the beginning of a long one.
    pub(super) preview: &'a [u8],
}

impl<'a> Value<'a> {
    pub(super) fn at(text: &'a [u8], at: usize) -> Self {
        let quote = Quote::opening(head(&text[at..], MAX_QUOTE_LEN));
        let start = at + quote.map_or(0, Quote::len);
        let window = head(&text[start..], PREVIEW_LEN);
        Self { text, start, quote, preview: &window[..len(window, quote)] }
    }

    /// The whole value, without its quotes.
    pub(super) fn span(self) -> Span {
        self.start..self.start + len(&self.text[self.start..], self.quote)
    }

    pub(super) fn is_quoted(self) -> bool {
        self.quote.is_some()
    }

    /// What follows the preview and its closing quote.
    pub(super) fn after(self) -> &'a [u8] {
        let end = self.start + self.preview.len() + self.quote.map_or(0, Quote::len);
        self.text.get(end..).unwrap_or_default()
    }

    /// Whether nothing but a comment follows on the line, or in the string that holds the line.
    pub(super) fn ends_line(self) -> bool {
        let after = head(self.after(), PREVIEW_LEN);
        let next = after.get(leading(after, is_blank));
        next.is_none_or(|byte| b"\r\n#\\".contains(byte)) || is_quote(after[0])
    }

    /// Whether the value is a literal, as opposed to being absent, a reference or an expression.
    pub(super) fn is_literal(self) -> bool {
        let is_indirect = match self.quote {
            // A command substitution, rather than Markdown.
            Some(Quote { mark: b'`', .. }) => self.preview.contains(&b' '),
            // The quote closed a string, as in `"token: " + token`.
            Some(_) => matches!(self.preview, [b' ', ..] | [b',' | b')' | b';', b' ', ..]),
            None => looks::like_code(self.preview),
        };
        !is_indirect && !looks::like_placeholder(self.preview)
    }
}

/// A quotation mark, and the backslashes that escape it when it is nested in other strings.
#[derive(Clone, Copy)]
struct Quote {
    mark: u8,
    backslashes: usize,
}

impl Quote {
    fn opening(text: &[u8]) -> Option<Self> {
        let backslashes = leading(text, |byte| byte == b'\\');
        text.get(backslashes)
            .filter(|&&mark| is_quote(mark))
            .map(|&mark| Self { mark, backslashes })
    }

    fn len(self) -> usize {
        self.backslashes + 1
    }

    /// The length up to the closing quote, or to the end of the line if there is none.
    fn content_len(self, text: &[u8]) -> usize {
        let mut at = 0;
        while let Some(&byte) = text.get(at).filter(|&&byte| !is_newline(byte)) {
            // This is how a shell writes a single quote inside single quotes.
            if text[at..].starts_with(br"'\''") {
                at += 3;
            } else if byte == self.mark {
                // One backslash of the content is two here, and doubles again with each nesting.
                let backslashes = trailing(&text[..at], |byte| byte == b'\\');
                if backslashes % (2 * self.len()) <= self.backslashes {
                    return at - backslashes.min(self.backslashes);
                }
            }
            at += 1;
        }
        at
    }
}

fn len(text: &[u8], quote: Option<Quote>) -> usize {
    quote.map_or_else(|| bare_len(text), |quote| quote.content_len(text))
}

/// The length of an unquoted value. Passwords contain punctuation, so punctuation ends a value only
/// where it looks like syntax.
fn bare_len(text: &[u8]) -> usize {
    let mut open_brackets = 0_usize;
    let mut at = 0;
    while let [byte, rest @ ..] = &text[at..] {
        let continues = rest.first().is_some_and(|&next| next > b' ' && !is_quote(next));
        let is_end = match byte {
            ..=b' ' => true,
            b'"' | b'\'' | b'`' => {
                open_brackets > 0 || !rest.first().is_some_and(u8::is_ascii_alphanumeric)
            }
            b'\\' if rest.starts_with(b" ") => {
                at += 1;
                false
            }
            b'\\' => !continues || b"nr\\".contains(&rest[0]) || rest.starts_with(b"u0026"),
            b'&' | b';' | b',' | b'|' => !continues || rest[0] == *byte || starts_pair(rest),
            b'.' | b':' => !continues && !text[..at].ends_with(b".."),
            b'<' if rest.starts_with(b"/") => true,
            b'(' | b'[' | b'{' | b'<' => {
                open_brackets += 1;
                false
            }
            b')' | b']' | b'}' | b'>' if open_brackets > 0 => {
                open_brackets -= 1;
                false
            }
            b')' | b']' | b'}' | b'>' => !continues || b")]},;.".contains(&rest[0]),
            _ => false,
        };
        if is_end {
            break;
        }
        at += 1;
    }
    at
}

/// Whether `text` starts with the next `name=` of a query or a connection string.
fn starts_pair(text: &[u8]) -> bool {
    let text = head(text.strip_prefix(b"amp;").unwrap_or(text), MAX_PAIR_NAME_LEN);
    let name_len = leading(text, |byte| is_name(byte) || byte == b' ');
    name_len > 0 && text.get(name_len) == Some(&b'=')
}
