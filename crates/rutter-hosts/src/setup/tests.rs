use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::System;

const BINARY: &str = "/opt/my tools/rutter";

struct Machine {
    home: TempDir,
    system: System,
}

impl Machine {
    fn new(system: System) -> Self {
        Self { home: TempDir::new().unwrap(), system }
    }

    fn user(&self) -> User<'static> {
        User { home: self.home.path().to_owned(), variable: &|_| None, system: self.system }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Returns whether there was anything to change.
    fn run(&self, setup: &Setup, binary: &str, direction: Direction) -> bool {
        let user = self.user();
        let binary = Program::new(binary.as_ref(), &user).unwrap();
        let edits = match direction {
            Direction::Install => setup.installing(&binary).unwrap(),
            Direction::Uninstall => setup.uninstalling(&binary).unwrap(),
        };
        let is_change = !edits.is_empty();
        apply(edits, direction, &self.path("ledger.json")).unwrap();
        is_change
    }

    /// A setup with `hooks`, and with its server in a file of another shape than most hosts have.
    fn setup(&self, hooks: Hooks) -> Setup {
        let file = JsonFile {
            path: self.path("servers.jsonc"),
            syntax: Syntax::CommentsAndTrailingCommas,
        };
        let extras = vec![("type", json!("local"))];
        Setup {
            host: HostId::new("tool"),
            hooks,
            allow_list: None,
            registry: Registry::Json { file, section: "mcp", command: Command::List, extras },
            own_files: Vec::new(),
            next_step: None,
        }
    }

    fn flat_setup(&self, name: &str) -> Setup {
        let hooks = vec![Hook { matcher: Some("Shell"), ..Hook::new("after", 5) }];
        self.setup(Hooks::Listed(HookFile {
            layout: Layout::Flat,
            version: Some(1),
            lines: vec![("bash", Shell::Posix), ("powershell", Shell::PowerShell)],
            timeout_field: "timeoutSec",
            passes_event: true,
            ..HookFile::new(JsonFile::strict(self.path(name)), Shell::Posix, hooks)
        }))
    }
}

fn read(path: &Path) -> Value {
    crate::settings::read_or_default(path)
}

#[test]
fn a_file_of_flat_hooks_is_made_and_removed_with_its_folders() {
    let machine = Machine::new(System::Unix);
    let setup = machine.flat_setup("tool/hooks/own.json");
    assert!(machine.run(&setup, BINARY, Direction::Install));
    let handler = json!({
        "type": "command",
        "bash": "'/opt/my tools/rutter' hook tool --event after || true",
        "powershell": "& '/opt/my tools/rutter' hook tool --event after; exit 0",
        "timeoutSec": 5,
        "matcher": "Shell",
    });
    assert_eq!(read(setup.hooks_path()), json!({ "version": 1, "hooks": { "after": [handler] } }));
    assert!(!machine.run(&setup, BINARY, Direction::Install));
    machine.run(&setup, BINARY, Direction::Uninstall);
    assert!(!machine.path("tool").exists() && !machine.path("servers.jsonc").exists());
}

#[test]
fn shared_files_of_each_syntax_come_back_byte_for_byte() {
    let machine = Machine::new(System::Unix);
    let setup = machine.flat_setup("hooks.json");
    let files = [
        ("hooks.json", r#"{"version":1,"hooks":{"after":[{"bash":"rutter list"}],"end":[]}}"#),
        ("servers.jsonc", "{\r\n  \"mcp\": {\"mine\": [1,], /* end */},\r\n}"),
    ];
    for (name, text) in files {
        fs::write(machine.path(name), text).unwrap();
    }
    machine.run(&setup, BINARY, Direction::Install);
    assert_eq!(
        read(&machine.path("servers.jsonc"))["mcp"]["rutter"],
        json!({ "type": "local", "command": [BINARY, "mcp"] })
    );
    machine.run(&setup, BINARY, Direction::Uninstall);
    for (name, text) in files {
        assert_eq!(fs::read_to_string(machine.path(name)).unwrap(), text);
    }
}

#[test]
fn a_script_names_the_binary_and_follows_it() {
    const TEXT: &str = "// (Written by `rutter init`. Remove this line to keep changes of your own.)\n\
        const PROGRAM = \"rutter\";\n";
    let machine = Machine::new(System::Windows);
    let script = Script {
        path: machine.path("shim.js"),
        text: TEXT,
        before_program: "PROGRAM = ",
        companion: None,
    };
    let setup = machine.setup(Hooks::Script(script));
    for binary in [BINARY, r#"C:\"odd"\rutter.exe"#] {
        assert!(machine.run(&setup, binary, Direction::Install));
        assert_eq!(setup.installed_program(&machine.user()).unwrap(), binary);
    }
    machine.run(&setup, BINARY, Direction::Uninstall);
    assert!(!machine.path("shim.js").exists());
}

#[test]
fn on_windows_each_host_gets_lines_for_its_shell_in_place_of_those_for_sh() {
    let binary = r"C:\Users\ada\rutter.exe";
    for (host, field, line) in [
        ("claude", "command", "C:/Users/ada/rutter.exe hook claude; exit 0"),
        ("codex", "commandWindows", r"& 'C:\Users\ada\rutter.exe' hook codex; exit 0"),
        ("gemini", "command", r"& 'C:\Users\ada\rutter.exe' hook gemini; exit 0"),
    ] {
        let host = crate::host(HostId::new(host)).unwrap();
        let mut machine = Machine::new(System::Unix);
        machine.run(&host.setup(&machine.user()), binary, Direction::Install);
        machine.system = System::Windows;
        let setup = host.setup(&machine.user());
        machine.run(&setup, binary, Direction::Install);
        let groups = read(setup.hooks_path())["hooks"]["SessionEnd"].take();
        assert_eq!(groups[0]["hooks"][0][field], line);
        assert!(groups[1].is_null() && !machine.run(&setup, binary, Direction::Install));
    }
}
