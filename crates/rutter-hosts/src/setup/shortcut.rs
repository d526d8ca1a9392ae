//! Slash commands and skills. They only ask the model to call a tool, so nothing that a user types
//! after one passes through a shell.

/// A file without this line was written or changed by the user, and is left alone.
pub(crate) const MARK: &str =
    "(Written by `rutter init`. Remove this line to keep changes of your own.)";

/// One slash command, or in Codex one skill.
pub(crate) struct Shortcut {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    request: &'static str,
}

impl Shortcut {
    pub(crate) const ALL: [Self; 3] = [
        Self {
            name: "remember",
            description: "Keep a decision, gotcha or fact in Rutter's memory",
            request: "Call the `remember` tool of the `rutter` MCP server, with a one-line title, the \
                reason as the body, and the kind that fits. Keep this, or if it is empty, the main \
                decision of this conversation:",
        },
        Self {
            name: "recall",
            description: "Search Rutter's memory of this project",
            request: "Call the `recall` tool of the `rutter` MCP server, and tell the user what it finds \
                about this:",
        },
        Self {
            name: "rules",
            description: "Load Rutter's standing rules again",
            request: "Call the `rules` tool of the `rutter` MCP server, and follow what it returns from \
                now on, in place of its earlier rules. Pass on any scopes named here:",
        },
    ];

    /// The text of the prompt. `arguments` is the host's placeholder for what the user typed.
    pub(crate) fn prompt(&self, arguments: &str) -> String {
        format!("{} {arguments}\n\n{MARK}", self.request)
    }
}
