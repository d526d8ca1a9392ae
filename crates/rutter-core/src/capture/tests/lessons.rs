//! One session for each kind of lesson.

use super::*;
use crate::{Kind, Severity};

#[test]
fn a_lesson_has_the_fix_the_error_line_and_the_failed_command() {
    let output = "\x1b[1mBuilding\x1b[0m\n\x1b[31merror: SDK_ROOT is not set\x1b[0m\nmake: *** [all] Error 1";
    let lesson = kept([ran("make all", 2, output), passed("SDK_ROOT=/opt/sdk make all")]).remove(0);
    assert_eq!(lesson.content.title, "`make all` needs `SDK_ROOT=/opt/sdk`");
    assert_eq!(
        lesson.content.body,
        "Fix: `SDK_ROOT=/opt/sdk make all`\nError: error: SDK_ROOT is not set\nFailed: `make all`"
    );
    let calls: Vec<_> = lesson.content.evidence.iter().map(|evidence| &evidence.call).collect();
    assert_eq!(calls, ["0", "1"]);
}

#[test]
fn an_added_flag() {
    let failed = ran("npm install", 1, "npm error code ERESOLVE");
    teaches(
        [failed, passed("npm install --legacy-peer-deps")],
        "`npm install` needs `--legacy-peer-deps`",
    );
}

#[test]
fn a_refused_flag() {
    let failed = ran("du --max-depth=1 src", 64, "du: unrecognized option `--max-depth=1'");
    teaches([failed, passed("du -d 1 src")], "`du` does not accept `--max-depth`");
}

#[test]
fn a_step_run_first_alone_or_in_the_same_line() {
    let failed = || ran("./check.sh", 1, "schema.json is missing");
    let title = "Run `make schema` before `./check.sh`";
    teaches([failed(), passed("ls"), passed("make schema"), passed("./check.sh")], title);
    teaches([failed(), passed("make schema && ./check.sh")], title);
}

#[test]
fn a_variable_that_makes_tests_pass() {
    let failed = ran("pytest", 1, "E AssertionError: 09:00 != 10:00");
    teaches([failed, passed("TZ=UTC pytest")], "`pytest` needs `TZ=UTC`");
}

#[test]
fn severity_follows_the_output() {
    for (output, severity) in [
        ("", Severity::Silent),
        ("fatal: no licence", Severity::Hard),
        ("request timed out", Severity::Recoverable),
    ] {
        let lesson = kept([ran("./sync", 1, output), passed("MODE=slow ./sync")]).remove(0);
        assert_eq!(lesson.content.severity, Some(severity));
    }
}

#[test]
fn a_lesson_found_twice_in_a_session_is_kept_once() {
    let episode = || [ran("./run", 1, "PORT is not set"), passed("PORT=1 ./run")];
    teaches(episode().into_iter().chain(episode()), "`./run` needs `PORT=1`");
}

#[test]
fn a_failure_that_a_pipe_hides() {
    let failed = ran("pytest 2>&1 | tail -5", 0, "E   ModuleNotFoundError: No module named 'shop'");
    teaches([failed, passed("PYTHONPATH=src pytest | tail")], "`pytest` needs `PYTHONPATH=src`");
}

#[test]
fn a_program_that_needs_a_wrapper_or_has_another_name() {
    let missing = |line, name| ran(line, 127, &format!("bash: {name}: command not found"));
    teaches(
        [missing("ruff check", "ruff"), passed("uv run ruff check")],
        "Run `ruff` as `uv run ruff`",
    );
    teaches([missing("yarn test", "yarn"), passed("npm test")], "`yarn` is not there: use `npm`");
}

#[test]
fn a_glob_that_the_shell_refuses() {
    let failed = ran("curl host/a?b=1", 1, "zsh:1: no matches found: host/a?b=1");
    let title = "The shell stops at a `*` or `?` that matches no file: quote it";
    teaches([failed, passed("curl 'host/a?b=1'")], title);
}

