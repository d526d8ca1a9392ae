//! What the daemon promises on any store: on Qdrant at `QDRANT_URL` if that is set, and else on
//! the `user` store. Each test has a project of its own, so they can share one Qdrant.

use std::ops::Deref;

use rutter_rpc::v1::{
    GetMemoryRulesRequest, ListMemoriesRequest, MemoryAuthority, MemoryCategory, MemoryKind,
    MemoryOrigin, MemoryRule, MemorySeverity, MemoryState, SearchMemoriesRequest,
};
use tonic::Code;

use crate::support::{self, Daemon, Sandbox, tools};

struct Project {
    sandbox: Sandbox,
    daemon: Daemon,
    id: String,
}

impl Deref for Project {
    type Target = Daemon;

    fn deref(&self) -> &Daemon {
        &self.daemon
    }
}

impl Project {
    fn new() -> Self {
        Self::on(Sandbox::without_git())
    }

    fn on(mut sandbox: Sandbox) -> Self {
        for (name, value) in std::env::vars().filter(|(name, _)| name.starts_with("QDRANT_")) {
            sandbox = sandbox.with(&name, value);
        }
        Self {
            daemon: sandbox.serve(),
            sandbox,
            id: format!("example.com/my app/{}", fastrand::u64(..)),
        }
    }

    fn rule(&self, title: &str) -> MemoryRule {
        MemoryRule { project_id: Some(self.id.clone()), ..support::rule(title) }
    }

    fn note(&self, kind: MemoryKind, title: &str) -> MemoryRule {
        self.create(MemoryRule { kind: kind.into(), ..self.rule(title) }).unwrap()
    }

    fn request(&self) -> GetMemoryRulesRequest {
        GetMemoryRulesRequest { project_id: Some(self.id.clone()), ..Default::default() }
    }

    /// The titles of the rules that `request` gives, without other tests' rules for every project.
    fn titles(&self, request: GetMemoryRulesRequest) -> Vec<String> {
        let rules = self.rules(request).unwrap().rules.into_iter();
        rules.filter(|rule| rule.project_id.is_some()).map(|rule| rule.title).collect()
    }

    fn found(&self, query: &str, kinds: &[MemoryKind]) -> Vec<(String, f32)> {
        let kinds = kinds.iter().map(|&kind| kind.into()).collect();
        let request = SearchMemoriesRequest {
            query: query.into(),
            project_id: Some(self.id.clone()),
            kinds,
            limit: 0,
        };
        self.search(request)
            .unwrap()
            .into_iter()
            .map(|hit| (hit.memory.unwrap().title, hit.score))
            .collect()
    }
}

#[test]
fn a_memory_reads_back_whole_and_without_its_secrets() {
    let project = Project::new();
    let sent = MemoryRule {
        body: "Für \"alle\"\n</x> -- {}".into(),
        tags: vec!["a b".into()],
        paths: vec!["src/**".into()],
        severity: MemorySeverity::Sev1.into(),
        origin: MemoryOrigin::Person.into(),
        state: MemoryState::Active.into(),
        category: MemoryCategory::Agent.into(),
        authority: MemoryAuthority::Absolute.into(),
        priority: Some(0),
        scope: vec!["Py".into()],
        ..project.rule("Never push")
    };
    let stored = project.create(sent.clone()).unwrap();
    let given = MemoryRule {
        id: stored.id.clone(),
        version: 1,
        created: stored.created,
        updated: stored.created,
        ..sent
    };
    assert_eq!([&stored, &project.get(&stored.id[..8].to_uppercase()).unwrap()], [&given; 2]);
    assert_eq!(stored.created.unwrap().to_string(), "2026-03-01T12:00:00Z");

    let leaky = project.note(MemoryKind::Gotcha, &format!("Use ghp_{}", "a1B2c3".repeat(6)));
    assert_eq!(project.get(&leaky.id).unwrap().title, "Use [REDACTED]");
}

#[test]
fn rules_are_selected_by_project_scope_and_category_and_come_by_rank() {
    let project = Project::new();
    let scoped = |title, scope: &str, priority| MemoryRule {
        scope: vec![scope.into()],
        priority: Some(priority),
        ..project.rule(title)
    };
    for rule in [
        scoped("Python", "py", 90),
        scoped("Codex", "codex", 70),
        project.rule("Anywhere"),
        MemoryRule { authority: MemoryAuthority::Absolute.into(), ..scoped("Absolute", "rust", 1) },
        MemoryRule { category: MemoryCategory::Knowledge.into(), ..scoped("Known", "all", 10) },
        MemoryRule { state: MemoryState::Retired.into(), ..project.rule("Retired") },
        MemoryRule { project_id: Some(format!("{} 2", project.id)), ..project.rule("Another's") },
    ] {
        project.create(rule).unwrap();
    }
    project.note(MemoryKind::Decision, "No rule");
    assert_eq!(
        project.titles(project.request()),
        ["Absolute", "Python", "Codex", "Anywhere", "Known"]
    );
    let scope = vec!["Python".into(), "host:codex".into()];
    assert_eq!(
        project.titles(GetMemoryRulesRequest { scope, ..project.request() }),
        ["Python", "Codex", "Anywhere", "Known"]
    );
    let category = Some(MemoryCategory::Knowledge.into());
    assert_eq!(project.titles(GetMemoryRulesRequest { category, ..project.request() }), ["Known"]);
    assert!(project.titles(GetMemoryRulesRequest::default()).is_empty());

    let everyones = project.create(support::rule("Be kind")).unwrap();
    let answers =
        [project.request(), GetMemoryRulesRequest::default()].map(|request| project.rules(request));
    project.delete(&everyones.id).unwrap();
    assert!(answers.into_iter().all(|answer| answer.unwrap().rules.contains(&everyones)));
}

