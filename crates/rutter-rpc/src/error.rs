//! Why a call failed.

use rutter_core::redact::Redactor;
use rutter_core::text;
use tonic::{Code, Status};

/// A call failed.
#[derive(Debug, thiserror::Error)]
#[error("the daemon at {url}: {problem}")]
pub struct Error {
    url: String,
    code: Code,
    problem: String,
}

impl Error {
    pub(crate) fn new(url: &str, status: &Status) -> Self {
        // Of a transport's errors only the innermost says anything.
        let causes =
            std::iter::successors(std::error::Error::source(status), |cause| cause.source());
        let problem =
            causes.last().map_or_else(|| status.message().to_owned(), ToString::to_string);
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

    /// Whether more time might have helped. A write may still have been made.
    pub fn is_slow(&self) -> bool {
        self.code == Code::DeadlineExceeded
    }

    /// Whether the token was missing or wrong.
    pub fn is_unauthenticated(&self) -> bool {
        self.code == Code::Unauthenticated
    }
}
