//! What the words near a literal say about it.

use memchr::memmem;

use crate::redact::Span;
use crate::redact::bytes::{head, is_newline, leading, tail, trailing};
use crate::redact::label::words_from_last;
use crate::text::listed;

/// How far to look on each side of a literal.
const LOOK_BACK: usize = 96;
const LOOK_AHEAD: usize = 32;

const PASSWORD_WORDS: &str = "credential credentials creds login logon passcode pw pwd signin";

/// These are found within words and phrases, since not every language puts spaces between words.
const PASSWORD_PARTS: &str = "assword|passwd|passphrase|pgpass|log in|sign in|logged in|\
    encrypted with|securestring|passwort|kennwort|wachtwoord|mot de passe|contraseña|senha|hasło|\
    lösenord|salasana|şifre|parola|heslo|mật khẩu|kata sandi|пароль|密码|密碼|パスワード|비밀번호";

const SECRET_WORDS: &str = "apikey auth authenticate authorization authtoken bearer cookie hmac \
    key keychain license otp salt secret secrets seed token totp webhook webhooks";

const ACCOUNT_WORDS: &str = "account admin root superuser user username";

const IDENTIFIER_WORDS: &str = "blob cache checksum cid commit commits container cursor digest \
    etag fingerprint git guid hash head id idempotency ids image integrity merge nonce oid pub \
    public ref request rev revision sha shasum sum thumbprint trace tree uuid";

/// The nearest word that says what kind of thing a literal is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Hint {
    /// It may be a password, which a person may have chosen.
    Password,
    /// It may be a key or a token.
    Secret,
    /// An account is named, and its password often follows.
    Account,
    /// It is a hash or an id.
    Identifier {
        /// Whether the word that says so stands directly before it.
        is_adjacent: bool,
    },
    None,
}

impl Hint {
    /// The hint for the literal at `span`. Words before it count for more than words after it.
    pub(super) fn near(text: &[u8], span: Span) -> Self {
        let before = this_statement(tail(&text[..span.start], LOOK_BACK));
        let after = head(&text[span.end..], LOOK_AHEAD);
        let after = &after[..leading(after, |byte| !is_newline(byte) && !b";&".contains(&byte))];

        match Self::nearest_in(before) {
            identifier @ Self::Identifier { is_adjacent: true } => identifier,
            _ if has_password_part(before) => Self::Password,
            Self::Secret if has_word(before, PASSWORD_WORDS) => Self::Password,
            Self::None if has_password_part(after) => Self::Password,
            Self::None if has_word(after, SECRET_WORDS) => Self::Secret,
            Self::None if has_word(before, ACCOUNT_WORDS) || has_user_flag(before) => Self::Account,
            // This is how `sha256sum` prints a digest before the file's name.
            Self::None if after.starts_with(b"  ") => Self::Identifier { is_adjacent: false },
            hint => hint,
        }
    }

    pub(super) fn announces_secret(self) -> bool {
        matches!(self, Self::Password | Self::Secret)
    }

    fn nearest_in(before: &[u8]) -> Self {
        let mut words = words_from_last(before).enumerate().peekable();
        while let Some((distance, word)) = words.next() {
            let mut follows = |list| words.peek().is_some_and(|(_, word)| is_in(list, word));
            // The `user.login` of an API is the name of an account.
            if is_in(PASSWORD_WORDS, word) && !follows("author owner user") {
                return Self::Password;
            } else if is_in(IDENTIFIER_WORDS, word) && !follows("secret") {
                return Self::Identifier { is_adjacent: distance == 0 };
            } else if distance == 0 && (is_in("md", word) || before.ends_with(b"h1:")) {
                // These are `md5` and the digests of Go's modules.
                return Self::Identifier { is_adjacent: true };
            } else if is_in(SECRET_WORDS, word) && !follows("cache idempotency primary public") {
                return Self::Secret;
            }
        }
        Self::None
    }
}

/// `before` from the start of its last command or line. A value that stands first on its line, or in
/// a table, belongs to the lines above.
fn this_statement(before: &[u8]) -> &[u8] {
    let line = tail(before, trailing(before, |byte| !is_newline(byte)));
    let is_continued = words_from_last(line).nth(2).is_none();
    let before = if is_continued { before } else { line };
    &before[memmem::rfind(before, b"&& ").unwrap_or(0)..]
}

fn has_password_part(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let lower_case = text.to_lowercase();
    PASSWORD_PARTS.split('|').any(|part| lower_case.contains(part)) || text.contains("PIN ")
}

fn has_user_flag(text: &[u8]) -> bool {
    text.array_windows().any(|flag| matches!(flag, b" -u " | b" -U "))
}

fn has_word(text: &[u8], list: &str) -> bool {
    words_from_last(text).any(|word| is_in(list, word))
}

fn is_in(list: &str, word: &[u8]) -> bool {
    listed(list, &String::from_utf8_lossy(word).to_ascii_lowercase())
}
