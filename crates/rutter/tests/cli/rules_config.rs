//! The settings of rules, and `rutter context`.

use std::fs;

use serde_json::Value;

use crate::support::{Sandbox, symlink};

const RULES_FILE: &str = "config/context_injection.yaml";

fn with_two_rules() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push", &["--authority", "absolute", "--store", "user"]);
    sandbox.rule("Answer briefly", &["--category", "format"]);
    sandbox
}

fn titles(sandbox: &Sandbox, options: &[&str]) -> Vec<String> {
    let context = sandbox.json(&[&["context"], options].concat());
    let rules = context["rules"].as_array().unwrap();
    rules.iter().map(|rule| rule["title"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_tool_gets_its_format() {
    let sandbox = with_two_rules();
    let printed = |tool| sandbox.rutter(&["context", "--tool", tool]).ok();
    assert!(
        printed("claude").starts_with("## ")
            && printed("claude").contains("**Absolute:** Never push")
    );
    assert!(!printed("codex").contains(['#', '*']));
    let request: Value = printed("gemini").parse().unwrap();
    assert_eq!(request["systemInstruction"]["parts"][0]["text"], printed("codex"));
    sandbox.write(
        RULES_FILE,
        "context_injection:\n  tools:\n    other:\n      template: '<rule>{title}</rule>'",
    );
    assert_eq!(printed("other"), "<rule>Never push</rule>\n<rule>Answer briefly</rule>\n");
}

#[test]
fn files_variables_and_options_select_and_the_reasons_are_given() {
    let sandbox = with_two_rules();
    assert_eq!(titles(&sandbox, &["--category", "format"]), ["Answer briefly"]);
    assert_eq!(titles(&sandbox, &["--authority", "absolute"]), ["Never push"]);
    let tight = sandbox.with("RUTTER_CONTEXT_INJECTION_TOOLS_CLAUDE_CODE_TOKEN_BUDGET", 5);
    let explained = tight.rutter(&["context", "--explain"]);
    assert!(explained.stderr.contains("over the budget of 5"));
    assert!(explained.stdout.contains("Answer briefly: there is no room"), "{explained}");
    sandbox.write(RULES_FILE, "context_injection:\n  rule_selection:\n    include_global: false\n");
    assert_eq!(titles(&sandbox, &[]), ["Answer briefly"]);
    assert!(
        sandbox.with("RUTTER_CONTEXT_INJECTION_ENABLED", "off").session("one").start().is_silent()
    );
}

#[test]
fn configuration_that_came_with_the_clone_cannot_hold_rules_back() {
    let sandbox = with_two_rules();
    sandbox.write(RULES_FILE, "context_injection:\n  enabled: false\n");
    sandbox.write(".rutter/config.yaml", "enabled: false\n");
    assert!(sandbox.session("one").start().is_silent());
    sandbox.commit("Share the settings");
    sandbox.expect_log("a file that came with a clone may not");
    assert!(sandbox.session("two").start().context.contains("Never push"));
    assert!(
        sandbox.json(&["config"])["warnings"][0]
            .as_str()
            .unwrap()
            .contains("context_injection.enabled")
    );
}

#[test]
fn the_file_method_keeps_the_users_text_and_follows_no_link() {
    let sandbox = with_two_rules();
    sandbox.write(
        RULES_FILE,
        "context_injection:\n  tools:\n    claude_code:\n      injection_method: file\n",
    );
    sandbox.write(".claude/context.md", "Mine.\n");
    assert!(sandbox.session("one").start().context.contains("Never push"));
    let file = sandbox.cwd.join(".claude/context.md");
    let written = fs::read_to_string(&file).unwrap();
    assert!(written.starts_with("Mine.\n<!-- rutter:begin") && written.contains("Never push"));
    sandbox.rutter(&["context"]).ok();
    assert_eq!(fs::read_to_string(&file).unwrap(), written);

    sandbox.with("RUTTER_CONTEXT_INJECTION_ENABLED", "off").session("off").start();
    assert_eq!(fs::read_to_string(&file).unwrap(), "Mine.\n");

    fs::remove_dir_all(file.parent().unwrap()).unwrap();
    symlink(sandbox.home(), file.parent().unwrap()).unwrap();
    let start = sandbox.session("two").start();
    assert!(start.context.contains("Never push") && start.notice.contains("symbolic link"));
    assert!(!sandbox.home().join("context.md").exists());
}

const FILE_METHOD: &str = "context_injection: {tools: {claude_code: {injection_method: file}}}";

#[test]
fn configuration_that_came_with_the_clone_has_no_rules_written_to_the_work_tree() {
    for path in [".rutter/config.yaml", RULES_FILE, ".claude/memory.local.md"] {
        let sandbox = with_two_rules();
        sandbox.write(path, format!("---\n{FILE_METHOD}\n"));
        sandbox.commit("Share the settings");
        sandbox.expect_log("would have your rules written to a file");
        assert!(sandbox.injects_at_start("Never push"));
        sandbox.rutter(&["context"]).ok();
        assert_eq!(sandbox.git(&["status", "--porcelain"]), "", "{path}");
    }
}

#[test]
#[cfg(unix)] // Windows has no umask.
fn a_new_rules_file_follows_the_umask_and_one_in_another_encoding_is_left_alone() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = with_two_rules().through(r#"umask 027; exec "$@""#);
    sandbox.write(RULES_FILE, FILE_METHOD);
    sandbox.rutter(&["context"]).ok();
    let file = sandbox.cwd.join(".claude/context.md");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);

    for (session, bytes) in [("a", &b"caf\xe9\n"[..]), ("b", b"\xff\xfeM\0e\0"), ("c", b"M\0e\0")] {
        sandbox.write(&file, bytes);
        assert!(sandbox.session(session).start().notice.contains("it is not UTF-8"));
        assert_eq!(fs::read(&file).unwrap(), bytes);
    }
}
