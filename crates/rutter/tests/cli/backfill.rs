//! Learning from transcripts.

use std::path::Path;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::support::Sandbox;

const TITLE: &str = "`./build.sh` needs `SDK_ROOT=/opt/sdk`";

/// A transcript in which the agent finds a fix, with lines of other kinds around it.
fn transcript(session: &str, cwd: &Path) -> String {
    let line = |kind: &str, content: Value| {
        let message = json!({ "role": kind, "content": content });
        json!({ "type": kind, "sessionId": session, "cwd": cwd, "timestamp": "2026-02-01T10:00:00.5Z", "message": message }).to_string()
    };
    let call = |id: &str, command: &str, result: Value, is_error: bool| {
        let call = json!([{ "type": "tool_use", "id": id, "name": "Bash", "input": { "command": command } }]);
        let result = json!([{ "type": "tool_result", "tool_use_id": id, "content": result, "is_error": is_error }]);
        format!("{}\n{}", line("assistant", call), line("user", result))
    };
    let lines = [
        json!({ "type": "summary" }).to_string(),
        line("user", json!("Build it.")),
        line("user", json!("Remember that this text was injected by a hook.")).replacen(
            '{',
            r#"{"isMeta":true,"#,
            1,
        ),
        call("call_0", "./build.sh", json!("Exit code 1\nerror: SDK_ROOT is not set"), true),
        line(
            "assistant",
            json!([{ "type": "text", "text": "The script needs the SDK's folder. Retrying." }]),
        ),
        call(
            "refused",
            "SDK_ROOT=/wrong ./build.sh",
            json!("The user doesn't want to proceed."),
            true,
        ),
        call(
            "call_1",
            "SDK_ROOT=/opt/sdk ./build.sh",
            json!([{ "type": "text", "text": "built" }]),
            false,
        ),
        r#"{"type":"assistant","cut off"#.to_owned(),
    ];
    lines.join("\n")
}

fn keep_transcript(sandbox: &Sandbox, session: &str, cwd: &Path) {
    let slug = cwd.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    sandbox.write(
        sandbox.home().join(format!(".claude/projects/{slug}/{session}.jsonl")),
        transcript(session, cwd),
    );
}

#[test]
fn twice_is_the_same_as_once_and_a_dry_run_stores_nothing() {
    let sandbox = Sandbox::new();
    keep_transcript(&sandbox, "one", &sandbox.cwd);
    keep_transcript(&sandbox, "two", &sandbox.in_dir("src").cwd);
    keep_transcript(&sandbox, "elsewhere", &sandbox.in_dir("../my project-2").cwd);
    let preview = sandbox.rutter(&["backfill", "--dry-run"]).ok();
    assert!(
        preview.contains(TITLE) && preview.contains("Read 2 sessions. Would keep 1 new memory"),
        "{preview}"
    );
    assert!(!sandbox.state_dir().exists());

    sandbox.rutter(&["backfill"]).ok();
    let once = sandbox.json(&["list"]);
    assert_eq!(
        (&once[0]["title"], &once[0]["created"]),
        (&json!(TITLE), &json!("2026-02-01T10:00:00.5Z"))
    );
    assert_eq!(once[0]["evidence"].as_array().unwrap().len(), 3);
    assert_eq!(sandbox.json(&["backfill"]), json!({ "kept": [], "updated": 0, "turns": 0 }));
    assert_eq!(sandbox.json(&["list"]), once);
}

#[test]
fn what_was_said_in_a_turn_that_was_rewound_is_not_kept() {
    let sandbox = Sandbox::new();
    let lines = [
        ("a", None, "Remember that staging is wiped every Monday."),
        ("b", Some("a"), "From now on, write the changelog in French."),
        ("c", Some("a"), "Remember that invoices are rounded to whole cents."),
    ]
    .map(|(id, parent, prompt)| {
        json!({
            "type": "user", "uuid": id, "parentUuid": parent, "sessionId": "s", "cwd": sandbox.cwd,
            "timestamp": "2026-02-01T10:00:00Z", "message": { "content": prompt },
        })
        .to_string()
    });
    sandbox.write("../saved.jsonl", lines.join("\n"));
    sandbox.rutter(&["backfill", "../saved.jsonl"]).ok();
    let titles = sandbox.titles();
    assert!(titles.len() == 2 && !titles.concat().contains("French"), "{titles:?}");
}