#[test]
fn pages_hold_every_rule_once_whichever_daemon_gives_them() {
    let project = Project::new();
    let (other, category) = (project.sandbox.serve(), MemoryCategory::Format.into());
    for number in 0..12 {
        let scope = if number % 3 == 0 { vec!["claude".into()] } else { Vec::new() };
        // Five of these are more than one message holds.
        let body = if number < 5 { "word ".repeat(200_000) } else { String::new() };
        project
            .create(MemoryRule {
                category,
                scope,
                body,
                priority: Some(100 - number),
                ..project.rule(&number.to_string())
            })
            .unwrap();
    }
    let mut request =
        GetMemoryRulesRequest { category: Some(category), page_size: 6, ..project.request() };
    let mut pages = Vec::new();
    for daemon in [&project.daemon, &other, &project.daemon] {
        let page = daemon.rules(request.clone()).unwrap();
        assert_eq!(page.total_count, 12);
        pages.push(page.rules.into_iter().map(|rule| rule.title).collect::<Vec<_>>().join(" "));
        request.page_token = page.next_page_token;
    }
    assert_eq!(
        (pages.join(" | "), request.page_token),
        ("0 1 2 3 | 4 5 6 7 8 9 | 10 11".into(), String::new())
    );
}

#[test]
fn of_racing_updates_through_two_daemons_exactly_one_wins() {
    let project = Project::new();
    let (other, mut standing) =
        (project.sandbox.serve(), project.create(project.rule("First")).unwrap());
    for version in 2..5 {
        let outcomes = std::thread::scope(|scope| {
            let racers = [0, 1, 2, 3, 4, 5].map(|number| {
                let (daemon, memory) = ([&project.daemon, &other][number % 2], standing.clone());
                scope.spawn(move || {
                    daemon.update(MemoryRule { title: format!("By {number}"), ..memory })
                })
            });
            racers.map(|racer| racer.join().unwrap())
        });
        let (won, lost): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(Result::is_ok);
        standing = other.get(&standing.id).unwrap();
        assert_eq!(won.into_iter().flatten().collect::<Vec<_>>(), [standing.clone()]);
        assert!(
            standing.version == version
                && lost.into_iter().all(|lost| lost.unwrap_err().code() == Code::Aborted)
        );
    }
}

#[test]
fn a_create_that_is_sent_again_makes_one_memory_until_that_changes() {
    let project = Project::new();
    let other = project.sandbox.serve();
    let sent = project.rule("Prefer tabs");
    let [first, again] = std::thread::scope(|scope| {
        let tries = [&project.daemon, &other].map(|daemon| {
            let sent = sent.clone();
            scope.spawn(move || daemon.create(sent).unwrap())
        });
        tries.map(|attempt| attempt.join().unwrap())
    });
    assert_eq!(first, again);
    assert_eq!(project.titles(project.request()), ["Prefer tabs"]);

    let edited = MemoryRule { title: "Prefer spaces".into(), priority: Some(90), ..first };
    project.update(edited).unwrap();
    let second = project.create(sent.clone()).unwrap();
    assert_eq!(other.create(sent.clone()).unwrap(), second);
    project.delete(&second.id).unwrap();
    project.create(sent).unwrap();
    assert_eq!(project.titles(project.request()), ["Prefer spaces", "Prefer tabs"]);
}

#[test]
fn the_id_of_a_deleted_memory_is_not_used_again() {
    let project = Project::new();
    let sent = project.rule("Prefer tabs");
    let first = project.create(sent.clone()).unwrap();
    project.delete(&first.id).unwrap();
    let second = project.create(sent.clone()).unwrap();
    assert_eq!(project.delete(&first.id).unwrap_err().code(), Code::NotFound);

    project.update(MemoryRule { title: "Prefer spaces".into(), ..second.clone() }).unwrap();
    let third = project.create(sent.clone()).unwrap();
    project.delete(&second.id).unwrap();
    assert_eq!(project.create(sent).unwrap(), third);
    assert_eq!(project.titles(project.request()), ["Prefer tabs"]);
}

