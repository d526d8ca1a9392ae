//! The words that describe a memory.

vocabulary! {
    /// What sort of thing a memory is.
    #[derive(Default)]
    Kind as "kind" {
        /// A trap, and the way around it.
        Gotcha = "gotcha",
        /// A choice and its reason.
        Decision = "decision",
        /// A fact worth knowing.
        #[default]
        Learning = "learning",
        /// Something that stops work and is not solved.
        Blocker = "blocker",
        /// A standing instruction.
        Rule = "rule",
    }
}

vocabulary! {
    /// Where a memory is kept, which decides who sees it.
    #[derive(Default)]
    Store as "store" {
        /// This user's clones of the project, on this machine.
        #[default]
        Local = "local",
        /// The project's own refs, which can be pushed.
        Team = "team",
        /// Every project of this user.
        User = "user",
        /// The daemon that the user has configured.
        Daemon = "daemon",
        /// Every project of this user on this machine. It is never synced or shared.
        Machine = "machine",
    }
}

impl Store {
    /// The store in which this user can add to a memory of this store without sharing the addition
    /// with the team.
    pub fn private(self) -> Self {
        if self == Self::Team { Self::Local } else { self }
    }
}

vocabulary! {
    /// Who wrote a memory.
    #[derive(Default)]
    Origin as "origin" {
        /// A person wrote it at the command line.
        Person = "person",
        /// An agent wrote it on purpose. This is the default, because a rule that an agent wrote
        /// does not bind, so code that forgets to set the origin fails safely.
        #[default]
        Agent = "agent",
        /// Rutter captured it from what an agent did.
        Capture = "capture",
        /// It was imported from a file.
        Import = "import",
        /// It was pulled from another clone.
        Sync = "sync",
    }
}

vocabulary! {
    /// How bad a failure is, the worst first.
    Severity as "severity" {
        /// It fails without saying why.
        Silent = "sev-0" | "sev0" | "0" | "critical",
        /// A hard error.
        Hard = "sev-1" | "sev1" | "1" | "high",
        /// A timeout, a retry or a fallback.
        Recoverable = "sev-2" | "sev2" | "2" | "medium",
        /// A nuisance. Capture never assigns this severity.
        Minor = "sev-3" | "sev3" | "3" | "low",
    }
}

vocabulary! {
    /// Whether a memory is in use.
    #[derive(Default)]
    State as "state" {
        /// Listed, recalled and injected.
        #[default]
        Active = "active",
        /// Kept, but no longer true: a closed blocker, or a fix that stopped working.
        Retired = "retired",
        /// A rule, or a change to one, that this machine's user has not accepted.
        Pending = "pending",
    }
}

vocabulary! {
    /// What a rule is about.
    #[derive(Default)]
    Category as "category" {
        /// What the user likes.
        Preference = "preference",
        /// How to work.
        #[default]
        Behavior = "behavior" | "behaviour",
        /// How to use other agents.
        Agent = "agent",
        /// How output should look.
        Format = "format",
        /// A fact to go by.
        Knowledge = "knowledge",
        /// The circumstances of the project.
        Context = "context",
    }
}

vocabulary! {
    /// How firmly a rule binds.
    #[derive(Default)]
    Authority as "authority" {
        /// It is always injected, and never shortened.
        Absolute = "absolute",
        /// It can be shortened or left out for room.
        #[default]
        Default = "default",
    }
}

vocabulary! {
    /// How a guard treats a call that it forbids, the strictest first.
    #[derive(Default)]
    GuardMode as "guard" {
        /// The call is stopped every time.
        #[default]
        Block = "block",
        /// The call is stopped at its first try in a context, and runs after that.
        Remind = "remind",
    }
}
