use std::io::Write;

use rutter_core::text::{counted, printable};
use rutter_core::{Origin, Store};
use rutter_engine::{
    Filter, LastRun, Project, Repaired, StoreError, SyncState, Workspace, model, sync,
};
use rutter_hosts::Host;
use rutter_hosts::setup::Direction;
use serde::Serialize;

use super::hosts;
use crate::binary::Binary;
use crate::error::{Error, Result};
use crate::output::{self, BOLD};
use crate::system;

/// Check the hosts, the stores, the index, the model and the configuration
///
/// Each problem comes with what to do about it. The exit status is 1 if there is any.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print a JSON array of {"subject", "status", "finding", "remedy"}
    #[arg(long)]
    json: bool,
    /// First mend what can be mended safely: damaged stores, the index, and outdated hooks
    #[arg(long)]
    fix: bool,
    /// Declare that a copied repository's local store, or else a deleted clone's backup, is this project's and your own
    #[arg(long)]
    adopt: bool,
}

#[derive(Serialize)]
struct Check {
    subject: &'static str,
    status: Status,
    finding: String,
    remedy: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    /// Rutter works, and could do better.
    Note,
    Problem,
}

impl Check {
    fn ok(subject: &'static str, finding: impl Into<String>) -> Self {
        Self { subject, status: Status::Ok, finding: finding.into(), remedy: None }
    }

    fn note(subject: &'static str, finding: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { status: Status::Note, remedy: Some(remedy.into()), ..Self::ok(subject, finding) }
    }

    fn problem(
        subject: &'static str,
        finding: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { status: Status::Problem, ..Self::note(subject, finding, remedy) }
    }
}

pub(crate) fn run(args: &Args) -> Result {
    let workspace = if args.adopt { adopt()? } else { open(system::project()?)? };
    let mended = if args.fix { fix(&workspace)? } else { Vec::new() };
    let user = system::user()?;
    let present = rutter_hosts::all().filter(|host| system::has(*host, &user));
    let mut checks = present.map(|host| of_host(host, &workspace)).collect::<Result<Vec<_>>>()?;
    if checks.is_empty() {
        checks.push(Check::problem("Hosts", "no agent is set up", "run `rutter init`"));
    }
    checks.extend(mended);
    if let Err(error) = system::check_git() {
        checks.push(Check::problem("Git", error.message(), error.hint().unwrap_or_default()));
    }
    if let Some(refusal) = workspace.project().refusal() {
        checks.push(Check::problem("Repository", refusal.to_string(), refusal.hint()));
    }
    checks.extend(of_memories(&workspace).unwrap_or_else(|error| vec![of_failed_store(&error)]));
    checks.extend(workspace.stores().check_writing().into_iter().map(of_unwritable_folder));
    if workspace.settings().daemon.url.is_some() {
        checks.push(of_daemon(&workspace));
    }
    checks.push(if model::is_ready(&system::dirs()?.cache) {
        Check::ok("Model", "ready, so search also goes by meaning")
    } else {
        Check::note(
            "Model",
            "there is none, so search uses keywords alone",
            "run `rutter init` when you are online",
        )
    });
    if workspace.is_paused() {
        checks.push(Check::note("Pause", "this project is paused", "run `rutter resume`"));
    }
    let warnings = workspace.warnings();
    if warnings.is_empty() {
        checks.push(Check::ok("Configuration", "no warnings"));
    }
    let remedy = "correct that value; `rutter config` shows what is used in its place";
    checks.extend(warnings.iter().map(|warning| Check::problem("Configuration", warning, remedy)));

    if args.json { output::json(&checks) } else { print(&checks) }?;
    match checks.iter().filter(|check| check.status == Status::Problem).count() {
        0 => Ok(()),
        problems => Err(Error::Problems(counted(problems, "problem"))),
    }
}

fn open(project: Project) -> Result<Workspace> {
    Ok(Workspace::open(project, system::environment()?, system::command_mode()))
}

