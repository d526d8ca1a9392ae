//! What the process is given: its variables, folders and clock.

use std::cell::RefCell;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use indicatif::ProgressBar;
use jiff::Timestamp;
use rutter_core::settings::{Config, Settings};
use rutter_core::{HostId, Origin};
use rutter_engine::{Caller, Engine, Environment, Project, config};
use rutter_hosts::{Host, User};
use rutter_import::Places;

use crate::error::{Error, Result};
use crate::output;

/// Variables that hosts set in the shells of their agents.
const AGENT_VARIABLES: &[&str] = &["CLAUDECODE", "CODEX_SANDBOX", "CODEX_THREAD_ID", "GEMINI_CLI"];

/// Work on fewer memories is over before a progress bar could be read.
const PROGRESS_FROM: usize = 500;

/// Rutter's folders among the user's.
pub(crate) struct Dirs {
    pub(crate) data: PathBuf,
    pub(crate) cache: PathBuf,
    pub(crate) config: PathBuf,
}

pub(crate) fn dirs() -> Result<Dirs> {
    let base = etcetera::choose_base_strategy().map_err(|_| Error::NoHome)?;
    let [data, cache, config] =
        [base.data_dir(), base.cache_dir(), base.config_dir()].map(|dir| dir.join("rutter"));
    Ok(Dirs { data, cache, config })
}

/// The value of a variable, unless it is unset or empty.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(crate) fn home() -> Result<PathBuf> {
    etcetera::home_dir().map_err(|_| Error::NoHome)
}

/// Where hosts find this user's files.
pub(crate) fn user() -> Result<User<'static>> {
    Ok(User { home: home()?, variable: &variable })
}

/// Where other tools keep the memories of `project`, which claude-mem may know by another `name`.
pub(crate) fn places<'a>(project: &'a Project, name: Option<&'a str>) -> Result<Places<'a>> {
    let user = user()?;
    let (claude_dir, claude_mem_dir) =
        (user.dir("CLAUDE_CONFIG_DIR", ".claude"), user.dir("CLAUDE_MEM_DATA_DIR", ".claude-mem"));
    Ok(Places { project, name, claude_dir, claude_mem_dir })
}

/// Whether `host` has settings here, or its program is on the path.
pub(crate) fn has(host: &dyn Host, user: &User<'_>) -> bool {
    let program = host.capabilities().id.as_str();
    host.dir(user).is_dir() || which::which(program).is_ok()
}

/// Whether `init` has set the host `id` up, which leaves nothing for a plugin to do.
pub(crate) fn is_set_up(id: HostId) -> Result<bool> {
    let user = user()?;
    Ok(rutter_hosts::host(id).is_some_and(|host| host.runs_own_hooks(&user)))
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

/// The project that a command is run in.
pub(crate) fn project() -> Result<Project> {
    Ok(Project::discover(&cwd()?, &dirs()?.data))
}

pub(crate) fn config(project: &Project) -> Result<Config> {
    let variables = std::env::vars_os()
        .filter(|(name, value)| {
            !value.is_empty()
                && [&b"RUTTER_"[..], b"CS_", b"QDRANT_"]
                    .iter()
                    .any(|own| name.as_encoded_bytes().starts_with(own))
        })
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    Ok(config::load(project, &dirs()?.config, &variables.collect()))
}

/// An engine for `project`, and the warnings about its configuration.
pub(crate) fn engine_for(
    project: Project,
    caller: Caller,
    origin: Origin,
) -> Result<(Engine, Vec<String>)> {
    let Config { settings, warnings, .. } = config(&project)?;
    Ok((Engine::new(project, environment(settings, origin)?, caller), warnings))
}

pub(crate) fn environment(settings: Settings, origin: Origin) -> Result<Environment> {
    let Dirs { data: data_dir, cache: cache_dir, .. } = dirs()?;
    Ok(Environment { home: home()?, data_dir, cache_dir, now: now()?, origin, settings })
}

/// The engine of a command.
pub(crate) fn engine() -> Result<Engine> {
    let (engine, warnings) =
        engine_for(project()?, Caller::Command(Box::new(progress_bar())), origin())?;
    if let Some(refusal) = engine.project().refusal() {
        output::warn(&format!("{refusal}; {}", refusal.hint()));
    }
    for warning in &warnings {
        output::warn(warning);
    }
    Ok(engine)
}

/// One bar at a time, for each phase of long work.
pub(crate) fn progress_bar() -> impl Fn(&'static str, usize, usize) {
    let shown = RefCell::new(None::<(&str, ProgressBar)>);
    move |doing, done, total| {
        let mut shown = shown.borrow_mut();
        shown.take_if(|(phase, _)| *phase != doing || done == total);
        if total >= PROGRESS_FROM && done < total {
            shown
                .get_or_insert_with(|| (doing, output::progress(doing, total)))
                .1
                .set_position(done as u64);
        }
    }
}
