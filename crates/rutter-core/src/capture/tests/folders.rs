//! Fixes that change only the folder that a call runs in, as Codex's `workdir` does.

use super::*;

const NO_MANIFEST: &str = "error: could not find `Cargo.toml` in `.` or any parent directory";

#[test]
fn running_the_same_command_in_another_folder_is_a_fix() {
    for (failed_in, dir, line, title, fix) in [
        ("", "api", "cargo build", "from `api`", "`cd api && cargo build`"),
        ("web", "web", "cd ../api && cargo build", "from `api`", "`cd api && cargo build`"),
        ("web", "web", "cd /repo/api && cargo build", "from `api`", "`cd api && cargo build`"),
        ("web", "", "cargo build", "from the project root", "`cargo build` from the project root"),
    ] {
        let failure = in_dir(failed_in, ran("cargo build", 101, NO_MANIFEST));
        let lesson = kept([failure, in_dir(dir, passed(line))]).remove(0).content;
        assert_eq!(lesson.title, format!("Run `cargo build` {title}"));
        assert!(lesson.body.starts_with(&format!("Fix: {fix}. ")), "{}", lesson.body);
    }
}

#[test]
fn staying_in_the_folder_of_the_failed_command_is_no_change() {
    let failure = ran("cd api && ./build.sh", 1, "error: no luck");
    teaches_nothing([failure, in_dir("api", passed("./build.sh"))]);
}
