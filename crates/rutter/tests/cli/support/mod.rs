//! A machine of one's own for each test.

mod client;
mod daemon;
mod hook_log;
pub(crate) mod hostile;
mod mcp;
mod page;
mod sandbox;
mod server;
mod session;
mod system;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

pub(crate) use client::Client;
pub(crate) use daemon::{Daemon, TOKEN, rule};
pub(crate) use page::Page;
pub(crate) use sandbox::{Outcome, RUTTER, Sandbox};
pub(crate) use server::Server;
pub(crate) use session::{Reply, Session};
pub(crate) use system::{assert_private, symlink};

/// Every file under `dir`.
pub(crate) fn files_under(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Where `.ci/run` puts the real models and programs that ignored tests need.
pub(crate) fn tools() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("tools")
}

/// The top of the source tree.
pub(crate) fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A remote, and clones that each have a home of their own.
pub(crate) fn team(size: usize) -> (Sandbox, Vec<Sandbox>) {
    let remote = Sandbox::without_git();
    remote.git(&["init", "--quiet", "--bare"]);
    let clone = |_| {
        let clone = Sandbox::new();
        clone.git(&["remote", "add", "origin", remote.cwd.to_str().unwrap()]);
        clone
    };
    let clones = (0..size).map(clone).collect();
    (remote, clones)
}

/// Whether tests are to rewrite the files that they would otherwise compare.
pub(crate) fn is_blessing() -> bool {
    std::env::var_os("RUTTER_BLESS").is_some()
}

/// How often a test is to do something: `default`, unless the environment's `variable` has a number.
pub(crate) fn count_from(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |count| count.parse().expect(variable))
}

/// Whether `condition` comes true, given a minute for a detached process to make it so.
pub(crate) fn eventually(condition: impl Fn() -> bool) -> bool {
    (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        condition()
    })
}

/// Sends `child` the signal of that name.
pub(crate) fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}
