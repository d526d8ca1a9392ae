//! Registering Rutter's MCP server.

use std::path::PathBuf;

use jsonc_parser::cst::CstObject;
use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::files::{Edits, JsonFile};
use super::{Program, json};
use crate::Error;

const SERVER: &str = "rutter";

/// Where a host lists its MCP servers. The `extras` are further fields of Rutter's entry, which are
/// added where they are missing and otherwise left to the user.
#[derive(Debug)]
pub(crate) enum Registry {
    /// A JSON file, with an object for each server in the object `section`.
    Json {
        file: JsonFile,
        section: &'static str,
        command: Command,
        extras: Vec<(&'static str, Value)>,
    },
    /// A TOML file, with a table `[mcp_servers.NAME]` for each server.
    Toml { path: PathBuf, extras: Vec<(&'static str, toml_edit::Value)> },
}

/// How an entry gives the command of a server.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Command {
    /// `"command"` is the program, and `"args"` is a list.
    WithArgs,
    /// `"command"` is a list that starts with the program.
    List,
}

impl Registry {
    /// The most common form: `"command"` and `"args"` under `"mcpServers"`.
    pub(crate) fn json(file: JsonFile, extras: Vec<(&'static str, Value)>) -> Self {
        Self::Json { file, section: "mcpServers", command: Command::WithArgs, extras }
    }

    /// Registers the server, or updates the path of its binary. If a server of the same name runs
    /// some other program, it is the user's and is left alone.
    pub(super) fn add(&self, edits: &mut Edits, binary: &Program<'_>) -> Result<(), Error> {
        match self {
            Self::Json { file, section, command, extras } => edits.json(file, |settings| {
                let servers = settings.object_value_or_create(section);
                let servers = servers.ok_or_else(|| format!("\"{section}\" is not an object"))?;
                add_to_json(&servers, *command, extras, binary);
                Ok(())
            }),
            Self::Toml { path, extras } => edits
                .text(path, |saved| edit_toml(saved, |config| add_to_toml(config, extras, binary))),
        }
    }

    pub(super) fn remove(&self, edits: &mut Edits, binary: &Program<'_>) -> Result<(), Error> {
        match self {
            Self::Json { file, section, .. } => edits.json(file, |settings| {
                json::remove_from(settings, section, |servers| {
                    if rutter_server(servers, binary).is_some()
                        && let Some(entry) = servers.get(SERVER)
                    {
                        entry.remove();
                    }
                });
                Ok(())
            }),
            Self::Toml { path, .. } => edits.text(path, |saved| {
                edit_toml(saved, |config| {
                    remove_from_toml(config, binary);
                    Ok(())
                })
            }),
        }
    }
}

fn add_to_json(
    servers: &CstObject,
    command: Command,
    extras: &[(&str, Value)],
    binary: &Program<'_>,
) {
    let fields = match command {
        Command::WithArgs => vec![("command", json!(binary.path)), ("args", json!(["mcp"]))],
        Command::List => vec![("command", json!([binary.path, "mcp"]))],
    };
    if servers.get(SERVER).is_none() {
        let fields = fields.iter().map(|(name, value)| (*name, json::input(value)));
        servers.append(SERVER, json::object(fields));
    }
    let Some((server, program)) = rutter_server(servers, binary) else { return };
    if !binary.can_stay_as(&program) {
        json::set(&server, "command", &fields[0].1);
    }
    for (name, value) in extras.iter().filter(|(name, _)| server.get(name).is_none()) {
        json::set(&server, name, value);
    }
}

/// The server named `rutter` and its program, if that really is Rutter.
fn rutter_server(servers: &CstObject, binary: &Program<'_>) -> Option<(CstObject, String)> {
    let server = servers.object_value(SERVER)?;
    let command = json::get(&server, "command")?;
    let program = command.get(0).unwrap_or(&command).as_str()?;
    binary.goes_by(program).then(|| (server, program.to_owned()))
}

fn add_to_toml(
    config: &mut DocumentMut,
    extras: &[(&str, toml_edit::Value)],
    binary: &Program<'_>,
) -> Result<(), String> {
    // An implicit table is written without an `[mcp_servers]` header of its own.
    let mut no_servers = Table::new();
    no_servers.set_implicit(true);
    let servers = config.entry("mcp_servers").or_insert(Item::Table(no_servers));
    let servers = servers.as_table_like_mut().ok_or("mcp_servers is not a table")?;
    if !servers.contains_key(SERVER) {
        let fields = [("command", value(&binary.path)), ("args", value(Array::from_iter(["mcp"])))];
        servers.insert(SERVER, Item::Table(Table::from_iter(fields)));
    }
    let server = servers.get_mut(SERVER).expect("it was just added");
    let Some(program) = program_of(server).filter(|it| binary.goes_by(it)) else { return Ok(()) };
    if !binary.can_stay_as(program) {
        server["command"] = value(&binary.path);
    }
    for (name, extra) in extras {
        if server.get(name).is_none() {
            server[name] = value(extra.clone());
        }
    }
    Ok(())
}

fn remove_from_toml(config: &mut DocumentMut, binary: &Program<'_>) {
    if let Some(servers) = config.get_mut("mcp_servers").and_then(Item::as_table_like_mut)
        && servers.get(SERVER).and_then(program_of).is_some_and(|it| binary.goes_by(it))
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
