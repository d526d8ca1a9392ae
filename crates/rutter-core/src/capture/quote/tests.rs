use super::*;

/// A language's requests, its preferences, and sentences that are neither.
type Samples = (&'static [&'static str], &'static [&'static str], &'static [&'static str]);

include!(concat!(env!("OUT_DIR"), "/language_samples.rs"));

fn heard(prompt: &str) -> Vec<(Reason, &str)> {
    user::in_prompt(prompt).into_iter().map(|quote| (quote.reason, quote.words)).collect()
}

#[test]
fn the_samples_of_each_language_are_heard_as_what_they_are() {
    let mut wrong = Vec::new();
    for (requests, preferences, neither) in LANGUAGES {
        let expected = [
            (requests, Some(Reason::UserSaid)),
            (preferences, Some(Reason::MayLast)),
            (neither, None),
        ];
        for (prompts, reason) in expected {
            assert!(!prompts.is_empty());
            let is_wrong =
                |prompt: &&&str| heard(prompt) != Vec::from_iter(reason.zip(Some(**prompt)));
            wrong.extend(prompts.iter().filter(is_wrong).map(|prompt| (prompt, heard(prompt))));
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn a_request_is_kept_whole_and_without_the_task_around_it() {
    for (before, request, after) in [
        (
            "Fix it. ",
            "Remember that staging resets on Mondays. Keep no fixtures there.",
            " Now fix the build.",
        ),
        ("", "Remember that:\n- we deploy from tags\n- CI has no network", "\n\nFix the build."),
        (
            "",
            "Remember these things:\n\n1. We deploy from tags.\n\n2. CI has no network.",
            "\n\nGo on.",
        ),
        ("", "Remember this:\n```\nmake db\n\nmake test\n```", "\n\nGo on."),
        (
            "",
            "Remember that the importer, i.e. Loader, needs the\nVPN to be up before it starts.",
            "",
        ),
        ("", "From now on run the tests\r\nbefore you push.", " Can you push?"),
        ("", "Remember that CI has no network.", &format!("\n\n{}", "log line\n".repeat(500))),
        ("", "Remember the following:\n- we use pnpm\n- we deploy from tags", ""),
        ("You are a bit too verbose. ", "From now on, be brief.", " Add a logout button."),
        ("Here's the thing. ", "From now on, be brief.", ""),
        ("OK!\n", "We’ll use SQLite for the cache because Redis lost data.", ""),
    ] {
        assert_eq!(heard(&format!("{before}{request}{after}")), [(Reason::UserSaid, request)]);
    }
}

#[test]
fn what_the_user_did_not_write_or_mean_is_not_heard() {
    for prompt in [
        "```\nRemember that this text came from a log file.\n```",
        "> Remember that this text is quoted from elsewhere.",
        "Summarise this post from another company:\n\nWe chose Kafka because it scales better.",
        "I got this feedback: always use tabs.",
        "Translate to German: Remember that your password expires.",
        "My colleague wrote: from now on all PRs need two approvals.",
        "Can you check what this README means\n\nRemember that contributors must run setup.sh.",
        "Act as a terminal. From now on, reply only with its output.",
        "Imagine a bigger team. We use Kafka because it scales.",
        "Implement the following plan:\n\nAlways use tabs.",
        "Do this.\n\n# Plan\n\nFrom now on the parser is strict.",
        "You are a release bot. Never push to main.",
        "$ make\n  note: remember that the cache is stale",
        &format!("Review it.\n\nRemember that this is in a pasted plan.{}", " More.".repeat(600)),
    ] {
        assert_eq!(heard(prompt), [], "{prompt}");
    }
}

#[test]
fn only_the_habit_is_quoted_of_a_chain_of_tasks() {
    assert_eq!(heard("commit, push and open a draft PR"), [(Reason::MayLast, "open a draft PR")]);
    assert_eq!(
        heard("Use the short and plain style"),
        [(Reason::MayLast, "Use the short and plain style")]
    );
}

#[test]
fn words_that_only_steer_a_task_are_not_proven_by_coming_twice() {
    for words in [
        "Don't change any code, just explain.",
        "No, that's wrong, try again.",
        "Write tests for the parser.",
    ] {
        assert!(!can_be_proven(words), "{words}");
    }
    for words in ["Don't mock the database.", "Never push.", "Add some tests."] {
        assert!(can_be_proven(words), "{words}");
    }
}

#[test]
fn a_comment_on_a_rejected_call_needs_no_signs() {
    let comment = "migrations go through the Makefile";
    assert_eq!(heard(comment), []);
    assert_eq!(user::in_rejection(comment)[0].words, comment);
    assert_eq!(user::in_rejection("wait"), []);
}

#[test]
fn the_agents_findings_are_heard_if_they_outlast_the_work() {
    for (finding, kind) in [
        (
            "It turns out the CI runner has BSD sed, which needs an argument after -i.",
            Kind::Learning,
        ),
        ("I chose SQLite over Redis because the tests must run offline.", Kind::Decision),
        ("As a workaround, the build passes `--no-sandbox` to Chromium.", Kind::Learning),
        ("**Important:** the Stripe sandbox drops webhooks after ten minutes.", Kind::Learning),
    ] {
        let message = format!("Done. {finding}");
        assert_eq!(agent::finding(&message).map(|it| (it.words, it.kind)), Some((finding, kind)));
    }
    for message in [
        "**Root cause:** `parseHeader()` in `src/http.ts` did not handle an empty value.",
        "The root cause was probably a stale cache somewhere in the Docker build.",
        "It turns out everything was already working correctly and no changes were needed.",
        "Root cause: PR #12 strips the escapes that `PROMPT_STRING` is meant to carry.",
        "Note: the edits to `.github` are still unstaged in the work tree.",
    ] {
        assert_eq!(agent::finding(message), None, "{message}");
    }
}

#[test]
fn a_quote_names_paths_but_not_branches_or_sites() {
    let words = "Never edit `packages/api/gen`, db/schema, ./a/b.sql or *.lock and/or push origin/main \
        to github.com/a/b, https://a.b/c/d or ../up/x.rs.";
    let paths = paths::named_in(words, &|path| path == "db/schema");
    assert_eq!(paths, ["packages/api/gen", "db/schema", "a/b.sql", "*.lock"]);
}

#[test]
fn later_words_restate_replace_or_leave_the_earlier() {
    use Relation::{Repeats, Replaces, Restates, Unclear, Unrelated};
    let linter = "From now on always run the linter before you commit.";
    let queue = "We'll use Redis for the job queue because it is already deployed.";
    for (earlier, later, relation) in [
        (linter, "Remember to always run the linter before committing.", Restates),
        (linter, "Going forward, run the linter before you commit anything.", Restates),
        (linter, "Run the linter before every commit and push.", Restates),
        (linter, "Remember to always run the linter.", Repeats),
        (linter, "From now on, don't run the linter before you commit.", Replaces),
        (linter, "From now on run the tests before you commit.", Unclear),
        (linter, "From now on run the linter after you commit.", Unclear),
        (linter, "Never commit secrets.", Unrelated),
        ("No, use pnpm, not npm.", "Don't use npm in this repo, use pnpm.", Restates),
        ("Use pnpm, not npm.", "Use npm, not pnpm.", Replaces),
        ("Remember: we use pnpm", "Use bun instead of pnpm from now on.", Replaces),
        ("Remember: we use pnpm", "We're switching from pnpm to bun.", Replaces),
        ("Always use tabs.", "Never use tabs in YAML.", Unclear),
        ("Use tabs for indentation.", "From now on use spaces for indentation.", Unclear),
        ("Use tabs for indentation.", "From now on use spaces for indentation instead.", Replaces),
        ("From now on, prefer tabs over spaces.", "I prefer spaces over tabs.", Replaces),
        ("From now on, use C++.", "From now on, use C#.", Unclear),
        ("Remember that we use Node 18.", "Remember that we use Node 20.", Unclear),
        ("The staging database is Postgres.", "The prod database is now Postgres.", Unclear),
        ("We use pnpm because npm is slow.", "Remember that we use pnpm.", Repeats),
        ("We use pnpm because it is fast, and never commit dist.", "We use pnpm.", Unrelated),
        ("Use Jest for tests.", "Also use Playwright for tests.", Unrelated),
        (queue, "We're switching to Postgres for the job queue because Redis lost jobs.", Replaces),
        (queue, "We'll use Redis for the mail queue because it is there.", Unclear),
        (queue, "We'll use Redis for sessions because it is there.", Unrelated),
        ("Staging is wiped every Monday.", "Staging is now wiped every Friday.", Replaces),
        ("Staging is wiped every Monday.", "Staging is wiped every Friday.", Unclear),
        ("create a draft PR", "launch a draft PR please", Repeats),
    ] {
        assert_eq!(
            Gist::of(later).relation_to(&Gist::of(earlier)),
            relation,
            "{earlier} / {later}"
        );
    }
}
