//! Files that come from the code. `RUTTER_BLESS=1 cargo test reference` rewrites them.

use std::fmt::Write;
use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, is_blessing, workspace};

#[track_caller]
fn assert_current(path: &str, generated: &str) {
    let path = workspace().join(path);
    if is_blessing() {
        fs::write(&path, generated).unwrap();
    }
    let is_current = fs::read_to_string(&path).unwrap() == generated;
    assert!(is_current, "{} is stale; run RUTTER_BLESS=1 cargo test reference", path.display());
}

#[test]
fn the_command_reference_is_the_help() {
    let sandbox = Sandbox::without_git();
    let help = sandbox.rutter(&["--help"]).ok();
    let mut page =
        format!("# Commands\n\nThis page is generated from `--help`.\n\n```text\n{help}```\n");
    for command in sandbox.commands() {
        let help = sandbox.rutter(&[&command, "--help"]).ok();
        let lines: Vec<_> = help.lines().map(str::trim_end).collect();
        write!(page, "\n## rutter {command}\n\n```text\n{}\n```\n", lines.join("\n")).unwrap();
    }
    assert_current("docs/commands.md", &page);
}

#[test]
fn the_plugins_have_the_hooks_of_init_and_this_version() {
    let sandbox = Sandbox::without_git();
    for (host, settings, manifest, hooks) in [
        (
            "claude",
            ".claude/settings.json",
            "rutter/.claude-plugin/plugin.json",
            "rutter/hooks/hooks.json",
        ),
        (
            "codex",
            ".codex/hooks.json",
            "rutter/.codex-plugin/plugin.json",
            "rutter/hooks/codex.json",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            "gemini/gemini-extension.json",
            "gemini/hooks/hooks.json",
        ),
    ] {
        sandbox.rutter(&["init", "--host", host]).ok();
        let read = |path| fs::read_to_string(path).unwrap().parse::<Value>().unwrap();
        let mut events = read(sandbox.home().join(settings))["hooks"].take();
        let groups = events
            .as_object_mut()
            .unwrap()
            .values_mut()
            .flat_map(|groups| groups.as_array_mut().unwrap());
        for handler in groups.flat_map(|group| group["hooks"].as_array_mut().unwrap()) {
            let (_, rest) =
                handler["command"].as_str().unwrap().split_once(&format!(" hook {host}")).unwrap();
            handler["command"] = format!("rutter hook {host} --plugin{rest}").into();
        }
        assert_current(&format!("plugins/{hooks}"), &format!("{:#}\n", json!({ "hooks": events })));
        assert_eq!(
            read(workspace().join("plugins").join(manifest))["version"],
            env!("CARGO_PKG_VERSION")
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn bash_completes_commands_and_each_has_a_manual_page() {
    let sandbox = Sandbox::without_git();
    sandbox.write("rutter.bash", sandbox.rutter(&["completions", "bash"]).ok());
    let complete = r#". ./rutter.bash; COMP_WORDS=(rutter import --fr) COMP_CWORD=2; _rutter rutter --fr import; echo "${COMPREPLY[@]}""#;
    assert_eq!(sandbox.run("bash", &["-c", complete], b"").ok(), "--from\n");
    assert!(sandbox.rutter(&["man"]).ok().contains(".TH rutter 1"));
    sandbox.rutter(&["man", "man1"]).ok();
    assert!(
        fs::read_to_string(sandbox.cwd.join("man1/rutter-import.1"))
            .unwrap()
            .contains("claude\\-mem")
    );
}
