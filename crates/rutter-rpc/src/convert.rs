//! Conversion between protobuf messages and memories.
//!
//! Each enum of the protocol has `UNSPECIFIED` as 0, and then the variants of Rutter's own enum in
//! the same order. So a variant's number on the wire is its index plus one.

use jiff::Timestamp;
use rutter_core::record::Subject;
use rutter_core::rules::Rule;
use rutter_core::{
    Authority, Category, Content, Invalid, InvalidId, Kind, Memory, Origin, Severity, State, Store,
};

use crate::v1::MemoryRule;

/// Why a message cannot be converted to a memory.
#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    /// A field that is required is not set.
    #[error("`{0}` is required")]
    Missing(&'static str),
    /// An enum or a priority is out of range.
    #[error("`{0}` cannot be {1}")]
    Number(&'static str, i32),
    /// The id is not a valid memory id.
    #[error(transparent)]
    Id(#[from] InvalidId),
    /// The content is invalid, for example because it exceeds a limit.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

impl From<Malformed> for tonic::Status {
    fn from(malformed: Malformed) -> Self {
        Self::invalid_argument(malformed.to_string())
    }
}

/// Converts the `number` of a protobuf enum to one of `variants`, or to `None` for `UNSPECIFIED`.
/// `field` is the name to report if the number is out of range.
pub fn decode_enum<T: Copy>(
    field: &'static str,
    number: i32,
    variants: &[T],
) -> Result<Option<T>, Malformed> {
    match usize::try_from(number) {
        Ok(0) => Ok(None),
        Ok(position) if position <= variants.len() => Ok(Some(variants[position - 1])),
        _ => Err(Malformed::Number(field, number)),
    }
}

impl From<&Content> for MemoryRule {
    fn from(content: &Content) -> Self {
        let rule = content.rule.as_ref();
        Self {
            kind: content.kind as i32 + 1,
            title: content.title.clone(),
            body: content.body.clone(),
            project_id: content.project_id.clone(),
            tags: content.tags.clone(),
            paths: content.paths.clone(),
            severity: content.severity.map_or(0, |severity| severity as i32 + 1),
            origin: content.origin as i32 + 1,
            state: content.state as i32 + 1,
            category: rule.map_or(0, |rule| rule.category as i32 + 1),
            authority: rule.map_or(0, |rule| rule.authority as i32 + 1),
            priority: rule.map(|rule| rule.priority.into()),
            scope: rule.map(|rule| rule.scopes.clone()).unwrap_or_default(),
            ..Self::default()
        }
    }
}

impl From<&Memory> for MemoryRule {
    fn from(memory: &Memory) -> Self {
        let time = |time: Timestamp| {
            prost_types::Timestamp { seconds: time.as_second(), nanos: time.subsec_nanosecond() }
                .normalized()
        };
        Self {
            id: memory.id.to_string(),
            version: memory.version,
            created: Some(time(memory.created)),
            updated: Some(time(memory.updated)),
            ..Self::from(&memory.content)
        }
    }
}

impl MemoryRule {
    /// Converts the message to validated content. Fields that the protocol lacks are taken from `base`.
    pub fn into_content(self, base: Content) -> Result<Content, Malformed> {
        let decode_priority =
            |number| u8::try_from(number).map_err(|_| Malformed::Number("priority", number));
        let has_rule_fields = self.category != 0
            || self.authority != 0
            || self.priority.is_some()
            || !self.scope.is_empty();
        let rule = Rule {
            category: decode_enum("category", self.category, Category::ALL)?.unwrap_or_default(),
            authority: decode_enum("authority", self.authority, Authority::ALL)?
                .unwrap_or_default(),
            priority: self.priority.map_or(Ok(Rule::default().priority), decode_priority)?,
            scopes: self.scope,
        };
        let content = Content {
            kind: decode_enum("kind", self.kind, Kind::ALL)?.ok_or(Malformed::Missing("kind"))?,
            title: self.title,
            body: self.body,
            project_id: self.project_id.filter(|id| !matches!(id.as_str(), "" | "*")),
            tags: self.tags,
            paths: self.paths,
            severity: decode_enum("severity", self.severity, Severity::ALL)?,
            // The protocol documents a message without an origin as a person's.
            origin: decode_enum("origin", self.origin, Origin::ALL)?.unwrap_or(Origin::Person),
            state: decode_enum("state", self.state, State::ALL)?.unwrap_or_default(),
            rule: has_rule_fields.then_some(rule),
            ..base
        };
        Ok(content.checked()?)
    }
}

impl TryFrom<MemoryRule> for Memory {
    type Error = Malformed;

    fn try_from(message: MemoryRule) -> Result<Self, Malformed> {
        let time = |time: Option<prost_types::Timestamp>| {
            time.and_then(|time| Timestamp::new(time.seconds, time.nanos).ok()).unwrap_or_default()
        };
        let subject = Subject { id: message.id.parse()?, source: None };
        let created = time(message.created);
        let updated = time(message.updated);
        let version = message.version;
        let state = decode_enum("state", message.state, State::ALL)?.unwrap_or_default();
        let content = Content { state, ..message.into_content(Content::default())? };
        Ok(Self {
            updated,
            version,
            is_pulled: true,
            ..Self::new(subject, content, Store::Daemon, created)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::v1;

    #[test]
    fn protobuf_enums_are_in_the_order_of_rutters_own() {
        macro_rules! check {
            ($($own:ident $wire:ident),*) => {$(
                for (number, word) in (1..).zip($own::WORDS) {
                    let name = v1::$wire::try_from(number).unwrap().as_str_name();
                    assert_eq!(name, format!("memory_{}_{word}", stringify!($own)).to_uppercase().replace('-', "_"));
                }
            )*};
        }
        check!(Authority MemoryAuthority, Category MemoryCategory, Kind MemoryKind);
        check!(Origin MemoryOrigin, Severity MemorySeverity, State MemoryState);
    }
}
