use std::cell::Cell;

use serde_json::{Value, json};

use super::Sandbox;

/// A session in Claude Code, as its hooks see it.
pub(crate) struct Session {
    sandbox: Sandbox,
    id: String,
    agent: Option<String>,
    calls: Cell<u32>,
}

/// What a hook answered. Both are empty for silence.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Reply {
    pub(crate) context: String,
    pub(crate) notice: String,
}

impl Reply {
    /// The titles of the injected memories, in order.
    pub(crate) fn titles(&self) -> Vec<&str> {
        let headings = self.context.lines().filter(|line| line.starts_with('['));
        headings.map(|line| line.split_once(": ").unwrap().1).collect()
    }

    pub(crate) fn is_silent(&self) -> bool {
        *self == Self::default()
    }
}

impl Sandbox {
    pub(crate) fn session(&self, id: &str) -> Session {
        Session { sandbox: self.clone(), id: id.to_owned(), agent: None, calls: Cell::new(0) }
    }
}

impl Session {
    pub(crate) fn subagent(&self, id: &str) -> Self {
        let calls = Cell::new(1000);
        Self { agent: Some(id.to_owned()), calls, ..self.sandbox.session(&self.id) }
    }

    /// Calls the hook, and checks that it prints nothing or one reply that the host accepts.
    #[track_caller]
    pub(crate) fn hook(&self, event: &str, payload: Value) -> Reply {
        self.hook_as(&["hook", "claude"], event, payload)
    }

    /// What each of the five hooks of a start gives the model.
    pub(crate) fn pages(&self, source: &str) -> Vec<String> {
        let page = |page| {
            self.hook_as(
                &["hook", "claude", "--page", page],
                "SessionStart",
                json!({ "source": source }),
            )
        };
        ["0", "1", "2", "3", "4"].map(|number| page(number).context).into()
    }

    #[track_caller]
    pub(crate) fn hook_as(&self, command: &[&str], event: &str, mut payload: Value) -> Reply {
        payload["hook_event_name"] = json!(event);
        payload["session_id"] = json!(self.id);
        payload["agent_id"] = json!(self.agent);
        payload["cwd"] = json!(self.sandbox.cwd);
        let outcome = self.sandbox.rutter_on(command, payload.to_string());
        assert_eq!(outcome.stderr, "");
        let output = outcome.ok();
        if output.is_empty() {
            return Reply::default();
        }
        let output: Value = serde_json::from_str(&output).unwrap();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let context = text(&output["hookSpecificOutput"]["additionalContext"]);
        assert!(context.is_empty() || output["hookSpecificOutput"]["hookEventName"] == event);
        assert!(context.len() <= 10_000);
        Reply { context, notice: text(&output["systemMessage"]) }
    }

    pub(crate) fn start(&self) -> Reply {
        let event = if self.agent.is_some() { "SubagentStart" } else { "SessionStart" };
        self.hook(event, json!({ "source": "startup" }))
    }

    pub(crate) fn prompt(&self, prompt: &str) -> Reply {
        self.hook("UserPromptSubmit", json!({ "prompt": prompt }))
    }

    pub(crate) fn tool(&self, name: &str, input: &Value, result: Result<Value, &str>) -> Reply {
        let id = format!("call_{}", self.calls.replace(self.calls.get() + 1));
        let mut payload = json!({ "tool_name": name, "tool_input": input, "tool_use_id": id });
        let (event, field, value) = match result {
            Ok(response) => ("PostToolUse", "tool_response", response),
            Err(error) => ("PostToolUseFailure", "error", json!(error)),
        };
        payload[field] = value;
        self.hook(event, payload)
    }

    pub(crate) fn passes(&self, command: &str, output: &str) -> Reply {
        self.tool("Bash", &json!({ "command": command }), Ok(json!({ "stdout": output })))
    }

    pub(crate) fn fails(&self, command: &str, output: &str) -> Reply {
        self.tool("Bash", &json!({ "command": command }), Err(&format!("Exit code 1\n{output}")))
    }

    pub(crate) fn reads(&self, path: &str, content: &str) -> Reply {
        let input = json!({ "file_path": self.sandbox.cwd.join(path) });
        self.tool("Read", &input, Ok(json!({ "file": { "content": content } })))
    }

    pub(crate) fn edits(&self, path: &str, new: &str) -> Reply {
        let path = self.sandbox.cwd.join(path);
        let input = json!({ "file_path": path, "old_string": "", "new_string": new });
        self.tool("Edit", &input, Ok(json!({})))
    }

    /// A failure and its fix: "`./build.sh` needs `SDK_ROOT=/opt/sdk`".
    pub(crate) fn finds_a_fix(&self) {
        self.fails("./build.sh", "error: SDK_ROOT is not set");
        self.passes("SDK_ROOT=/opt/sdk ./build.sh", "built");
    }

    pub(crate) fn stop(&self) -> Reply {
        self.hook("Stop", json!({ "last_assistant_message": "Done." }))
    }

    pub(crate) fn end(&self) -> Reply {
        self.hook("SessionEnd", json!({ "reason": "other" }))
    }
}
