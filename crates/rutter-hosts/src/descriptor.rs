//! The fixed facts about a host.

use rutter_core::Profile;
use rutter_core::event::Capabilities;

use crate::ForeignHooks;

/// All that is known about a host without looking at a machine.
#[derive(Debug)]
pub struct Descriptor {
    /// What it is called, and the defaults of its settings.
    pub profile: Profile,
    /// What it lets a hook do.
    pub capabilities: Capabilities,
    /// The name of its program on `PATH`.
    pub program: &'static str,
    /// The command that reopens a session, without the session's id.
    pub resume_command: Option<&'static str>,
    /// The variable in which a hook has the folder that the session started in.
    pub start_dir_variable: Option<&'static str>,
    /// The variable in which the agent's shell has the session's id.
    pub session_variable: Option<&'static str>,
    /// The variables that it sets in its agent's shell. Without them, its agent counts as a person
    /// and can make rules bind.
    pub shell_variables: &'static [&'static str],
    /// The variables that it sets both in its agent's shell and in a person's terminal in an IDE.
    /// They stand for an agent only where a command has no terminal.
    pub ide_variables: &'static [&'static str],
    /// Whether it asks the user before a call of `keep`, because `init` cannot allow that in advance.
    pub asks_before_tools: bool,
    /// The hooks of another host that it runs too.
    pub foreign_hooks: Option<ForeignHooks>,
    /// What a hook with nothing to say must print, if it cannot stay silent.
    pub empty_reply: Option<&'static str>,
}

impl Descriptor {
    /// A host with no quirks and no variables, whose program has the name of its id.
    pub(crate) const fn usual(name: &'static str, title: &'static str) -> Self {
        let profile = Profile::new(name, title);
        Self {
            profile,
            capabilities: Capabilities::usual(profile.id),
            program: name,
            resume_command: None,
            start_dir_variable: None,
            session_variable: None,
            shell_variables: &[],
            ide_variables: &[],
            asks_before_tools: false,
            foreign_hooks: None,
            empty_reply: None,
        }
    }
}
