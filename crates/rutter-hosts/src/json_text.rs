//! JSON strings that may not be valid Unicode, as hosts written in JavaScript send them.

use serde::de::{Deserialize, Deserializer, Error, Visitor};

/// A JSON string in which a lone surrogate is read as U+FFFD. A host that truncates output can
/// split a surrogate pair, and deserializing into a `String` would then reject the whole payload.
#[derive(Debug, Default)]
pub(crate) struct JsonText(pub(crate) String);

impl<'de> Deserialize<'de> for JsonText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Lossy;

        impl Visitor<'_> for Lossy {
            type Value = JsonText;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<JsonText, E> {
                Ok(JsonText(String::from_utf8_lossy(bytes).into_owned()))
            }
        }

        deserializer.deserialize_bytes(Lossy)
    }
}

/// The text of a field, which is empty if the field is absent or null.
pub(crate) fn text(field: Option<JsonText>) -> String {
    field.unwrap_or_default().0
}
