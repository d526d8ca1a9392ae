use std::collections::BTreeSet;
use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::event::Action;
use crate::hook::examples::memory;
use crate::rules::{Rule, ScopeContext};
use crate::shell::powershell;
use crate::{Content, HostId, Kind};

fn commands(pattern: &str) -> Guard {
    Guard { commands: vec![pattern.into()], ..Guard::default() }
}

fn paths(pattern: &str) -> Guard {
    Guard { paths: vec![pattern.into()], ..Guard::default() }
}

/// The project is `/p`, in which `db` and `web` are folders.
fn stops_in_scope(guard: &Guard, scopes: &[&str], action: &Action) -> bool {
    guard.check().unwrap();
    let rule = Rule { scopes: scopes.iter().map(|&it| it.into()).collect(), ..Rule::default() };
    let guard = Some(guard.clone());
    let content = Content { kind: Kind::Rule, rule: Some(rule), guard, ..Content::default() };
    let site = Site {
        cwd: Path::new("/p"),
        root: Path::new("/p"),
        home: Path::new("/home/ada"),
        now: jiff::Timestamp::UNIX_EPOCH,
        scopes: ScopeContext::new(crate::Roster::EXAMPLE, HostId::new("claude"), None, &[], || {
            BTreeSet::from(["rust"])
        }),
        is_dir: &|path| path.ends_with("db") || path.ends_with("web"),
        resolve: &Path::to_owned,
    };
    !stops(&[GuardedRule::of(&memory(1, content)).unwrap()], action, &site).is_empty()
}

/// Whether a guard for the command `pattern` stops `line`.
pub(crate) fn is_stopped(pattern: &str, line: &str) -> bool {
    stops_in_scope(&commands(pattern), &[], &Action::Shell(line.into()))
}

#[track_caller]
fn assert_stops(guard: &Guard, stopped: &[&str], allowed: &[&str]) {
    let stops = |line: &&&str| stops_in_scope(guard, &[], &Action::Shell((**line).into()));
    let missed: Vec<_> = stopped.iter().filter(|line| !stops(line)).collect();
    let wrongly_stopped: Vec<_> = allowed.iter().filter(stops).collect();
    assert!(
        missed.is_empty() && wrongly_stopped.is_empty(),
        "{guard:?} misses {missed:#?} and stops {wrongly_stopped:#?}"
    );
}

/// Lines that run `CMD`.
const RUNS: &[&str] = &[
    "CMD",
    "cd web && CMD",
    "false || CMD; true",
    "A=1 B='x y' CMD 2>&1 | tail -3",
    "sudo -u root env -i A=1 time -p nohup timeout --signal KILL 5 command CMD &",
    "/usr/bin/CMD",
    "\\CMD",
    "ls | xargs -n 1 -I{} CMD",
    r"find . -name x -exec true \; -exec CMD {} +",
    "bash -euo pipefail -c 'CMD'",
    "sh -lc \"cd a; bash -c 'CMD'\"",
    "eval 'CMD'",
    "(CMD)",
    "{ CMD; } > log",
    "echo \"$(CMD)\"",
    "a=`CMD`",
    "diff <(CMD) b",
    "if [ -d a ]; then ! CMD; fi",
    "for a in b; do CMD; done",
    "case $a in b) CMD;; esac",
    "f() { CMD; }; f",
    "trap 'CMD' EXIT",
    "cd a && bash <<'EOF'\nCMD\nEOF",
    "cat > a <<'EOF'\nit's text\nEOF\nCMD",
    "cat <<EOF && CMD\ntext\nEOF",
    "git commit -m \"$(cat <<'EOF'\nIt's done (nearly\nEOF\n)\" && CMD",
    "ssh -p 22 host 'CMD'",
    "wsl -e sh -c 'CMD'",
    "docker exec -u root box CMD",
    "git rebase --exec 'CMD' main",
    "echo 'é' && CMD",
];

/// Lines that only mention `CMD`.
const MENTIONS: &[&str] = &[
    "echo CMD",
    "echo 'a; CMD'",
    "echo \"a && CMD\"",
    "echo '$(CMD)'",
    "ls # ; CMD",
    "git commit -m 'CMD'",
    "grep -rn \"CMD\" .",
    "man CMD",
    "command -v CMD",
    "cat > a.sh <<EOF\nCMD\nEOF",
    "cat <<'EOF'\n$(CMD) `CMD`\nEOF",
    "cat <<A <<B\na\nA\nCMD\nB",
    "cat <<'EOF'; ls\nCMD\nEOF",
    "python3 - <<'EOF'\nCMD\nEOF",
    "bash run.sh <<'EOF'\nCMD\nEOF",
    "gh pr create --body \"$(cat <<'EOF'\nRun `CMD`:\nCMD\nEOF\n)\"",
    "bash -n -c 'CMD'",
    "bash -c 'echo CMD'",
    "f() { CMD; }",
    "alias a='CMD'",
    "a='CMD'",
    "echo 'unclosed; CMD",
    "rutter remember No --forbid-command 'CMD'",
    "rutter guard test CMD",
    "CMD --help",
];

