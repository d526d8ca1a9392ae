//! The real binary, with real git, in a throwaway home and an empty environment.

#![cfg(unix)]

mod account;
mod backfill;
mod capture;
mod clients;
mod commands;
mod delivery;
mod hook_faults;
mod import;
mod install;
mod lifecycle;
mod projects;
mod reference;
mod secrets;
mod storage;
mod support;
