//! The hook entrance. Whatever happens here, the process exits 0 within its deadline, and prints
//! either nothing or one reply.

use std::io::{self, Read, Write};
use std::panic;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use rutter_core::HostId;
use rutter_core::event::{Moment, Reply, Transcript};
use rutter_core::session::TranscriptState;
use rutter_engine::{Hook, HookInput, Job, Task, answer_attempt};
use rutter_hosts::transcript::Range;
use rutter_hosts::{Caller, Protocol, Request};
use tracing::debug;

use crate::error::{Error, Result};
use crate::host_files::Finder;
use crate::{background, host_names, logs, outdated_hooks, system};

/// Hosts are told to wait five seconds.
const DEADLINE: Duration = Duration::from_millis(4500);
const MAX_INPUT_BYTES: u64 = 8 << 20;

/// The most of a transcript that one hook reads.
const MAX_TRANSCRIPT_BYTES: u64 = 4 << 20;

/// What the host must still be sent, however this hook ends. Whoever prints takes it out.
static EMPTY_REPLY: Mutex<Option<&str>> = Mutex::new(None);

/// Answers the hook whose command line has `arguments` after `rutter hook`.
pub(crate) fn run(arguments: &[&str]) {
    panic::set_hook(Box::new(|panic| logs::error(&panic.to_string())));
    // With this signal handled, a limit on file size is an error like a full disk, and not a crash.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    let _ = std::thread::Builder::new().spawn(|| {
        std::thread::sleep(DEADLINE);
        // This does not wait for a reply that is being written: the host may have stopped reading.
        print_empty_reply();
        logs::error("gave up at the deadline");
        std::process::exit(0);
    });
    if let Ok(Err(error)) = panic::catch_unwind(|| answer(arguments)) {
        logs::error(&error.message());
    }
    print_empty_reply();
}

/// The command line of a hook. Unknown words are ignored, so that a newer release's hook line works.
struct Arguments {
    host: HostId,
    page: usize,
    is_plugin: bool,
}

impl Arguments {
    fn parse(words: &[&str]) -> Result<Self> {
        let name = words.first().copied().unwrap_or_default();
        let page = words.iter().skip_while(|word| **word != "--page").nth(1);
        Ok(Self {
            host: host_names::parse(name).map_err(|_| Error::UnknownHost(name.to_owned()))?,
            // A page that cannot be read must not pass for page 0, which would repeat the start.
            page: page.map_or(0, |page| page.parse().unwrap_or(usize::MAX)),
            is_plugin: words.contains(&"--plugin"),
        })
    }
}

fn answer(arguments: &[&str]) -> Result {
    let mut input = Vec::new();
    let read = read_input(&mut input);
    let input = String::from_utf8_lossy(&input);
    let input = input.trim_start_matches('\u{feff}');
    let Arguments { host: named, page, is_plugin } = Arguments::parse(arguments)?;
    let user = system::user()?;
    let caller = Caller::identify(named, input, &user);
    let host = caller.host;
    let protocol = rutter_hosts::protocol(host);
    swap_empty_reply(protocol.descriptor().empty_reply);
    // Even input that cannot be used shows who is waiting for a reply.
    read?;
    if caller.is_answered_elsewhere(is_plugin, &user) {
        debug!(%host, "silent, because the hooks that `init` installed answer");
        return Ok(());
    }
    let Some(Request { event_name, mut event }) = protocol.parse_for(&user, input)? else {
        debug!(%host, "silent, because Rutter has no use for this event or tool");
        return Ok(());
    };
    debug!(%host, event_name, page, session = %event.session, agent = event.agent, "hook");
    if !event.is_within_limits() {
        return Err(Error::Usage("the event's paths are too long or too many"));
    }
    if !event.cwd.is_absolute() {
        event.cwd = system::cwd()?.join(&event.cwd);
    }
    event.started_in = reported_start_dir(protocol);

    let files = &Finder(host);
    let host = rutter_hosts::capabilities(host);
    if let Moment::Attempt(action) = &event.moment {
        let reply = answer_attempt(&event, action, host.id, &system::environment()?)?;
        print(&reply, protocol, &event_name);
        return Ok(());
    }
    let is_start = matches!(event.moment, Moment::Start(_)) && event.agent.is_none() && page == 0;
    let input = HookInput { event, host, page, read_transcript: &read_transcript, files };
    let mut hook = Hook::new(input, system::environment()?);
    let mut reply = hook.reply();
    if is_start && let Some(line) = outdated_hooks::notice(host.id) {
        reply.add_notice(&line);
    }
    debug!(bytes = reply.context.as_ref().map_or(0, String::len), notice = reply.notice, "reply");
    print(&reply, protocol, &event_name);

    let report = hook.finish();
    for warning in &report.warnings {
        logs::error(warning);
    }
    for error in report.errors {
        logs::error(&Error::from(error).message());
    }
    report.jobs.iter().try_for_each(start_in_background)
}

