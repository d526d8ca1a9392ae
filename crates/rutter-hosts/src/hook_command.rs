//! The command line by which a host runs Rutter.

use std::path::Path;

use crate::Error;

/// `PROGRAM hook HOST || true`.
#[derive(Debug, Clone)]
pub struct HookCommand {
    program: String,
    host: &'static str,
}

impl HookCommand {
    /// The command that runs the binary at `program`, an absolute path, for `host`.
    pub fn new(program: &Path, host: &'static str) -> Result<Self, Error> {
        let text = program.to_str().ok_or_else(|| Error::Program(program.to_owned()))?;
        Ok(Self { program: text.to_owned(), host })
    }

    /// The line for a shell. With `|| true`, a binary that has gone cannot disturb the agent.
    pub(crate) fn line(&self) -> String {
        let program = shlex::try_quote(&self.program).expect("a path has no NUL");
        format!("{program} hook {} || true", self.host)
    }

    /// Whether `line` is this command, for this binary or for a `rutter` elsewhere. A line that
    /// does anything more is the user's own.
    pub(crate) fn is_written_as(&self, line: &str) -> bool {
        let words = shlex::split(line).unwrap_or_default();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let ([program, "hook", host] | [program, "hook", host, "||", "true"]) = words[..] else {
            return false;
        };
        let is_rutter = Path::new(program).file_stem().is_some_and(|stem| stem == "rutter");
        host == self.host && (is_rutter || program == self.program)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_runs_rutter_and_nothing_else_is_ours() {
        let command = HookCommand::new(Path::new("/my tools/it's/rt"), "claude").unwrap();
        for (line, ours) in [
            (command.line().as_str(), true),
            ("/old/bin/rutter hook claude || true", true),
            ("rutter hook claude", true),
            ("rutter hook codex", false),
            ("rutter hook claude | tee log", false),
            ("not-rutter hook claude", false),
        ] {
            assert_eq!(command.is_written_as(line), ours, "{line}");
        }
    }
}
