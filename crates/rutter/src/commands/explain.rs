//! Showing what became of a lesson, and why.

use std::fmt;

use rutter_core::Evidence;
use rutter_core::capture::{Decision, Outcome};
use rutter_core::text::printable;
use serde::Serialize;

use crate::output::{BOLD, DIM};

/// One lesson as `backfill --explain` shows it.
#[derive(Serialize)]
pub(super) struct Candidate<'a> {
    outcome: Outcome,
    reason: &'static str,
    explanation: &'static str,
    /// The pack's rule that recognised the error.
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'a str>,
    title: &'a str,
    body: &'a str,
    evidence: &'a [Evidence],
}

impl<'a> Candidate<'a> {
    pub(super) fn of(Decision { lesson, outcome }: &'a Decision) -> Self {
        Self {
            outcome: *outcome,
            reason: lesson.reason.id(),
            explanation: lesson.reason.explanation(),
            rule: lesson.error_rule.as_deref(),
            title: &lesson.content.title,
            body: &lesson.content.body,
            evidence: &lesson.content.evidence,
        }
    }
}

impl fmt::Display for Candidate<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match self.outcome {
            Outcome::Kept => "kept",
            Outcome::Suggested => "suggested",
            Outcome::Known => "known",
            Outcome::Dropped => "dropped",
        };
        writeln!(f, "{BOLD}{outcome}{BOLD:#}: {}", printable(self.title))?;
        for line in self.body.lines() {
            writeln!(f, "  > {}", printable(line))?;
        }
        writeln!(f, "  {DIM}because{DIM:#}  {} ({})", self.explanation, self.reason)?;
        if let Some(rule) = self.rule {
            writeln!(f, "  {DIM}rule{DIM:#}     {rule}")?;
        }
        for evidence in self.evidence {
            let evidence = evidence.to_string();
            writeln!(f, "  {DIM}evidence{DIM:#} {}", evidence.escape_debug())?;
        }
        Ok(())
    }
}
