//! The MCP entrance. Whoever calls it counts as an agent.

use jiff::Timestamp;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock, Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use rutter_core::conversation;
use rutter_core::guard::Guard;
use rutter_core::recall::render::{self, Layout};
use rutter_core::rules::{Rule, Selection};
use rutter_core::text::printable_json;
use rutter_core::{
    Authority, Category, Content, GuardMode, HostId, Hydration, Kind, Memory, Origin, State, Store,
};
use rutter_engine::conversations::TurnFilter;
use rutter_engine::search::Found;
use rutter_engine::{
    Answer, Filter, Kept, Memories, Mode, Project, Remembered, Replaced, Rulebook, Workspace,
};
use rutter_hosts::{Host, StrayServer};
use rutter_import::Loaded;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::commands::{history, options};
use crate::error::{Error, Result};
use crate::host_names;
use crate::line_limit::LineLimit;
use crate::{output, system};

const INSTRUCTIONS: &str = "Rutter is this project's memory across sessions. When you and the \
    user settle a design or tooling choice, call `remember` with kind `decision`, and give the reason \
    and what was rejected. Also remember traps that cost you time. Call `recall` before you reopen a \
    past choice, or when a failure looks familiar, and `history` for what was said or done in earlier \
    sessions. Do not store what the code already shows, or secrets.";

/// How many memories one recall gives by default, and at most.
const DEFAULT_LIMIT: usize = 5;
const MAX_LIMIT: usize = 25;

/// The most turns on either side of a passage, and the most bytes, in an answer from the history.
const MAX_AROUND: usize = 3;
const MAX_HISTORY_BYTES: usize = 16_000;

/// Serves until the client closes the input.
pub(crate) fn run(plugin_of: Option<HostId>) -> Result {
    let is_second = match (plugin_of, stray_server()?) {
        (None, _) => false,
        (Some(_), Some((_, server))) if server.replaces_own => false,
        (Some(_), Some((host, _))) | (Some(host), None) => system::is_set_up(host)?,
    };
    if is_second { serve(Idle) } else { serve(Server) }
}

/// The host that has started this server outside its project, if one has.
fn stray_server() -> Result<Option<(HostId, StrayServer)>> {
    let user = system::user()?;
    Ok(rutter_hosts::all().find_map(|host| Some((host.id(), host.stray_server(&user)?))))
}

/// The project to serve. Without the right one, memories would be kept where nobody finds them.
fn project() -> Result<Project> {
    let Some((_, server)) = stray_server()? else { return system::project() };
    let dir =
        server.project_dir.ok_or(Error::Usage("the host has not said which project is open"))?;
    Ok(Project::discover(&dir, &system::dirs()?.data))
}

fn known_host(name: &str, workspace: &Workspace) -> Result<HostId> {
    let host = host_names::parse(name).map_err(|_| Error::UnknownHost(name.to_owned()))?;
    host_names::check(host, workspace.settings())
}

/// A server with no tools, where a host would otherwise list each twice.
struct Idle;

impl ServerHandler for Idle {}

fn serve(server: impl ServerHandler) -> Result {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    runtime.map_err(Error::io("start the server"))?.block_on(async {
        let (input, output) = rmcp::transport::stdio();
        let serving = server.serve((LineLimit::new(input), output)).await;
        let serving = serving.map_err(|error| Error::Mcp(error.to_string()))?;
        serving.waiting().await.map(drop).map_err(|error| Error::Mcp(error.to_string()))
    })
}

#[derive(Deserialize, JsonSchema)]
struct Recall {
    /// Words, an error message or a path.
    query: String,
    /// The most memories to give, up to 25. The default is 5.
    limit: Option<usize>,
    /// Only this kind: gotcha, decision, learning, blocker or rule.
    #[schemars(with = "Option<String>")]
    kind: Option<Kind>,
}

