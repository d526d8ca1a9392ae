//! Finding literals that may be secret although no pattern knows them.
//!
//! This is for text that Rutter takes unasked, where doubt counts against a literal. One that looks
//! random is masked unless its form or the words near it show that it is harmless.

mod chosen;
mod harmless;
mod hint;
mod letter_pairs;
mod randomness;
mod split;

use self::hint::Hint;
use self::split::{Literal, Place};
use super::{Span, looks};

/// A shorter literal cannot be told from an abbreviation.
const MIN_LEN: usize = 6;

/// Fewer hexadecimal digits are an abbreviated commit, an address or a build's hash.
const MIN_HEX_LEN: usize = 20;

/// The length of a commit's full name.
const COMMIT_LEN: usize = 40;

pub(super) fn find(text: &[u8], found: &mut Vec<Span>) {
    let literals = split::literals(text).filter(|literal| literal.span.len() >= MIN_LEN);
    found.extend(literals.filter(|literal| is_suspect(text, literal)).map(|literal| literal.span));
    chosen::find_spaced_passphrases(text, found);
}

fn is_suspect(text: &[u8], literal: &Literal) -> bool {
    let value = &text[literal.span.clone()];
    // The words nearby are read last, because nearly every literal is ruled out by its own looks.
    let hint = || Hint::near(text, literal.span.clone());

    if looks::like_uuid(value) {
        return literal.place == Place::Alone && hint().announces_secret();
    }
    if let Some(digits) = randomness::hexadecimal(value).filter(|it| it.len() >= MIN_HEX_LEN) {
        let is_commit = digits.len() == COMMIT_LEN && digits.len() == value.len();
        let is_commit = is_commit || harmless::is_range_of_commits(value);
        return match hint() {
            Hint::Identifier { .. } => false,
            _ if literal.place == Place::Path || literal.place == Place::Url && is_commit => false,
            hint if hint.announces_secret() => true,
            _ => literal.place == Place::Alone && !is_commit,
        };
    }

    let evidence = randomness::evidence(value);
    let is_random = evidence.is_some_and(|evidence| {
        let is_enough = match hint() {
            Hint::Identifier { is_adjacent: true } => false,
            Hint::Password | Hint::Secret | Hint::Account if literal.place == Place::Alone => true,
            _ => evidence == randomness::Evidence::Strong,
        };
        is_enough && literal.place != Place::Path && !harmless::is_known_form(value)
    });
    is_random || (literal.place == Place::Alone && chosen::is_password(text, &literal.span, hint))
}
