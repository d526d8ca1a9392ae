//! What a value looks like, apart from its surroundings.

use super::MASK;
use super::bytes::{ends_with_any, head, is_any, is_name, is_word, leading, starts_with_any};
use crate::text::listed;

/// A value that ends in an ellipsis and is shorter than this is an abbreviated example.
const MIN_UNABBREVIATED_LEN: usize = 16;
const MAX_STOCK_LEN: usize = 64;
const MIN_PASSWORD_LEN: usize = 6;
/// A random value is at least this long, and usually has an unbroken run of the second length.
const MIN_RANDOM_LEN: usize = 16;
const MIN_RANDOM_RUN_LEN: usize = 12;

/// Words that report on a secret, or switch one off.
#[rustfmt::skip]
const STATES: &[&str] = &[
    "0", "1", "denied", "disabled", "empty", "enabled", "expired", "failed", "false", "found",
    "hidden", "incorrect", "inherit", "invalid", "missing", "nil", "no", "none", "not", "null",
    "off", "ok", "on", "optional", "present", "read", "redacted", "required", "set", "true",
    "undefined", "unset", "valid", "write", "yes",
];

/// Prefixes of substitutions, of references into a secret store, and of placeholders.
#[rustfmt::skip]
const REFERENCES: &[&str] = &[
    MASK, "${", "$(", "$env:", "{{", "#{", "%(", "<%", "arn:", "env:", "fd:", "file:", "op://",
    "vault:", "process.env.", "secrets.", "your-", "your_", "your ",
];

/// Technical terms that mix letters and digits as passwords do.
#[rustfmt::skip]
const JARGON: &[&str] = &[
    "1password", "aes", "argon2", "base32", "base64", "ed25519", "hs256", "int32", "int64", "md5",
    "oauth2", "pbkdf2", "pkcs", "python3", "rs256", "scram-", "secp", "sha1", "sha2", "sha5", "sha-",
    "uint", "utf", "web3", "x509",
];

/// Values that everyone knows, from tutorials, images' defaults and tests.
const STOCK_VALUES: &str = "admin change-me change_me changeit changeme demo dev development dummy \
    example fake guest local localstack minioadmin mock mysql password placeholder postgres root \
    sample secret test testing todo unused";

/// Words that make a value such as `dummy-api-key` a stand-in.
const STAND_INS: &str = "dummy example fake mock placeholder test unused";

/// Whether the value is one that protects nothing, such as `postgres` or `fake-token`.
pub(super) fn like_stock_value(value: &[u8]) -> bool {
    let value = String::from_utf8_lossy(head(value, MAX_STOCK_LEN)).to_ascii_lowercase();
    let mut words = value.split(['-', '_']);
    let is_filler = |word| listed(STAND_INS, word) || listed("api key secret sk token value", word);
    listed(STOCK_VALUES, &value)
        || words.clone().all(is_filler) && words.any(|word| listed(STAND_INS, word))
}

/// Whether the value is a technical term such as `sha256`.
pub(super) fn like_jargon(value: &[u8]) -> bool {
    starts_with_any(value, JARGON)
}

/// Whether the value is groups of one length, as licence keys and recovery codes are.
pub(super) fn like_grouped_code(value: &[u8]) -> bool {
    let mut lengths = value.split(|&byte| byte == b'-').map(<[u8]>::len);
    let first = lengths.next().unwrap_or_default();
    first >= 4 && lengths.clone().count() >= 2 && lengths.all(|len| len == first)
}

/// Whether the value stands for a secret without being one: `$TOKEN`, `<token>`, `***`, `false`,
/// or the path of a file.
pub(super) fn like_placeholder(value: &[u8]) -> bool {
    let is_filler = |byte: &u8| b"xX".contains(byte) || !byte.is_ascii_alphanumeric();
    let is_cut_short =
        ends_with_any(value, &["...", "…", "***"]) && value.len() < MIN_UNABBREVIATED_LEN;
    let is_template_field = match value {
        [b'<', name @ .., b'>'] | [b'{', name @ .., b'}'] | [b'%', name @ .., b'%'] => {
            name.iter().all(|&byte| is_name(byte) || byte == b' ') && !like_random(name)
        }
        [b'%', b's' | b'q' | b'v'] | [b'%', b's' | b'q' | b'v', b'\\', b'n'] => true,
        _ => false,
    };
    // `xxx` and `***` are placeholders, but a lone `x` or text in another script can be a password.
    (value.iter().all(is_filler) && value.is_ascii() && value != b"x")
        || is_cut_short
        || is_template_field
        || is_any(value, STATES)
        || starts_with_any(value, REFERENCES)
        || like_variable(value)
        || like_path(value)
}

