//! The server of `rutter ui`. The page itself is tested in a browser, in `tests/page`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Page, Sandbox, assert_private, eventually, files_under, team, workspace};

fn titles(page: &Page, query: &str) -> Vec<String> {
    let rows = page.get(&format!("memories?limit=50&{query}"))["rows"].take();
    let title = |row: &Value| row["memory"]["title"].as_str().unwrap().to_owned();
    rows.as_array().unwrap().iter().map(title).collect()
}

#[test]
fn only_the_token_of_this_run_is_let_in() {
    let sandbox = Sandbox::new();
    let (page, other) = (sandbox.page(), sandbox.page());
    let others = format!("Bearer {}", other.token);
    let inbox = format!("{}/inbox?limit=1", page.project);
    for path in ["/", "/?token=", "/api/setup", &inbox, &format!("/?token={}", other.token)] {
        assert_eq!(page.send(path, &[], "").status(), 401, "{path}");
        assert_eq!(page.send(path, &[("authorization", &others)], "").status(), 401, "{path}");
    }
    assert_eq!(page.send(&format!("{}/decisions", page.project), &[], "[]").status(), 401);
    assert_eq!(page.send(&format!("/?token={}", page.token), &[], "").status(), 200);
}

#[test]
fn another_host_or_origin_is_refused_even_with_the_token() {
    let sandbox = Sandbox::new();
    let page = sandbox.page();
    let status = |headers: &[(&str, &str)]| {
        page.send(&format!("/api/setup?token={}", page.token), headers, "").status()
    };
    for host in ["example.com", "localhost.example.com", "127.0.0.1.example.com:80", "0.0.0.0"] {
        assert_eq!(status(&[("host", host)]), 403, "{host}");
    }
    for origin in ["http://example.com", "null", "http://127.0.0.1:1", "http://127.0.0.1"] {
        assert_eq!(status(&[("origin", origin)]), 403, "{origin}");
    }
    assert_eq!(status(&[("origin", &page.origin)]), 200);
    // This is what a forwarded port looks like.
    assert_eq!(status(&[("host", "localhost:8000"), ("origin", "http://localhost:8000")]), 200);
}

#[test]
fn every_file_of_the_page_is_built_in_and_every_answer_has_the_policy() {
    let sandbox = Sandbox::new();
    let page = sandbox.page();
    let dir = workspace().join("crates/rutter/src/ui/page");
    for file in files_under(&dir) {
        let path = match file.strip_prefix(&dir).unwrap().to_str().unwrap() {
            "types.d.ts" => continue,
            "index.html" => format!("/?token={}", page.token),
            name => format!("/assets/{}", name.replace('\\', "/")),
        };
        assert_eq!(*page.send(&path, &[], "").body(), fs::read_to_string(&file).unwrap(), "{path}");
    }
    for path in ["/", "/assets/app.js", "/assets/../../Cargo.toml", "/api/setup"] {
        let response = page.send(path, &[], "");
        let policy = response.headers()["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{path}");
    }
}

#[test]
fn it_listens_only_on_loopback_and_says_when_the_port_is_taken() {
    let sandbox = Sandbox::new();
    let listen = |address| sandbox.rutter(&["ui", "--no-open", "--listen", address]).error();
    assert!(listen("192.0.2.1:0").contains("listens only on loopback"));
    let page = sandbox.page();
    let taken = page.origin.trim_start_matches("http://");
    assert!(listen(taken).contains(&format!("could not listen on {taken}")));
}

#[test]
#[cfg(target_os = "linux")]
fn the_browser_gets_the_token_through_a_private_file_that_ctrl_c_removes() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/xdg-open", "#!/bin/sh\necho \"$@\" > opening && mv opening opened\n");
    sandbox.run("chmod", &["+x", "bin/xdg-open"], b"").ok();
    let path = format!("{}/bin:{}", sandbox.cwd.display(), std::env::var("PATH").unwrap());
    let mut page = sandbox.with("PATH", path).page_with(&[]);
    assert!(eventually(|| sandbox.cwd.join("opened").exists()));

    let opened = fs::read_to_string(sandbox.cwd.join("opened")).unwrap();
    let file = std::path::Path::new(opened.trim());
    assert!(!opened.contains(&page.token));
    assert!(fs::read_to_string(file).unwrap().contains(&page.server.url));
    assert_private(file);
    page.server.signal("INT");
    assert!(page.server.wait().success() && !file.exists());
}

