//! The manual's commands work as they are written.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{RUTTER, Sandbox, files_under, team, tools, workspace};

/// The first words of commands that are run elsewhere: by `.ci/run`, and by the tests of `plugins`.
const ELSEWHERE: [&str; 5] = ["cargo", ".ci/run", "claude", "codex", "gemini"];

/// The address that the manual gives a daemon.
const ADDRESS: &str = "127.0.0.1:7341";

fn pages() -> Vec<PathBuf> {
    let docs = files_under(&workspace().join("docs"))
        .into_iter()
        .filter(|path| path.extension() == Some("md".as_ref()));
    docs.chain(
        ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "ARCHITECTURE.md"]
            .map(|name| workspace().join(name)),
    )
    .collect()
}

fn blocks(page: &Path, language: &str) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(&format!("{language}\n")))
        .map(str::to_owned)
        .collect()
}

/// A project with a remote, the lesson of the README, and a store of another tool.
fn reader() -> (Sandbox, Sandbox) {
    let (remote, mut clones) = team(1);
    let dirs = [Path::new(RUTTER).parent().unwrap().to_owned(), tools().join("conda/bin")];
    let path =
        format!("{}:{}:{}", dirs[0].display(), std::env::var("PATH").unwrap(), dirs[1].display());
    let (sandbox, learner) = (clones.remove(0).with("PATH", path), Sandbox::new());
    let session = learner.session("one");
    session.finds_a_fix();
    session.stop();
    let mut lesson = learner.json(&["list"])[0].take();
    lesson["id"] = json!(format!("{:0<26}", "vqm5g1hp"));
    sandbox.import([lesson]);
    sandbox.write(".claude/memory/permanent/a.md", "---\ntitle: A\ntype: learning\n---\n");
    (remote, sandbox)
}

#[test]
#[ignore = "needs grpcurl and Qdrant's Python client; .ci/run provides both"]
fn every_command_succeeds() {
    let mut count = 0;
    for page in pages() {
        let ((_remote, sandbox), mut daemons) = (reader(), Vec::new());
        for line in blocks(&page, "sh")
            .concat()
            .replace("\\\n", "")
            .lines()
            .flat_map(|line| line.split(" && "))
        {
            let words = shlex::split(line).unwrap();
            let words: Vec<_> =
                words.iter().map(String::as_str).skip_while(|word| word.contains('=')).collect();
            match words[..] {
                [program, ..] if ELSEWHERE.contains(&program) => continue,
                ["rutter", "serve"] if line.starts_with("QDRANT_URL=") => {
                    let qdrant = sandbox.qdrant(&[]);
                    daemons.extend([sandbox.with("QDRANT_URL", &qdrant.url).serve(), qdrant]);
                }
                ["rutter", "ui", ..] => drop(sandbox.page()),
                ["rutter", "serve"] => daemons.push(sandbox.serve()),
                _ if line.contains(ADDRESS) => drop(
                    sandbox
                        .run("sh", &["-c", &line.replace(ADDRESS, daemons[0].address())], b"")
                        .ok(),
                ),
                _ => drop(sandbox.run("sh", &["-c", line], b"").ok()),
            }
            count += 1;
        }
    }
    assert!(count > 20);
}

#[test]
fn the_readme_shows_real_output() {
    let (readme, (_remote, sandbox)) = (workspace().join("README.md"), reader());
    let listed = sandbox.rutter(&["list"]).ok();
    assert_eq!(blocks(&readme, "console"), [format!("$ rutter list\n{listed}")]);
    assert_eq!(blocks(&readme, "text"), [sandbox.session("next").start().context]);
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |line: &str| {
        line.trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(['`', ',', '\''], "")
    };
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(
                target.exists() && (heading.is_empty() || has_heading()),
                "{link} in {}",
                page.display()
            );
        }
    }
}
