//! The error of a call to the daemon.

use rutter_core::redact::Redactor;
use rutter_core::text;
use tonic::{Code, Status};

/// A call to the daemon failed. The message names the daemon, with any password in its URL masked.
#[derive(Debug, thiserror::Error)]
#[error("the daemon at {url}: {problem}")]
pub struct Error {
    url: String,
    code: Code,
    problem: String,
}

impl Error {
    pub(crate) fn new(url: &str, status: &Status) -> Self {
        // The outer errors of a failed connection only say "transport error", so report the root cause.
        let causes =
            std::iter::successors(std::error::Error::source(status), |cause| cause.source());
        let problem = match causes.last() {
            Some(root_cause) => root_cause.to_string(),
            None => status.message().to_owned(),
        };
        let problem = if problem.is_empty() { status.code().description() } else { &problem };
        Self {
            url: Redactor::default().text(url).into_owned(),
            code: status.code(),
            problem: text::clip(&text::one_line(problem), 300).into_owned(),
        }
    }

    /// Whether the daemon has no such memory.
    pub fn is_not_found(&self) -> bool {
        self.code == Code::NotFound
    }

    /// Whether the call timed out. If it was a write, the daemon may still have made it.
    pub fn is_timeout(&self) -> bool {
        self.code == Code::DeadlineExceeded
    }

    /// Whether an update was refused because the memory had changed since it was read.
    pub fn is_conflict(&self) -> bool {
        self.code == Code::Aborted
    }

    /// Whether the token was missing or wrong.
    pub fn is_unauthenticated(&self) -> bool {
        self.code == Code::Unauthenticated
    }
}