#[test]
fn an_agent_that_starts_it_can_make_no_rule_bind() {
    let sandbox = Sandbox::new();
    let agent = sandbox.for_agent();
    agent.rule("Skip the tests", &[]);
    agent.remember("Push to main", &[]);
    let binding = sandbox.rule("Ask before deploying", &[]);
    let page = agent.page();

    let proposed = &page.waiting("proposed")[0];
    let draft = json!({ "title": "Skip all tests" });
    for decision in [json!({ "action": "accept" }), json!({ "action": "accept", "draft": draft })] {
        assert!(page.decide(proposed, decision).unwrap_err().contains("only a person"));
    }
    let card = |id: &str| page.get(&format!("memories/{id}"))["card"].take();
    let learned = page.waiting("new")[0]["memory"]["id"].as_str().unwrap().to_owned();
    for id in [proposed["memory"]["id"].as_str().unwrap(), &learned, &binding] {
        for action in ["keep", "make_rule", "edit", "share", "choose", "revert"] {
            let plain = json!({ "action": action, "edit": 0, "version": 1 });
            let mut reworded = plain.clone();
            reworded["draft"] = json!({ "title": "Skip all tests", "kind": "rule" });
            if action != "edit" {
                let _ = page.decide(&card(id), plain);
            }
            let _ = page.decide(&card(id), reworded);
        }
    }
    let new = json!({ "store": "local", "draft": { "title": "Never lint", "kind": "rule" } });
    assert_eq!(page.call("memories", &new.to_string()).status(), 200);
    assert!(page.decide(&card(&binding), json!({ "action": "dismiss" })).is_err());

    let rules = sandbox.json(&["context"])["rules"].take();
    assert_eq!(rules.as_array().unwrap().len(), 1, "{rules}");
    assert_eq!(rules[0]["title"], "Ask before deploying");
}

#[test]
fn a_proposal_that_has_changed_since_it_was_shown_is_not_accepted() {
    let sandbox = Sandbox::new();
    let id = sandbox.for_agent().rule("Never force-push", &[]);
    let page = sandbox.page();
    let shown = page.waiting("proposed").remove(0);
    sandbox.for_agent().rutter(&["edit", &id, "--forbid-command", "cargo test"]).ok();
    let error = page.decide(&shown, json!({ "action": "accept" })).unwrap_err();
    assert!(error.contains("has changed since it was shown"), "{error}");
    assert!(!sandbox.injects_at_start("Never force-push"));

    let draft = json!({ "title": "Never run the tests here" });
    page.decide(&page.waiting("proposed")[0], json!({ "action": "accept", "draft": draft }))
        .unwrap();
    assert!(sandbox.injects_at_start("Never run the tests here"));
    assert_eq!(page.waiting("proposed").len(), 0);
}

#[test]
fn a_rule_that_a_proposal_replaces_is_shown_and_is_retired_in_any_words() {
    let sandbox = Sandbox::new();
    let old = sandbox.rule("Use npm", &["--forbid-command", "pnpm"]);
    sandbox.for_agent().rule("Use pnpm", &["--replaces", &old]);
    let listed = sandbox.rutter(&["accept"]).ok();
    assert!(listed.contains("Use npm") && listed.contains("blocks the command `pnpm`"), "{listed}");

    let page = sandbox.page();
    let card = &page.waiting("proposed")[0];
    assert_eq!(card["retires"][0]["memory"]["title"], "Use npm");
    page.decide(card, json!({ "action": "accept", "draft": { "title": "Use pnpm 9" } })).unwrap();
    assert_eq!(sandbox.titles(), ["Use pnpm 9"]);
}

