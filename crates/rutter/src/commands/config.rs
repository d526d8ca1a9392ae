use std::io::Write;

use rutter_core::text::printable;

use crate::error::Result;
use crate::output::{self, DIM};
use crate::system;

/// Show each effective setting, where it comes from, and what was wrong
///
/// To change one, write a line such as `history.enabled: false` into ~/.config/rutter/config.yaml
/// (or under `XDG_CONFIG_HOME`) for all your projects, or into .rutter/config.yaml for this one.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the values as JSON, beside "sources" and "warnings"
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let config = system::config()?;
    if args.json {
        return Ok(output::json(&config)?);
    }
    let mut out = output::stdout();
    let key_width = config.entries().map(|(key, ..)| key.len()).max().unwrap_or(0);
    for (key, value, source) in config.entries() {
        let value = if value.is_null() { "unset".to_owned() } else { value.to_string() };
        writeln!(
            out,
            "{key:key_width$}  {:8}  {DIM}{}{DIM:#}",
            printable(&value),
            printable(source)
        )?;
    }
    out.flush()?;
    let file = system::dirs()?.config_file();
    output::note(&format!("to change a setting, write `KEY: VALUE` into {}", file.display()));
    for warning in &config.warnings {
        output::warn(warning);
    }
    Ok(())
}
