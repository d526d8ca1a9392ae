//! Reporting the progress of long operations.

/// A callback that is given the name of an operation, the number of items done and their total.
pub type Progress = Box<dyn Fn(&'static str, usize, usize)>;
