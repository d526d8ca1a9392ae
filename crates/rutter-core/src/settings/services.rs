//! The settings of the daemon, its clients and its Qdrant.

use serde::{Deserialize, Serialize};

/// The daemon that this machine uses, or is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Daemon {
    /// Where it listens, such as `https://rutter.example.com:7341`.
    pub url: Option<String>,
    /// What a client sends, and what `rutter serve` requires.
    pub token: Option<String>,
    /// A PEM file with the authority of its certificate, if the system does not trust that.
    pub ca_file: Option<String>,
    /// How long the start of a session waits for it, up to 2,000.
    #[cfg_attr(test, schemars(range(min = 1)))]
    pub timeout_ms: u32,
}

/// Where `rutter serve` keeps memories, in place of the `user` store.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Qdrant {
    /// Its gRPC port, such as `http://localhost:6334`.
    pub url: Option<String>,
    /// Its API key.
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
