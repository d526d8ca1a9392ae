//! No secret reaches the disk, by any path.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::{Sandbox, Session, eventually, files_under};

/// Assembled here, so that no scanner takes this file for a leak.
fn token() -> String {
    ["ghp", "_", &"Zq7x".repeat(9)].concat()
}

/// Looks at every file of Rutter's, and into git's compressed objects.
#[track_caller]
fn assert_nowhere(sandbox: &Sandbox, secret: &str) {
    let files = [files_under(&sandbox.cwd.join(".git")), files_under(&sandbox.home())].concat();
    for path in &files {
        let mut text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        if let Some(repository) = path.parent().filter(|dir| dir.join("objects").is_dir()) {
            let git_dir = format!("--git-dir={}", repository.display());
            text += &sandbox.git(&[&git_dir, "cat-file", "--batch-all-objects", "--batch"]);
        }
        assert!(!text.to_lowercase().contains(&secret.to_lowercase()), "{}", path.display());
    }
}

#[test]
fn commands_redact_what_they_store_and_say_so() {
    let (sandbox, token) = (Sandbox::new(), token());
    for store in ["local", "team", "user"] {
        let options = ["--body", &token, "--tag", &token, "--path", &token, "--store", store];
        let outcome = sandbox.rutter(&[&["remember", &token][..], &options].concat());
        assert!(outcome.stderr.contains("stored as [REDACTED]"), "{outcome}");
    }
    let id = sandbox.remember("To edit", &[]);
    sandbox.rutter(&["edit", &id, "--body", &format!("use {token}")]).ok();
    sandbox.import([json!({ "title": token, "evidence": [{ "session": token }] })]);
    assert_eq!(sandbox.titles().len(), 5);
    assert_nowhere(&sandbox, &token);
}

#[test]
fn a_captured_fix_keeps_its_ordinary_values_and_loses_its_secrets() {
    let (sandbox, token) = (Sandbox::new(), token());
    let session = sandbox.session("one");
    session.fails("./deploy", &format!("error: {token} was refused by db://app:hunter22@db"));
    session.passes(&format!("RUST_LOG=debug PORT=8080 GH_TOKEN={token} ./deploy"), "");
    for has_learned in [false, true] {
        assert!(!has_learned || !session.stop().is_silent());
        assert_nowhere(&sandbox, &token);
        assert_nowhere(&sandbox, "hunter22");
    }
    let body = sandbox.json(&["list"])[0]["body"].to_string();
    assert!(body.contains("RUST_LOG=debug PORT=8080 GH_TOKEN=[REDACTED] ./deploy"), "{body}");
}

#[test]
fn a_value_read_from_a_secret_file_is_masked_wherever_it_turns_up() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "UNREAD_SECRET=quince-meadow\n");
    sandbox.write("api/.env", "C=lime-terrace");
    let session = sandbox.session("one");
    session.reads("deploy/.env.staging", "A=plum-orchard\nPORT=8080");
    session.passes("cat ../prod.env", "B=pear-garden");
    session.passes("cd api && source .env && ./serve", "");
    session.fails("./sync plum-orchard pear-garden", "error: quince-meadow was refused");
    session.passes("PORT=8080 ./sync plum-orchard pear-garden", "");
    session.stop();
    sandbox.remember("The code is lime-terrace", &[]);
    assert_eq!(sandbox.titles(), ["The code is [REDACTED]", "`./sync` needs `PORT=8080`"]);
    for secret in ["plum-orchard", "pear-garden", "quince-meadow", "lime-terrace"] {
        assert_nowhere(&sandbox, secret);
    }
}

#[test]
fn the_log_is_redacted_too() {
    let sandbox = Sandbox::new();
    sandbox.rutter_on(&["hook", "claude"], json!({ "is_interrupt": token() }).to_string());
    sandbox.expect_log("[REDACTED]");
    assert_nowhere(&sandbox, &token());
}

#[test]
fn a_secret_file_does_not_make_secrets_of_ordinary_words() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "APP=shopapp\nAPI_KEY=active\nTOKEN=version\n");
    sandbox.remember("shopapp needs a migration", &[]);
    let session = sandbox.session("one");
    session.passes("cat .env; ls", "build.sh");
    session.finds_a_fix();
    session.stop();
    assert_eq!(
        sandbox.titles(),
        ["`./build.sh` needs `SDK_ROOT=/opt/sdk`", "shopapp needs a migration"]
    );
}

/// Nothing about it says that it is secret, so only its place elsewhere in the session can.
const PHRASE: &str = "Otter-maple-7-violin";