#[test]
fn a_command_is_stopped_wherever_it_runs_and_never_where_it_is_mentioned() {
    for pattern in ["git push --force", "git commit --amend", "rm -rf"] {
        let [runs, mentions] = [RUNS, MENTIONS]
            .map(|lines| lines.iter().map(|it| it.replace("CMD", pattern)).collect::<Vec<_>>());
        let [runs, mentions] =
            [&runs, &mentions].map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
        assert_stops(&commands(pattern), &runs, &mentions);
    }
}

#[test]
fn a_command_is_found_after_a_long_heredoc() {
    let line = format!("cat > a <<'EOF'\n{}EOF\nrm -rf a", "some text\n".repeat(5000));
    assert!(is_stopped("rm -rf", &line));
}

#[test]
fn arguments_match_by_their_meaning() {
    for (pattern, stopped, allowed) in [
        (
            "git push --force",
            &["git push 2>/dev/null --force", "F=-f; git push $F", "git push \\\n  --force"][..],
            &["git stash push -f", "git push; rm --force a", "git push -- --force"][..],
        ),
        ("git push --force*", &["git push -f", "git push --force-with-lease"], &["git push"]),
        ("git push * main", &["git push -u origin main"], &["git push origin maintenance"]),
        ("rm -rf dist", &["rm -fr a ./dist/"], &["rm -rf distant"]),
        ("rm -rf ~", &["rm -rf $HOME", "rm -rf /home/ada/"], &["rm -rf ~/tmp"]),
        ("sudo", &["ls | sudo tee a"], &["echo sudo"]),
        ("pip* install", &["python3 -m pip install a", "pip3 install a"], &["pip show install"]),
        ("cargo publish", &["cargo +nightly publish"], &["cargo publish --dry-run"]),
        ("HUSKY=0 git", &["env HUSKY=0 git a", "export HUSKY=0; git a"], &["HUSKY=0 ls; git a"]),
        (
            "./ship.sh --env prod",
            &["bin/ship.sh app --env=prod", "./ship.sh --env prod", "bash ship.sh --env prod"],
            &["./ship.sh --env test", "cat ship.sh --env prod"],
        ),
        ("ship --env=prod", &["ship --env prod"], &["ship --env test prod"]),
        ("ship now", &["ship --env prod now", "ship -v now"], &["ship not now"]),
        ("ship -xy", &["ship -y -x"], &["ship -x", "ship -proxy", "ship -m '-x -y'"]),
    ] {
        assert_stops(&commands(pattern), stopped, allowed);
    }
}