/// Adopting a store or a backup makes its rules bind, which needs a person's consent.
fn adopt() -> Result<Workspace> {
    if system::caller() != Origin::Person {
        return Err(Error::Usage("only a person can adopt a store, in their own terminal"));
    }
    let project = system::project()?;
    let was_refused = project.refusal().is_some();
    let workspace = open(project.adopt_copied_store().map_err(rutter_engine::Error::from)?)?;
    let stores = workspace.stores();
    stores.trust_remote().map_err(rutter_engine::Error::from)?;
    // While the repository was refused, the user was shown no backups to decide on.
    if !was_refused {
        stores.adopt_backups().map_err(rutter_engine::Error::from)?;
    }
    Ok(workspace)
}

/// Mends what takes no decision of the user's, and returns a line for each thing that it did.
fn fix(workspace: &Workspace) -> Result<Vec<Check>> {
    let mut done = match workspace.repair() {
        Ok(repaired) => repaired.iter().map(of_repair).collect(),
        Err(error) => {
            let remedy = "remove that cause, and run this again";
            vec![Check::problem("Repair", Error::from(error).message(), remedy)]
        }
    };
    let user = system::user()?;
    let binary = Binary::for_hosts()?;
    for host in rutter_hosts::all() {
        let setup = host.setup(&user);
        // A host without hooks may be so on purpose, and a file that does not parse is the user's.
        if !setup.has_hooks(&user) {
            continue;
        }
        binary.provide()?;
        if let Ok(edits) = setup.installing(&binary.program(&user)?)
            && hosts::apply(edits, Direction::Install)?
        {
            done.push(Check::ok("Repair", format!("brought {} up to date", host.title())));
        }
    }
    Ok(done)
}

fn of_repair(&Repaired { store, kept, lost }: &Repaired) -> Check {
    let done = format!("rebuilt the {store} store with {}", counted(kept, "record"));
    if lost == 0 {
        return Check::ok("Repair", done);
    }
    let remedy = "if the store has a remote, `rutter sync` fetches what that still has";
    Check::note("Repair", format!("{done}; {lost} could not be read"), remedy)
}

fn of_unwritable_folder(error: StoreError) -> Check {
    let finding = Error::Engine(error.into()).message();
    let remedy = "give Rutter room and the right to write there, on a file system with locks";
    Check::problem("Writing", finding, remedy)
}

fn of_host(host: &dyn Host, workspace: &Workspace) -> Result<Check> {
    let user = system::user()?;
    let title = host.title();
    let id = host.id();
    let setup = host.setup(&user);
    let init = format!("run `rutter init --host {id}`");
    let last_run = LastRun::new(&system::dirs()?.data, id).read();
    let ran = match last_run {
        Some(at) => format!("one last ran at {}", output::time(at)),
        None => "none has run yet".to_owned(),
    };

    let binary = Binary::for_hosts()?;
    let missing_edits = match setup.installing(&binary.program(&user)?) {
        Ok(edits) => edits,
        Err(error) => {
            let finding = Error::from(error).message();
            return Ok(Check::problem(title, finding, format!("correct the file, then {init}")));
        }
    };
    let has_hooks = setup.has_hooks(&user);
    Ok(if !has_hooks && host.has_plugin(&user) {
        Check::ok(title, format!("the plugin's hooks are installed; {ran}"))
    } else if !has_hooks {
        Check::problem(title, "hooks are not installed", init)
    } else if let Some(edit) = missing_edits.first() {
        let file = edit.path.display();
        let finding = format!(
            "{file} lacks an entry of Rutter's, has an outdated one, or names another binary"
        );
        Check::problem(title, finding, init)
    } else if binary.path.exists() && binary.is_behind()? {
        let finding = format!("its hooks run {}, a copy of another binary", binary.path.display());
        Check::problem(title, finding, init)
    } else if let Some(obstacle) = host.obstacle(&user, workspace.project().root()) {
        Check::problem(title, format!("{}; {ran}", obstacle.problem), obstacle.remedy)
    } else if last_run.is_none() {
        let remedy = "start a session, and run this again to check that they work";
        Check::note(title, format!("hooks are installed; {ran}"), remedy)
    } else {
        Check::ok(title, format!("hooks are installed; {ran}"))
    })
}

