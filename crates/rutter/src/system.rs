//! What the process is given: its variables, its folders and the clock.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use etcetera::base_strategy::{BaseStrategy, Xdg};
use indicatif::ProgressBar;
use jiff::Timestamp;
use rutter_core::event::SessionId;
use rutter_core::settings::Config;
use rutter_core::{HostId, Origin};
use rutter_engine::{Environment, GitVersion, Memories, Mode, Project, Workspace};
use rutter_hosts::{Host, System, User};
use rutter_import::Places;
use tokio::runtime::Runtime;

use crate::error::{Error, Result};
use crate::output;

/// The starts of the names of the variables that can override a setting.
const SETTING_PREFIXES: [&str; 4] = ["RUTTER_", "CS_", "QDRANT_", "OLLAMA_HOST"];

/// Work on fewer items is over before anyone could read a progress bar.
const MIN_ITEMS_FOR_PROGRESS: usize = 500;

/// Rutter's folders among the user's.
pub(crate) struct Dirs {
    pub(crate) data: PathBuf,
    pub(crate) cache: PathBuf,
    pub(crate) config: PathBuf,
}

impl Dirs {
    /// The file with the user's own settings, which may not exist.
    pub(crate) fn config_file(&self) -> PathBuf {
        self.config.join(rutter_engine::USER_CONFIG_FILE)
    }
}

pub(crate) fn dirs() -> Result<Dirs> {
    // These folders are the same on every system, as git's and the hosts' own are.
    let base = Xdg::new().map_err(|_| Error::NoHome)?;
    Ok(Dirs {
        data: base.data_dir().join("rutter"),
        cache: base.cache_dir().join("rutter"),
        config: base.config_dir().join("rutter"),
    })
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
    Ok(User { home: home()?, variable: &variable, system: System::CURRENT })
}

/// Where other tools keep the memories of `project`, which claude-mem may know by another `name`.
pub(crate) fn places<'a>(project: &'a Project, name: Option<&'a str>) -> Result<Places<'a>> {
    let user = user()?;
    let claude_dir = rutter_hosts::CLAUDE.dir(&user);
    let claude_mem_dir = rutter_import::claude_mem_folder(&user.home, &variable);
    let claude_memory_dir = rutter_hosts::claude_memory_folder(&user, project);
    Ok(Places { project, name, claude_dir, claude_memory_dir, claude_mem_dir })
}

/// Whether `host` has settings on this machine, or its program is on the `PATH`.
pub(crate) fn has(host: &dyn Host, user: &User<'_>) -> bool {
    let program = host.descriptor().program;
    host.dir(user).is_dir() || which::which(program).is_ok()
}

/// Whether `init` has set up the host `id`, which leaves nothing for a plugin to do.
pub(crate) fn is_set_up(id: HostId) -> Result<bool> {
    let user = user()?;
    Ok(rutter_hosts::host(id).is_some_and(|host| host.runs_own_hooks(&user)))
}

/// Fails unless the git on the `PATH` is one that Rutter supports. This starts a process.
pub(crate) fn check_git() -> Result {
    Ok(GitVersion::LEAST.require().map_err(rutter_engine::Error::from)?)
}

pub(crate) fn cwd() -> Result<PathBuf> {
    std::env::current_dir().map_err(Error::io("find the working directory"))
}

pub(crate) fn program() -> Result<PathBuf> {
    std::env::current_exe().map_err(Error::io("find the path of this program"))
}

/// The current time, or the time in `RUTTER_NOW`.
pub(crate) fn now() -> Result<Timestamp> {
    match variable("RUTTER_NOW") {
        Some(text) => text.parse().map_err(|_| Error::Clock(text)),
        None => Ok(Timestamp::now()),
    }
}

/// Who is at the command line: a person, or an agent in the shell of its host.
pub(crate) fn caller() -> Origin {
    let is_any_set = |names: &[&str]| names.iter().any(|name| variable(name).is_some());
    let has_terminal = || io::stdin().is_terminal() || io::stderr().is_terminal();
    let is_agent_of = |host: &dyn Host| {
        let host = host.descriptor();
        is_any_set(host.shell_variables) || is_any_set(host.ide_variables) && !has_terminal()
    };
    if rutter_hosts::all().any(is_agent_of) { Origin::Agent } else { Origin::Person }
}

/// The session whose agent is at the command line, if its host says.
pub(crate) fn asking_session() -> Option<SessionId> {
    rutter_hosts::all()
        .find_map(|host| variable(host.descriptor().session_variable?))
        .map(SessionId::from)
}

/// All that the engine is told about this process.
pub(crate) fn environment() -> Result<Environment> {
    let Dirs { data: data_dir, cache: cache_dir, config: config_dir } = dirs()?;
    let variables = setting_variables();
    let roster = rutter_hosts::roster();
    Ok(Environment {
        home: home()?,
        data_dir,
        cache_dir,
        config_dir,
        variables,
        roster,
        now: now()?,
    })
}

fn setting_variables() -> BTreeMap<String, String> {
    std::env::vars_os()
        // A value that is not UTF-8 is kept, so that it is reported and does not pass for unset.
        .filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.to_string_lossy().into_owned()))
        })
        .filter(|(name, _)| SETTING_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
        .filter(|(_, value)| !value.is_empty())
        .collect()
}

/// The project that the working directory is in.
pub(crate) fn project() -> Result<Project> {
    Ok(Project::discover(&cwd()?, &dirs()?.data))
}

/// The configuration that holds in the working directory.
pub(crate) fn config() -> Result<Config> {
    Ok(environment()?.config_of(&project()?))
}

/// Opens the project of a command, and prints what the user should know about it.
pub(crate) fn workspace() -> Result<Workspace> {
    let workspace = Workspace::open(project()?, environment()?, command_mode());
    if let Some(refusal) = workspace.project().refusal() {
        output::warn(&format!("{refusal}; {}", refusal.hint()));
    }
    for warning in workspace.warnings() {
        output::warn(warning);
    }
    Ok(workspace)
}

/// The memories of `workspace`, for whoever is at the command line.
pub(crate) fn memories(workspace: &Workspace) -> Memories<'_> {
    Memories::new(workspace, caller())
}

/// The runtime of a server that carries out up to `max_calls` calls at once.
pub(crate) fn runtime(max_calls: usize) -> Result<Runtime> {
    // A call does the work of a command, so it gets the stack of a main thread.
    const STACK_BYTES: usize = 8 << 20;
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_all().max_blocking_threads(max_calls).thread_stack_size(STACK_BYTES);
    builder.build().map_err(Error::io("start the server"))
}

/// The mode of a command, which shows one progress bar for each phase of long work.
pub(crate) fn command_mode() -> Mode {
    let shown = RefCell::new(None::<(&str, ProgressBar)>);
    Mode::Command(Box::new(move |phase, done, total| {
        let mut shown = shown.borrow_mut();
        shown.take_if(|(shown_phase, _)| *shown_phase != phase || done == total);
        if total >= MIN_ITEMS_FOR_PROGRESS && done < total {
            let (_, bar) = shown.get_or_insert_with(|| (phase, output::progress(phase, total)));
            bar.set_position(done as u64);
        }
    }))
}
