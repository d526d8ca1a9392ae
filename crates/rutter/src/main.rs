//! The `rutter` binary: its commands and its hook entrance.

mod background;
mod binary;
mod cli;
mod commands;
mod dashed_text;
mod error;
mod hook;
mod host_files;
mod host_names;
mod line_limit;
mod logs;
mod mcp;
mod mistakes;
mod outdated_hooks;
mod output;
mod system;
mod ui;

use std::process::ExitCode;

fn main() -> ExitCode {
    logs::start_debug_log();
    // A hook is answered before the command line is parsed: that is faster, and no mistake in its
    // arguments can end in a status that blocks the agent.
    let arguments: Vec<_> = std::env::args_os().collect();
    if let [_, command, rest @ ..] = arguments.as_slice()
        && command == "hook"
        && !rest.first().is_some_and(|flag| flag == "--help" || flag == "-h")
    {
        let words: Vec<_> = rest.iter().map(|word| word.to_string_lossy()).collect();
        hook::run(&words.iter().map(AsRef::as_ref).collect::<Vec<_>>());
        return ExitCode::SUCCESS;
    }
    let cli: cli::Cli = dashed_text::parse(&arguments)
        .unwrap_or_else(|error| mistakes::with_tip(error, &arguments).exit());
    // A copy that cannot be replaced still works, and `doctor` reports it.
    let _ = binary::refresh_copy();
    match cli.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report(),
    }
}
