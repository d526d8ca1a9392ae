//! Which host is running a hook. Some hosts also run the hooks that were installed for another, and
//! send them payloads of their own.

use rutter_core::HostId;

use crate::User;

/// The hooks of another host that a host runs besides its own.
#[derive(Debug, Clone, Copy)]
pub struct ForeignHooks {
    /// The host that they were installed for.
    pub of: HostId,
    /// Whether they include those in the user's settings, and not only a project's and a plugin's.
    pub include_users: bool,
}

/// One run of a hook.
#[derive(Debug, Clone, Copy)]
pub struct Caller {
    /// The host that runs it.
    pub host: HostId,
    /// The host that its command line names.
    named: HostId,
    /// Whether the hooks that `init` installed for the named host run too.
    runs_named_hosts_hooks: bool,
}

impl Caller {
    /// Who has sent `input` to a hook that was installed for the host `named`.
    pub fn identify(named: HostId, input: &str, user: &User<'_>) -> Self {
        let other = crate::all().find_map(|host| {
            let foreign = host.descriptor().foreign_hooks.filter(|hooks| hooks.of == named)?;
            host.has_sent(user, input).then(|| (host.id(), foreign.include_users))
        });
        let (host, runs_named_hosts_hooks) = other.unwrap_or((named, true));
        Self { host, named, runs_named_hosts_hooks }
    }

    /// Whether another of Rutter's hooks gets the same event, and answers it. The caller's own hooks
    /// come first, then those of the named host, and a plugin's last.
    pub fn is_answered_elsewhere(self, is_plugin: bool, user: &User<'_>) -> bool {
        let is_set_up = |id| crate::host(id).is_some_and(|host| host.runs_own_hooks(user));
        self.host != self.named && is_set_up(self.host)
            || is_plugin && self.runs_named_hosts_hooks && is_set_up(self.named)
    }
}