// Unknown fields are refused, because a filter that was dropped would give the wrong turns.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct History {
    /// A question, or words that were used. Without it, the latest turns are given.
    #[serde(default)]
    query: String,
    /// The most passages to give. The default is 5.
    limit: Option<usize>,
    /// Also give up to 3 turns before and after each passage.
    around: Option<usize>,
    /// Only on this day or later, like 2026-01-31.
    since: Option<String>,
    /// Only on this day or earlier.
    until: Option<String>,
    /// Only in the host of this name, such as claude.
    host: Option<String>,
    /// Only on this branch.
    branch: Option<String>,
    /// Only turns that touched this file, folder or glob, from the project's root.
    path: Option<String>,
    /// Only in the session with this id.
    session: Option<String>,
}

// Unknown fields are refused, because one that was dropped could hold the reason or a rule's scope.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Remember {
    /// One line that says it.
    title: String,
    /// The details and the reason.
    #[serde(default)]
    body: String,
    /// gotcha, decision, learning (the default), blocker, or rule. A rule waits for the user to accept it.
    #[schemars(with = "Option<String>")]
    kind: Option<Kind>,
    /// Files, folders or globs that it concerns, from the project's root.
    #[serde(default)]
    paths: Vec<String>,
    /// Labels.
    #[serde(default)]
    tags: Vec<String>,
    /// local (this project on this machine, the default), team, user (all of the user's projects), or daemon (the organisation's, if there is one).
    #[schemars(with = "Option<String>")]
    store: Option<Store>,
    /// The ids of memories that this one replaces. They are retired.
    #[serde(default, deserialize_with = "one_or_many")]
    replaces: Vec<String>,
    /// The last day on which it holds, like 2026-01-31.
    until: Option<String>,
    /// For a rule: absolute or default.
    #[schemars(with = "Option<String>")]
    authority: Option<Authority>,
    /// For a rule: preference, behavior, agent, format, knowledge or context.
    #[schemars(with = "Option<String>")]
    category: Option<Category>,
    /// For a rule: from 0 to 100.
    priority: Option<u8>,
    /// For a rule: the languages, hosts or paths where it holds.
    #[serde(default)]
    scopes: Vec<String>,
    /// For a rule: commands to stop before they run, each a program with arguments, like "git push --force".
    #[serde(default)]
    forbid_commands: Vec<String>,
    /// For a rule: files, folders or globs that must not be written, from the project's root.
    #[serde(default)]
    forbid_paths: Vec<String>,
    /// For what a rule forbids: block (the default), or remind to stop only the first try.
    #[schemars(with = "Option<String>")]
    guard: Option<GuardMode>,
}

#[derive(Deserialize, JsonSchema)]
struct Show {
    /// The memory's id, or the start of it.
    id: String,
    /// summary, full (the default), or files to add its anchored files as they were.
    #[schemars(with = "Option<String>")]
    hydration: Option<Hydration>,
}

#[derive(Deserialize, JsonSchema)]
struct Keep {
    /// The id in the ask.
    id: String,
    /// One sentence that would have spared you the failure.
    title: Option<String>,
    /// Details, if one sentence is not enough.
    body: Option<String>,
    /// The ids of memories that this one replaces. They are retired.
    #[serde(default, deserialize_with = "one_or_many")]
    replaces: Vec<String>,
    /// The last day on which it holds, like 2026-01-31.
    until: Option<String>,
}

/// Reads a list of ids. Models often give a single one without the list.
fn one_or_many<'de, D: serde::Deserializer<'de>>(ids: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "`replaces` must be an id or a list of ids")]
    enum Ids {
        One(String),
        Many(Option<Vec<String>>),
    }
    Ok(match Ids::deserialize(ids)? {
        Ids::One(id) => vec![id],
        Ids::Many(ids) => ids.unwrap_or_default(),
    })
}

#[derive(Deserialize, JsonSchema)]
struct Forget {
    /// The memory's id, or the start of it.
    id: String,
}

#[derive(Deserialize, JsonSchema)]
struct Rules {
    /// Scopes that hold besides the project's languages.
    #[serde(default)]
    scopes: Vec<String>,
    /// Paths that you work on, from the project's root.
    #[serde(default)]
    paths: Vec<String>,
}

struct Server;