#[test]
fn backticks_in_double_quotes() {
    let failed = ran(r#"git tag -m "Adds `retry`" v1"#, 1, "bash: retry: command not found");
    let title = "Backticks inside double quotes are run as commands";
    teaches([failed, passed("git tag -m 'Adds `retry`' v1")], title);
}

#[test]
fn the_wrong_folder() {
    let failed = || ran("mvn verify", 1, "[ERROR] there is no POM in this directory (/repo)");
    teaches([failed(), passed("cd /repo/api && mvn verify")], "Run `mvn verify` from `api`");
    teaches([failed(), passed("cd api"), passed("mvn verify")], "Run `mvn verify` from `api`");
    let wrong_folder = ran("cd api && make", 1, "bash: line 1: cd: api: No such file or directory");
    teaches(
        [wrong_folder, passed("make")],
        "The shell stays in the folder of its last `cd`: use absolute paths",
    );
}

#[test]
fn a_formatter_among_edits_and_other_steps() {
    let failed = ran("make lint", 1, "would reformat a.py");
    let steps = [failed, edited(), passed("make test"), passed("make format"), passed("make lint")];
    teaches(steps, "If `make lint` finds unformatted code, run `make format`");
}

#[test]
fn a_fix_that_lets_the_tests_run_and_fail() {
    let refused = ran("rspec", 1, "Migrations are pending. To resolve this issue, run: ...");
    let steps = [refused, passed("rake db:migrate"), ran("rspec", 1, "2 tests failed")];
    teaches(steps, "Run `rake db:migrate` before `rspec`");
}

#[test]
fn a_variable_set_earlier_or_in_powershell() {
    let failed = || ran("dotnet test", 1, "error: FEED_URL is not set");
    teaches(
        [failed(), passed("export FEED_URL=a"), passed("dotnet test")],
        "Run `export FEED_URL=a` before `dotnet test`",
    );
    teaches(
        [failed(), passed("$env:FEED_URL = 'a'; dotnet test")],
        "`dotnet test` needs `FEED_URL='a'`",
    );
}

#[test]
fn the_agents_remark_is_quoted_and_proves_nothing() {
    let failed = || ran("./fetch projects/shop/comments", 1, "404 not found");
    let worked = || passed("./fetch v2/projects/shop/comments");
    let lesson =
        lessons([remarked(failed(), "That endpoint moved to v2. Retrying."), worked()]).remove(0);
    assert_eq!(lesson.reason, Reason::Plausible);
    assert!(lesson.content.body.ends_with("The agent said: \"That endpoint moved to v2.\""));
}

#[test]
fn what_the_machine_lacks_after_three_tries_is_a_blocker() {
    let failed = || ran("docker compose up", 1, "Cannot connect to the Docker daemon");
    teaches_nothing([failed(), failed()]);
    assert_eq!(kept([failed(), failed(), failed()])[0].content.kind, Kind::Blocker);
}

#[test]
fn a_signature_survives_other_paths_numbers_and_wrappers() {
    let signature = |line, output| ran(line, 1, output).call.failure().unwrap().signature.clone();
    assert_eq!(
        signature("make test", "make: /tmp/a1/x.sh: line 3: S3_BUCKET is not set"),
        signature("timeout 9 ./x.sh", "12:00:01 ERROR S3_BUCKET is not set"),
    );
    assert_ne!(signature("./x", "A_URL is not set"), signature("./x", "B_URL is not set"));
}

#[test]
fn other_modules_services_and_scripts_are_other_lessons() {
    let signature =
        |line: &str, output: &str| ran(line, 1, output).call.failure().unwrap().signature.clone();
    for (output, one, other) in [
        ("ModuleNotFoundError: No module named '{}'", "boto3", "psycopg2"),
        ("Error: Cannot find module '{}'", "@prisma/client", "@swc/core"),
        ("Error: connect ECONNREFUSED 127.0.0.1:{}", "5432", "6379"),
    ] {
        let of = |name| signature("make test", &output.replace("{}", name));
        assert_ne!(of(one), of(other));
    }
    let refused = |port| signature("make test", &format!("connect ECONNREFUSED 127.0.0.1:{port}"));
    assert_eq!(refused(40123), refused(40977));

    let episode = |script: &str| {
        let denied = ran(script, 126, &format!("bash: {script}: Permission denied"));
        [denied, passed(&format!("chmod +x {script}")), passed(script)]
    };
    assert_eq!(kept(episode("./gradlew").into_iter().chain(episode("./bin/deploy.sh"))).len(), 2);
}

#[test]
fn a_fix_keeps_its_wrapper_and_the_step_that_it_needs() {
    for (failed, output, step, worked) in [
        ("bundle exec rspec", "Migrations are pending.", "rake db:migrate", "bundle exec rspec"),
        ("pytest -q", "No module named 'httpx'", "uv sync --extra dev", "uv run pytest -q"),
        ("cmake -B build", "CMake Error at x.txt", "git submodule update", "cmake -B build"),
    ] {
        let lesson = kept([ran(failed, 1, output), passed(step), passed(worked)]).remove(0);
        let fix = format!("Fix: `{step}`, then `{worked}`");
        assert_eq!(lesson.content.body.lines().next(), Some(&*fix));
    }
}

#[test]
fn a_missing_header_is_no_fault_of_the_code() {
    let failed = ran("make", 2, "a.c:1:10: fatal error: openssl/ssl.h: No such file or directory");
    let steps = [failed, passed("apt-get install libssl-dev"), passed("make")];
    teaches(steps, "Run `apt-get install libssl-dev` before `make`");
}

#[test]
fn a_compiler_or_a_runtime_can_report_a_setup_or_usage_error() {
    for (output, cause) in [
        ("a.go:3:2: open /cache/b: operation not permitted", Cause::Setup),
        ("TypeError [ERR_PARSE_ARGS_UNKNOWN_OPTION]: Unknown option '--fast'", Cause::Usage),
    ] {
        assert_eq!(ran("make", 1, output).call.failure().unwrap().cause, cause);
    }
}

#[test]
fn a_refused_flag_that_is_dropped_after_an_edit() {
    let failed = ran("poetry lock --no-update", 1, "error: no such option: --no-update");
    teaches(
        [failed, edited(), passed("poetry lock")],
        "`poetry lock` does not accept `--no-update`",
    );
}

#[test]
fn a_failure_that_showed_through_grep_and_no_longer_does() {
    let failed = ran("./env.sh | grep URL", 1, "error: STAGE is not set");
    teaches(
        [failed, ran("STAGE=dev ./env.sh | grep URL", 0, "URL=a")],
        "`./env.sh` needs `STAGE=dev`",
    );
}

#[test]
fn a_command_that_watches_and_never_ends() {
    let hung = |line| ran(line, 143, "Command timed out after 2m 0.0s\nWaiting for file changes");
    teaches(
        [hung("npx vitest"), passed("npx vitest run")],
        "`vitest` never ends: use `npx vitest run`",
    );
    teaches([hung("npm test"), passed("CI=true npm test")], "`npm test` needs `CI=true`");
    teaches_nothing([hung("go test ./..."), passed("go test -short ./...")]);
}

#[test]
fn the_wrong_package_manager_project_or_package() {
    let failed =
        ran("npm install", 1, "npm error Unsupported URL Type \"workspace:\": workspace:*");
    teaches([failed, passed("pnpm install")], "Use `pnpm install`, not `npm install`");
    for (line, exit, output, worked) in [
        (
            "pnpm test | tail",
            0,
            " ERR_PNPM_NO_SCRIPT  Missing script: test",
            "pnpm --filter web test",
        ),
        ("dotnet build", 1, "error MSB1011: Specify which project to use", "dotnet build App.sln"),
    ] {
        assert_eq!(kept([ran(line, exit, output), passed(worked)]).len(), 1, "{line}");
    }
}

#[test]
fn permission_to_run_outside_the_sandbox() {
    let failed = || ran("cargo fetch", 101, "error: Could not resolve host: index.crates.io");
    let blamed = || remarked(failed(), "The sandbox has no network. I'll ask for access.");
    teaches([blamed(), passed("cargo fetch")], "`cargo fetch` does not work inside the sandbox");
    teaches_nothing([failed(), passed("cargo fetch")]);
    teaches_nothing([blamed(), edited(), passed("cargo fetch")]);
}

#[test]
fn a_missing_program_that_runs_by_its_path_even_with_an_error() {
    let missing = || ran("terraform plan", 127, "bash: terraform: command not found");
    let found = ran("/opt/tf/terraform plan", 1, "Error: No value for required variable");
    teaches([missing(), found], "Run `terraform` as `/opt/tf/terraform`");
    let guess =
        ran("/opt/tf/terraform plan", 127, "bash: /opt/tf/terraform: No such file or directory");
    teaches_nothing([missing(), guess]);
}

#[test]
fn a_script_that_is_not_executable() {
    let failed = ran("./release.sh", 126, "bash: ./release.sh: Permission denied");
    teaches([failed, passed("bash release.sh")], "Run `./release.sh` as `bash release.sh`");
}

#[test]
fn the_task_that_is_tried_after_a_missing_one_is_only_plausible() {
    let failed = ran("make test", 2, "make: *** No rule to make target 'test'.  Stop.");
    let lesson = lessons([failed, passed("make check")]).remove(0);
    assert_eq!(lesson.content.title, "Use `make check`, not `make test`");
    assert_eq!(lesson.reason, Reason::Plausible);
}

#[test]
fn passing_on_fewer_files_is_no_proof() {
    let error = "The following paths are ignored by one of your .gitignore files:\ncmd/tool";
    teaches_nothing([ran("git add README.md cmd/tool", 1, error), passed("git add README.md")]);
}
