//! Registering Rutter's MCP server, and letting its harmless tools run without a prompt.

use std::path::PathBuf;

use jsonc_parser::cst::{CstNode, CstObject};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, value};

use super::files::{Edits, JsonFile};
use super::{HookCommand, json};
use crate::Error;

const SERVER: &str = "rutter";

/// The one tool that writes and runs without a prompt. It can only make a memory of a suggestion.
const KEEP: &str = "keep";

/// The MCP tools that run without a prompt.
pub const ALLOWED_TOOLS: [&str; 5] = ["recall", "history", "show", "rules", KEEP];

/// Where a host lists its MCP servers.
#[derive(Debug)]
pub(crate) enum Registry {
    /// A JSON file, with the servers under `"mcpServers"`.
    Json(JsonFile),
    /// A TOML file, with a table `[mcp_servers.NAME]` for each server.
    Toml(PathBuf),
}

impl Registry {
    /// Registers the server, or updates the path of its binary. If a server of the same name runs
    /// some other program, it is the user's and is left alone.
    pub(super) fn add(&self, edits: &mut Edits, command: &HookCommand) -> Result<(), Error> {
        match self {
            Self::Json(file) => edits.json(file, |settings| add_to_json(settings, command)),
            Self::Toml(path) => {
                edits.text(path, |saved| edit_toml(saved, |config| add_to_toml(config, command)))
            }
        }
    }

    pub(super) fn remove(&self, edits: &mut Edits, command: &HookCommand) -> Result<(), Error> {
        match self {
            Self::Json(file) => edits.json(file, |settings| {
                remove_from_json(settings, command);
                Ok(())
            }),
            Self::Toml(path) => edits.text(path, |saved| {
                edit_toml(saved, |config| {
                    remove_from_toml(config, command);
                    Ok(())
                })
            }),
        }
    }
}

fn add_to_json(settings: &CstObject, command: &HookCommand) -> Result<(), String> {
    let program = command.program.as_str();
    let servers =
        settings.object_value_or_create("mcpServers").ok_or("\"mcpServers\" is not an object")?;
    if let Some(server) = rutter_server(&servers, command) {
        json::set_string(&server, "command", program);
    } else if servers.get(SERVER).is_none() {
        let server = json::object([("command", program.into()), ("args", vec!["mcp"].into())]);
        servers.append(SERVER, server);
    }
    Ok(())
}

fn remove_from_json(settings: &CstObject, command: &HookCommand) {
    json::remove_from(settings, "mcpServers", |servers| {
        if rutter_server(servers, command).is_some()
            && let Some(entry) = servers.get(SERVER)
        {
            entry.remove();
        }
    });
}

/// The server named `rutter`, if it really runs Rutter.
fn rutter_server(servers: &CstObject, command: &HookCommand) -> Option<CstObject> {
    let server = servers.object_value(SERVER)?;
    let program = json::get_string(&server, "command")?;
    command.is_program(&program).then_some(server)
}

fn add_to_toml(config: &mut DocumentMut, command: &HookCommand) -> Result<(), String> {
    let program = command.program.as_str();
    // An implicit table is written without an `[mcp_servers]` header of its own.
    let mut no_servers = Table::new();
    no_servers.set_implicit(true);
    let servers = config.entry("mcp_servers").or_insert(Item::Table(no_servers));
    let servers = servers.as_table_like_mut().ok_or("mcp_servers is not a table")?;
    let new_server =
        Table::from_iter([("command", value(program)), ("args", value(Array::from_iter(["mcp"])))]);
    let server = servers.entry(SERVER).or_insert(Item::Table(new_server));
    if program_of(server).is_some_and(|old| old != program && command.is_program(old)) {
        server["command"] = value(program);
    }
    // Codex runs the tools that only read without a prompt anyway.
    if program_of(server).is_some_and(|it| command.is_program(it)) && server.get("tools").is_none()
    {
        let approval = InlineTable::from_iter([("approval_mode", "approve")]);
        server["tools"] = value(InlineTable::from_iter([(KEEP, approval)]));
    }
    Ok(())
}

fn remove_from_toml(config: &mut DocumentMut, command: &HookCommand) {
    if let Some(servers) = config.get_mut("mcp_servers").and_then(Item::as_table_like_mut)
        && let Some(program) = servers.get(SERVER).and_then(program_of)
        && command.is_program(program)
    {
        servers.remove(SERVER);
    }
}

fn program_of(server: &Item) -> Option<&str> {
    server.get("command")?.as_str()
}

/// Applies `change` to the TOML text `saved`. `toml_edit` normalises line endings, so this restores
/// CRLF and a missing final newline.
fn edit_toml(
    saved: &str,
    change: impl FnOnce(&mut DocumentMut) -> Result<(), String>,
) -> Result<String, String> {
    let mut config: DocumentMut = saved.parse().map_err(|error: toml_edit::TomlError| {
        let line = error.span().map_or(1, |span| saved[..span.start].matches('\n').count() + 1);
        format!("it is not TOML: {} at line {line}", error.message())
    })?;
    let before = config.to_string();
    change(&mut config)?;
    let mut changed = config.to_string();
    if changed == before {
        return Ok(saved.to_owned());
    }
    if !saved.is_empty() && !saved.ends_with('\n') {
        changed.truncate(changed.trim_end_matches('\n').len());
    }
    Ok(if saved.contains("\r\n") {
        changed.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        changed
    })
}

/// A list of tools that run without a prompt, in a section of the settings.
#[derive(Debug, Clone, Copy)]
pub(crate) struct AllowList {
    pub(crate) section: &'static str,
    pub(crate) list: &'static str,
    /// What the host puts before the name of each of Rutter's tools.
    pub(crate) prefix: &'static str,
}

impl AllowList {
    pub(super) fn add(self, settings: &CstObject) -> Result<(), String> {
        let list = settings
            .object_value_or_create(self.section)
            .and_then(|section| section.array_value_or_create(self.list));
        let list =
            list.ok_or_else(|| format!("\"{}.{}\" is not a list", self.section, self.list))?;
        for tool in ALLOWED_TOOLS {
            if !list.elements().iter().any(|entry| self.tool_of(entry).as_deref() == Some(tool)) {
                list.append(format!("{}{tool}", self.prefix).into());
            }
        }
        Ok(())
    }

    pub(super) fn remove(self, settings: &CstObject) {
        json::remove_from(settings, self.section, |section| {
            let Some(list) =
                section.array_value(self.list).filter(|list| !list.elements().is_empty())
            else {
                return;
            };
            let was_added_by_rutter = |entry: &CstNode| {
                self.tool_of(entry).is_some_and(|tool| ALLOWED_TOOLS.contains(&tool.as_str()))
            };
            list.elements().into_iter().filter(was_added_by_rutter).for_each(CstNode::remove);
            if let Some(emptied) = section.get(self.list).filter(json::is_empty) {
                emptied.remove();
            }
        });
    }

    /// The name of the tool in an entry of the list, if the entry is for Rutter's server.
    fn tool_of(self, entry: &CstNode) -> Option<String> {
        Some(entry.as_string_lit()?.decoded_value().ok()?.strip_prefix(self.prefix)?.to_owned())
    }
}
