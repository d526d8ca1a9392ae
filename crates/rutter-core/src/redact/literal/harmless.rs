//! The forms of literals that look random and grant nothing.

use crate::redact::bytes::{is_word, trailing};
use crate::redact::looks;

/// How digests, public keys and the ids of well-known services start.
const PREFIXES: &str = "sha1- sha256- sha384- sha512- AAAAB3Nza AAAAC3Nza AAAAE2Vj age1 bafy \
    pk_live_ pk_test_ acct_ call_ ch_ chatcmpl- cs_ cus_ dpl_ evt_ in_ msg_ org- org_ pi_ pm_ price_ \
    prj_ prod_ req_ resp_ run_ srvtoolu_ sub_ toolu_ txn_ user_";

/// Lower-case names such as `api-7d9f8c6b54-x2lqp` end in generated parts up to this length.
const MAX_SUFFIX_LEN: usize = 10;

/// Whether `literal` is a digest, an id, or the name of a file, a package or a generated thing.
pub(super) fn is_known_form(literal: &[u8]) -> bool {
    let has_prefix = PREFIXES.split(' ').any(|prefix| literal.starts_with(prefix.as_bytes()));
    let contains = |part: &str| memchr::memmem::find(literal, part.as_bytes()).is_some();
    // GitHub's node ids have the second form.
    (has_prefix && !contains("secret"))
        || contains("_kwDO")
        || is_ulid(literal)
        || is_file_name(literal)
        || is_generated_name(literal)
        || is_variable(literal)
        || is_format(literal)
        || is_range_of_commits(literal)
        || looks::like_jargon(literal) && literal.len() <= MAX_SUFFIX_LEN
        || looks::like_placeholder(literal) && !literal.starts_with(b"$")
}

fn is_ulid(literal: &[u8]) -> bool {
    literal.len() == 26
        && literal.starts_with(b"01")
        && literal.iter().all(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
}

/// Whether `literal` ends in an extension or a top-level domain.
pub(super) fn is_file_name(literal: &[u8]) -> bool {
    let extension_len = trailing(literal, |byte| byte.is_ascii_lowercase());
    (2..=5).contains(&extension_len)
        && !literal.iter().any(|byte| b"!#&?^".contains(byte))
        && literal[..literal.len() - extension_len].ends_with(b".")
}

/// Whether `literal` is short parts in one letter case, as in versions, targets and pods' names.
fn is_generated_name(literal: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| literal.iter().any(class);
    let mut parts = literal.split(|byte| b"-_.@+".contains(byte));
    !(has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase))
        && parts.clone().count() > 1
        && !looks::like_grouped_code(literal)
        && parts.all(|part| {
            part.iter().all(u8::is_ascii_alphanumeric)
                && (part.len() <= MAX_SUFFIX_LEN || super::randomness::evidence(part).is_none())
        })
}

/// Whether `literal` is a format such as `+%Y%m%dT%H` or `%h%n%s`, or escaped bytes.
fn is_format(literal: &[u8]) -> bool {
    matches!(literal, [b'%', ..] | [b'+', b'%', ..])
        && memchr::memchr_iter(b'%', literal).count() >= 3
}

pub(super) fn is_range_of_commits(literal: &[u8]) -> bool {
    let mut ends = literal.split(|byte| b".~^".contains(byte));
    ends.clone().count() > 1
        && ends.all(|end| end == b"HEAD" || end.iter().all(u8::is_ascii_hexdigit))
}

fn is_variable(literal: &[u8]) -> bool {
    let is_capital = |&byte: &u8| is_word(byte) && !byte.is_ascii_lowercase();
    literal.strip_prefix(b"$").is_some_and(|name| name.iter().all(is_capital))
}
