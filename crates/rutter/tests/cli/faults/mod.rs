//! Whatever goes wrong, the agent goes on and no memory is lost.

mod damage;
mod input;
// These kill a process group, which Windows does not have.
#[cfg(unix)]
mod kills;
mod machine;
mod peers;
mod text;
