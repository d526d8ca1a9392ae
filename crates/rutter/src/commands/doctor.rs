use std::io::Write;

use rutter_core::text::{counted, printable};
use rutter_core::{Origin, State, Store};
use rutter_engine::{Caller, Engine, Filter, LastRun, Project, model};
use rutter_hosts::{HOSTS, Host, Obstacle};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::output::{self, BOLD};
use crate::system;

/// Check the hosts, the stores, the index, the model and the configuration
///
/// Each problem comes with what mends it. The exit status is 1 if there is any.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print a JSON array of {"subject", "status", "finding", "remedy"}
    #[arg(long)]
    json: bool,
    /// Declare that the local store of a copied or unpacked repository is your own, so that its rules bind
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
    let project = if args.adopt { adopt(system::project()?)? } else { system::project()? };
    let caller = Caller::Command(Box::new(system::progress_bar()));
    let (engine, warnings) = system::engine_for(project, caller, system::origin())?;
    let user = system::user()?;
    let present = HOSTS.into_iter().filter(|host| system::has(*host, &user));
    let mut checks = present.map(|host| of_host(host, &engine)).collect::<Result<Vec<_>>>()?;
    if checks.is_empty() {
        checks.push(Check::problem("Hosts", "no agent is set up", "run `rutter init`"));
    }
    if let Some(refusal) = engine.project().refusal() {
        checks.push(Check::problem("Repository", refusal.to_string(), refusal.hint()));
    }
    checks.extend(of_memories(&engine).unwrap_or_else(|error| vec![of_failed_store(&error)]));
    checks.extend(engine.has_daemon().then(|| of_daemon(&engine)));
    checks.push(if model::is_ready(&system::dirs()?.cache) {
        Check::ok("Model", "ready, so search also goes by meaning")
    } else {
        Check::note(
            "Model",
            "there is none, so search uses keywords alone",
            "run `rutter init` when you are online",
        )
    });
    checks.extend(warnings.is_empty().then(|| Check::ok("Configuration", "no warnings")));
    let remedy = "mend that value; `rutter config` shows what is used in its place";
    checks.extend(
        warnings.into_iter().map(|warning| Check::problem("Configuration", warning, remedy)),
    );

    if args.json { output::json(&checks) } else { print(&checks) }?;
    match checks.iter().filter(|check| check.status == Status::Problem).count() {
        0 => Ok(()),
        problems => Err(Error::Unwell(counted(problems, "problem"))),
    }
}

/// Adopting a store makes its rules bind, which needs a person's consent.
fn adopt(project: Project) -> Result<Project> {
    if system::origin() != Origin::Person {
        return Err(Error::Usage("only a person can adopt a store, in their own terminal"));
    }
    Ok(project.adopt_copied_store().map_err(rutter_engine::Error::from)?)
}

fn of_host(host: &dyn Host, engine: &Engine) -> Result<Check> {
    let (user, title, id) = (system::user()?, host.title(), host.capabilities().id);
    let (setup, init) = (host.setup(&user), format!("run `rutter init --host {id}`"));
    let last_run = LastRun::new(&system::dirs()?.data, id).read();
    let ran = last_run.map_or_else(
        || "none has run yet".to_owned(),
        |at| format!("one last ran at {}", output::time(at)),
    );
    Ok(
        match (setup.installing(&system::program()?), host.obstacle(&user, engine.project().root()))
        {
            (Err(error), _) => Check::problem(
                title,
                Error::from(error).message(),
                format!("mend the file, then {init}"),
            ),
            _ if setup.positions().is_empty() && host.has_plugin(&user) => {
                Check::ok(title, format!("the plugin's hooks are installed; {ran}"))
            }
            _ if setup.positions().is_empty() => {
                Check::problem(title, "hooks are not installed", init)
            }
            (Ok(edits), _) if !edits.is_empty() => {
                let file = edits[0].path.display();
                Check::problem(
                    title,
                    format!("{file} lacks an entry of Rutter's, or names another binary"),
                    init,
                )
            }
            (_, Some(Obstacle { problem, remedy })) => {
                Check::problem(title, format!("{problem}; {ran}"), remedy)
            }
            (_, None) if last_run.is_none() => Check::note(
                title,
                format!("hooks are installed; {ran}"),
                "start a conversation, and run this again to see that they do",
            ),
            (_, None) => Check::ok(title, format!("hooks are installed; {ran}")),
        },
    )
}

fn of_daemon(engine: &Engine) -> Check {
    match engine.pull_rules(true).map_err(Error::from) {
        Ok(rules) => {
            let project = engine.project().id().unwrap_or("a project with no id");
            Check::ok("Daemon", format!("{} for {project}", counted(rules, "rule")))
        }
        Err(error) => Check::problem(
            "Daemon",
            error.message(),
            error.hint().unwrap_or("start it, or mend `daemon.url`"),
        ),
    }
}

fn of_failed_store(error: &Error) -> Check {
    Check::problem("Stores", error.message(), error.hint().unwrap_or("run `rutter reindex`"))
}

/// Reading every memory checks the index whole, and rebuilds it if it is damaged.
fn of_memories(engine: &Engine) -> Result<Vec<Check>> {
    let memories = engine.list(&Filter::default(), true)?;
    let count = |store| memories.iter().filter(|memory| memory.store == store).count();
    let stores: Vec<_> = [Store::Local, Store::Team, Store::User]
        .map(|store| format!("{} {store}", count(store)))
        .into();
    let in_use = memories.iter().filter(|memory| memory.content.state == State::Active).count();
    let mut checks: Vec<_> =
        engine.verify()?.into_iter().map(|damage| of_failed_store(&damage.into())).collect();
    checks.extend(checks.is_empty().then(|| Check::ok("Stores", stores.join(", "))));
    checks
        .push(Check::ok("Index", format!("up to date, with {} in use", counted(in_use, "memory"))));
    if let only_here @ 1.. = count(Store::Local) {
        let finding = format!(
            "{} only in this clone, and deleting it deletes them",
            counted(only_here, "memory")
        );
        let remedy = "keep a copy with `rutter export > memories.jsonl`, or use `rutter share ID` and `rutter sync`";
        checks.push(Check::note("Backup", finding, remedy));
    }
    if let shared @ 1.. = count(Store::Team) {
        let finding = format!(
            "{} for the team, which a remote has only once you sync",
            counted(shared, "memory")
        );
        checks.push(Check::note("Team", finding, "run `rutter sync`"));
    }
    if let proposals @ 1.. = engine.proposals()?.len() {
        checks.push(Check::note(
            "Rules",
            format!("{} not accepted", counted(proposals, "proposal")),
            "run `rutter review`",
        ));
    }
    Ok(checks)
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
