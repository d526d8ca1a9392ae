//! Serialising values as redacted JSON.

use serde_json::json;

use crate::redact::{Fingerprint, Redactor, fingerprints};

#[test]
fn every_string_is_redacted_into_one_sorted_line() {
    let value = json!({"z": [{"run": "PASSWORD=\"a b\"\nmake"}], "a": 1, "TOKEN=abc": null});
    assert_eq!(
        Redactor::default().json(&value).as_str(),
        r#"{"TOKEN=[REDACTED]":null,"a":1,"z":[{"run":"PASSWORD=\"[REDACTED]\"\nmake"}]}"#
    );
}

#[test]
fn a_known_value_does_not_rename_a_field() {
    let redactor = Redactor::with_fingerprints(fingerprints("A=summary"));
    assert_eq!(
        redactor.json(&json!({"summary": "summary"})).as_str(),
        r#"{"summary":"[REDACTED]"}"#
    );
}

#[test]
fn a_known_value_does_not_break_a_word_of_a_closed_set() {
    let redacted = Redactor::with_fingerprints(fingerprints("A=active"))
        .json(&json!({"state": "active", "title": "active"}));
    assert_eq!(redacted.as_str(), r#"{"state":"active","title":"[REDACTED]"}"#);
}

#[test]
fn fingerprints_survive_redaction() {
    let known = fingerprints("A=plum-orchard\nB=1234567890");
    let redacted = Redactor::with_fingerprints(known.clone()).json(&known);
    assert_eq!(known.len(), 2);
    assert_eq!(serde_json::from_str::<Vec<Fingerprint>>(redacted.as_str()).unwrap(), known);
}
