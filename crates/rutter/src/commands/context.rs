use std::io::{self, Write};

use rutter_core::rules::{Omission, Selection};
use rutter_core::text::counted;
use rutter_core::{Authority, Category, Format, HostId, MemoryId, Method};
use rutter_engine::{Rulebook, Rules};
use rutter_import::Loaded;
use serde_json::json;

use crate::error::Result;
use crate::host_files::loaded_by_host;
use crate::{host_names, output, system};

/// Print the standing rules that a host would get here
///
/// With `injection_method: api` they come as the Gemini API's `systemInstruction`. With `file`, and
/// no option that selects, the host's file is written too.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[arg(long, visible_alias = "host", help = host_names::help("The host"))]
    #[arg(default_value_t = host_names::default(), value_parser = host_names::parse)]
    tool: HostId,
    /// As for this type of subagent
    #[arg(long, value_name = "TYPE")]
    agent: Option<String>,
    /// As if this scope held too (repeatable)
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// As if this path had been touched (repeatable)
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// Only this category (repeatable)
    #[arg(long = "category", value_name = "CATEGORY")]
    categories: Vec<Category>,
    /// Only absolute rules, or only default ones
    #[arg(long)]
    authority: Option<Authority>,
    /// Then say what was shortened or left out, and why
    #[arg(long)]
    explain: bool,
    /// Print {"text", "format", "tokens", "budget", "rules", "omitted", "warning"}
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Omitted<'a> {
    id: &'a MemoryId,
    title: &'a str,
    #[serde(flatten)]
    why: &'a Omission,
    reason: String,
}

pub(crate) fn run(args: Args) -> Result {
    let workspace = system::workspace()?;
    let cwd = system::cwd()?;
    let Args { tool: host, agent, scopes, paths, categories, authority, explain, json } = args;
    host_names::check(host, workspace.settings())?;
    let paths = paths.iter().map(|path| workspace.anchor(&cwd, path)).collect();
    let selection = Selection { host, subagent: agent, scopes, paths, categories, authority };
    let (rulebook, unreadable) = Rulebook::open(&workspace);
    let delivery = workspace.settings().context_injection.delivery(host);
    let is_for_api =
        delivery.injection_method == Method::Api && delivery.format == Format::SystemInstruction;
    // A program that calls the API itself loads none of the host's files.
    let loaded = if is_for_api && !json && !explain {
        Loaded::default()
    } else {
        loaded_by_host(workspace.project(), &cwd, &selection)
    };
    let rules = rulebook.explain(&selection, &loaded)?;
    let Rules { allocation, text, delivery, excess, daemon_error } = &rules;
    if let Some(error) = daemon_error {
        output::warn(&format!("using the cached rules of {error}"));
    }
    for error in workspace.damage().iter().chain(&unreadable) {
        output::warn(&error.to_string());
    }
    if selection == Selection::of(host) {
        Rulebook::write_file(&workspace, host, text)?;
    }
    if let Some(warning) = excess {
        output::warn(warning);
    }
    if json {
        let omitted = allocation.omitted.iter().map(|(rule, why)| Omitted {
            id: &rule.id,
            title: &rule.content.title,
            why,
            reason: why.to_string(),
        });
        return Ok(output::json(&json!({
            "text": text,
            "format": delivery.format,
            "tokens": allocation.tokens,
            "budget": delivery.token_budget,
            "rules": allocation.entries,
            "omitted": omitted.collect::<Vec<_>>(),
            "warning": excess,
        }))?);
    }
    if is_for_api {
        output::json(&json!({ "systemInstruction": { "parts": [{ "text": text }] } }))?;
    } else {
        io::stdout().write_all(text.as_bytes())?;
    }
    if explain {
        print_explanation(&rules)?;
    } else if text.is_empty() {
        output::note("no rule is given here; `--explain` names any that were left out");
    }
    Ok(())
}

fn print_explanation(Rules { allocation, delivery, .. }: &Rules) -> io::Result<()> {
    let count = counted(allocation.entries.len(), "rule");
    let mut out = output::stdout();
    writeln!(out, "\n{count} in about {} of {} tokens.", allocation.tokens, delivery.token_budget)?;
    for entry in &allocation.entries {
        if let Some(how) = entry.form.how_shortened() {
            writeln!(out, "Shortened {}: {how}, for room", output::mention(&entry.memory))?;
        }
    }
    for (rule, why) in &allocation.omitted {
        writeln!(out, "Left out {}: {}", output::mention(rule), why)?;
    }
    out.flush()
}