#[test]
fn what_happened_during_a_pause_is_left_out() {
    let sandbox = Sandbox::new();
    keep_transcript(&sandbox, "one", &sandbox.cwd);
    sandbox.with("RUTTER_NOW", "2026-02-01T09:00:00Z").rutter(&["pause"]).ok();
    sandbox.rutter(&["resume"]).ok();
    sandbox.rutter(&["backfill"]).ok();
    assert!(sandbox.titles().is_empty());
    assert_eq!(sandbox.json(&["history"]), json!([]));
}

#[test]
fn a_transcript_can_be_named_and_a_missing_one_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "../saved/a.jsonl",
        format!("\u{feff}{}", transcript("one", "/other/place".as_ref()).replace('\n', "\r\n")),
    );
    sandbox.rutter(&["backfill", "../saved"]).ok();
    assert_eq!(sandbox.titles(), [TITLE]);
    assert!(
        sandbox
            .rutter(&["backfill", "absent.jsonl"])
            .error()
            .contains("could not read absent.jsonl")
    );
}

#[test]
fn a_hook_reads_the_agents_words_and_backfill_then_finds_nothing_new() {
    let sandbox = Sandbox::new();
    sandbox.write("../live.jsonl", transcript("one", &sandbox.cwd));
    let session = sandbox.session("one");
    session.finds_a_fix();
    session.hook("Stop", json!({ "transcript_path": sandbox.root.join("live.jsonl") }));
    let body = sandbox.json(&["list"])[0]["body"].take();
    assert!(
        body.as_str().unwrap().ends_with("The agent said: \"The script needs the SDK's folder.\""),
        "{body}"
    );
    assert_eq!(
        sandbox.json(&["backfill", "../live.jsonl"]),
        json!({ "kept": [], "updated": 0, "turns": 0 })
    );
}

#[test]
fn a_secret_that_one_transcript_of_a_session_shows_is_masked_in_the_others() {
    let sandbox = Sandbox::new();
    let folder = sandbox.home().join("transcripts");
    let main = transcript("one", &sandbox.cwd).replace("/opt/sdk", "plum-orchard");
    let subagent = main.lines().nth(1).unwrap().replace("Build it.", "Use --password plum-orchard");
    sandbox.write(folder.join("a.jsonl"), main);
    sandbox.write(folder.join("b.jsonl"), subagent + "\n");
    sandbox.rutter(&["backfill", folder.to_str().unwrap()]).ok();
    assert_eq!(sandbox.titles(), ["`./build.sh` needs `SDK_ROOT=[REDACTED]`"]);
}

#[test]
fn a_deleted_folder_counts_only_if_it_was_in_the_project() {
    let sandbox = Sandbox::new();
    keep_transcript(&sandbox, "sibling", &sandbox.root.join("my project-client"));
    assert!(sandbox.rutter(&["backfill"]).ok().contains("Found no past sessions"));
    keep_transcript(&sandbox, "inside", &sandbox.cwd.join("client"));
    assert!(sandbox.rutter(&["backfill"]).ok().contains("Read 1 session."));
}

#[test]
fn a_transcript_that_codex_compressed_is_read_and_a_damaged_one_is_named() {
    let sandbox = Sandbox::new();
    // Each line is a frame of its own, as in a file that was appended to.
    let frame = |kind: &str, payload: Value| {
        let line = json!({ "timestamp": "2026-02-01T10:00:00Z", "type": kind, "payload": payload });
        compress_to_vec(format!("{line}\n").as_bytes(), CompressionLevel::Fastest)
    };
    let command = |line: &str, code: i32, output: &str| {
        let item = json!({ "type": "CommandExecution", "id": line, "command": [line], "exit_code": code, "aggregated_output": output });
        frame("event_msg", json!({ "type": "item_completed", "item": item }))
    };
    let bytes = [
        frame("session_meta", json!({ "id": "one", "cwd": sandbox.cwd })),
        command("./build.sh", 1, "error: SDK_ROOT is not set"),
        command("SDK_ROOT=/opt/sdk ./build.sh", 0, "built"),
    ]
    .concat();
    let file = sandbox.home().join(".codex/sessions/2026/rollout-one.jsonl.zst");
    sandbox.write(&file, &bytes[..bytes.len() - 9]);
    assert!(sandbox.rutter(&["backfill"]).stderr.contains("rollout-one.jsonl.zst"));
    sandbox.write(&file, &bytes);
    sandbox.rutter(&["backfill"]).ok();
    assert_eq!(sandbox.titles(), [TITLE]);
}
