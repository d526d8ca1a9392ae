//! What Rutter takes from prompts and from the agent's words.

use serde_json::json;

use crate::support::{Reply, Sandbox};

/// Sends `prompt` in a session of its own on that `day`, and ends the turn.
fn says(sandbox: &Sandbox, day: u8, prompt: &str) -> Reply {
    let session = sandbox.on_day(day).session(&format!("day {day}"));
    let reply = session.prompt(prompt);
    session.stop();
    reply
}

/// The id in the ask that `reply` must be.
#[track_caller]
fn asked(reply: &Reply) -> &str {
    let ask = reply.context.lines().find(|line| line.starts_with("Rutter asks [")).expect("an ask");
    assert!(ask.len() <= 300, "{ask}");
    &ask["Rutter asks [".len()..][..8]
}

#[test]
fn a_request_is_kept_before_the_turn_ends_and_cites_its_prompt() {
    let sandbox = Sandbox::new();
    let words = "From now on, never edit packages/api/generated. It is overwritten.";
    let payload = json!({ "prompt": format!("{words} Now fix the build."), "prompt_id": "p1" });
    assert!(sandbox.session("one").hook("UserPromptSubmit", payload).is_silent());
    let memory = &sandbox.json(&["list"])[0];
    assert_eq!(memory["body"], words);
    assert_eq!(memory["paths"], json!(["packages/api/generated"]));
    assert_eq!(memory["evidence"], json!([{ "session": "one", "call": "p1" }]));
    assert!(sandbox.session("one").stop().notice.contains("never edit"));
}

#[test]
fn a_correction_is_asked_about_once_and_kept_when_another_session_has_it() {
    let sandbox = Sandbox::new();
    let id = asked(&says(&sandbox, 1, "No, use pnpm, not npm.")).to_owned();
    assert!(says(&sandbox, 1, "No, use pnpm, not npm.").is_silent());
    assert_eq!(sandbox.titles(), [""; 0]);

    says(&sandbox, 2, "Don't use npm in this repo, use pnpm.");
    assert_eq!(sandbox.json(&["show", &id])["body"], "No, use pnpm, not npm.");
    assert_eq!(sandbox.titles().len(), 1);
    assert_eq!(sandbox.on_day(2).json(&["list", "--suggested"]), json!([]));
}

#[test]
fn a_long_prompt_that_a_script_repeats_proves_nothing() {
    let sandbox = Sandbox::new();
    let prompt = "Never touch the lock files of the packages that the nightly job has listed for \
        the upgrade of their dependencies.";
    asked(&says(&sandbox, 1, prompt));
    says(&sandbox, 2, prompt);
    assert_eq!(sandbox.titles(), [""; 0]);
}

#[test]
fn a_comment_on_a_rejected_call_is_asked_about() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    let batch = |result: &str| {
        let call = json!({ "tool_name": "Bash", "tool_use_id": "c1", "tool_response": result });
        session.hook("PostToolBatch", json!({ "tool_calls": [call] }))
    };
    let comment = "the user said:\nmigrations go through the Makefile";
    assert!(batch(&format!("A file in which {comment}")).is_silent());
    let reply = batch(&format!("The user doesn't want to proceed. To tell you how, {comment}"));
    let kept = sandbox.for_agent().json(&["keep", asked(&reply)]);
    assert_eq!(kept["body"], "migrations go through the Makefile");
}

#[test]
fn what_an_editor_or_a_parent_agent_wrote_is_not_the_users() {
    let sandbox = Sandbox::new();
    let selection = "<ide_selection>Remember that we chose Kafka.</ide_selection>";
    says(&sandbox, 1, &format!("{selection}\nRemember that staging is wiped on Mondays."));
    sandbox.session("two").subagent("a").prompt("From now on, use Kafka.");
    sandbox.session("two").stop();
    assert_eq!(sandbox.titles(), ["Remember that staging is wiped on Mondays."]);
}

#[test]
fn rewordings_fold_into_one_memory_with_the_latest_date() {
    let sandbox = Sandbox::new();
    says(&sandbox, 1, "From now on always run the linter before you commit.");
    says(&sandbox, 2, "Remember to always run the linter before committing.");
    says(&sandbox, 3, "Always run the linter before every commit!");
    let memories = sandbox.json(&["list", "--all"]);
    assert_eq!(memories.as_array().unwrap().len(), 1);
    assert_eq!(memories[0]["evidence"].as_array().unwrap().len(), 3);
    assert_eq!(memories[0]["said"], memories[0]["updated"]);
}

#[test]
fn a_later_word_replaces_the_earlier_and_can_itself_be_replaced() {
    let sandbox = Sandbox::new();
    let redis = "We're switching to Redis for the job queue because it is already deployed.";
    let postgres = "We're switching to Postgres for the job queue.";
    for (day, prompt) in [(1, redis), (2, postgres), (3, redis)] {
        assert!(!says(&sandbox, day, prompt).context.contains("Rutter asks"));
        assert_eq!(sandbox.titles(), [prompt]);
    }
    assert_eq!(sandbox.json(&["list", "--all"]).as_array().unwrap().len(), 3);
}

#[test]
fn the_agent_is_asked_where_rutter_cannot_tell_what_is_replaced() {
    let sandbox = Sandbox::new();
    says(&sandbox, 1, "Remember that staging is wiped every Monday.");
    let old = sandbox.json(&["list"])[0]["id"].as_str().unwrap()[..8].to_owned();
    let friday = "Remember that staging is wiped every Friday.";
    let reply = says(&sandbox, 2, friday);
    assert!(reply.context.contains(&format!("--replaces {old}")), "{}", reply.context);
    assert_eq!(sandbox.titles().len(), 2);
    sandbox.on_day(2).for_agent().json(&["keep", asked(&reply), "--replaces", &old]);
    assert_eq!(sandbox.titles(), [friday]);
}

#[test]
fn forgotten_words_come_back_only_when_the_user_asks_again() {
    let sandbox = Sandbox::new();
    let request = "Remember that we never deploy on Fridays.";
    says(&sandbox, 1, request);
    let id = sandbox.json(&["list"])[0]["id"].as_str().unwrap().to_owned();
    sandbox.on_day(1).rutter(&["forget", &id]).ok();
    // As when `backfill` reads that session again.
    says(&sandbox, 1, request);
    assert!(says(&sandbox, 2, "We never deploy on Fridays.").is_silent());
    assert_eq!(sandbox.titles(), [""; 0]);
    says(&sandbox, 3, request);
    assert_eq!(sandbox.titles(), [request]);
}

#[test]
fn the_agents_finding_is_a_suggestion_that_the_next_prompt_asks_about_once() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    let closes_with =
        |words: &str| session.hook("Stop", json!({ "last_assistant_message": words }));
    let decision = "I chose SQLite over Redis because the tests must run offline.";
    assert!(closes_with(decision).is_silent());
    assert_eq!(sandbox.titles(), [""; 0]);
    let reply = session.prompt("Thanks");
    assert_eq!(sandbox.json(&["show", asked(&reply)])["title"], decision);

    closes_with("It turns out the CI runner has BSD sed, which needs an argument after -i.");
    assert!(session.prompt("Thanks").is_silent());
    assert_eq!(sandbox.titles_of(&["list", "--suggested"]).len(), 2);
}

#[test]
fn with_asks_off_the_users_words_are_still_kept() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/memory.local.md", "---\ncapture:\n  asks: false\n---\n");
    for day in [1, 2] {
        assert!(says(&sandbox, day, "Never commit directly to main.").is_silent());
    }
    assert_eq!(sandbox.titles(), ["Never commit directly to main."]);
}
