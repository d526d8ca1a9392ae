//! The real binary, with real git, in a throwaway home and an empty environment.

#![cfg(unix)]

mod account;
mod backfill;
mod capture;
mod clients;
mod commands;
mod config;
mod consent;
mod contract;
mod daemon_client;
mod debug_log;
mod delivery;
mod discovery;
mod doctor;
mod downloads;
mod editing;
mod faults;
mod hosts;
mod hydration;
mod import;
mod importers;
mod install;
mod lifecycle;
mod manual;
mod mcp;
mod ollama;
mod ownership;
mod plain_fetch;
mod plugins;
mod projects;
mod redaction;
mod reference;
mod rig;
mod rules;
mod rules_config;
mod scale;
mod search;
mod secrets;
mod serve;
mod sessions;
mod staleness;
mod storage;
mod support;
mod surface;
mod sync;
