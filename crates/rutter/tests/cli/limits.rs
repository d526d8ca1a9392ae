//! Every field has a limit, input is refused before it is all read, and what is stored reads back.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// A line of an export with the given fields.
fn exported(mut fields: Value) -> Value {
    fields["id"] = json!("qvbtflunqvbtflunqvbtflunqs");
    fields["title"] = json!("Use Postgres");
    fields
}

#[test]
fn an_import_names_the_field_that_is_past_its_limit() {
    let sandbox = Sandbox::new();
    let long = "x".repeat((64 << 10) + 1);
    for (fields, what) in [
        (json!({ "commit": long }), "bytes in the commit"),
        (json!({ "source": long }), "bytes in the source"),
        (json!({ "evidence": [{ "session": long }] }), "bytes in an item of evidence"),
        (json!({ "cues": { "commands": [long] } }), "bytes in a cue"),
        (json!({ "cues": { "errors": vec!["x"; 257] } }), "cues"),
        (json!({ "fix": { "marks": [long] } }), "bytes in a mark"),
        (json!({ "fix": { "marks": vec!["x"; 10_001] } }), "marks"),
        (json!({ "fix": { "refuted": vec![json!({ "session": "x" }); 10_001] } }), "calls"),
        (json!({ "future": long.repeat(16) }), "bytes in unknown fields"),
    ] {
        let error = sandbox.rutter_on(&["import", "-"], exported(fields).to_string()).error();
        assert!(error.contains(&format!("line 1: too many {what}")), "{error}");
    }
}

#[test]
fn what_could_not_be_read_back_is_not_reported_as_imported() {
    let sandbox = Sandbox::new();
    let nested = (0..126).fold(json!(1), |inner, _| json!([inner]));
    // Each of these characters takes six bytes in a record.
    let escaped = "\u{1}".repeat(60_000);
    for (fields, cause) in [
        (json!({ "future": nested }), "could not be read back"),
        (json!({ "fix": { "score": 1e300 } }), "could not be read back"),
        (json!({ "cues": { "errors": vec![escaped; 24] } }), "bytes in the record"),
    ] {
        let line = exported(fields).to_string();
        let report = sandbox.rutter_on(&["import", "-", "--store", "team"], line).ok();
        assert!(report.starts_with("Imported 0") && report.contains(cause), "{report}");
    }
}

#[test]
fn a_record_that_format_one_took_past_the_newer_limits_opens_and_can_be_edited() {
    let sandbox = Sandbox::new();
    let commit = "ab12".repeat(1000);
    let record = json!({
        "v": 1, "type": "version", "id": "qvbtflunqvbtflunqvbtflunqs", "at": "2026-01-02T03:04:05Z",
        "content": { "title": "Use Postgres", "commit": commit },
    });
    sandbox.git(&["notes", "--ref", "rutter/memories", "add", "--message", &record.to_string()]);
    assert_eq!(sandbox.json(&["show", "qvbtflun"])["commit"], commit);
    sandbox.rutter(&["edit", "qvbtflun", "--tag", "db"]).ok();
    assert_eq!(sandbox.json(&["show", "qvbtflun"])["commit"], commit);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn input_that_never_ends_is_refused_at_its_limit() {
    let sandbox = Sandbox::new();
    sandbox.with("CLAUDECODE", 1).rule("Waits for review", &[]);
    let endless = sandbox.through(r#"exec "$@" </dev/zero"#);
    for (command, cause) in [
        (&["remember", "Title", "--body", "-"][..], "the body is larger than 1048576 bytes"),
        (&["import", "-"], "a line is longer than 16777216 bytes"),
        (&["mcp"], "a line is longer than 16777216 bytes"),
        (&["review"], "the answer is larger than 1024 bytes"),
    ] {
        let outcome = endless.rutter(command);
        assert!(outcome.status == Some(1) && outcome.stderr.contains(cause), "{outcome}");
    }
}