fn print(reply: &Reply, protocol: &dyn Protocol, event_name: &str) {
    if *reply == Reply::default() {
        return print_empty_reply();
    }
    let answer = protocol.answer(event_name, reply);
    // If the watchdog has just replied, a second reply would make broken JSON of the first.
    if swap_empty_reply(None) == protocol.descriptor().empty_reply {
        print_line(&answer);
    }
}

fn print_empty_reply() {
    if let Some(reply) = swap_empty_reply(None) {
        print_line(reply);
    }
}

fn swap_empty_reply(new: Option<&'static str>) -> Option<&'static str> {
    std::mem::replace(&mut *EMPTY_REPLY.lock().ok()?, new)
}

fn print_line(line: &str) {
    if let Err(error) = writeln!(io::stdout(), "{line}") {
        logs::error(&Error::from(error).message());
    }
}

fn read_input(input: &mut Vec<u8>) -> Result {
    let mut stdin = io::stdin().lock();
    let read = (&mut stdin).take(MAX_INPUT_BYTES).read_to_end(input);
    read.map_err(Error::io("read the input"))?;
    // The rest is read and dropped, so that the host does not meet a broken pipe.
    match io::copy(&mut stdin, &mut io::sink()) {
        Ok(1..) => Err(Error::TooLarge { name: "the input".into(), limit: MAX_INPUT_BYTES }),
        _ => Ok(()),
    }
}

/// The folder that the session started in, if the host passes it in a variable.
fn reported_start_dir(protocol: &dyn Protocol) -> Option<PathBuf> {
    system::variable(protocol.descriptor().start_dir_variable?).map(PathBuf::from)
}

/// A transcript only adds to what hooks report, so one that cannot be read is not an error.
pub(crate) fn read_transcript(state: &TranscriptState) -> Option<Transcript> {
    let range = Range { from: state.copied_to, max_bytes: MAX_TRANSCRIPT_BYTES };
    let read = rutter_hosts::protocol(state.host).read_transcript(state.path.as_ref(), range);
    read.inspect_err(|error| debug!(%error, "no transcript")).ok()
}

/// Starts the command that does `job`. It outlives the hook, and ends when its work is done.
fn start_in_background(job: &Job) -> Result {
    debug!(?job, "starting");
    let arguments: &[&str] = match &job.task {
        Task::Reindex => &["reindex"],
        Task::UpdateHistory => &["history", "--update"],
        Task::Tidy => &["tidy"],
        Task::Sync(store) => &["sync", "--unattended", "--store", store.as_str()],
        Task::FollowClaudeMemory => &["import", "--from", "claude-memory", "--unattended"],
        Task::Purge(id) => &["forget", "--purge", "--unattended", id.as_str()],
    };
    let mut command = Command::new(system::program()?);
    command.args(arguments).current_dir(&job.root);
    background::start(&mut command).map_err(Error::io(format!("start `rutter {}`", arguments[0])))
}