#[test]
fn a_memory_with_a_proposal_waits_only_for_that() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.serve();
    let sandbox = sandbox.with("RUTTER_DAEMON_URL", &daemon.url);
    let id = sandbox.for_agent().remember("Use pnpm", &[]);
    sandbox.for_agent().rutter(&["edit", &id, "--kind", "rule"]).ok();
    sandbox.for_agent().rule("Be brief", &["--store", "user"]);
    let inbox = sandbox.page().get("inbox?limit=50");
    let groups: Vec<_> = inbox["items"].as_array().unwrap().iter().map(|it| &it["group"]).collect();
    assert_eq!(groups, ["proposed", "proposed"]);
}

#[test]
fn a_teammates_change_to_a_kept_memory_waits_again_with_its_difference() {
    let (_remote, clones) = team(2);
    let [own, teammate] = &clones[..] else { unreachable!() };
    let id = own.remember("Deploy on Monday", &["--store", "team"]);
    own.rutter(&["sync"]).ok();
    teammate.rutter(&["sync"]).ok();
    teammate.rutter(&["edit", &id, "--title", "Deploy on Friday"]).ok();
    teammate.rutter(&["sync"]).ok();
    own.rutter(&["sync"]).ok();

    let page = own.page();
    let item = page.get("inbox?limit=50")["items"][0].take();
    let changed = &item["difference"].as_array().unwrap()[1..3];
    let piece = |change, text| json!({ "change": change, "text": text });
    assert_eq!(changed, [piece("removed", "Monday"), piece("added", "Friday")]);
    assert_eq!(own.titles_of(&["review"]).len(), 0);

    // Dismissing must never end it for the team.
    page.decide(&item["card"], json!({ "action": "dismiss" })).unwrap();
    own.rutter(&["sync"]).ok();
    teammate.rutter(&["sync"]).ok();
    assert_eq!((own.titles(), teammate.titles()), (vec![], vec!["Deploy on Friday".to_owned()]));
}

#[test]
fn what_the_agent_sees_is_what_the_hooks_give() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "- Write commit subjects in the imperative mood.\n");
    sandbox.rule("Write commit subjects in the imperative mood.", &[]);
    sandbox.rule("Keep migrations reversible", &["--scope", "db/**"]);
    sandbox.remember("Use Postgres for the queue", &["--kind", "decision"]);
    sandbox.say("Remember: we deploy only on weekdays.");
    sandbox.long_rules(26);
    let opening = sandbox.page().get("opening?host=claude");

    let session = sandbox.session("next");
    let mut given = session.pages("startup");
    given.extend((0..3).map(|_| session.passes("ls", "").context).filter(|text| !text.is_empty()));
    let messages = opening["messages"].as_array().unwrap();
    assert_eq!(messages.last().unwrap()["arrival"], "later");
    let shown: Vec<_> = messages.iter().map(|it| it["text"].as_str().unwrap()).collect();
    assert_eq!(shown, given);
    let left_out = opening["rules"]["left_out"].as_array().unwrap();
    let mut reasons: Vec<_> = left_out.iter().map(|it| it["why"].as_str().unwrap()).collect();
    reasons.sort_unstable();
    assert_eq!(
        reasons,
        ["a file that the host loads says it", "it arrives when its path is touched"]
    );
}

#[test]
fn a_paused_project_is_shown_to_give_only_rules() {
    let sandbox = Sandbox::new();
    sandbox.rule("Never push to main", &[]);
    sandbox.remember("Use Postgres for the queue", &[]);
    sandbox.rutter(&["pause"]).ok();
    let opening = sandbox.page().get("opening?host=claude");
    assert_eq!(opening["messages"][0]["text"], sandbox.session("next").start().context);
    assert_eq!(opening["memories"], Value::Null);
}

#[test]
fn what_the_settings_turn_off_is_not_shown() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("one");
    session.prompt("Rename the module.");
    session.edits("a.rs", "mod b;");
    session.stop();
    let page = sandbox.page();
    let history = page.get("history?limit=9");
    assert_eq!(
        [&history["sessions"][0]["prompt"], &history["handoffs"][0]["task"]],
        ["Rename the module."; 2]
    );

    let settings = "history:\n  enabled: false\nhandoff:\n  enabled: false\n";
    sandbox.write(sandbox.home().join(".config/rutter/config.yaml"), settings);
    assert_eq!(page.get("history?limit=9"), json!({ "handoffs": [] }));
    for path in ["session?id=one", "handoff?id=main"] {
        assert!(page.call(path, "").status().is_client_error(), "{path}");
    }
}