#[tool_router]
#[expect(clippy::unused_self, reason = "the router calls methods")]
impl Server {
    /// Search the project's memory: past decisions and their reasons, gotchas and their fixes.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn recall(&self, Parameters(args): Parameters<Recall>) -> CallToolResult {
        answer(move |memories| {
            let filter = Filter { kinds: args.kind.into_iter().collect(), ..Filter::default() };
            let limit = args.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
            let Found { hits, warnings } = memories.search(&args.query, &filter, limit)?;
            let found: Vec<_> = hits.into_iter().map(|hit| hit.memory).collect();
            let mut lines = vec![match render::memories(&found, Layout::Answer, usize::MAX) {
                Some(rendered) => rendered.text,
                None => "No memory matches.".to_owned(),
            }];
            lines.extend(warnings.iter().map(|warning| format!("Warning: {warning}")));
            Ok(lines.join("\n"))
        })
    }

    /// Search earlier conversations in this project, with any agent: what was asked, answered and run.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn history(&self, Parameters(args): Parameters<History>) -> CallToolResult {
        answer(move |memories| {
            let workspace = memories.workspace();
            // Models often fill a field that they do not need with an empty string.
            let given = |text: Option<String>| text.filter(|text| !text.is_empty());
            let since = given(args.since).as_deref().map(options::start_of).transpose();
            let filter = TurnFilter {
                since: since.map_err(|_| Error::Usage("`since` must be a date like 2026-01-31"))?,
                until: end(args.until.as_deref())?,
                host: given(args.host).map(|name| known_host(&name, workspace)).transpose()?,
                branch: given(args.branch),
                paths: anchors(workspace, given(args.path).as_slice()),
                session: given(args.session).map(Into::into),
                asking: system::asking_session(),
            };
            let limit = args.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
            let around = args.around.unwrap_or_default().min(MAX_AROUND);
            let found = history::search(workspace, &args.query, &filter, limit, around)?;
            let in_order =
                |it: history::Shown| it.before.into_iter().chain([it.passage]).chain(it.after);
            let passages: Vec<_> = found.into_iter().flat_map(in_order).collect();
            Ok(match conversation::quoted(&passages, MAX_HISTORY_BYTES) {
                Some((text, count)) if count < passages.len() => {
                    format!(
                        "{text}\n{} more did not fit; narrow the search.",
                        passages.len() - count
                    )
                }
                Some((text, _)) => text,
                None => "No past conversation matches.".to_owned(),
            })
        })
    }

    /// Keep a decision with its reason, a gotcha with its fix, or a fact, for later sessions.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    fn remember(&self, Parameters(args): Parameters<Remember>) -> CallToolResult {
        answer(|memories| {
            let default = Rule::default();
            let rule = Rule {
                authority: args.authority.unwrap_or(default.authority),
                category: args.category.unwrap_or(default.category),
                priority: args.priority.unwrap_or(default.priority),
                scopes: args.scopes,
            };
            let workspace = memories.workspace();
            let from_root =
                |path: &String| workspace.forbidden_path(workspace.project().root(), path);
            let guard = Guard {
                mode: args.guard.unwrap_or_default(),
                commands: args.forbid_commands,
                paths: args.forbid_paths.iter().map(from_root).collect(),
            };
            let has_guard = args.guard.is_some() || !guard.is_empty();
            let content = Content {
                kind: args.kind.unwrap_or_default(),
                title: args.title,
                body: args.body,
                tags: args.tags,
                paths: anchors(memories.workspace(), &args.paths),
                rule: (rule != default || has_guard).then_some(rule),
                guard: has_guard.then_some(guard),
                until: end(args.until.as_deref())?,
                ..Content::default()
            };
            let Remembered { memory, was_known, replaced } =
                memories.remember_once(content, args.store.unwrap_or_default(), &args.replaces)?;
            let id = memory.id.short();
            let outcome = if memory.content.state == State::Pending {
                format!(
                    "Proposed rule {id}. Tell the user that it binds once they run `rutter accept {id}` in their own terminal."
                )
            } else if was_known {
                format!("Already remembered as {id}.")
            } else {
                format!("Remembered {id}.")
            };
            Ok(with_consequences(outcome, &memory, &replaced))
        })
    }

    /// Give one memory whole, as JSON.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    fn show(&self, Parameters(args): Parameters<Show>) -> CallToolResult {
        answer(move |memories| {
            let mut memory = memories.get_or_suggested(&args.id)?;
            memories.hydrate(&mut memory, args.hydration.unwrap_or_default());
            let json = serde_json::to_string(&memory).expect("a memory is plain data");
            // Hosts wrap a result in tags, which stored text must not be able to close.
            Ok(printable_json(&json).replace("</", "<\\/"))
        })
    }

    /// Answer a line that starts with "Rutter asks": keep that suggestion as a memory, in your words.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true, open_world_hint = false))]
    fn keep(&self, Parameters(args): Parameters<Keep>) -> CallToolResult {
        answer(move |memories| {
            let Keep { id, title, body, replaces, until } = args;
            let answer = Answer { title, body, replaces, until: end(until.as_deref())? };
            let Kept { memory, held_for, replaced } = memories.keep(&id, answer)?;
            if let Some(hazard) = held_for {
                return Ok(output::held(&memory, hazard));
            }
            // The title shows the agent when the memory was there already, in other words.
            let outcome = format!("Memory {} says: {}", memory.id.short(), memory.content.title);
            Ok(with_consequences(outcome, &memory, &replaced))
        })
    }

    /// Forget a memory that is wrong or out of date. Only the user can forget a rule.
    #[tool(annotations(destructive_hint = true, open_world_hint = false))]
    fn forget(&self, Parameters(args): Parameters<Forget>) -> CallToolResult {
        answer(move |memories| Ok(format!("Forgot {}.", memories.forget(&args.id)?.id.short())))
    }

    /// Give the user's standing rules as they are now.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    #[expect(clippy::needless_pass_by_value, reason = "the router hands it over")]
    fn rules(
        &self,
        Parameters(args): Parameters<Rules>,
        context: RequestContext<RoleServer>,
    ) -> CallToolResult {
        let client =
            context.client_info().map(|client| client.name.to_lowercase()).unwrap_or_default();
        let host = rutter_hosts::all().map(Host::id).find(|host| client.starts_with(host.as_str()));
        let host = host.or_else(|| client.parse().ok());
        answer(move |memories| {
            let selection = Selection {
                scopes: args.scopes,
                paths: anchors(memories.workspace(), &args.paths),
                ..Selection::of(host.unwrap_or(HostId::OTHER))
            };
            let (rulebook, _) = Rulebook::open(memories.workspace());
            let text = rulebook.explain(&selection, &Loaded::default())?.text;
            Ok(if text.is_empty() { "No rule applies here.".to_owned() } else { text })
        })
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("rutter", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }
}

