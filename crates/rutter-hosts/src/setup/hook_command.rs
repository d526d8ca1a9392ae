//! The command line by which a host runs Rutter.

use std::path::Path;

use rutter_core::HostId;

use crate::Error;

/// Builds and recognises command lines of the form `PROGRAM hook HOST [--page N] || true`.
#[derive(Debug, Clone)]
pub(super) struct HookCommand {
    pub(super) program: String,
    host: HostId,
}

impl HookCommand {
    /// The command that runs the binary at `program`, an absolute path, for `host`.
    pub(super) fn new(program: &Path, host: HostId) -> Result<Self, Error> {
        let text = program.to_str().ok_or_else(|| Error::Program(program.to_owned()))?;
        Ok(Self { program: text.to_owned(), host })
    }

    /// The line for a shell. `|| true` keeps the host from reporting an error if the binary is deleted.
    /// Page 0 is the main hook. Later pages only inject the rules that did not fit in it.
    pub(super) fn line(&self, page: usize) -> String {
        let program = shlex::try_quote(&self.program).expect("a path has no NUL");
        let page = if page == 0 { String::new() } else { format!(" --page {page}") };
        format!("{program} hook {}{page} || true", self.host)
    }

    /// The page that `line` runs, or `None` if it is not Rutter's hook for this host. A line that
    /// does anything more, such as piping the output, was written by the user and does not count.
    pub(super) fn page_of(&self, line: &str) -> Option<usize> {
        let words = shlex::split(line)?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let (program, host, page) = match *words.strip_suffix(&["||", "true"]).unwrap_or(&words) {
            [program, "hook", host] => (program, host, 0),
            [program, "hook", host, "--page", page] => (program, host, page.parse().ok()?),
            _ => return None,
        };
        (host == self.host.as_str() && self.is_program(program)).then_some(page)
    }

    /// Whether `program` is this binary, or one named `rutter` in any folder.
    pub(super) fn is_program(&self, program: &str) -> bool {
        program == self.program
            || Path::new(program).file_stem().is_some_and(|stem| stem == "rutter")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_runs_nothing_but_rutter_is_recognised() {
        let command = HookCommand::new(Path::new("/my tools/it's/rt"), HostId::Claude).unwrap();
        for (line, page) in [
            (command.line(3).as_str(), Some(3)),
            ("/old/bin/rutter hook claude || true", Some(0)),
            ("rutter hook claude", Some(0)),
            ("rutter hook codex", None),
            ("rutter hook claude | tee log", None),
            ("not-rutter hook claude", None),
        ] {
            assert_eq!(command.page_of(line), page, "{line}");
        }
    }
}
