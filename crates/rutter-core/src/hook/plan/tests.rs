use super::Step::*;
use super::*;
use crate::Kind;
use crate::event::Action;
use crate::handoff::{Due, Wish};
use crate::hook::examples::{CLAUDE, CODEX, GEMINI, call, event, project};

const PORTABLE: usize = Capabilities::PORTABLE_BYTES;
const FRESH: Occasion = Occasion::Start { page: 0, is_resumed: false };
const UNASKED: Search = Search::Prompt { threshold: 0.8 };
const GOTCHAS: Search = Search::Call { kind: Kind::Gotcha, threshold: 0.2, limit: 5 };

fn start() -> Event {
    event(Moment::Start(Start::Fresh))
}

fn prompt(text: &str) -> Event {
    event(Moment::Prompt(text.into()))
}

fn read() -> Event {
    event(Moment::Tool(call(Action::Read("a.rs".into()))))
}

fn turn_end() -> Event {
    event(Moment::TurnEnd("Done.".into()))
}

fn of_subagent(event: Event) -> Event {
    Event { agent: Some("helper".into()), ..event }
}

/// A request under the default settings.
fn request(occasion: Occasion, searches: &[Search], max_bytes: usize) -> Request {
    let wants_brief = occasion != Occasion::Ongoing;
    Request { occasion, wants_rules: true, wants_brief, searches: searches.into(), max_bytes }
}

fn deliver(occasion: Occasion, searches: &[Search], max_bytes: usize) -> Step {
    Deliver(request(occasion, searches, max_bytes))
}

fn steps(before_reply: &[Step], after_reply: &[Step]) -> Plan {
    Plan { before_reply: before_reply.into(), after_reply: after_reply.into() }
}

/// The plan for `event` in a session of which nothing is known. Hand-offs have a table of their own.
fn plan_alone(event: &Event, host: Capabilities, settings: &Settings) -> Plan {
    let mut settings = settings.clone();
    settings.handoff.enabled = false;
    let mut session = SessionState::default();
    session.advance(event, host, &event.cwd);
    plan(event, &session, &project("api"), host, &settings)
}

#[test]
fn a_hand_off_is_written_where_a_turn_ends_and_offered_where_a_context_may_lack_one() {
    let offer =
        |due, text: Option<&str>| Some(GiveHandoff(Offer { due, wish: text.map(Wish::of) }));
    let compacted = event(Moment::Start(Start::Compacted));
    for (host, events, expected) in [
        (CLAUDE, vec![start()], offer(Some(Due::Mention), None)),
        (CLAUDE, vec![compacted], offer(Some(Due::OwnWork), None)),
        (CLAUDE, vec![event(Moment::Start(Start::Resumed))], None),
        (CLAUDE, vec![of_subagent(start())], None),
        (CLAUDE, vec![prompt("Go on")], offer(None, Some("Go on"))),
        (CLAUDE, vec![read()], None),
        (CLAUDE, vec![read(), prompt("Go on")], None),
        (CLAUDE, vec![read(), prompt("Where were we?")], offer(None, Some("Where were we?"))),
        (GEMINI, vec![start()], None),
        (GEMINI, vec![start(), prompt("Hi")], offer(Some(Due::Mention), Some("Hi"))),
        (CLAUDE, vec![turn_end()], Some(WriteHandoff)),
        (CLAUDE, vec![event(Moment::End)], Some(WriteHandoff)),
    ] {
        let mut session = SessionState::default();
        for event in &events {
            session.advance(event, host, &event.cwd);
        }
        let plan =
            plan(events.last().unwrap(), &session, &project("api"), host, &Settings::default());
        let mut steps = plan.before_reply.into_iter().chain(plan.after_reply);
        assert_eq!(
            steps.find(|step| matches!(step, GiveHandoff(_) | WriteHandoff)),
            expected,
            "{events:?}"
        );
    }
}

#[test]
fn each_moment_has_its_steps_and_learning_never_comes_before_delivery() {
    let resumed = Occasion::Start { page: 0, is_resumed: true };
    let after_start = [LearnLeftovers, NoteRun, FollowClaudeMemory];
    for (event, expected) in [
        (start(), steps(&[deliver(FRESH, &[], PORTABLE)], &after_start)),
        (
            event(Moment::Start(Start::Compacted)),
            steps(&[deliver(FRESH, &[], PORTABLE)], &after_start),
        ),
        (
            event(Moment::Start(Start::Resumed)),
            steps(&[deliver(resumed, &[], PORTABLE)], &after_start),
        ),
        (
            prompt("Go on"),
            steps(
                &[
                    Record,
                    deliver(Occasion::Ongoing, &[UNASKED], PORTABLE),
                    Step::Hear { may_ask: true },
                ],
                &[MaskEarlier, Step::LearnWhatWasHeard],
            ),
        ),
        (
            read(),
            steps(
                &[Record, deliver(Occasion::Ongoing, &[Search::Words, GOTCHAS], PORTABLE)],
                &[MaskEarlier],
            ),
        ),
        (
            turn_end(),
            steps(
                &[CopyTranscript, Record, MaskEarlier, Learn, Announce],
                &[KeepTurns, NoteRun, FollowClaudeMemory],
            ),
        ),
        (
            event(Moment::End),
            steps(
                &[],
                &[
                    CopyTranscript,
                    MaskEarlier,
                    Learn,
                    KeepTurns,
                    CleanUp,
                    NoteRun,
                    FollowClaudeMemory,
                ],
            ),
        ),
        (of_subagent(start()), steps(&[deliver(FRESH, &[], PORTABLE)], &[])),
        (of_subagent(turn_end()), steps(&[Record], &[MaskEarlier])),
        (of_subagent(event(Moment::End)), Plan::default()),
    ] {
        assert_eq!(plan_alone(&event, CLAUDE, &Settings::default()), expected, "{event:?}");
    }
}

