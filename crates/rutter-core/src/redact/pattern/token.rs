//! Tokens in a vendor's format, which need no context.

use std::iter;

use memchr::memchr_iter;

use super::scan;
use super::vendors::{Alphabet, FORMATS, Format};
use crate::redact::bytes::{
    ends_with_escape, head, is_base64, is_name, is_word, leading, tail, trailing, trim_end,
};
use crate::redact::{Span, looks};

/// How many bytes beyond a format's minimum length are examined.
const EXTRA_LEN: usize = 64;

/// Bit `n` of `FIRST_BYTES[i][byte]` says that `byte` can be byte `i` of format `n`, so three
/// lookups
/// rule out every format at once.
static FIRST_BYTES: [[u128; 256]; 3] = [byte_index(0), byte_index(1), byte_index(2)];

const fn byte_index(position: usize) -> [u128; 256] {
    let mut index = [0; 256];
    let mut row = 0;
    while row < FORMATS.len() {
        let marker = FORMATS[row].marker.as_bytes();
        let mut byte = 0;
        while byte < index.len() {
            if position >= marker.len() || marker[position] as usize == byte {
                index[byte] |= 1 << row;
            }
            byte += 1;
        }
        row += 1;
    }
    index
}

pub(super) fn find(text: &[u8], found: &mut Vec<Span>) {
    let windows = text.array_windows().enumerate();
    let offsets = windows.filter(|&(_, &bytes)| candidates(bytes) != 0).map(|(at, _)| at);
    scan(offsets, found, |at| {
        let mut rows = candidates(*text[at..].first_chunk()?);
        let mut formats = iter::from_fn(|| {
            let format = FORMATS.get(rows.trailing_zeros() as usize)?;
            // Clear the lowest set bit, which is the row just taken.
            rows &= rows - 1;
            Some(format)
        });
        formats.find_map(|format| format.token_at(text, at))
    });
    scan(memchr_iter(b'.', text), found, |dot| discord_token(text, dot));
}

fn candidates([first, second, third]: [u8; 3]) -> u128 {
    FIRST_BYTES[0][usize::from(first)]
        & FIRST_BYTES[1][usize::from(second)]
        & FIRST_BYTES[2][usize::from(third)]
}

impl Format {
    /// The token whose marker is at `at`.
    fn token_at(&self, text: &[u8], at: usize) -> Option<Span> {
        let accept = |byte| self.alphabet.contains(byte);
        let (before, rest) = text.split_at(at);
        let body = rest.strip_prefix(self.marker.as_bytes())?;

        // Only a bounded sample is examined, so that `sk-sk-sk-…` takes linear time.
        let sample = head(body, self.after + EXTRA_LEN);
        let sample = &sample[..leading(sample, accept)];
        let starts_well = match self.before {
            0 => !before.last().is_some_and(u8::is_ascii_alphanumeric) || ends_with_escape(before),
            least => trailing(tail(before, least), accept) == least,
        };
        if !starts_well || sample.len() < self.after || !self.is_plausible(sample) {
            return None;
        }

        let body_start = at + self.marker.len();
        let body = trim_end(&body[..leading(body, accept)], |byte| byte == b'.');
        let start = match self.before {
            0 if self.marker.ends_with('/') => body_start,
            0 => at,
            least => at - trailing(tail(before, least + EXTRA_LEN), accept),
        };
        Some(start..body_start + body.len())
    }

    /// Whether `body` looks like a token. The wider alphabets also match ordinary names, such as
    /// `sk-learn-compatible-estimator`.
    fn is_plausible(&self, body: &[u8]) -> bool {
        let has_both_cases =
            body.iter().any(u8::is_ascii_uppercase) && body.iter().any(u8::is_ascii_lowercase);
        match self.alphabet {
            Alphabet::Hex | Alphabet::Capitals | Alphabet::Alphanumeric => true,
            Alphabet::MixedCase => has_both_cases,
            Alphabet::Dashed | Alphabet::Dotted | Alphabet::Base64 => {
                has_both_cases || self.before > 0 || looks::like_random(body)
            }
        }
    }
}

impl Alphabet {
    pub(in crate::redact) fn contains(self, byte: u8) -> bool {
        match self {
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Self::Alphanumeric | Self::MixedCase => byte.is_ascii_alphanumeric(),
            Self::Dashed => is_word(byte) || byte == b'-',
            Self::Dotted => is_name(byte) || byte == b'~',
            Self::Base64 => is_base64(byte) || matches!(byte, b'-' | b'_'),
        }
    }
}

/// Finds a Discord bot token whose first dot is at `dot`. It has no marker, so it is recognised by
/// the lengths of its id, timestamp and signature.
fn discord_token(text: &[u8], dot: usize) -> Option<Span> {
    const ID_LEN: std::ops::RangeInclusive<usize> = 23..=28;
    const TIMESTAMP_LEN: usize = 6;
    const MIN_SIGNATURE_LEN: usize = 27;
    let accept = |byte| Alphabet::Dashed.contains(byte);
    let (timestamp, rest) = text[dot + 1..].split_at_checked(TIMESTAMP_LEN)?;
    let signature_len = leading(rest.strip_prefix(b".")?, accept);
    let start = dot - trailing(&text[..dot], |byte| byte.is_ascii_alphanumeric());
    let end = text.len() - rest.len() + 1 + signature_len;
    let fits = ID_LEN.contains(&(dot - start))
        && matches!(text[start], b'M'..=b'O')
        && timestamp.iter().copied().all(accept)
        && signature_len >= MIN_SIGNATURE_LEN;
    (fits && looks::like_random(&text[start..end])).then_some(start..end)
}