/// The end that the argument `until` names.
fn end(until: Option<&str>) -> Result<Option<Timestamp>> {
    let end = until.filter(|date| !date.is_empty()).map(options::end_of).transpose();
    end.map_err(|_| Error::Usage("`until` must be a date like 2026-01-31"))
}

/// `outcome`, and then whether `memory` has ended already and what became of those it replaces.
fn with_consequences(outcome: String, memory: &Memory, replaced: &[Replaced]) -> String {
    let mut lines = vec![outcome];
    if memory.ended {
        lines.push("It is past its date, so it is neither injected nor recalled.".to_owned());
    }
    lines.extend(replaced.iter().map(output::fate));
    lines.join("\n")
}

/// `paths` as a memory stores them. An agent gives them from the project's root, or absolute.
fn anchors(workspace: &Workspace, paths: &[String]) -> Vec<String> {
    paths.iter().map(|path| workspace.anchor(workspace.project().root(), path)).collect()
}

/// Opens the project for each call, so that each sees the current time and configuration.
fn answer(work: impl FnOnce(&Memories<'_>) -> Result<String>) -> CallToolResult {
    let run = || {
        let workspace = Workspace::open(project()?, system::environment()?, Mode::quiet_command());
        work(&Memories::new(&workspace, Origin::Agent))
    };
    match run() {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Err(error) => CallToolResult::error(vec![ContentBlock::text(error.message())]),
    }
}
