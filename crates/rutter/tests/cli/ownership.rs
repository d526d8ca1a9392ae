//! Another user's repository is used only if git is told to trust it.

use crate::support::Sandbox;

const RULE: &str = "Run the installer first";
const OTHER_USER: &str = "4242";

/// A repository with a rule, a setting and a memory whose file was changed.
fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "one\n");
    sandbox.write(".rutter/config.yaml", "injection: {types: {gotcha: {limit: 1}}}");
    sandbox.commit("Add files");
    sandbox.rule(RULE, &[]);
    sandbox.remember("About a", &["--kind", "gotcha", "--path", "a.txt"]);
    sandbox.write("a.txt", "two\n");
    sandbox
}

fn give_away(sandbox: &Sandbox, chown_arguments: &[&str]) {
    let outcome = sandbox.run("chown", &[&[OTHER_USER], chown_arguments].concat(), b"");
    assert_eq!(outcome.status, Some(0), "only root can run this test: {outcome}");
}

/// Checks that git and Rutter both use the repository, or that neither does.
#[track_caller]
fn assert_trusted(sandbox: &Sandbox, expected: bool, case: &str) {
    let git = sandbox.run("git", &["rev-parse", "--git-dir"], b"");
    assert_eq!(git.status == Some(0), expected, "git, with {case}: {git}");
    assert_eq!(sandbox.injects_at_start(RULE), expected, "Rutter, with {case}");
}

#[test]
#[ignore = "needs root, to give files to another user; .ci/run provides it"]
fn nothing_in_another_users_repository_is_read_written_or_run() {
    let sandbox = repository();
    sandbox.rule("My own rule", &["--store", "user"]);
    sandbox.write(".git/info/attributes", "* filter=spy\n");
    sandbox.git(&["config", "filter.spy.clean", "touch ../ran; cat"]);
    give_away(&sandbox, &["-R", "."]);

    for folder in [sandbox.clone(), sandbox.in_dir("mine")] {
        let session = folder.session("one");
        let context = session.start().context;
        assert!(context.contains("My own rule") && !context.contains(RULE), "{context}");
        session.finds_a_fix();
        session.stop();
        assert!(!folder.titles().contains(&"About a".to_owned()));
        assert_eq!(folder.json(&["config"])["sources"]["injection.types.gotcha.limit"], "default");
    }
    assert!(!sandbox.root.join("ran").exists());
    assert_eq!(sandbox.run("find", &[".git", "!", "-user", OTHER_USER], b"").ok(), "");
}

#[test]
#[ignore = "needs root, to give files to another user; .ci/run provides it"]
fn doctor_and_commands_name_the_command_that_trusts_it() {
    let sandbox = repository();
    give_away(&sandbox, &["-R", "."]);
    let command = "git config --global --add safe.directory '/my project'";
    let check = sandbox.doctor_check("Repository").unwrap();
    assert!(check.starts_with("problem | /my project belongs to another user"), "{check}");
    assert!(check.contains(command), "{check}");
    assert!(sandbox.rutter(&["list"]).stderr.contains(command));

    sandbox.git(&["config", "--global", "--add", "safe.directory", sandbox.cwd.to_str().unwrap()]);
    assert_eq!(sandbox.doctor_check("Repository"), None);
    sandbox.remember("Written by root", &[]);
    assert_eq!(sandbox.titles(), ["About a", RULE, "Written by root"]);
}

#[test]
#[ignore = "needs root, to give files to another user; .ci/run provides it"]
fn the_work_tree_the_git_file_and_the_git_directory_must_each_be_the_users() {
    for path in [".", ".git", "../my project/.git/worktrees/tree"] {
        let main = repository();
        main.git(&["worktree", "add", "--quiet", "../tree"]);
        let tree = main.in_dir("../tree");
        assert_trusted(&tree, true, "one owner");
        give_away(&tree, &[path]);
        assert_trusted(&tree, false, path);
    }
}

#[test]
#[ignore = "needs root, to give files to another user; .ci/run provides it"]
fn safe_directory_counts_from_protected_configuration_only_and_changes_apply_at_once() {
    let sandbox = repository();
    sandbox.git(&["config", "safe.directory", "*"]);
    give_away(&sandbox, &["-R", "."]);
    assert_trusted(&sandbox, false, "the repository's own setting");

    let parent = sandbox.root.display();
    sandbox.write("../home/included", "[safe]\ndirectory = *");
    for (config, is_trusted) in [
        ("[safe]\ndirectory = *".to_owned(), true),
        ("[safe]\ndirectory = *\ndirectory =".to_owned(), false),
        (format!("[safe]\ndirectory = {parent}/my project"), true),
        (format!("[safe]\ndirectory = {parent}"), false),
        (format!("[safe]\ndirectory = {parent}/*"), true),
        ("[include]\npath = included".to_owned(), true),
    ] {
        sandbox.write("../home/.gitconfig", &config);
        assert_trusted(&sandbox, is_trusted, &config);
    }
    sandbox.write("../home/included", "");
    assert_trusted(&sandbox, false, "an emptied include");

    let by_variables = sandbox
        .with("GIT_CONFIG_COUNT", 1)
        .with("GIT_CONFIG_KEY_0", "safe.directory")
        .with("GIT_CONFIG_VALUE_0", "*");
    assert_trusted(&by_variables, true, "variables");
    assert_trusted(&sandbox, false, "the variables gone");
    assert_trusted(&sandbox.with("SUDO_UID", OTHER_USER), true, "the owner's sudo");
    assert_trusted(&sandbox.with("SUDO_UID", 4243), false, "a third user's sudo");
}

#[test]
#[ignore = "needs root, to give files to another user; .ci/run provides it"]
fn a_trusted_copy_in_a_container_works_and_its_tool_hooks_need_no_git() {
    let host = repository();
    let container = Sandbox::without_git();
    container.run("cp", &["-a", host.cwd.to_str().unwrap(), ".."], b"").ok();
    give_away(&container, &["-R", "."]);
    container.git(&["config", "--global", "safe.directory", container.cwd.to_str().unwrap()]);
    assert_trusted(&container, true, "safe.directory");
    let without_git = container.with("PATH", "/nonexistent");
    assert_eq!(without_git.session("one").reads("a.txt", "").titles(), ["About a"]);
}

#[test]
#[ignore = "needs root, to give files to another user; .ci/run provides it"]
fn the_second_account_in_a_shared_clone_gets_a_store_and_a_state_of_its_own() {
    let sandbox = repository();
    sandbox.run("cp", &[crate::support::RUTTER, "../rutter"], b"").ok();
    let home = sandbox.in_dir("../second home").cwd;
    give_away(&sandbox, &["-R", ".", home.to_str().unwrap()]);
    sandbox.run("chown", &["-R", "0", ".git/rutter", ".git/rutter.git"], b"").ok();
    sandbox.run("chmod", &["755", ".."], b"").ok();
    let script = format!(
        r#"shift; exec setpriv --reuid={OTHER_USER} --regid={OTHER_USER} --clear-groups ../rutter "$@""#
    );
    let second = sandbox.with("HOME", home.display()).through(&script);
    second.rule("My own rule", &[]);
    let start = second.session("one").start();
    assert!(start.context.contains("My own rule") && !start.context.contains(RULE), "{start:?}");
    assert_eq!(start.notice, "");
}
