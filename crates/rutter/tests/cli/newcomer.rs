//! What someone sees who tries Rutter for the first time, and their usual mistakes.

use insta::assert_snapshot;

use crate::support::{RUTTER, Sandbox};

#[test]
fn a_usual_mistake_gets_its_tip() {
    let sandbox = Sandbox::new();
    for (words, tip) in [
        (&["rules"][..], "'list --kind rule'"),
        (&["push"], "'sync'"),
        (&["remember", "Use", "pnpm"], "title of several words in quotes"),
        (&["remember", "-Werror"], "starts with a dash"),
        (&["remember", "No sudo", "--forbid-command", "sudo"], "add `--kind rule`"),
        (&["guard", "test", "git", "push"], "command line in quotes"),
        (&["guard", "git push"], "rutter guard test \"git"),
        (&["init", "claude"], "--host claude"),
        (&["config", "enabled", "false"], "where to change them"),
        (&["list", "postgres"], "rutter recall WORDS"),
        (&["tidy"], "Ollama's models"),
        (&["sync"], "git remote add"),
    ] {
        let said = sandbox.rutter(words).error();
        assert!(said.contains(tip), "{words:?}: {said}");
    }
    assert!(sandbox.rutter(&["list", "--al"]).error().contains("'--all'"));
}

#[test]
fn an_empty_project_says_that_there_is_nothing_yet() {
    let sandbox = Sandbox::new();
    let said = ["review", "handoff", "history"].map(|command| sandbox.rutter(&[command]).ok());
    assert_snapshot!(said.concat(), @"
    Nothing waits for review.
    No session has left work on this branch.
    No past conversation was found. `rutter backfill` adds those from before Rutter was set up.
    ");
    assert!(sandbox.rutter(&["stats"]).ok().starts_with("memories    0 in use, 0 retired\n"));
}

#[test]
fn init_names_the_file_that_turns_the_history_off() {
    let sandbox = Sandbox::new();
    let said = sandbox.rutter(&["init", "--host", "claude", "--no-model"]).ok();
    assert!(!said.contains("Found no agent"), "{said}");
    assert!(said.replace('\\', "/").contains("/home/.config/rutter/config.yaml\n"), "{said}");
    sandbox.write(sandbox.home().join(".config/rutter/config.yaml"), "history.enabled: false\n");
    assert_eq!(sandbox.json(&["config"])["history"]["enabled"], false);
}

#[test]
fn init_says_when_it_finds_no_agent() {
    let sandbox = Sandbox::without_git().with("PATH", "");
    let said = sandbox.rutter(&["init", "--no-model"]).ok();
    assert!(said.starts_with("Found no agent, so only Claude Code is set up."), "{said}");
}

#[test]
fn an_import_of_rules_ends_with_the_next_step() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "- Use pnpm, never npm.\n");
    assert_snapshot!(sandbox.rutter(&["import", "--from", "instructions"]), @"
    Imported 1 memory.
    `rutter review` has 1 proposed rule for you.
    [exit 0]
    ");
}

#[test]
fn only_an_agent_is_told_to_leave_accepting_to_the_user() {
    let sandbox = Sandbox::new();
    let said = sandbox.for_agent().rutter(&["remember", "Use tabs", "--kind", "rule"]).ok();
    assert!(said.contains("once the user runs"), "{said}");
    let id = said.split_whitespace().nth(1).unwrap();
    assert!(sandbox.rutter(&["edit", id, "--title", "Use spaces"]).ok().contains("once you run"));
}

#[test]
fn review_shows_a_short_quote_once() {
    let sandbox = Sandbox::new();
    sandbox.say("From now on, always use tabs in shell scripts.");
    assert_eq!(sandbox.rutter(&["review"]).ok().matches("always use tabs").count(), 1);
}

#[test]
#[ignore = "needs `script` from util-linux, for a terminal"]
fn only_a_terminal_gets_notes() {
    let sandbox = Sandbox::new();
    for (command, note) in [("context", "no rule is given here"), ("config", "config.yaml")] {
        let line = format!("'{RUTTER}' {command}");
        let screen = sandbox.run("script", &["-qc", &line, "/dev/null"], b"").stdout;
        assert!(screen.contains(note), "{screen}");
        assert_eq!(sandbox.rutter(&[command]).stderr, "");
    }
}