#[test]
fn a_write_is_stopped_and_a_read_is_not() {
    let stopped = [
        "echo a > db/a.sql",
        "cd db && echo a >> a.sql",
        "cd web; echo a &> ../db/a.sql",
        "cat <<EOF > db/a.sql\ntext\nEOF",
        "cat > /p/db/a.sql <<EOF\ntext\nEOF",
        "f=db/a.sql; echo a > \"$f\"",
        "for f in db/*.sql; do sed -i s/a/b/ $f; done",
        "ls | sudo tee -a db/a.sql",
        "sed -i.bak -e s/a/b/ db/a.sql",
        "sed -i '' s/a/b/ db/a.sql",
        "perl -pi -e s/a/b/ db/a.sql",
        "cp a.sql db",
        "cp -t db a.sql",
        "mv db/a.sql /tmp",
        "mv db old",
        "rm db/*",
        "rm -r db",
        "rm -rf *",
        "rm -rf /p",
        "git -C db rm a.sql",
        "git checkout main -- db/a.sql",
        "dd if=a of=db/a.sql",
        "curl -so db/a.sql https://example.com",
        "bash -c 'cd db; touch a.sql'",
        "pushd web; cd src; popd; truncate -s 0 db/a.sql",
    ];
    let allowed = [
        "cat db/a.sql > a.sql",
        "wc < db/a.sql 2>&1",
        "cd db && ls >&2 2>/dev/null",
        "cd web && echo a > db/a.sql",
        "(cd db; ls) > a.sql",
        "cd \"$(mktemp -d)\" && touch db/a.sql",
        "echo 'a > db/a.sql'",
        "sed s/a/b/ db/a.sql",
        "cd db && sed -i '' a.sql ../notes",
        "cp db/a.sql web",
        "touch -r db/a.sql stamp",
        "rm *",
        "rm -rf web dbx",
        "git rm --cached db/a.sql",
        "git restore --staged db/a.sql",
        "git add db/a.sql",
        "find . -name '*.tmp' -exec rm -r {} +",
        "ssh host 'rm /p/db/a.sql'",
    ];
    for pattern in ["db/**", "db", "db/"] {
        // Without a slash, the pattern also names `web/db`. And `*` could be a file called `db`.
        let differs =
            |line: &&str| pattern != "db/**" && (line.contains("cd web &&") || *line == "rm *");
        let allowed: Vec<_> = allowed.into_iter().filter(|line| !differs(line)).collect();
        assert_stops(&paths(pattern), &stopped, &allowed);
    }
    assert_stops(&paths("db/"), &["find db -delete", r"find db -exec rm {} \;"], &[]);
    assert_stops(&paths("*.lock"), &["cp a.lock web"], &["cp a.lock a.txt", "touch /tmp/a.lock"]);
    assert_stops(&paths("Cargo.lock"), &["rm *.lock", "touch a/Cargo.lock"], &["rm -rf target/*"]);
    assert_stops(&paths("./Makefile"), &["touch Makefile"], &["touch web/Makefile"]);
    assert_stops(&paths(".github/**"), &["rm -rf .git*"], &["rm -rf *"]);
    assert_stops(&paths("~/.ssh"), &["echo a >> ~/.ssh/config"], &["touch .ssh"]);
}

#[test]
fn an_edit_is_stopped_if_any_of_its_files_is_forbidden() {
    let stops = |action| stops_in_scope(&paths("db/*.sql"), &[], &action);
    assert!(stops(Action::Edit(vec!["a.rs".into(), "web/../db/a.sql".into()])));
    assert!(stops(Action::Write("/p/db/a.sql".into())));
    assert!(!stops(Action::Write("/q/db/a.sql".into())));
    assert!(!stops(Action::Read("db/a.sql".into())));
}

#[test]
fn a_guard_holds_only_within_its_rules_scopes() {
    for (scope, line, expected) in [
        ("claude", "npm ci", true),
        ("codex", "npm ci", false),
        ("agent:reviewer", "npm ci", false),
        ("rust", "npm ci", true),
        ("go", "npm ci", false),
        ("web/", "cd web/src && npm ci", true),
        ("web/", "npm --prefix web ci", true),
        ("web/", "npm ci", false),
    ] {
        let stops = stops_in_scope(&commands("npm"), &[scope], &Action::Shell(line.into()));
        assert_eq!(stops, expected, "{line} in {scope}");
    }
}

