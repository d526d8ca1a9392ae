//! How hosts are named. The core knows no host by itself: it is handed a [`Roster`] of them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Adapter, Method};

/// The name of a host, or of any other tool that calls the hook. It is safe as a file name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostId {
    /// The name, padded with zeros. It is kept inline so that an id can be copied.
    bytes: [u8; Self::MAX_BYTES],
    len: u8,
}

/// A word that cannot be the name of a host.
#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is no name of a host: that is a letter and up to {rest} more letters, digits, `-` or `_`",
    rest = HostId::MAX_BYTES - 1
)]
pub struct InvalidHost(String);

impl HostId {
    const MAX_BYTES: usize = 31;

    /// Any tool that has not given a name of its own.
    pub const OTHER: Self = Self::new("other");

    /// The id for a name in the source code.
    ///
    /// # Panics
    ///
    /// If `name` is not a valid name in lower case.
    pub const fn new(name: &str) -> Self {
        Self::checked(name.as_bytes()).expect("a valid name of a host")
    }

    const fn checked(name: &[u8]) -> Option<Self> {
        if !matches!(name, [b'a'..=b'z', ..]) || name.len() > Self::MAX_BYTES {
            return None;
        }
        let mut id = Self { bytes: [0; Self::MAX_BYTES], len: 0 };
        while (id.len as usize) < name.len() {
            let byte = name[id.len as usize];
            if !matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_') {
                return None;
            }
            id.bytes[id.len as usize] = byte;
            id.len += 1;
        }
        Some(id)
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len.into()]).expect("a name is ASCII")
    }

    /// A number from 1 to 15, for a column of the index. Two hosts can have the same one.
    pub fn bucket(self) -> u8 {
        self.bytes.iter().fold(0, |sum, byte| (sum * 2 + byte % 15) % 15) + 1
    }
}

/// Reads a name in any letter case. [`Roster::identify`] also knows a host by its aliases.
impl FromStr for HostId {
    type Err = InvalidHost;

    fn from_str(name: &str) -> Result<Self, InvalidHost> {
        Self::checked(name.trim().to_ascii_lowercase().as_bytes())
            .ok_or_else(|| InvalidHost(name.to_owned()))
    }
}

impl fmt::Display for HostId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for HostId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for HostId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for HostId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

/// What a host is called, and how it gets its rules unless the user says otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Profile {
    /// Its name on the command line, in scopes and in stored data.
    pub id: HostId,
    /// The product's name, which is shown to users.
    pub title: &'static str,
    /// Further names that are accepted for it, besides `settings_key`.
    pub aliases: &'static [&'static str],
    /// Its key under `context_injection.tools`.
    pub settings_key: &'static str,
    /// The layout of its rules.
    pub adapter: Adapter,
    /// How it gets its rules in addition to the hook.
    pub method: Method,
    /// The file that [`Method::File`] writes, relative to the project's root.
    pub rules_file: Option<&'static str>,
    /// The most tokens of rules.
    pub token_budget: usize,
}

impl Profile {
    /// The profile of every tool that is not on the roster.
    pub const OTHER: Self = Self::new("other", "another tool");

    /// A host with one name and the usual settings.
    pub const fn new(name: &'static str, title: &'static str) -> Self {
        Self {
            id: HostId::new(name),
            title,
            aliases: &[],
            settings_key: name,
            adapter: Adapter::Plain,
            method: Method::Hook,
            rules_file: None,
            token_budget: 4000,
        }
    }
}

/// The hosts that this build supports.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Roster(pub &'static [Profile]);

impl Roster {
    /// Each host, and then [`Profile::OTHER`].
    pub fn profiles(self) -> impl Iterator<Item = &'static Profile> {
        self.0.iter().chain([&Profile::OTHER])
    }

    /// The profile that has this id.
    pub fn profile(self, id: HostId) -> Option<&'static Profile> {
        self.profiles().find(|profile| profile.id == id)
    }

    /// The host that `name` stands for. A name that is not on the roster is a tool's own.
    pub fn identify(self, name: &str) -> Result<HostId, InvalidHost> {
        let id: HostId = name.parse()?;
        let is_alias = |profile: &&Profile| {
            profile.settings_key == id.as_str() || profile.aliases.contains(&id.as_str())
        };
        Ok(self.profiles().find(is_alias).map_or(id, |profile| profile.id))
    }

    /// What to call the host `id` in a sentence.
    pub fn title(self, id: &HostId) -> &str {
        self.profile(*id).map_or(id.as_str(), |profile| profile.title)
    }

    /// The key of the host `id` under `context_injection.tools`.
    pub(crate) fn settings_key(self, id: &HostId) -> &str {
        self.profile(*id).map_or(id.as_str(), |profile| profile.settings_key)
    }
}

#[cfg(test)]
impl Roster {
    pub(crate) const EXAMPLE: Self = Self(&[
        Profile {
            settings_key: "claude_code",
            adapter: Adapter::Markdown,
            rules_file: Some(".claude/context.md"),
            token_budget: 8000,
            ..Profile::new("claude", "Claude Code")
        },
        Profile::new("codex", "Codex"),
        Profile { aliases: &["gemini-cli"], ..Profile::new("gemini", "Gemini CLI") },
    ]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_a_hosts_or_a_tools_own_and_never_a_path() {
        for (name, id) in [
            (" Codex", Some("codex")),
            ("claude_code", Some("claude")),
            ("GEMINI-CLI", Some("gemini")),
            ("my-tool_2", Some("my-tool_2")),
            ("", None),
            ("--page", None),
            ("a/../b", None),
            ("a.b", None),
            (&"a".repeat(32), None),
        ] {
            assert_eq!(Roster::EXAMPLE.identify(name).ok(), id.map(HostId::new), "{name}");
        }
    }
}