fn of_daemon(workspace: &Workspace) -> Check {
    match sync::run(workspace, Store::Daemon, None, true).map_err(Error::from) {
        Ok(synced) => {
            let project = workspace.project().id().unwrap_or("a project with no id");
            Check::ok("Daemon", format!("{} for {project}", counted(synced.received, "rule")))
        }
        Err(error) => Check::problem(
            "Daemon",
            error.message(),
            error.hint().unwrap_or("start it, or correct `daemon.url`"),
        ),
    }
}

fn of_failed_store(error: &Error) -> Check {
    Check::problem("Stores", error.message(), error.hint().unwrap_or("run `rutter doctor --fix`"))
}

/// Reading every memory checks the index whole, and rebuilds it if it is damaged.
fn of_memories(workspace: &Workspace) -> Result<Vec<Check>> {
    let api = system::memories(workspace);
    let memories = api.list(&Filter::everything())?;
    let count = |store| memories.iter().filter(|memory| memory.store == store).count();
    let stores: Vec<_> = [Store::Local, Store::Team, Store::User, Store::Machine]
        .map(|store| format!("{} {store}", count(store)))
        .into();
    let in_use = memories.iter().filter(|memory| memory.is_in_use()).count();
    let mut checks: Vec<_> =
        workspace.verify()?.into_iter().map(|damage| of_failed_store(&damage.into())).collect();
    if checks.is_empty() {
        checks.push(Check::ok("Stores", stores.join(", ")));
    }
    checks
        .push(Check::ok("Index", format!("up to date, with {} in use", counted(in_use, "memory"))));
    for folder in workspace.stores().orphaned_backups().map_err(rutter_engine::Error::from)? {
        let finding =
            format!("there are memories of a similar project, once in {}", folder.display());
        checks.push(Check::note(
            "Backup",
            finding,
            "if it was this one, run `rutter doctor --adopt`",
        ));
    }
    checks.extend(of_team(workspace, count(Store::Team)));
    if let proposals @ 1.. = api.proposals()?.len() {
        checks.push(Check::note(
            "Rules",
            format!("{} not accepted", counted(proposals, "proposal")),
            "run `rutter review`",
        ));
    }
    Ok(checks)
}

/// A store that cannot be read has its own check.
fn of_team(workspace: &Workspace, count: usize) -> Option<Check> {
    let shared = format!("{} for the team", counted(count, "memory"));
    let sync = |finding: &str| Check::note("Team", finding, "run `rutter sync`");
    Some(match workspace.stores().team_sync_state().ok()? {
        SyncState::Empty => return None,
        SyncState::InStep => Check::ok("Team", format!("{shared}, in step with the remote")),
        SyncState::InStepLastTime => Check::ok(
            "Team",
            format!("{shared}, all sent; the remote could not be checked for new ones"),
        ),
        SyncState::Ahead => sync(&format!("{shared}, with changes that have not been sent")),
        SyncState::Behind => sync("the remote has team memories that this clone has not received"),
    })
}

fn print(checks: &[Check]) -> std::io::Result<()> {
    let mut out = output::stdout();
    for Check { subject, status, finding, remedy } in checks {
        let status = match status {
            Status::Ok => "ok",
            Status::Note => "note",
            Status::Problem => "PROBLEM",
        };
        writeln!(out, "{status:8}{BOLD}{subject}:{BOLD:#} {}", printable(finding))?;
        if let Some(remedy) = remedy {
            writeln!(out, "{:8}Next: {}.", "", printable(remedy))?;
        }
    }
    out.flush()
}
