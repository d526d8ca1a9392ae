//! Enums that are read and written as one of a fixed set of words.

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

            /// The word for every value.
            pub const WORDS: &[&str] = &[$($word),+];

            /// The word for this value.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::UnknownWord;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                match word.trim().to_ascii_lowercase().as_str() {
                    $($word $(| $alias)* => Ok(Self::$variant),)+
                    _ => Err($crate::UnknownWord { set: $set, word: word.to_owned(), expected: Self::WORDS }),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        #[cfg(test)]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "enum": Self::WORDS })
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

// These modules must be declared after the macro, because they use it.
mod memory;
mod settings;

pub use memory::{Authority, Category, GuardMode, Kind, Origin, Severity, State, Store};
pub use settings::{Adapter, Compression, Format, Hydration, Method, Strategy};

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
        assert_eq!(
            error,
            r#"unknown store "cloud", expected one of: local, team, user, daemon, machine"#
        );
    }
}