/// Whether the value is a variable such as `$TOKEN`, `$token/x` or `$1`. `$2b$10$…` and `$ecr3t!`
/// are not.
fn like_variable(value: &[u8]) -> bool {
    let [b'$', rest @ ..] = &value[leading(value, |byte| byte == b'\\')..] else { return false };
    let (name, after) = rest.split_at(leading(rest, is_word));
    let has = |class: fn(&u8) -> bool| name.iter().any(class);
    !(name.is_empty() || has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit))
        && after.first().is_none_or(|byte| b" /:.-,;\\".contains(byte))
}

/// Whether the value is a path. Base64 can also start with a slash, but has many more capitals.
pub(super) fn like_path(value: &[u8]) -> bool {
    match value {
        [b'/', ..] => {
            value.iter().all(|&byte| is_name(byte) || byte == b'/')
                && count(value, u8::is_ascii_uppercase) * 5 < value.len()
        }
        [_, b':', b'\\', ..] => true,
        _ => starts_with_any(value, &["./", "../", "~/"]),
    }
}

/// Whether the value looks randomly generated.
pub(super) fn like_random(value: &[u8]) -> bool {
    let is_jumbled = |run: &[u8]| {
        let digit_edges =
            run.array_windows().filter(|[a, b]| a.is_ascii_digit() != b.is_ascii_digit()).count();
        let upper = count(run, u8::is_ascii_uppercase);
        let lower = count(run, u8::is_ascii_lowercase);
        // Camel case has about one capital in five letters, and seldom a digit inside.
        digit_edges >= 3 || upper.min(lower) * 4 > run.len()
    };
    let mut runs = value.split(|&byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(&byte));
    // Dashes can cut a URL-safe token into runs that are each too short to judge.
    let humps =
        value.array_windows().filter(|[a, b]| a.is_ascii_lowercase() && b.is_ascii_uppercase());
    let is_url_safe = value.iter().all(|&byte| is_word(byte) || byte == b'-');
    let is_dashed_token =
        is_url_safe && humps.count() >= 2 && count(value, u8::is_ascii_uppercase) * 4 > value.len();
    value.len() >= MIN_RANDOM_LEN
        && !value.contains(&b' ')
        && (runs.any(|run| run.len() >= MIN_RANDOM_RUN_LEN && is_jumbled(run))
            || is_dashed_token
            || like_uuid(value))
}

/// Whether the value has digits or symbols among its letters, unlike a word of prose or code.
pub(super) fn like_password(value: &[u8]) -> bool {
    // Markdown closes bold text with stars.
    let value = value.strip_suffix(b"**").unwrap_or(value);
    let Some((_, inner)) = value.split_last() else { return false };
    let has_symbol =
        inner.iter().any(|byte| b"!@#$%^&*+".contains(byte)) && !inner.starts_with(b"&");
    let is_mixed = has_symbol || value.iter().any(u8::is_ascii_digit);
    like_random(value) || (value.len() >= MIN_PASSWORD_LEN && is_mixed && !like_jargon(value))
}

/// Whether the value is a commit hash, a SHA-256 or a UUID.
pub(super) fn like_identifier(value: &[u8]) -> bool {
    (matches!(value.len(), 40 | 64) && value.iter().all(u8::is_ascii_hexdigit)) || like_uuid(value)
}

pub(super) fn like_uuid(value: &[u8]) -> bool {
    let fits = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    value.len() == 36 && value.iter().enumerate().all(fits)
}

/// Whether the value is an expression or a type: `getenv(…)`, `self.token`, `Option<String>`.
pub(super) fn like_code(value: &[u8]) -> bool {
    #[rustfmt::skip]
    const KEYWORDS: &[&str] = &[
        "any", "await", "bool", "boolean", "bytes", "int", "new", "number", "str", "string", "text",
    ];
    const RECEIVERS: &[&str] =
        &["args.", "cfg.", "config.", "env.", "options.", "opts.", "self.", "settings.", "this."];

    let value = &value[leading(value, |byte| b"&*".contains(&byte))..];
    let is_path_byte = |byte: u8| byte.is_ascii_alphabetic() || b"_.:".contains(&byte);
    let (path, rest) = value.split_at(leading(value, is_path_byte));
    let is_call = match rest {
        [b'(' | b'[' | b'<' | b'{']
        | [b'!', b'(']
        | [b'(', .., b')']
        | [b'[', .., b']']
        | [b'<', .., b'>'] => true,
        [b'(', ..] => path.iter().any(|byte| b"._:".contains(byte)) || value.ends_with(b"("),
        _ => false,
    };
    (is_call && path.len() >= 3) || is_any(value, KEYWORDS) || starts_with_any(value, RECEIVERS)
}

fn count(value: &[u8], class: fn(&u8) -> bool) -> usize {
    value.iter().filter(|byte| class(byte)).count()
}
