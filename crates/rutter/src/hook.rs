//! The hook entrance. Whatever happens here, the process exits 0 within its deadline and prints
//! nothing or one valid reply.

use std::io::{self, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rutter_core::event::Reply;
use rutter_core::redact::Redactor;
use rutter_core::{HostId, Origin, text};
use rutter_engine::{Caller, Chore, Handled, Log, Project};
use rutter_hosts::{Neutral, Protocol};

use crate::error::{Error, Result};
use crate::system;

/// Hosts are told to wait five seconds.
const DEADLINE: Duration = Duration::from_millis(4500);
const MAX_INPUT_BYTES: u64 = 8 << 20;
const TRANSCRIPT_TAIL_BYTES: u64 = 4 << 20;
const MAX_LOG_BYTES: u64 = 256 << 10;

/// Answers the hook whose command line has `arguments` after `rutter hook`.
pub(crate) fn run(arguments: &[&str]) {
    panic::set_hook(Box::new(|panic| log(&panic.to_string())));
    // A limit on the size of files is then an error like a full disk, and not the end of the process.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    let _ = std::thread::Builder::new().spawn(|| {
        std::thread::sleep(DEADLINE);
        // Holding the lock keeps a reply from being cut in half.
        let _stdout = io::stdout().lock();
        log("gave up at the deadline");
        std::process::exit(0);
    });
    if let Ok(Err(error)) = panic::catch_unwind(|| answer(arguments)) {
        log(&error.message());
    }
}

fn answer(arguments: &[&str]) -> Result {
    let input = read_input()?;
    let name = arguments.first().copied().unwrap_or_default();
    let page = arguments.iter().skip_while(|word| **word != "--page").nth(1);
    let page = page.map_or(0, |page| page.parse().unwrap_or(usize::MAX));
    let id: HostId = name.parse().map_err(|_| Error::UnknownHost(name.to_owned()))?;
    if arguments.contains(&"--plugin") && system::is_set_up(id)? {
        return Ok(());
    }
    let host: &dyn Protocol = rutter_hosts::host(id).map_or(&Neutral, |host| host);
    let Some(mut request) = host.parse(&String::from_utf8_lossy(&input))? else {
        return Ok(());
    };
    if !request.event.is_plausible() {
        return Err(Error::Usage("the event's paths are too long or too many"));
    }
    if !request.event.cwd.is_absolute() {
        request.event.cwd = system::cwd()?.join(&request.event.cwd);
    }
    let project = project(id, &request.event.cwd, &system::dirs()?.data);
    let (engine, warnings) = system::engine_for(project, Caller::Hook, Origin::Agent)?;
    let transcript = || {
        let path = request.event.transcript.as_deref();
        path.and_then(|path| host.read_transcript(path, TRANSCRIPT_TAIL_BYTES).ok())
            .unwrap_or_default()
    };
    let handle = || match page {
        0 => engine.on(&request.event, host.capabilities(), &transcript),
        page => engine.page(&request.event, host.capabilities(), page),
    };
    // The likeliest cause of a panic is damage deep in the index.
    let Handled { reply, errors, chores } = panic::catch_unwind(AssertUnwindSafe(handle))
        .unwrap_or_else(|_| Handled { chores: [Chore::Reindex].into(), ..Handled::default() });
    if reply != Reply::default() {
        writeln!(io::stdout().lock(), "{}", host.answer(&request, &reply))?;
    }

    let errors = errors.into_iter().map(|error| Error::from(error).message());
    warnings.into_iter().filter(|_| page == 0).chain(errors).for_each(|message| log(&message));
    chores.into_iter().try_for_each(|chore| start_detached(chore, engine.project().root()))
}

fn read_input() -> Result<Vec<u8>> {
    let (mut stdin, mut input) = (io::stdin().lock(), Vec::new());
    (&mut stdin)
        .take(MAX_INPUT_BYTES)
        .read_to_end(&mut input)
        .map_err(Error::io("read the input"))?;
    // The rest is read and dropped, so that the host meets no broken pipe.
    match io::copy(&mut stdin, &mut io::sink()) {
        Ok(1..) => Err(Error::TooLarge { name: "the input".into(), limit: MAX_INPUT_BYTES }),
        _ => Ok(input),
    }
}

/// The project of the conversation. An agent that changes into another repository takes its
/// memories along, while one that enters a worktree gets that worktree's root.
fn project(id: HostId, cwd: &Path, data_dir: &Path) -> Project {
    let here = Project::discover(cwd, data_dir);
    // Gemini CLI sets this too. Any other host has only inherited it from an agent that started it.
    let is_set_by_host = matches!(id, HostId::Claude | HostId::Gemini);
    let started_in = system::variable("CLAUDE_PROJECT_DIR")
        .filter(|dir| is_set_by_host && Path::new(dir) != cwd);
    let started_in = started_in.map(|dir| Project::discover(dir.as_ref(), data_dir));
    started_in.filter(|project| !project.shares_memories_with(&here)).unwrap_or(here)
}

/// Starts the command that does `chore`. It outlives the hook, and ends when the work is done.
fn start_detached(chore: Chore, root: &Path) -> Result {
    let (name, options): (_, &[&str]) = match chore {
        Chore::Reindex => ("reindex", &[]),
        Chore::Tidy => ("tidy", &[]),
        Chore::Sync(store) => ("sync", &["--unattended", "--store", store.as_str()]),
    };
    let mut command = Command::new(system::program()?);
    command.arg(name).args(options).current_dir(root);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn().map(drop).map_err(Error::io(format!("start `rutter {name}`")))
}

pub(crate) fn log(message: &str) {
    let Ok(dirs) = system::dirs() else { return };
    let redactor = Redactor::default();
    let message = redactor.text(message);
    let line =
        serde_json::json!({ "at": jiff::Timestamp::now(), "message": text::clip(&message, 1000) });
    let _ = Log::new(dirs.data.join("hook.log"), MAX_LOG_BYTES).append(&redactor.json(&line));
}
