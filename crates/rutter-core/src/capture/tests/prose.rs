//! Which sentences of a session are quoted in a memory.

use super::*;
use crate::Kind;

fn quoted(item: Item) -> Vec<(Kind, String)> {
    let lessons = Findings::of(&[entry(item)], &SETTING).lessons;
    assert!(lessons.iter().all(|lesson| lesson.reason.is_kept_at(0.6)));
    lessons.into_iter().map(|lesson| (lesson.content.kind, lesson.content.title)).collect()
}

fn in_prompt(text: &str) -> Vec<(Kind, String)> {
    quoted(Item::Prompt { text: text.into() })
}

fn in_closing(text: &str) -> Vec<(Kind, String)> {
    quoted(Item::TurnEnd { text: text.into() })
}

#[test]
fn a_request_to_remember_and_a_choice_with_its_reason_are_kept_word_for_word() {
    for (before, sentence, kind) in [
        ("Fix it. ", "Please remember that staging resets every Monday.", Kind::Learning),
        ("", "From now on, run `make db. reset` before the tests", Kind::Learning),
        ("", "Remember: use pnpm", Kind::Learning),
        ("", "remember to always run make lint before committing", Kind::Learning),
        ("", "Remember that we support e.g. Python 3.9 and up.", Kind::Learning),
        ("", "let's use pnpm since it is faster", Kind::Decision),
        ("OK!\n", "We’ll use SQLite for the cache because Redis lost data.", Kind::Decision),
    ] {
        assert_eq!(in_prompt(&format!("{before}{sentence}")), [(kind, sentence.into())]);
    }
}

#[test]
fn other_mentions_of_remembering_and_choosing_are_not_kept() {
    for prompt in [
        "Do you remember that the staging database resets?",
        "I remember that it used to work last week.",
        "Remember to add tests for the parser.",
        "Let's use SQLite for the cache.",
        "Let's use a for loop since it's simpler.",
        "It crashes when we use the old token because the header is missing, fix it.",
        "Soften the gradient we use in the Bash prompt because it is harsh.",
        "Remember that bug we fixed yesterday, it is back.",
        "Let's go with the second option because it is simpler.",
        "```\nRemember that this text came from a log file.\n```",
        "> Remember that this text is quoted from elsewhere.",
        &format!("Remember that this is in a pasted plan.{}", " More.".repeat(300)),
    ] {
        assert_eq!(in_prompt(prompt), [], "{prompt}");
    }
}

#[test]
fn a_closing_explanation_is_kept_if_its_cause_outlasts_the_fix() {
    let lasting = "It turns out the CI runner has BSD sed, which needs an argument after -i.";
    assert_eq!(in_closing(&format!("Fixed. {lasting}")), [(Kind::Learning, lasting.into())]);
    for said in [
        "**Root cause:** `parseHeader()` in `src/http.ts` did not handle an empty value.",
        "The root cause was probably a stale cache somewhere in the build pipeline.",
        "The root cause was that I had edited the wrong copy of the configuration.",
        "It turns out everything was already working correctly and no changes were needed.",
        "Root cause: PR #12 strips the escapes that `PROMPT_STRING` is meant to carry.",
        "All tests pass now, and the change is ready to be reviewed and merged.",
    ] {
        assert_eq!(in_closing(said), [], "{said}");
    }
}
