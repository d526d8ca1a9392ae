//! Processes that outlive the hook that starts them.

use std::io;
use std::process::{Command, Stdio};

/// Starts `command` so that the host neither waits for it nor ends it with the hook.
pub(crate) fn start(command: &mut Command) -> io::Result<()> {
    detach(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()))
}

#[cfg(unix)]
fn detach(command: &mut Command) -> io::Result<()> {
    std::os::unix::process::CommandExt::process_group(command, 0).spawn().map(drop)
}

#[cfg(windows)]
fn detach(command: &mut Command) -> io::Result<()> {
    use std::os::windows::io::AsRawHandle;
    use std::os::windows::process::CommandExt;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    use windows_sys::Win32::System::Threading::{
        CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
    };

    // A child inherits the hook's pipes besides its own streams, and the host waits until they close.
    let pipes =
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    for pipe in pipes {
        // SAFETY: The call touches no memory of this process, and fails if the handle is not valid.
        #[expect(unsafe_code, reason = "the standard library has no stable way to do this")]
        unsafe {
            SetHandleInformation(pipe, HANDLE_FLAG_INHERIT, 0);
        }
    }
    // With a hidden console, the git that it starts opens no window either.
    let flags = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;
    let outside_job = command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn();
    // The host's job may not let a process leave it.
    outside_job.or_else(|_| command.creation_flags(flags).spawn()).map(drop)
}

/// Ends this process and those that it started, if it leads a group of its own, as after [`start`].
#[cfg(unix)]
pub(crate) fn end_with_children() {
    use rustix::process::{Signal, getpgrp, getpid, kill_current_process_group};

    if getpgrp() == getpid() {
        let _ = kill_current_process_group(Signal::TERM);
    }
}

/// Ends this process and those that it started.
#[cfg(windows)]
pub(crate) fn end_with_children() {
    let id = std::process::id().to_string();
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id]).output();
}
