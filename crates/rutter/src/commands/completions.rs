use std::io::{self, Write};

use clap_complete::Shell;

use crate::error::Result;

/// Print the script by which a shell completes Rutter's commands and options
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The shell
    shell: Shell,
}

pub(crate) fn run(args: &Args, mut cli: clap::Command) -> Result {
    // The generator panics if its output is closed.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "rutter", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
