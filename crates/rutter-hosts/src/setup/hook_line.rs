//! The command line by which a host runs Rutter: `PROGRAM hook HOST [--event NAME] [--page N]`.

use rutter_core::HostId;

use super::Program;
use super::shell::{self, EXIT_0, OR_TRUE, Shell};

/// What a line tells Rutter.
#[derive(Debug, Clone, Copy)]
pub(super) struct Arguments<'a> {
    pub(super) host: HostId,
    /// The event, for a host whose payloads do not all name it.
    pub(super) event: Option<&'a str>,
    /// Page 0 is the main hook. Later pages only inject the rules that did not fit in it.
    pub(super) page: usize,
}

impl Arguments<'_> {
    /// The line for `shell` that passes these to the program in `call`.
    pub(super) fn line(self, shell: Shell, call: &str) -> String {
        let Self { host, event, page } = self;
        let event = event.map(|event| format!(" --event {event}")).unwrap_or_default();
        let page = if page == 0 { String::new() } else { format!(" --page {page}") };
        shell.never_failing(&format!("{call} hook {host}{event}{page}"))
    }
}

/// A line in a host's settings that runs Rutter's hook.
#[derive(Debug)]
pub(super) struct HookLine<'a> {
    text: &'a str,
    /// All that stands before the arguments.
    pub(super) call: &'a str,
    /// The binary's path or name, without quotes.
    pub(super) program: String,
    pub(super) arguments: Arguments<'a>,
    /// Whether it does nothing else. A line that sets a variable or pipes the output is the user's,
    /// and is never changed or removed.
    pub(super) is_plain: bool,
}