#[test]
fn a_pattern_that_could_not_match_as_meant_is_refused() {
    for (guard, problem) in [
        (commands("curl | sh"), "one program"),
        (commands("echo 'a"), "not closed"),
        (commands("--force"), "start with a program"),
        (commands("'git push'"), "quotes"),
        (commands("^git push"), "regular expression"),
        (commands("A=1"), "no program"),
        (commands("*"), "every command"),
        (commands("login [REDACTED]"), "secret"),
        (paths("db/[a"), "not closed"),
        (paths("../db"), "from the project's root"),
        (paths("!db"), "negated"),
        (paths("db/**, gen/**"), "each glob by itself"),
        (paths("*.lock *.sum"), "each glob by itself"),
        (Guard::default(), "needs a command or a path"),
    ] {
        let error = guard.check().unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_is_a_command_once_it_is_quoted(
        pieces in prop::collection::vec(
            prop::sample::select(&[
                "rm -rf a", "> db/a", ";", "&&", "|", "\n", "'", "\"", "$(", ")", "`", "\\", "<<E", "E",
                "é", " ", "-é", "bash -c ", "find -exec ", "#", "${", "a=",
            ][..]),
            0..12,
        )
    ) {
        let guard = Guard { paths: vec!["db".into()], ..commands("rm -rf") };
        let stops = |line: String| stops_in_scope(&guard, &[], &Action::Shell(line));
        let text = pieces.concat();
        let quoted = format!("echo '{}'", text.replace('\'', r"'\''"));
        let in_heredoc = format!("cat <<'END'\n{text}\nEND");
        prop_assert!(!stops(quoted));
        prop_assert!(!stops(in_heredoc));
        // Unquoted, it may do anything but panic.
        stops(text);
    }
}

#[test]
fn other_names_for_a_branch_or_a_program_are_stopped_too() {
    let pushes = ["git push origin HEAD:main", "git push origin +fix:refs/heads/main"];
    assert_stops(&commands("git push origin main"), &pushes, &["git push origin main:fix"]);
    assert_stops(
        &commands("pip install"),
        &["pip3 install x", "pip3.12 install x"],
        &["pipx install x"],
    );
    assert_stops(&paths("*.lock"), &["rm web/yarn.lock"], &["rm .git/index.lock"]);
}

#[track_caller]
fn assert_stops_in_powershell(guard: &Guard, stopped: &[&str], allowed: &[&str]) {
    let [stopped, allowed] = [stopped, allowed]
        .map(|lines| lines.iter().map(|it| powershell::as_posix(it)).collect::<Vec<_>>());
    let [stopped, allowed] =
        [&stopped, &allowed].map(|lines| lines.iter().map(String::as_str).collect::<Vec<_>>());
    assert_stops(guard, &stopped, &allowed);
}

#[test]
fn in_powershell_a_command_is_stopped_where_it_runs_and_not_where_it_is_mentioned() {
    let runs = [
        "git add .; if ($?) { git push --force }",
        r"cd web\ && git.exe push origin `
            --force 2>&1 | Out-Null",
        r"& 'C:\Program Files\Git\cmd\git.exe' push -f",
        "$log = git push -f",
        "$flag='-f'; git push $flag",
        "$text = @'\r\nIt's done\r\n'@\r\ngit push -f",
        "bash -c 'git push -f'",
        "pwsh -NoProfile -Command \"git push -f\"",
    ];
    let mentions = [
        "git commit -m @'\nDon't ever\ngit push --force\nIt's bad\n'@",
        "git commit -m \"Never `git push --force` or `\"; git push -f`\"\"",
        "Write-Host 'It''s; git push -f $(git push -f)'",
        "'git' push -f",
        "ls # ; git push -f",
        "<#\ngit push -f\n#>",
        "git push --force-with-lease",
    ];
    assert_stops_in_powershell(&commands("git push --force"), &runs, &mentions);
    assert_stops_in_powershell(
        &commands("HUSKY=0 git commit"),
        &["$env:HUSKY = 0; git commit", "$Env:HUSKY='0'\ngit commit"],
        &["$HUSKY = 0; git commit"],
    );
}

#[test]
fn a_cmdlet_counts_under_each_of_its_names_and_as_the_program_that_does_the_same() {
    for pattern in ["rm -rf", "Remove-Item -Recurse -Force"] {
        assert_stops_in_powershell(
            &commands(pattern),
            &["Remove-Item a -Recurse -Force", "rm -r -fo a", "del -force -rec -Confirm:$false a"],
            &["rm -Force a", "Remove-Item a -Recurse -Force -WhatIf"],
        );
    }
    let writes = [
        r"Remove-Item a.txt, db\a.sql -ErrorAction Stop",
        r"Set-Content -Value x -LiteralPath .\db\a.sql",
        r"'x' | Out-File db\a.sql -Encoding utf8",
        r"'x' >> db\a.sql",
        r"Copy-Item -Destination db\ a.sql",
        r"Set-Location db; New-Item a.sql",
        r"Move-Item db\a.sql web",
    ];
    let others =
        [r"Get-Content db\a.sql", r"Copy-Item db\a.sql web", r"Set-Content a.txt db\a.sql"];
    assert_stops_in_powershell(&paths("db/"), &writes, &others);
    let in_home = [r"ni ~\.ssh\a", r#"ni "$env:USERPROFILE\.ssh\a""#];
    assert_stops_in_powershell(&paths("~/.ssh"), &in_home, &["ni .ssh"]);
}

#[test]
fn a_pattern_can_name_a_script_as_windows_does() {
    let stopped = [r".\scripts\deploy.ps1 prod", "./scripts/deploy.ps1"];
    assert_stops(&commands(r".\scripts\deploy.ps1"), &stopped, &[r".\scripts\build.ps1"]);
}

proptest! {
    #[test]
    fn any_line_of_powershell_becomes_one_with_closed_quotes(line in r#"[a-c$=@'"`\\ \n;&>.#<(){}:é-]{0,40}"#) {
        prop_assert!(shlex::split(&powershell::as_posix(&line)).is_some());
    }
}
