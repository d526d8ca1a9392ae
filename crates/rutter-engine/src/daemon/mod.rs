//! Both ends of a daemon: using one, keeping its rules for the hooks, and being one.

mod cache;
mod client;
mod serving;

pub use serving::Found;
