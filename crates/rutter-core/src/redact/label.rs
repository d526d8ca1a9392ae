//! Classifying a name by whether the value beside it is likely to be secret.

use std::iter;

use super::bytes::{ends_with_any, is_any, is_name, tail, trailing, trim_end};

/// The kind of secret that a name announces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    /// A password is chosen by a person, so it may look like anything.
    Password,
    /// A token is issued by a machine. Words such as `token` also occur in parsers and in prose.
    Token,
    /// A name such as `key`, `signature` or `TOKEN_GITHUB`, whose value is secret only if it looks
    /// so.
    Vague,
    /// The value is a scheme followed by the credentials.
    Authorization,
    /// The value is a list of `name=value` pairs.
    Cookie,
}

/// Matched as endings, because names such as `PGPASSWORD` run their words together.
const PASSWORD_ENDINGS: &[&str] =
    &["password", "passwd", "passphrase", "passcode", "sshpass", "storepass", "keypass", "dbpass"];
const TOKEN_ENDINGS: &[&str] =
    &["token", "secret", "apikey", "accesskey", "secretkey", "privatekey", "authkey"];

/// Alone these are a test result, a directory and the like; in `DB_PASS` they are a password.
const SHORT_FOR_PASSWORD: &[&str] = &["pass", "pwd", "pw"];

/// These words mean a secret at the end of an environment variable, and are vague elsewhere.
const VAGUE_WORDS: &[&str] =
    &["key", "auth", "credential", "credentials", "creds", "pat", "salt", "pepper", "jwt"];
/// These words are vague wherever they appear.
const ALWAYS_VAGUE_WORDS: &[&str] =
    &["sig", "signature", "hmac", "bearer", "sessionid", "keys", "tokens", "secrets"];

/// One of these words before `key` means that the key is secret.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "access", "account", "admin", "api", "app", "application", "auth", "client", "consumer",
    "deploy", "encryption", "functions", "hmac", "license", "master", "private", "secret", "shared",
    "signing", "subscription",
];

/// One of these before the last word means that the value is not secret, as in `CACHE_KEY`,
/// `eos_token` and `use_password`.
#[rustfmt::skip]
const HARMLESS_KINDS: &[&str] = &[
    "allow", "ask", "bos", "cache", "cancellation", "disable", "empty", "enable", "eos", "first",
    "force", "foreign", "has", "idempotency", "is", "issue", "max", "no", "num", "object", "pad", "page",
    "partition", "per", "pub", "public", "receive", "recv", "require", "second", "show", "skip", "sort", "source",
    "unk", "use", "with",
];

/// Last words that leave the meaning of a name as it was: `DB_PASSWORD_PROD`, `SECRET_KEY_BASE`.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "b", "base", "confirmation", "data", "dev", "hex", "live", "new", "old", "prod", "production",
    "staging", "string", "v", "value",
];

/// Last words that make a name describe a secret rather than hold it: `TOKEN_FILE`.
#[rustfmt::skip]
const DESCRIPTORS: &[&str] = &[
    "arn", "digest", "dir", "endpoint", "file", "fingerprint", "hash", "id", "name", "path", "ref",
    "sha", "type", "uri", "url", "version",
];

const MAX_NAME_LEN: usize = 80;

impl Label {
    /// The label of a name in any convention: `DB_PASSWORD`, `clientSecret`, `X-Api-Key`.
    pub(super) fn of(name: &[u8]) -> Option<Self> {
        let mut words = words_from_last(name).skip_while(|word| is_any(word, QUALIFIERS));
        let last = words.next()?;
        let kind = words.next();
        let is_kind = |list| kind.is_some_and(|kind| is_any(kind, list));
        let is_variable = kind.is_some() && is_upper_case(name);

        let label = if ends_with_any(last, PASSWORD_ENDINGS) {
            Self::Password
        } else if is_any(last, SHORT_FOR_PASSWORD) {
            let is_field = matches!(name, b"Pwd" | b"pwd" | b"pass");
            if kind.is_some() || is_field { Self::Password } else { Self::Vague }
        } else if ends_with_any(last, TOKEN_ENDINGS) {
            Self::Token
        } else if is_any(last, VAGUE_WORDS) {
            let is_secret_key = is_any(last, &["key"]) && is_kind(SECRET_KEYS);
            if is_variable || is_secret_key { Self::Token } else { Self::Vague }
        } else if is_any(last, &["authorization"]) {
            Self::Authorization
        } else if is_any(last, &["cookie"]) {
            Self::Cookie
        } else if is_any(last, ALWAYS_VAGUE_WORDS) {
            Self::Vague
        } else {
            let is_secret =
                |word| ends_with_any(word, PASSWORD_ENDINGS) || ends_with_any(word, TOKEN_ENDINGS);
            let mentions_secret =
                (is_variable && is_kind(&["key"])) || kind.into_iter().chain(words).any(is_secret);
            return (mentions_secret && !is_any(last, DESCRIPTORS)).then_some(Self::Vague);
        };
        match label {
            // `page_token` is a cursor but `FB_PAGE_TOKEN` is a secret, so it depends on the value.
            Self::Password | Self::Token if is_kind(HARMLESS_KINDS) && !is_any(last, &["key"]) => {
                Some(Self::Vague)
            }
            _ => (!is_kind(HARMLESS_KINDS)).then_some(label),
        }
    }
}

/// The name that `text` ends with, which may be empty.
pub(super) fn name_ending(text: &[u8]) -> &[u8] {
    let text = tail(text, MAX_NAME_LEN);
    let name = tail(text, trailing(text, is_name));
    match &text[..text.len() - name.len()] {
        [.., b'\\'] if matches!(name, [b'n' | b'r' | b't', ..]) => &name[1..],
        _ => name,
    }
}

/// Whether a name has several words, and so is an identifier and not a piece of prose.
pub(super) fn is_compound(name: &[u8]) -> bool {
    words_from_last(name).nth(1).is_some()
}

pub(super) fn is_upper_case(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

/// The words of a name, the last first. Words are separated by non-letters and by camel case.
pub(super) fn words_from_last(mut name: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::from_fn(move || {
        name = trim_end(name, |byte| !byte.is_ascii_alphabetic());
        let len = match trailing(name, |byte| byte.is_ascii_lowercase()) {
            0 => trailing(name, |byte| byte.is_ascii_uppercase()),
            lower if tail(name, lower + 1)[0].is_ascii_uppercase() => lower + 1,
            lower => lower,
        };
        let word;
        (name, word) = name.split_at(name.len() - len);
        (len > 0).then_some(word)
    })
}