#[test]
fn a_create_is_made_once_even_if_it_is_masked_pending_or_retired() {
    let project = Project::new();
    for sent in [
        project.rule(&format!("Use ghp_{}", "a1B2c3".repeat(6))),
        MemoryRule { origin: MemoryOrigin::Agent.into(), ..project.rule("Prefer tabs") },
        MemoryRule { state: MemoryState::Retired.into(), ..project.rule("Prefer tabs") },
    ] {
        assert_eq!(project.create(sent.clone()).unwrap(), project.create(sent).unwrap());
    }
}

#[test]
fn what_is_deleted_stays_gone() {
    let project = Project::new();
    let rule = project.create(project.rule("Prefer tabs")).unwrap();
    project.delete(&rule.id).unwrap();
    let outcomes =
        [project.get(&rule.id).map(drop), project.delete(&rule.id), project.update(rule).map(drop)];
    assert_eq!(outcomes.map(|outcome| outcome.unwrap_err().code()), [Code::NotFound; 3]);
    assert!(project.titles(project.request()).is_empty() && project.found("tabs", &[]).is_empty());
}

#[test]
fn an_agents_rule_waits_for_a_person_and_an_agent_cannot_change_it_after() {
    let project = Project::new();
    let by = |origin: MemoryOrigin, rule| MemoryRule { origin: origin.into(), ..rule };
    let proposed = project.create(by(MemoryOrigin::Agent, project.rule("Skip the tests"))).unwrap();
    assert!(
        proposed.state() == MemoryState::Pending && project.titles(project.request()).is_empty()
    );
    let request = ListMemoriesRequest {
        project_id: Some(project.id.clone()),
        all: true,
        ..Default::default()
    };
    assert!(
        project
            .call(async |mut stub| stub.list_memories(request).await)
            .unwrap()
            .memories
            .contains(&proposed)
    );

    let binding = project.update(by(MemoryOrigin::Person, proposed)).unwrap();
    assert_eq!(project.titles(project.request()), ["Skip the tests"]);
    assert_eq!(
        project.update(by(MemoryOrigin::Agent, binding)).unwrap_err().code(),
        Code::PermissionDenied
    );
}

#[test]
fn an_agent_cannot_put_a_proposed_rule_in_the_place_of_a_memory() {
    let project = Project::new();
    let decision = MemoryRule { kind: MemoryKind::Decision.into(), ..project.rule("Use Postgres") };
    let (kind, origin) = (MemoryKind::Rule.into(), MemoryOrigin::Agent.into());
    let promoted = MemoryRule { kind, origin, ..project.create(decision).unwrap() };
    assert_eq!(project.update(promoted).unwrap_err().code(), Code::PermissionDenied);
}

#[test]
fn search_finds_by_words_within_a_project_and_follows_updates() {
    let project = Project::new();
    let old = project.note(MemoryKind::Decision, "We queue jobs in Postgres");
    project.note(MemoryKind::Gotcha, "Migrations need a running Postgres");
    project.note(MemoryKind::Learning, "The");
    project
        .create(MemoryRule { scope: vec!["codex".into()], ..project.rule("Sign the tags") })
        .unwrap();
    project
        .create(MemoryRule {
            project_id: Some(format!("{} 2", project.id)),
            ..project.rule("Postgres migrations")
        })
        .unwrap();

    let found = project.found("postgres migration", &[]);
    assert!(
        found.len() == 2
            && found[0].0.starts_with("Migrations")
            && found[0].1 >= 0.8
            && found[1].1 < 0.8,
        "{found:?}"
    );
    assert_eq!(project.found("postgres", &[MemoryKind::Decision]).len(), 1);
    assert_eq!(project.found("signing", &[])[0].0, "Sign the tags");
    assert_eq!(project.found("the (lunch OR \"menu*", &[]), []);
    project.update(MemoryRule { title: "We queue jobs in Redis".into(), ..old }).unwrap();
    assert_eq!((project.found("redis", &[]).len(), project.found("postgres", &[]).len()), (1, 1));
}

#[test]
#[ignore = "needs the model; .ci/run fetches it"]
fn search_also_finds_by_meaning() {
    let project =
        Project::on(Sandbox::without_git().with("XDG_CACHE_HOME", tools().join("cache").display()));
    for title in ["The automobile engine will not start", "Invoices are rounded to whole cents"] {
        project.note(MemoryKind::Learning, title);
    }
    let found = project.found("car motor", &[]);
    assert!(found.len() == 1 && found[0].0.contains("automobile"), "{found:?}");
}

#[test]
#[cfg_attr(windows, ignore = "needs signals")]
fn a_daemon_that_is_killed_mid_write_loses_nothing_that_it_acknowledged() {
    let (mut project, mut written) = (Project::new(), Vec::new());
    for delay in [0, 7, 23] {
        written.extend(project.write_until(&project.rule("Kept"), || {
            std::thread::sleep(std::time::Duration::from_millis(delay));
            project.signal("KILL");
        }));
        project.daemon = project.sandbox.serve();
    }
    let kept = project.rules(project.request()).unwrap().rules;
    assert!(written.iter().all(|rule| kept.contains(rule)));
}
