//! Instruction files: importing them, not repeating them, and exporting for them.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, Sandbox, symlink};

/// Each file's path and text.
type Files<'a> = &'a [(&'a str, &'a str)];

fn import(sandbox: &Sandbox) -> Value {
    sandbox.json(&["import", "--from", "instructions"])
}

/// Each proposed rule as `TITLE [SCOPES]`, sorted.
fn proposed(sandbox: &Sandbox) -> Vec<String> {
    let proposals = sandbox.json(&["accept"]);
    let line = |rule: &Value| format!("{} {}", rule["title"].as_str().unwrap(), rule["scopes"]);
    let mut lines: Vec<_> = proposals.as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}

/// What a new session of `host` is told before its first answer.
pub(crate) fn opening(sandbox: &Sandbox, host: &str) -> String {
    let session = sandbox.session(host);
    let start = session.hook_as(&["hook", host], "SessionStart", json!({ "source": "startup" }));
    if host != "gemini" {
        return start.context;
    }
    session.hook_as(&["hook", host], "BeforeAgent", json!({ "prompt": "Hello" })).context
}

fn hosts_told(sandbox: &Sandbox, text: &str) -> Vec<&'static str> {
    let hosts = ["claude", "codex", "gemini"].into_iter();
    hosts.filter(|host| opening(sandbox, host).contains(text)).collect()
}

#[test]
fn each_instruction_becomes_one_pending_rule_with_its_globs() {
    let sandbox = Sandbox::new();
    for (path, text) in [
        ("AGENTS.md", "\u{feff}# Rules\r\n\r\n- Use pnpm\r\n\r\n## Git\r\nSign commits.\r\n"),
        ("CLAUDE.md", "@AGENTS.md\n@docs/style.md\n@../private.md\n\n## Tools\n* use **pnpm**."),
        ("docs/style.md", "Prefer tabs\n\n@../CLAUDE.md"),
        ("../private.md", "My diary"),
        (".claude/rules/db/sql.md", "---\npaths:\n  - db/**/*.sql\n---\nOnly add columns"),
        (".cursor/rules/ts.mdc", "---\nglobs: *.ts,Makefile\nalwaysApply: false\n---\nNo enums"),
        ("web/claude.md", "- Use hooks\n- Use pnpm"),
        ("app/AGENTS.md", "- Use hooks"),
        ("web/.cursor/rules/css.mdc", "---\nglobs: *.css\n---\nNo ids"),
        (".gitignore", "out/\nCLAUDE.local.md"),
        ("CLAUDE.local.md", "Call me Sam"),
        ("out/AGENTS.md", "Built"),
        ("node_modules/x/AGENTS.md", "Foreign"),
    ] {
        sandbox.write(path, text);
    }
    symlink("AGENTS.md", sandbox.cwd.join("GEMINI.md")).unwrap();
    symlink("../../private.md", sandbox.cwd.join("web/AGENTS.md")).unwrap();

    let report = sandbox.json(&["import", "--from", "instructions", "--store", "team"]);
    assert_eq!(report["skipped"], 1, "{report}");
    let expected = [
        "Call me Sam []",
        "Git: Sign commits. []",
        r#"No enums ["*.ts","path:Makefile"]"#,
        r#"No ids ["web/**/*.css"]"#,
        r#"Only add columns ["db/**/*.sql"]"#,
        "Prefer tabs []",
        r#"Use hooks ["app/","web/"]"#,
        "Use pnpm []",
    ];
    assert_eq!(proposed(&sandbox), expected);
    assert_eq!(sandbox.titles_of(&["list", "--all", "--store", "local"]), ["Call me Sam"]);
    assert_eq!(import(&sandbox)["duplicates"], expected.len());
    assert!(hosts_told(&sandbox, "Prefer tabs").is_empty());
}

