//! Docs that come from the code. `RUTTER_BLESS=1 cargo test reference` rewrites them.

use std::fmt::Write;
use std::fs;

use crate::support::{Sandbox, workspace};

#[track_caller]
fn assert_current(path: &str, generated: &str) {
    let path = workspace().join(path);
    if std::env::var_os("RUTTER_BLESS").is_some() {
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
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let rows = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let commands = rows.filter_map(|line| line.split_whitespace().next());
    for command in commands.filter(|command| *command != "help") {
        let help = sandbox.rutter(&[command, "--help"]).ok();
        let lines: Vec<_> = help.lines().map(str::trim_end).collect();
        write!(page, "\n## rutter {command}\n\n```text\n{}\n```\n", lines.join("\n")).unwrap();
    }
    assert_current("docs/commands.md", &page);
}
