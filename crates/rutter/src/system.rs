//! What the process is given: its variables, folders and clock.

use std::cell::OnceCell;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use jiff::Timestamp;
use rutter_core::Origin;
use rutter_core::settings::Settings;
use rutter_engine::{Caller, Engine, Environment, Project};

use crate::error::{Error, Result};
use crate::output;

/// Variables that hosts set in the shells of their agents.
const AGENT_VARIABLES: &[&str] = &["CLAUDECODE", "CODEX_SANDBOX", "CODEX_THREAD_ID", "GEMINI_CLI"];

/// Work on fewer memories is over before a progress bar could be read.
const PROGRESS_FROM: usize = 2000;

/// The value of a variable, unless it is unset or empty.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(crate) fn home() -> Result<PathBuf> {
    etcetera::home_dir().map_err(|_| Error::NoHome)
}

/// The folder of Claude Code's settings and transcripts.
pub(crate) fn claude_dir() -> Result<PathBuf> {
    variable("CLAUDE_CONFIG_DIR").map_or_else(|| Ok(home()?.join(".claude")), |dir| Ok(dir.into()))
}

/// Rutter's folder among the user's data.
pub(crate) fn data_dir() -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy().map_err(|_| Error::NoHome)?.data_dir().join("rutter"))
}

pub(crate) fn cwd() -> Result<PathBuf> {
    std::env::current_dir().map_err(Error::io("find the working directory"))
}

pub(crate) fn program() -> Result<PathBuf> {
    std::env::current_exe().map_err(Error::io("find the path of this program"))
}

/// The present, or the time in `RUTTER_NOW`.
pub(crate) fn now() -> Result<Timestamp> {
    variable("RUTTER_NOW")
        .map_or_else(|| Ok(Timestamp::now()), |text| text.parse().map_err(|_| Error::Clock(text)))
}

/// Who is at the command line.
pub(crate) fn origin() -> Origin {
    let is_agent = AGENT_VARIABLES.iter().any(|name| variable(name).is_some());
    if is_agent { Origin::Agent } else { Origin::Person }
}

/// The world as an engine needs it, and the warnings about its settings.
pub(crate) fn environment(caller: Caller) -> Result<(Environment, Vec<String>)> {
    let (settings, warnings) = Settings::from_variables(variable);
    Ok((Environment { data_dir: data_dir()?, now: now()?, settings, caller }, warnings))
}

/// The engine of a command, for the project that it is run in.
pub(crate) fn engine() -> Result<Engine> {
    let (env, warnings) = environment(Caller::Command(Box::new(progress_bar())))?;
    for warning in &warnings {
        output::warn(warning);
    }
    Ok(Engine::new(Project::discover(&cwd()?, &env.data_dir), env))
}

fn progress_bar() -> impl Fn(usize, usize) {
    let bar = OnceCell::new();
    move |done, total| {
        if total >= PROGRESS_FROM {
            let bar = bar.get_or_init(|| output::progress("Indexing", total));
            bar.set_position(done as u64);
            if done == total {
                bar.finish_and_clear();
            }
        }
    }
}