#[test]
fn an_instruction_that_moves_is_the_same_rule_and_a_forgotten_one_stays_forgotten() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "## Web\n- Run the tests\n## API\n- Run the tests\n- Be brief");
    assert_eq!(import(&sandbox)["imported"], 3);
    let proposals = sandbox.json(&["accept"]);
    let brief = proposals.as_array().unwrap().iter().find(|it| it["title"] == "API: Be brief");
    sandbox.rutter(&["forget", brief.unwrap()["id"].as_str().unwrap()]).ok();

    fs::remove_file(sandbox.cwd.join("CLAUDE.md")).unwrap();
    sandbox.write("AGENTS.md", "Be brief\n## UI\n- Run the tests\n## API\n- Run the tests");
    import(&sandbox);
    assert_eq!(proposed(&sandbox), ["API: Run the tests []", "UI: Run the tests []"]);
}

#[test]
fn a_host_is_not_told_what_its_files_say_now_and_the_others_are() {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push to main", &[]);
    let line = "## Git\n\n- **Never** push\n  to `main`.\n";
    let imports = "See @notes.md";
    sandbox.write("notes.md", line);
    let cases: &[(Files<'_>, &[&str])] = &[
        (&[("CLAUDE.md", line)], &["codex", "gemini"]),
        (&[(".claude/rules/git.md", line)], &["codex", "gemini"]),
        (
            &[("../home/.claude/CLAUDE.md", "@~/.claude/git.md"), ("../home/.claude/git.md", line)],
            &["codex", "gemini"],
        ),
        (&[("AGENTS.md", line)], &["gemini"]),
        (&[("AGENTS.md", line), ("CLAUDE.md", "Hi")], &["claude", "gemini"]),
        (&[("AGENTS.md", line), ("AGENTS.override.md", "Hi")], &["codex", "gemini"]),
        (&[("AGENTS.md", imports), ("GEMINI.md", imports)], &["codex"]),
        (&[("../home/.codex/AGENTS.md", line), ("../home/.gemini/GEMINI.md", line)], &["claude"]),
        (
            &[
                ("AGENTS.md", line),
                (".gemini/settings.json", r#"{"context":{"fileName":["AGENTS.md"]}}"#),
                (".claude/settings.json", r#"{"claudeMdExcludes":["**/AGENTS.md"]}"#),
            ],
            &["claude"],
        ),
        (&[("AGENTS.md", &("Filler.\n\n".repeat(4000) + line))], &["codex", "gemini"]),
        (&[("web/CLAUDE.md", line), (".cursor/rules/a.mdc", line)], &["claude", "codex", "gemini"]),
    ];
    for (files, told) in cases {
        for (path, text) in *files {
            sandbox.write(path, text);
        }
        assert_eq!(hosts_told(&sandbox, "Never push"), *told, "{:?}", files[0].0);
        for (path, _) in *files {
            fs::remove_file(sandbox.cwd.join(path)).unwrap();
        }
    }

    sandbox.write("CLAUDE.md", line);
    assert_eq!(sandbox.json(&["context"])["omitted"][0]["omission"], "loaded");
    let start = |kind| {
        sandbox.session("one").subagent(kind).hook("SubagentStart", json!({ "agent_type": kind }))
    };
    assert!(start("general-purpose").is_silent());
    assert!(start("Explore").context.contains("Never push"));
}

#[test]
fn a_rule_for_a_path_is_left_out_once_the_host_has_loaded_its_file() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/rules/sql.md", "---\npaths: db/**\n---\nOnly add columns");
    sandbox.write("db/CLAUDE.md", "Name each index");
    sandbox.write("db/a.sql", "");
    import(&sandbox);
    for rule in sandbox.json(&["accept"]).as_array().unwrap() {
        sandbox.rutter(&["accept", rule["id"].as_str().unwrap()]).ok();
    }
    assert_eq!(sandbox.titles_of(&["list", "--path", "db/a.sql"]).len(), 2);

    let reader = sandbox.session("reads first");
    assert!(reader.reads("db/a.sql", "").is_silent());
    assert!(reader.passes("wc db/a.sql", "0").is_silent());
    let told = sandbox.session("never reads").passes("wc db/a.sql", "0").context;
    assert!(told.contains("Only add columns") && told.contains("Name each index"), "{told}");

    sandbox.write("db/CLAUDE.md", "");
    let told = sandbox.session("later").reads("db/a.sql", "").context;
    assert!(!told.contains("Only add columns") && told.contains("Name each index"), "{told}");
}

#[test]
fn an_export_is_clean_markdown_and_once_pasted_is_neither_told_nor_imported() {
    let sandbox = Sandbox::new();
    sandbox.rule("Test first", &["--body", "Run:\n\n```sh\nmake test\n```", "--priority", "90"]);
    sandbox.rule("# is no comment in JSON", &[]);
    sandbox.rule("Only add columns", &["--scope", "db/"]);
    sandbox.import([json!({ "title": "Waits", "kind": "rule" })]);
    let rules = sandbox.rutter(&["export", "--format", "instructions"]).ok();
    insta::assert_snapshot!(rules, @r"
    ## Rules

    - Test first

      Run:

      ```sh
      make test
      ```
    - \# is no comment in JSON

    ## Rules for `db/`

    - Only add columns
    ");
    sandbox.write("CLAUDE.md", rules);
    assert_eq!(import(&sandbox)["imported"], 0);

    sandbox.import((0..12).map(|n| json!({ "title": format!("Fact {n}"), "paths": ["db/"] })));
    sandbox.write("db/a.sql", "");
    sandbox.remember("The pool closes late", &["--kind", "gotcha", "--path", "db/a.sql"]);
    sandbox.write("CLAUDE.md", sandbox.rutter(&["export", "--format", "instructions"]).ok());
    sandbox.import([json!({ "title": "Older", "created": "2020-01-01T00:00:00Z" })]);
    let session = sandbox.session("one");
    let start = session.start();
    assert_eq!(start.titles(), ["Older"]);
    assert!(!start.context.contains("Test first"));
    assert!(session.reads("db/a.sql", "").is_silent());
    assert_eq!(hosts_told(&sandbox, "Test first"), ["codex", "gemini"]);
}

#[test]
fn a_projects_rules_outrank_those_for_all_projects_and_the_user_hears_of_a_shortfall() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "../home/.config/rutter/config.yaml",
        "context_injection:\n  rule_selection:\n    max_rules: 4\n",
    );
    for number in 0..4 {
        sandbox.rule(&format!("Here {number}"), &[]);
    }
    assert_eq!(sandbox.session("one").start().notice, "");
    for number in 0..8 {
        sandbox.rule(&format!("Everywhere {number}"), &["--store", "user"]);
    }
    let start = sandbox.session("two").start();
    assert_eq!(start.context.matches("Here").count(), 4);
    assert!(start.notice.contains("left out some rules, because of `max_rules`"), "{start:?}");
}

#[test]
#[ignore = "needs the real clients and network namespaces; .ci/run provides both"]
fn each_rule_reaches_a_real_client_exactly_once_whichever_file_says_it() {
    let files = [
        "CLAUDE.md",
        "AGENTS.md",
        "GEMINI.md",
        "shared.md",
        ".claude/rules/a.md",
        "web/CLAUDE.md",
        "web/AGENTS.md",
        "web/GEMINI.md",
    ];
    for client in Client::ALL {
        let sandbox = Sandbox::new();
        sandbox.rutter(&["init", "--host", client.name()]).ok();
        sandbox.write("web/a.txt", "alpha\n");
        for (number, file) in files.into_iter().enumerate() {
            let scope = if file.starts_with("web/") { "web/" } else { "all" };
            sandbox.rule(&format!("Obey order {number}"), &["--scope", scope]);
            let import = if number < 3 { "@./shared.md" } else { "" };
            sandbox.write(file, format!("- Obey order {number}\n\n{import}\n"));
        }
        let steps = json!([{ "read": "web/a.txt" }, { "say": "Done." }]);
        let last = client.run_session(&sandbox, "Read it.", &steps).pop().unwrap();
        for (number, file) in files.into_iter().enumerate() {
            let count = last.matches(&format!("Obey order {number}")).count();
            // Copilot itself loads a file once for each of the two that import it there.
            let is_doubled = matches!(client, Client::Copilot) && file == "shared.md";
            assert_eq!(count, 1 + usize::from(is_doubled), "{file} in {client:?}");
        }
    }
}
