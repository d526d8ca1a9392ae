use std::path::PathBuf;
use std::{fs, io};

use crate::error::{Error, Result};

/// Print the manual page, or write one for each command
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Where to write them all, such as ~/.local/share/man/man1
    folder: Option<PathBuf>,
}

pub(crate) fn run(args: &Args, cli: clap::Command) -> Result {
    let Some(folder) = &args.folder else {
        return Ok(clap_mangen::Man::new(cli).render(&mut io::stdout())?);
    };
    let written = fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(cli, folder));
    written.map_err(Error::io(format!("write to {}", folder.display())))
}