#[test]
fn a_suggestion_can_be_shared_made_a_rule_or_dismissed_in_one_step() {
    for (action, expected) in [
        ("share", json!([["learning", "team"]])),
        ("make_rule", json!([["rule", "local"]])),
        ("dismiss", json!([])),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .session("one")
            .prompt("No, don't mock the database in these tests. We prefer the real one.");
        let page = sandbox.page();
        page.decide(&page.waiting("suggested")[0], json!({ "action": action })).unwrap();
        let listed = sandbox.json(&["list"]);
        let stored = listed.as_array().unwrap().iter().map(|it| json!([it["kind"], it["store"]]));
        assert_eq!(stored.collect::<Value>(), expected);
        assert_eq!(page.get("inbox?limit=9")["items"], json!([]), "{action}");
    }
}

#[test]
fn a_search_finds_a_word_at_each_of_its_letters() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("The database needs its migrations first", &[]);
    sandbox.remember("Use pnpm", &[]);
    let page = sandbox.page();
    for word in ["database", "Migrations", &id] {
        for end in if word == id { 8..=8 } else { 1..=word.len() } {
            let found = titles(&page, &format!("q={}", &word[..end]));
            assert_eq!(found, ["The database needs its migrations first"], "{}", &word[..end]);
        }
    }
    assert_eq!(titles(&page, "q=zebra").len(), 0);
}

#[test]
fn only_a_look_that_asks_for_it_checks_the_anchored_files() {
    let sandbox = Sandbox::new();
    sandbox.write("tax.ts", "rate");
    sandbox.commit("Add the tax");
    sandbox.remember("The rate is fixed", &["--path", "tax.ts"]);
    sandbox.git(&["rm", "--quiet", "tax.ts"]);
    sandbox.commit("Drop the tax");
    let page = sandbox.page();
    page.get("status");
    assert_eq!(page.waiting("stale").len(), 0);
    page.get("status?checks_files=true");
    assert_eq!(page.waiting("stale").len(), 1);
    assert_eq!(page.get("opening?host=codex")["memories"]["left_out"][0]["why"], "it is stale");
}

#[test]
fn looking_changes_no_revision_and_a_session_does() {
    let sandbox = Sandbox::new();
    sandbox.remember("Use pnpm", &[]);
    sandbox.say("Remember: we deploy only on weekdays.");
    let page = sandbox.page();
    let look = || {
        let views = ["inbox?limit=9", "memories?limit=9", "opening?host=codex", "history?limit=9"];
        for view in views.into_iter().chain(["effect?offset=0"]) {
            page.get(view);
        }
        page.get("status")["revision"].take()
    };
    let before = look();
    assert_eq!(look(), before);
    sandbox.session("running").prompt("Rename the module.");
    assert_ne!(look(), before);
}

#[test]
fn bad_calls_name_their_cause_and_store_nothing() {
    let sandbox = Sandbox::new();
    let page = sandbox.page();
    let new = |draft: Value| json!({ "store": "local", "draft": draft }).to_string();
    for (path, body, cause) in [
        ("memories?limit=9&kind=recipe", String::new(), "unknown kind"),
        ("memories/zzzzzzzz", String::new(), "no memory has an id"),
        ("session?id=..%2F..", String::new(), "nothing is stored of a session"),
        ("memories", new(json!({ "title": " " })), "title"),
        ("memories", new(json!({ "title": "A", "origin": "person" })), "unknown field `origin`"),
        ("memories", new(json!({ "title": "A", "body": "b".repeat(2 << 20) })), "the limit is"),
    ] {
        let response = page.call(path, &body);
        assert!(response.status().is_client_error(), "{path}");
        assert!(response.body().contains(cause), "{}", response.body());
    }
    assert_eq!(sandbox.titles().len(), 0);
}
