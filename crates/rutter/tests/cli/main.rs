//! The real binary, with real git, in a throwaway home and an empty environment.

#![cfg(unix)]

mod account;
mod backfill;
mod capture;
mod clients;
mod commands;
mod config;
mod delivery;
mod hook_faults;
mod hydration;
mod import;
mod install;
mod lifecycle;
mod ollama;
mod projects;
mod reference;
mod search;
mod secrets;
mod staleness;
mod storage;
mod support;
