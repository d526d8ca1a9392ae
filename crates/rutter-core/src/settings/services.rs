//! The settings of the daemon, its clients and its Qdrant.

use serde::{Deserialize, Serialize};

/// The daemon that this machine connects to, or runs with `rutter serve`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Daemon {
    /// The address of the daemon, such as `https://rutter.example.com:7341`.
    pub url: Option<String>,
    /// The bearer token that a client sends and that `rutter serve` requires.
    pub token: Option<String>,
    /// A PEM file with the authority that signed the daemon's certificate, if the system does not trust it.
    pub ca_file: Option<String>,
    /// How many milliseconds the start of a session waits for the daemon, up to 2,000.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub timeout_ms: u32,
}

/// Where `rutter serve` keeps memories, in place of the `user` store.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Qdrant {
    /// The address of Qdrant's gRPC port, such as `http://localhost:6334`.
    pub url: Option<String>,
    /// The API key, if Qdrant requires one.
    pub api_key: Option<String>,
    /// How many shards a new collection has.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub shards: u32,
    /// How many copies of each shard a new collection has.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub replicas: u32,
}

impl Default for Daemon {
    fn default() -> Self {
        Self { url: None, token: None, ca_file: None, timeout_ms: 1000 }
    }
}

impl Default for Qdrant {
    fn default() -> Self {
        Self { url: None, api_key: None, shards: 1, replicas: 1 }
    }
}