impl<'a> HookLine<'a> {
    /// Reads `text`, if it runs the hook for `host` with `binary` or with one named `rutter`.
    pub(super) fn parse(text: &'a str, host: HostId, binary: &Program<'_>) -> Option<Self> {
        let text = text.trim();
        let (call, rest) = text.rsplit_once(" hook ")?;
        let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
        let (name, rest) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
        let aliases = crate::host(host).map_or(&[][..], |host| host.descriptor().profile.aliases);
        if name != host.to_string() && !aliases.contains(&name) {
            return None;
        }
        let is_rutter = |word: &String| binary.goes_by(word);
        let sole_word = shell::program_in(call.trim_end()).filter(is_rutter);
        let last_word = || shlex::split(call)?.pop().filter(is_rutter);
        // This finds the name in `sh -c 'rutter …'` and `$(which rutter)`.
        let last_name = || {
            let mut names = call.rsplit([' ', '\'', '"', '`', ')']);
            names.find(|name| !name.is_empty()).map(str::to_owned).filter(is_rutter)
        };
        let mut is_plain = sole_word.is_some();
        let program = sole_word.or_else(last_word).or_else(last_name)?;

        let rest = rest.strip_suffix(OR_TRUE).or_else(|| rest.strip_suffix(EXIT_0)).unwrap_or(rest);
        let mut arguments = Arguments { host, event: None, page: 0 };
        let mut words = rest.split([' ', ';', '\'', '"']).filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            match word {
                "--event" => arguments.event = words.next(),
                "--page" => arguments.page = words.next()?.parse().ok()?,
                // A plugin's hook falls silent beside those of `init`, so it stands in for none.
                "--plugin" => return None,
                _ => is_plain = false,
            }
        }
        Some(Self { text, call, program, arguments, is_plain })
    }

    /// Whether the line can stay as it is. One that `init` wrote follows the binary when that moves,
    /// and one that the user wrote stays for as long as it works.
    pub(super) fn can_stay(&self, shell: Shell, binary: &Program<'_>) -> bool {
        let is_as_for =
            |shell: Shell| self.text == self.arguments.line(shell, &shell.call(&self.program));
        if Program::is_absolute(&self.program) && Shell::ALL.into_iter().any(is_as_for) {
            is_as_for(shell) && binary.is_at(&self.program)
        } else {
            shell.reads(self.text) && binary.finds(&self.program)
        }
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;
    use std::process::{Command, Stdio};

    use super::*;
    use crate::{System, User};

    const HOST: HostId = HostId::new("claude");
    const PAGE_3: Arguments<'_> = Arguments { host: HOST, event: Some("Stop"), page: 3 };
    const FOLDERS: [&str; 5] = ["plain", "my tools", "it's \u{2019}so", "$HOME `x` \"&;(", "zoë"];

    fn parse<'a>(line: &'a str, path: &str) -> Option<HookLine<'a>> {
        let user = User { home: "/home/ada".into(), variable: &|_| None, system: System::Unix };
        HookLine::parse(line, HOST, &Program::new(Path::new(path), &user).unwrap())
    }

    #[test]
    fn a_line_is_rutters_own_or_wraps_it_or_is_neither() {
        for (line, page_and_is_plain) in [
            ("/old/bin/rutter hook claude || true", Some((0, true))),
            ("rutter hook claude --page 2", Some((2, true))),
            (r#"& "$env:USERPROFILE\bin\Rutter.EXE" hook claude; exit 0"#, Some((0, true))),
            ("rutter hook claude-code", Some((0, true))),
            ("rutter hook claude | tee log", Some((0, false))),
            ("RUTTER_LOG=debug ~/bin/rutter hook claude --page 1", Some((1, false))),
            ("sh -c 'rutter hook claude --page 4'", Some((4, false))),
            (r#""$(command -v rutter)" hook claude"#, Some((0, false))),
            ("rutter hook claude --plugin", None),
            ("rutter hook claudette", None),
            ("rutter hook codex", None),
            ("not-rutter hook claude", None),
        ] {
            let found = parse(line, "/bin/rt").map(|line| (line.arguments.page, line.is_plain));
            assert_eq!(found, page_and_is_plain, "{line}");
        }
    }

    #[test]
    fn every_line_that_is_written_is_read_back() {
        for shell in Shell::ALL {
            for path in FOLDERS.map(|folder| format!(r"C:\{folder}\rt.exe")) {
                let text = PAGE_3.line(shell, &shell.call(&path));
                let line = parse(&text, &path).expect(&text);
                assert!(line.is_plain && shell.reads(&text), "{text}");
                assert_eq!(line.arguments.line(shell, &shell.call(&line.program)), text);
            }
        }
    }

    /// Checks that a line passes its arguments and input on, and succeeds once the program is gone.
    fn check_in(interpreter: &[&str], shell: Shell) {
        let home = tempfile::tempdir().unwrap();
        let input = home.path().join("input");
        std::fs::write(&input, "{\"text\": \"zoë\"}\n").unwrap();
        for folder in FOLDERS {
            let program = home.path().join(folder).join("rutter");
            std::fs::create_dir(program.parent().unwrap()).unwrap();
            std::fs::write(&program, "#!/bin/sh\necho \"$@\"\ncat\nexit 2\n").unwrap();
            std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
            let line = PAGE_3.line(shell, &shell.call(program.to_str().unwrap()));
            let run = || {
                let mut command = Command::new(interpreter[0]);
                command.args(&interpreter[1..]).arg(&line).env_clear().env("HOME", home.path());
                command.env("PATH", std::env::var_os("PATH").unwrap());
                command.env("POWERSHELL_TELEMETRY_OPTOUT", "1");
                command.stdin(Stdio::from(std::fs::File::open(&input).unwrap()));
                let output = command.output().expect(interpreter[0]);
                assert!(output.status.success(), "{line}: {output:?}");
                String::from_utf8(output.stdout).unwrap()
            };
            assert_eq!(run(), "hook claude --event Stop --page 3\n{\"text\": \"zoë\"}\n", "{line}");
            std::fs::remove_file(program).unwrap();
            assert_eq!(run(), "", "{line}");
        }
    }

    #[test]
    fn lines_run_in_sh_and_bash() {
        check_in(&["sh", "-c"], Shell::Posix);
        check_in(&["bash", "-c"], Shell::GitBash);
    }

    #[test]
    #[ignore = "needs PowerShell; .ci/run provides it"]
    fn lines_run_in_powershell() {
        check_in(&["pwsh", "-NoProfile", "-Command"], Shell::PowerShell);
        check_in(&["pwsh", "-NoProfile", "-Command"], Shell::GitBash);
    }
}
