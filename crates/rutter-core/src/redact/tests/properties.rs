//! What holds for any text.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::redact;
use crate::redact::{MASK, Redactor, fingerprints};

/// Uniformly random text would never get past the scanners' first checks.
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "password", "TOKEN", "key", "value", "Authorization", "Cookie", "Bearer ", "Digest ", " is ",
    "curl ", "mysql ", "echo ", "login ", "--token", "-p", "-u", "<<<", "://", "@tcp(", "sk-", "Q~",
    "-----BEGIN ", "-----END ", "PRIVATE KEY", "Private-Lines:", "a1B2c3D4e5F6g7H8i9J0", "hunter2",
    "=", ":", " ", "\n", "\"", "'", "`", "\\", "$", "${", "}", "(", ")", "<", ">", "</", "&", ";",
    "|", "@", "/", "?", ".", ",", "-", "#", "é", "語", "🔑", MASK,
];

fn texts() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        9 => select(FRAGMENTS).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn redacting_twice_changes_nothing(file in texts(), text in texts()) {
        let redactor = Redactor::with_fingerprints(fingerprints(&file));
        let once = redactor.text(&text);
        prop_assert_eq!(&redactor.text(&once), &once);
    }

    #[test]
    fn unasked_text_is_settled_for_either_way_of_redacting(text in texts()) {
        let redactor = Redactor::default();
        let once = redactor.unasked(&text);
        prop_assert_eq!(&redactor.unasked(&once), &once);
        prop_assert_eq!(&redactor.text(&once), &once);
    }

    #[test]
    fn any_command_line_can_be_abridged_and_searched(text in texts()) {
        let abridged = crate::shell::abridged(&text);
        prop_assert!(text.starts_with(abridged.split("[omitted").next().unwrap().trim_end()));
        let known = Redactor::with_fingerprints(crate::redact::secrets_in(&text));
        prop_assert_eq!(known.again(&known.text(&text)), None);
    }

    #[test]
    fn a_known_value_never_survives(before in texts(), after in texts()) {
        let redactor = Redactor::with_fingerprints(fingerprints("A=plum-örchard"));
        let text = format!("{before}plum-örchard{after}");
        prop_assert!(!redactor.text(&text).contains("örchard"));
    }

    #[test]
    fn masking_only_removes(text in texts()) {
        let mut rest = text.as_str();
        for kept in redact(&text).split(MASK) {
            let at = rest.find(kept);
            prop_assert!(at.is_some(), "{kept:?} is not in the input");
            rest = &rest[at.unwrap() + kept.len()..];
        }
    }
}

#[test]
fn a_long_secret_is_masked_to_its_end() {
    assert_eq!(redact(&"token=".repeat(20_000)), format!("token={MASK}"));
}