#[test]
fn the_host_decides_when_the_opening_arrives_and_how_large_it_may_be() {
    let late = deliver(Occasion::LateOpening, &[UNASKED], GEMINI.start_bytes);
    for (host, event, expected) in [
        (CODEX, start(), vec![deliver(FRESH, &[], CODEX.start_bytes)]),
        (GEMINI, start(), vec![]),
        (GEMINI, prompt("Go on"), vec![Record, late, Step::Hear { may_ask: true }]),
        (
            GEMINI,
            read(),
            vec![Record, deliver(Occasion::Ongoing, &[Search::Words, GOTCHAS], PORTABLE)],
        ),
    ] {
        let plan = plan_alone(&event, host, &Settings::default());
        assert_eq!(plan.before_reply, expected, "{event:?} in {}", host.id);
    }
}

#[test]
fn a_context_that_started_gets_a_late_opening_for_each_project_that_it_has_not_had_one_for() {
    let mut session = SessionState::default();
    session.advance(&start(), CODEX, &start().cwd);
    session.context_mut(None).due = None;
    session.context_mut(None).opened_for.insert(project("api"));
    for (event, name, occasion) in [
        (read(), "api", Occasion::Ongoing),
        (read(), "web", Occasion::LateOpening),
        (of_subagent(read()), "web", Occasion::Ongoing),
    ] {
        let plan = plan(&event, &session, &project(name), CODEX, &Settings::default());
        assert_eq!(
            plan.before_reply,
            [Record, deliver(occasion, &[Search::Words, GOTCHAS], PORTABLE)],
            "{name}"
        );
    }
}

#[test]
fn a_prompt_is_searched_by_what_it_asks_for() {
    for (text, expected) in [
        ("Add a retry", &[UNASKED][..]),
        ("Why did we drop Redis?", &[Search::Prompt { threshold: 0.24 }]),
        ("What was the blocker?", &[Search::Latest(Kind::Blocker)]),
        ("Remind me", &[]),
    ] {
        let plan = plan_alone(&prompt(text), CLAUDE, &Settings::default());
        assert_eq!(plan.before_reply[1], deliver(Occasion::Ongoing, expected, PORTABLE), "{text}");
    }
}

#[test]
fn settings_add_and_remove_steps() {
    type Change = fn(&mut Settings);
    let opening = request(FRESH, &[], PORTABLE);
    let only_rules = Request { wants_brief: false, ..opening.clone() };
    let only_brief = Request { wants_rules: false, ..opening.clone() };
    let after_start = [LearnLeftovers, NoteRun, FollowClaudeMemory];
    let cases: [(Change, Event, Plan); 8] = [
        (|it| it.capture.enabled = false, turn_end(), steps(&[], &[NoteRun])),
        (|it| it.capture.enabled = false, event(Moment::End), steps(&[], &[CleanUp, NoteRun])),
        (|it| it.enabled = false, start(), steps(&[Deliver(only_rules)], &[NoteRun])),
        (
            |it| it.injection.enabled = false,
            read(),
            steps(&[Record, deliver(Occasion::Ongoing, &[], PORTABLE)], &[MaskEarlier]),
        ),
        (
            |it| it.context_injection.enabled = false,
            start(),
            steps(&[ClearRulesFile, Deliver(only_brief)], &after_start),
        ),
        (
            |it| it.daemon.url = Some("localhost".into()),
            start(),
            steps(&[FetchDaemonRules, Deliver(opening.clone())], &after_start),
        ),
        (
            |it| it.auto_sync = true,
            start(),
            steps(
                &[Deliver(opening)],
                &[LearnLeftovers, NoteRun, Sync(Store::Team), FollowClaudeMemory],
            ),
        ),
        (
            |it| it.auto_sync = true,
            turn_end(),
            steps(
                &[CopyTranscript, Record, MaskEarlier, Learn, Announce],
                &[KeepTurns, NoteRun, FollowClaudeMemory],
            ),
        ),
    ];
    for (number, (change, event, expected)) in cases.into_iter().enumerate() {
        let mut settings = Settings::default();
        change(&mut settings);
        assert_eq!(plan_alone(&event, CLAUDE, &settings), expected, "case {number}");
    }
}

#[test]
fn an_extra_hook_carries_its_page_of_rules_at_a_start_and_is_otherwise_idle() {
    let occasion = Occasion::Start { page: 1, is_resumed: false };
    let page = Deliver(Request { wants_brief: false, ..request(occasion, &[], PORTABLE) });
    for (event, number, expected) in [
        (start(), 1, steps(&[page], &[])),
        (start(), CLAUDE.extra_pages + 1, Plan::default()),
        (read(), 1, Plan::default()),
    ] {
        assert_eq!(plan_extra_page(&event, number, CLAUDE, &Settings::default()), expected);
    }
}
