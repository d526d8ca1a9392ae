use super::*;

fn jobs(text: &str) -> Vec<String> {
    Script::parse(text).commands.iter().map(Command::job).collect()
}

#[test]
fn a_job_is_the_program_and_its_verbs_seen_through_wrappers() {
    for (text, job) in [
        ("cargo +nightly test parser -- --nocapture", "cargo test"),
        ("gh pr view 7 --json title", "gh pr view"),
        ("git -C ../other status", "git status"),
        ("npm run test:unit -- --watch", "npm run test:unit"),
        ("sudo -u db timeout -s KILL 60 ./bin/migrate up", "migrate up"),
        ("env A=1 uv run --with rich pytest tests", "pytest"),
        ("npx -y prettier --check .", "prettier"),
        ("python3 -m pip install x", "pip install"),
        ("python3.12 tools/manage.py migrate", "python3.12 manage.py migrate"),
        ("python -c 'import x'", "python"),
        ("asdf exec ruby@3 -- rake db:setup", "rake db:setup"),
        ("proxychains git fetch origin", "git fetch"),
        ("bash -lc 'make check'", "make check"),
        ("grep cargo notes.txt", "grep"),
    ] {
        assert_eq!(jobs(text), [job], "{text}");
    }
}

#[test]
fn folders_and_exports_reach_the_commands_after_them() {
    let script = Script::parse("make a; cd 'my app' && export CI=1 && B=2 make b 2>&1 | tail -5");
    let [before, after, filter] = &script.commands[..] else { panic!("{script:?}") };
    assert_eq!((before.dir.as_deref(), before.to_string().as_str()), (None, "make a"));
    assert_eq!(after.dir.as_deref(), Some("my app"));
    assert_eq!(after.to_string(), "CI=1 B=2 make b");
    assert!(filter.is_filter && !after.is_filter);
}

#[test]
fn quoted_text_and_here_documents_are_not_commands() {
    assert_eq!(jobs("git commit -m 'a && rm -rf b | c'"), ["git commit"]);
    assert_eq!(jobs("psql <<'EOF'\nmake clean\nEOF\nmake all"), ["psql", "make all"]);
}

#[test]
fn pipes_and_sequences_can_mask_a_failure() {
    for (text, masks) in [
        ("make && make check > log 2>&1", false),
        ("# build\nmake", false),
        ("make 2>&1 | tail", true),
        ("make || true", true),
        ("make; echo done", true),
    ] {
        assert_eq!(Script::parse(text).masks_failure, masks, "{text}");
    }
}

#[test]
fn looking_editing_and_working_are_told_apart() {
    for (text, role) in [
        ("sed -n 1,9p a.rs", Role::Inspect),
        ("git log -3 > /tmp/log", Role::Inspect),
        ("make --help", Role::Inspect),
        ("sed -i s/a/b/ a.rs", Role::Edit),
        ("cat > a.rs <<EOF\nx\nEOF", Role::Edit),
        ("cat <<EOF > a.rs\nx\nEOF", Role::Edit),
        ("git push", Role::Work),
    ] {
        assert_eq!(Script::parse(text).commands[0].role(), role, "{text}");
    }
}

#[test]
fn no_text_crashes_the_parser() {
    let pieces = ["$(", "<<", "<<E\n", "'", "\"", "{", "`", "\\", "\n", " ", "|", "a", "𐍈", "1"];
    let mut random = fastrand::Rng::with_seed(3);
    let mut texts = vec!["$(".repeat(50_000), "cat <<E ".repeat(400), "echo {\u{10ffff}".into()];
    texts.extend((1000..1030).map(|length| format!("cat <<{}\nx", "E".repeat(length))));
    for _ in 0..300 {
        texts.push((0..40).map(|_| random.choice(pieces).unwrap()).collect());
    }
    for text in texts {
        assert!(Script::parse(&text).commands.iter().all(|command| !command.words().is_empty()));
    }
}
