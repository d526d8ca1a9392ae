//! Registering Rutter's MCP server, and letting its harmless tools run unasked.

use std::path::PathBuf;

use jsonc_parser::cst::{CstNode, CstObject};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::HookCommand;
use super::files::{Edits, JsonFile};
use super::hooks::{is_vacant, object, pruning, set_text, text};
use crate::Error;

const SERVER: &str = "rutter";

/// The MCP tools that change nothing.
pub const READ_ONLY_TOOLS: [&str; 3] = ["recall", "show", "rules"];

/// Where a host lists its MCP servers.
#[derive(Debug)]
pub(crate) enum Registry {
    /// Under `"mcpServers"`.
    Json(JsonFile),
    /// As `[mcp_servers.NAME]`.
    Toml(PathBuf),
}

impl Registry {
    /// A server of this name that runs some other program is the user's, and stays.
    pub(super) fn add(&self, edits: &mut Edits, command: &HookCommand) -> Result<(), Error> {
        let program = command.program.as_str();
        match self {
            Self::Json(file) => edits.json(file, |settings| {
                let servers = settings
                    .object_value_or_create("mcpServers")
                    .ok_or("\"mcpServers\" is not an object")?;
                if let Some(server) = own_server(&servers, command) {
                    set_text(&server, "command", program);
                } else if servers.get(SERVER).is_none() {
                    servers.append(
                        SERVER,
                        object([("command", program.into()), ("args", vec!["mcp"].into())]),
                    );
                }
                Ok(())
            }),
            Self::Toml(path) => edits.text(path, |saved| {
                edit_toml(saved, |config| {
                    let mut servers = Table::new();
                    servers.set_implicit(true);
                    let servers = config.entry("mcp_servers").or_insert(Item::Table(servers));
                    let servers =
                        servers.as_table_like_mut().ok_or("mcp_servers is not a table")?;
                    let new = Table::from_iter([
                        ("command", value(program)),
                        ("args", value(Array::from_iter(["mcp"]))),
                    ]);
                    let server = servers.entry(SERVER).or_insert(Item::Table(new));
                    if program_of(server)
                        .is_some_and(|old| old != program && command.is_program(old))
                    {
                        server["command"] = value(program);
                    }
                    Ok(())
                })
            }),
        }
    }

    pub(super) fn remove(&self, edits: &mut Edits, command: &HookCommand) -> Result<(), Error> {
        match self {
            Self::Json(file) => edits.json(file, |settings| {
                pruning(settings, "mcpServers", |servers| {
                    if let Some(entry) = own_server(servers, command).and(servers.get(SERVER)) {
                        entry.remove();
                    }
                });
                Ok(())
            }),
            Self::Toml(path) => edits.text(path, |saved| {
                edit_toml(saved, |config| {
                    if let Some(servers) =
                        config.get_mut("mcp_servers").and_then(Item::as_table_like_mut)
                        && servers
                            .get(SERVER)
                            .and_then(program_of)
                            .is_some_and(|program| command.is_program(program))
                    {
                        servers.remove(SERVER);
                    }
                    Ok(())
                })
            }),
        }
    }
}

fn own_server(servers: &CstObject, command: &HookCommand) -> Option<CstObject> {
    servers.object_value(SERVER).filter(|server| {
        text(server, "command").is_some_and(|program| command.is_program(&program))
    })
}

fn program_of(server: &Item) -> Option<&str> {
    server.get("command")?.as_str()
}

/// The editor writes its own line ends, so the file's are put back.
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

/// A list of tools that run without asking, in a section of the settings.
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
        for tool in READ_ONLY_TOOLS {
            if !list.elements().iter().any(|entry| self.tool_of(entry).as_deref() == Some(tool)) {
                list.append(format!("{}{tool}", self.prefix).into());
            }
        }
        Ok(())
    }

    pub(super) fn remove(self, settings: &CstObject) {
        pruning(settings, self.section, |section| {
            let Some(list) =
                section.array_value(self.list).filter(|list| !list.elements().is_empty())
            else {
                return;
            };
            let is_ours = |entry: &CstNode| {
                self.tool_of(entry).is_some_and(|tool| READ_ONLY_TOOLS.contains(&tool.as_str()))
            };
            list.elements().into_iter().filter(is_ours).for_each(CstNode::remove);
            if let Some(emptied) = section.get(self.list).filter(is_vacant) {
                emptied.remove();
            }
        });
    }

    fn tool_of(self, entry: &CstNode) -> Option<String> {
        Some(entry.as_string_lit()?.decoded_value().ok()?.strip_prefix(self.prefix)?.to_owned())
    }
}
