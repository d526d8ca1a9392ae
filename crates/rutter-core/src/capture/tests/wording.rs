//! Advice must be whole, name commands that exist, and hold in another session.

use super::*;

#[track_caller]
fn fix_of(steps: impl IntoIterator<Item = Step>) -> String {
    let lessons = lessons(steps);
    assert_eq!(lessons.len(), 1, "{lessons:#?}");
    lessons[0].content.body.lines().next().unwrap().to_owned()
}

#[test]
fn a_title_names_a_command_that_exists() {
    for (line, job) in [
        ("node --run format:check", "node --run format:check"),
        ("python3 scripts/sign.py --all", "python3 scripts/sign.py"),
        ("bash -c 'gh pr create'", "gh pr create"),
    ] {
        let failed = ran(line, 1, "error: PROFILE is not set");
        let worked = passed(&format!("PROFILE=dev {line}"));
        teaches([failed, worked], &format!("`{job}` needs `PROFILE=dev`"));
    }
}

#[test]
fn a_step_keeps_its_pipes_and_redirections() {
    for step in
        ["gunzip -c seed.sql.gz | psql app", "psql app < db/schema.sql", "gen a.proto > a.ts"]
    {
        let failed = ran("npm test", 1, "Error: relation \"users\" does not exist");
        let worked = passed(&format!("ls && {step} && npm test 2>&1 | tail -5"));
        assert_eq!(fix_of([failed, worked]), format!("Fix: `{step}`, then `npm test`"));
    }
}

#[test]
fn one_off_names_give_way_to_placeholders() {
    for (failed, error, worked, fix) in [
        (
            "gh pr view 412 --stat",
            "unknown flag: --stat",
            "gh pr view 412 --comments",
            "gh pr view <number> --comments",
        ),
        (
            "git commit --fast -m 'Add a'",
            "error: unknown option '--fast'",
            "git commit -m 'Add a'",
            "git commit -m '<text>'",
        ),
        (
            "git push --fast origin fix-7",
            "error: unknown option '--fast'",
            "git push origin fix-7",
            "git push origin <branch>",
        ),
    ] {
        assert_eq!(fix_of([ran(failed, 1, error), passed(worked)]), format!("Fix: `{fix}`"));
    }
}

#[test]
fn a_chain_of_attempts_is_one_lesson_with_every_change() {
    let steps = [
        ran("pnpm build", 1, "ERR_PNPM_NO_IMPORTER_MANIFEST_FOUND No package.json was found"),
        ran("cd packages/cli && pnpm build", 1, "error: TARGET is not set"),
        passed("cd packages && cd cli && TARGET=node pnpm build"),
    ];
    assert_eq!(
        fix_of(steps.clone()).split('`').nth(1),
        Some("cd packages/cli && TARGET=node pnpm build")
    );
    assert_eq!(kept(steps)[0].content.cues.errors.len(), 2);
}

#[test]
fn what_runs_inside_ssh_is_blamed_and_not_ssh() {
    let failed = ran("ssh ci 'cd app && make'", 2, "error: TARGET is not set");
    teaches(
        [failed, passed("ssh ci 'cd app && TARGET=a make'")],
        "On `ci`: `make` needs `TARGET=a`",
    );
}

#[test]
fn exit_codes_and_structure_hold_in_any_locale() {
    for (missing, refused) in [
        ("bash: Zeile 1: ruby9: Kommando nicht gefunden.", "sort: Unbekannte Option »--natural«"),
        ("bash: linje 1: ruby9 : kommandoen blev ikke fundet", "sort : ukendt tilvalg '--natural'"),
    ] {
        teaches(
            [ran("ruby9 a.rb", 127, missing), passed("ruby a.rb")],
            "`ruby9` is not there: use `ruby`",
        );
        teaches(
            [ran("sort --natural a", 2, refused), passed("sort -V a")],
            "`sort` does not accept `--natural`",
        );
    }
}

#[test]
fn a_page_or_a_log_that_is_only_displayed_is_no_failure() {
    let text = "error: SDK_ROOT is not set\nzsh: no matches found: *.cs";
    for line in ["gh issue view 12 | head", "curl -s example.com | head", "cat log; ls"] {
        assert_eq!(ran(line, 0, text).call.failure(), None, "{line}");
    }
}

#[test]
fn a_fix_that_fails_later_in_the_session_is_given_up() {
    let missing = |line| ran(line, 127, "bash: pnpm: command not found");
    teaches_nothing([
        missing("pnpm ls"),
        passed("corepack pnpm ls"),
        missing("corepack pnpm install"),
    ]);
}

#[test]
fn a_step_keeps_its_folder() {
    let failed = ran("pnpm test", 1, "Error: Cannot find module '.prisma/client'");
    let worked = passed("(cd packages/api && pnpm generate) && pnpm test");
    assert_eq!(
        fix_of([failed, worked]),
        "Fix: `(cd packages/api && pnpm generate)`, then `pnpm test`"
    );
}

#[test]
fn each_function_that_rscript_is_given_is_a_job() {
    let test = "Rscript -e 'devtools::test()'";
    let failed = ran(test, 1, "Error in loadNamespace(x) : there is no package called ‘withr’");
    let steps = [failed, passed("Rscript -e 'renv::restore()'"), passed(test)];
    teaches(steps, &format!("Run `Rscript -e 'renv::restore()'` before `{test}`"));
}
