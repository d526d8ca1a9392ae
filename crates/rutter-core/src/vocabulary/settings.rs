//! The words that settings and options choose from.

vocabulary! {
    /// How much of a memory is shown.
    #[derive(Default)]
    Hydration as "hydration" {
        /// Its title.
        Summary = "summary",
        /// Its title and body.
        #[default]
        Full = "full",
        /// Also its anchored files, as they were when it was written.
        Files = "files",
    }
}

vocabulary! {
    /// A second name for each [`Format`], after the first host that used it.
    Adapter as "adapter" {
        /// [`Format::Markdown`].
        Markdown = "claude_code_adapter",
        /// [`Format::Plain`].
        Plain = "codex_adapter",
        /// [`Format::SystemInstruction`].
        SystemInstruction = "gemini_adapter",
    }
}

vocabulary! {
    /// The layout of rules.
    Format as "format" {
        /// A heading and a list.
        Markdown = "markdown",
        /// Lines with no markup.
        Plain = "plain",
        /// Plain text that is meant for a system instruction.
        SystemInstruction = "system_instruction",
    }
}

vocabulary! {
    /// What is done with rules besides delivery by hook.
    Method as "method" {
        /// Rules are delivered only by hook.
        Hook = "hook",
        /// They are written into a file.
        File = "file",
        /// `rutter context` gives them as the Gemini API's `systemInstruction`.
        Api = "api",
    }
}

vocabulary! {
    /// How the room for rules is shared out.
    #[derive(Default)]
    Strategy as "strategy" {
        /// By priority, dropping from the bottom.
        #[default]
        PriorityBased = "priority_based",
        /// Equally among categories.
        RoundRobin = "round_robin",
        /// Equally among rules.
        Equal = "equal",
    }
}

vocabulary! {
    /// How rules are shortened before any is dropped.
    #[derive(Default)]
    Compression as "compression" {
        /// Rules are never shortened.
        None = "none",
        /// They lose their optional fields.
        Simple = "simple",
        /// Near-duplicates also merge, and rules are cut to their leading sentence.
        #[default]
        Intelligent = "intelligent",
    }
}
