//! One file for each command, and the options that several share.

pub(crate) mod accept;
pub(crate) mod backfill;
pub(crate) mod completions;
pub(crate) mod config;
pub(crate) mod context;
pub(crate) mod doctor;
pub(crate) mod edit;
pub(crate) mod export;
pub(crate) mod forget;
pub(crate) mod guard;
pub(crate) mod handoff;
pub(crate) mod history;
pub(crate) mod import;
pub(crate) mod init;
pub(crate) mod keep;
pub(crate) mod list;
pub(crate) mod man;
pub(crate) mod options;
pub(crate) mod recall;
pub(crate) mod reindex;
pub(crate) mod remember;
pub(crate) mod restore;
pub(crate) mod review;
pub(crate) mod serve;
pub(crate) mod share;
pub(crate) mod show;
pub(crate) mod stats;
pub(crate) mod sync;
pub(crate) mod tidy;
pub(crate) mod uninstall;
pub(crate) mod why;

mod editor;
mod explain;
mod hosts;
mod input;
