//! The closed sets of words that describe a memory.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A word outside its set.
#[derive(Debug, thiserror::Error)]
#[error("unknown {set} {word:?}, expected one of: {}", expected.join(", "))]
pub struct UnknownWord {
    set: &'static str,
    word: String,
    expected: &'static [&'static str],
}

/// Declares an enum that is written as its first spelling, and read as any of them in any case.
macro_rules! vocabulary {
    ($(#[$meta:meta])* $name:ident as $set:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal $(| $alias:literal)*,)+
    }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$variant_meta])* $variant,)+
        }

        impl $name {
            /// Every value, in the order of declaration.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The word for this value.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = UnknownWord;

            fn from_str(word: &str) -> Result<Self, UnknownWord> {
                match word.trim().to_ascii_lowercase().as_str() {
                    $($word $(| $alias)* => Ok(Self::$variant),)+
                    _ => Err(UnknownWord { set: $set, word: word.to_owned(), expected: &[$($word),+] }),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        #[cfg(test)]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "enum": [$($word),+] })
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

vocabulary! {
    /// What sort of thing a memory is.
    #[derive(Default)]
    Kind as "kind" {
        /// A trap, and the way around it.
        Gotcha = "gotcha",
        /// A choice and its reason.
        Decision = "decision",
        /// A fact worth knowing.
        #[default]
        Learning = "learning",
        /// Something that stops work and is not solved.
        Blocker = "blocker",
    }
}

vocabulary! {
    /// Where a memory is kept, which decides who sees it.
    #[derive(Default)]
    Store as "store" {
        /// This clone only.
        #[default]
        Local = "local",
        /// The project's own refs, which can be pushed.
        Team = "team",
        /// Every project of this user.
        User = "user",
    }
}

vocabulary! {
    /// Who wrote a memory.
    #[derive(Default)]
    Origin as "origin" {
        /// Someone at the command line.
        #[default]
        Person = "person",
        /// An agent, on purpose.
        Agent = "agent",
        /// Rutter, from what an agent did.
        Capture = "capture",
        /// A file.
        Import = "import",
        /// Another clone.
        Sync = "sync",
    }
}

vocabulary! {
    /// How bad a failure is, the worst first.
    Severity as "severity" {
        /// It fails without saying why.
        Silent = "sev-0" | "sev0" | "0" | "critical",
        /// A hard error.
        Hard = "sev-1" | "sev1" | "1" | "high",
        /// A timeout, a retry or a fallback.
        Recoverable = "sev-2" | "sev2" | "2" | "medium",
        /// A nuisance. Capture never gives this.
        Minor = "sev-3" | "sev3" | "3" | "low",
    }
}

vocabulary! {
    /// Whether a memory is in use.
    #[derive(Default)]
    State as "state" {
        /// Listed, recalled and injected.
        #[default]
        Active = "active",
        /// Kept, but no longer true: a closed blocker, or a fix that stopped working.
        Retired = "retired",
    }
}

vocabulary! {
    /// How much of a memory is shown.
    #[derive(Default)]
    Hydration as "hydration" {
        /// Its title.
        Summary = "summary",
        /// Its title and body.
        #[default]
        Full = "full",
        /// Also its anchored files, as they were when it was written.
        Files = "files",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_read_in_any_case_and_by_alias() {
        assert_eq!(" Gotcha".parse::<Kind>().unwrap(), Kind::Gotcha);
        assert_eq!("HIGH".parse::<Severity>().unwrap().as_str(), "sev-1");
    }

    #[test]
    fn an_unknown_word_lists_the_known_ones() {
        let error = "cloud".parse::<Store>().unwrap_err().to_string();
        assert_eq!(error, r#"unknown store "cloud", expected one of: local, team, user"#);
    }
}
