//! What each tool does. Its doc comment is the description that the model reads.

use jiff::Timestamp;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::{tool, tool_router};
use rutter_core::capture::hazard;
use rutter_core::conversation;
use rutter_core::guard::Guard;
use rutter_core::recall::render::{self, Layout};
use rutter_core::rules::{Rule, Selection};
use rutter_core::text::printable_json;
use rutter_core::{Content, HostId, Memory, State};
use rutter_engine::conversations::TurnFilter;
use rutter_engine::search::Found;
use rutter_engine::{
    Answer, Correction, Cursor, Filter, Kept, Page, Remembered, Replaced, Rulebook, Workspace,
};
use rutter_import::Loaded;

use super::Server;
use super::arguments::{Edit, Forget, History, Keep, List, Recall, Remember, Rules, Show};
use super::call::{self, Context, answer, page};
use crate::commands::{history, options};
use crate::error::{Error, Result};
use crate::host_names;
use crate::{output, system};

/// How many memories or passages one search gives by default.
const DEFAULT_LIMIT: usize = 5;

/// How many memories one page of a list has by default.
const DEFAULT_LISTED: usize = 25;

/// The most bytes in an answer from the history.
const MAX_HISTORY_BYTES: usize = 16_000;

#[tool_router(vis = "pub(super)")]
impl Server {
    /// Search the project's memory: past decisions and their reasons, gotchas and their fixes.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn recall(
        &self,
        Parameters(args): Parameters<Recall>,
        context: Context,
    ) -> CallToolResult {
        answer(context, move |memories| {
            let filter = Filter { kinds: args.kind.into_iter().collect(), ..Filter::default() };
            let limit = args.limit.unwrap_or(DEFAULT_LIMIT);
            let Found { hits, warnings } = memories.search(&args.query, &filter, limit)?;
            let found: Vec<_> = hits.into_iter().map(|hit| hit.memory).collect();
            let mut lines = vec![match render::memories(&found, Layout::Answer, usize::MAX) {
                Some(rendered) => rendered.text,
                None => "No memory matches.".to_owned(),
            }];
            lines.extend(warnings.iter().map(|warning| format!("Warning: {warning}")));
            Ok(lines.join("\n"))
        })
        .await
    }

    /// Search earlier conversations in this project, with any agent: what was asked, answered and run.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn history(
        &self,
        Parameters(args): Parameters<History>,
        context: Context,
    ) -> CallToolResult {
        answer(context, move |memories| {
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
            let limit = args.limit.unwrap_or(DEFAULT_LIMIT);
            let around = args.around.unwrap_or_default();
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
        .await
    }

    /// Keep a decision with its reason, a gotcha with its fix, or a fact, for later sessions.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    async fn remember(
        &self,
        Parameters(args): Parameters<Remember>,
        context: Context,
    ) -> CallToolResult {
        answer(context, move |memories| {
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
        }).await
    }

    /// Give one memory whole, as JSON.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn show(&self, Parameters(args): Parameters<Show>, context: Context) -> CallToolResult {
        answer(context, move |memories| {
            let mut memory = memories.get_or_suggested(&args.id)?;
            memories.hydrate(&mut memory, args.hydration.unwrap_or_default());
            let json = serde_json::to_string(&memory).expect("a memory is plain data");
            // Hosts wrap a result in tags, which stored text must not be able to close.
            page(&printable_json(&json).replace("</", "<\\/"), args.offset)
        })
        .await
    }

    /// Answer a line that starts with "Rutter asks": keep that suggestion as a memory, in your words.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true, open_world_hint = false))]
    async fn keep(&self, Parameters(args): Parameters<Keep>, context: Context) -> CallToolResult {
        answer(context, move |memories| {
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
        .await
    }

    /// List the project's memories by id and title, the latest first.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn list(&self, Parameters(args): Parameters<List>, context: Context) -> CallToolResult {
        answer(context, move |memories| {
            let filter = Filter {
                kinds: args.kind.into_iter().collect(),
                stores: args.store.into_iter().collect(),
                tags: args.tags,
                paths: anchors(memories.workspace(), &args.paths),
                ..Filter::default()
            };
            let after = args.after.filter(|id| !id.trim().is_empty());
            let after = after.map(|id| memories.get(&id)).transpose()?;
            let after = after.as_ref().map(Cursor::at);
            let limit = args.limit.unwrap_or(DEFAULT_LISTED);
            Ok(listing(memories.page(&filter, after.as_ref(), limit)?))
        })
        .await
    }

    /// Correct a memory that is partly wrong. The user is told. Rules and the user's words cannot be edited.
    #[tool(annotations(destructive_hint = true, idempotent_hint = true, open_world_hint = false))]
    async fn edit(&self, Parameters(args): Parameters<Edit>, context: Context) -> CallToolResult {
        answer(context, move |memories| {
            // Models often fill a field that they do not need, which must not empty that part.
            let text = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
            let list = |mut items: Vec<String>| {
                items.retain(|item| !item.trim().is_empty());
                (!items.is_empty()).then_some(items)
            };
            let correction = Correction {
                title: text(args.title),
                body: text(args.body),
                tags: list(args.tags),
                paths: list(args.paths).map(|paths| anchors(memories.workspace(), &paths)),
            };
            if correction == Correction::default() {
                return Err(Error::Usage("give a new `title`, `body`, `tags` or `paths`"));
            }
            Ok(format!("Edited {}.", memories.correct(&args.id, &correction)?.id.short()))
        })
        .await
    }

    /// Forget a memory that is wrong or out of date. Only the user can forget a rule. A memory of the team is only hidden from this user.
    #[tool(annotations(destructive_hint = true, open_world_hint = false))]
    async fn forget(
        &self,
        Parameters(args): Parameters<Forget>,
        context: Context,
    ) -> CallToolResult {
        answer(context, move |memories| {
            if memories.would_forget_for_team(&args.id) {
                return Ok(format!(
                    "Hid {} from this user. Only a person can forget it for the team.",
                    memories.hide(&args.id)?.id.short()
                ));
            }
            Ok(format!("Forgot {}.", memories.forget(&args.id)?.id.short()))
        })
        .await
    }

    /// Give the user's standing rules as they are now.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn rules(&self, Parameters(args): Parameters<Rules>, context: Context) -> CallToolResult {
        let host = call::host(&context);
        answer(context, move |memories| {
            let selection = Selection {
                scopes: args.scopes,
                paths: anchors(memories.workspace(), &args.paths),
                ..Selection::of(host)
            };
            let (rulebook, _) = Rulebook::open(memories.workspace());
            let text = rulebook.explain(&selection, &Loaded::default())?.text;
            page(if text.is_empty() { "No rule applies here." } else { &text }, args.offset)
        })
        .await
    }
}

/// One page of a list, and how to get the next.
fn listing(Page { mut memories, remaining }: Page) -> String {
    let last = memories.last().map(|memory| memory.id.short().to_owned());
    memories.retain(|memory| !hazard::is_withheld(memory));
    let mut text = render::titles(&memories).unwrap_or_else(|| "No memory matches.\n".to_owned());
    if let Some(last) = last.filter(|_| remaining > 0) {
        text = format!("{text}{remaining} more. For those, call again with `after` {last}");
    }
    text
}

fn known_host(name: &str, workspace: &Workspace) -> Result<HostId> {
    let host = host_names::parse(name).map_err(|_| Error::UnknownHost(name.to_owned()))?;
    host_names::check(host, workspace.settings())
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