#[test]
fn a_value_that_proves_secret_later_leaves_the_lessons_and_all_that_led_to_them() {
    let reveals: [fn(&Session); 4] = [
        |session| drop(session.passes(&format!("tool --password {PHRASE}"), "")),
        |session| drop(session.passes("printenv", &format!("DB_PASSWORD={PHRASE}"))),
        |session| drop(session.prompt(&format!("The password is {PHRASE}"))),
        |session| drop(session.reads(".env.staging", &format!("A={PHRASE}"))),
    ];
    for (number, reveal) in reveals.into_iter().enumerate() {
        let sandbox = Sandbox::new();
        let session = sandbox.session("one");
        session.prompt(&format!("Seed it with {PHRASE}"));
        session
            .fails(&format!("./seed.sh {PHRASE}"), &format!("error: SEED is not set for {PHRASE}"));
        session.passes(&format!("SEED={PHRASE} ./seed.sh {PHRASE}"), "");
        if number % 2 == 0 {
            session.stop();
            assert!(sandbox.json(&["list"]).to_string().contains(PHRASE));
        }
        reveal(&session);
        assert!(!sandbox.json(&["list"]).to_string().contains(PHRASE));
        // A lesson that was stored already is purged in the background, and the index is cleared last.
        let holds_it = |file: &PathBuf| {
            let bytes = fs::read(file).unwrap_or_default();
            String::from_utf8_lossy(&bytes).to_lowercase().contains("otter-maple")
        };
        assert!(eventually(|| !files_under(&sandbox.root).iter().any(holds_it)));
        session.stop();
        assert_nowhere(&sandbox, "otter-maple");
        assert_eq!(sandbox.titles(), ["`./seed.sh` needs `SEED=[REDACTED]`"]);
    }
}

#[test]
fn the_purge_of_a_leaking_lesson_spares_other_sessions() {
    let sandbox = Sandbox::new();
    let (leaking, other) = (sandbox.session("one"), sandbox.session("two"));
    leaking.fails("pnpm seed", "error: SEED is not set");
    leaking.passes("SEED=kiwi7z pnpm seed", "");
    leaking.stop();
    other.fails("pnpm build", "error: SDK_ROOT is not set");
    leaking.passes("mysql -pkiwi7z", "");
    let holds_it = |file: &PathBuf| {
        String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).contains("kiwi7z")
    };
    assert!(eventually(|| !files_under(&sandbox.root).iter().any(holds_it)));
    other.passes("SDK_ROOT=/opt/sdk pnpm build", "");
    // The purge may still be making the index anew, in which case a later hook learns.
    sandbox.allow_log("another Rutter process still holds");
    assert!(eventually(|| {
        other.stop();
        sandbox.titles().len() == 2
    }));
}

#[test]
fn a_value_shorter_than_its_mask_is_masked_in_the_journal_too() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.fails("./seed.sh", "error: SEED is not set");
    session.passes("SEED=kiwi7z ./seed.sh", "");
    session.passes("mysql -pkiwi7z", "");
    assert_nowhere(&sandbox, "kiwi7z");
    session.stop();
    assert_eq!(sandbox.titles(), ["`./seed.sh` needs `SEED=[REDACTED]`"]);
}

#[test]
fn a_random_literal_is_masked_unless_someone_asked_to_keep_it() {
    let sandbox = Sandbox::new();
    let random = |seed| -> String {
        let mut rng = fastrand::Rng::with_seed(seed);
        (0..24).map(|_| rng.alphanumeric()).collect()
    };
    let session = sandbox.session("one");
    session.prompt(&format!("Try {}", random(1)));
    session.fails(&format!("./job {}", random(2)), &format!("error: {} was refused", random(3)));
    session.hook("Stop", json!({ "last_assistant_message": format!("I used {}.", random(4)) }));
    for seed in 1..=4 {
        assert_nowhere(&sandbox, &random(seed));
    }
    let title = format!("The bucket is {}", random(5));
    sandbox.remember(&title, &[]);
    assert_eq!(sandbox.titles(), [title]);
}

#[test]
fn a_file_written_by_a_command_is_not_stored_but_the_command_after_it_is() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    let write = format!("cat > /tmp/notes <<'EOF'\n{}EOF\n", "dear diary\n".repeat(4000));
    session.fails(&format!("{write}./build.sh"), "error: SDK_ROOT is not set");
    session.passes("SDK_ROOT=/opt/sdk ./build.sh", "");
    assert_nowhere(&sandbox, "dear diary");
    session.stop();
    assert_eq!(sandbox.titles(), ["`./build.sh` needs `SDK_ROOT=/opt/sdk`"]);
}

#[test]
fn a_dotenv_file_is_read_in_utf_16_too() {
    let sandbox = Sandbox::new();
    let units = "\u{feff}DB_PASSWORD=quince-meadow\r\n".encode_utf16();
    fs::write(sandbox.cwd.join(".env"), units.flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    sandbox.remember("Use quince-meadow", &[]);
    assert_eq!(sandbox.titles(), ["Use [REDACTED]"]);
}

#[test]
fn a_heading_printed_beside_a_secret_file_is_no_secret() {
    let sandbox = Sandbox::new();
    sandbox.session("one").passes("ssh h \"cat .env; echo '=== results'\"", "=== results");
    sandbox.remember("Look under === results", &[]);
    assert_eq!(sandbox.titles(), ["Look under === results"]);
}
