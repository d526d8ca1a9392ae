//! Small edits to a JSON syntax tree, which keeps the comments and spacing of its file.

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp};
use serde_json::Value;

pub(super) fn object(
    fields: impl IntoIterator<Item = (&'static str, CstInputValue)>,
) -> CstInputValue {
    let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value));
    CstInputValue::Object(fields.collect())
}

pub(super) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(name, value)| (name.clone(), input(value))).collect(),
        ),
    }
}

pub(super) fn get(object: &CstObject, name: &str) -> Option<Value> {
    object.get(name)?.value()?.to_serde_value()
}

pub(super) fn get_string(object: &CstObject, name: &str) -> Option<String> {
    object.get(name)?.value()?.as_string_lit()?.decoded_value().ok()
}

/// Changes or adds a field. One that already has this value is left alone, to keep its escapes.
pub(super) fn set(object: &CstObject, name: &str, value: &Value) {
    match object.get(name) {
        Some(_) if get(object, name).as_ref() == Some(value) => {}
        Some(field) => field.set_value(input(value)),
        None => drop(object.append(name, input(value))),
    }
}

/// Whether `property` is an object or a list with nothing in it, not even a comment.
pub(super) fn is_empty(property: &CstObjectProp) -> bool {
    let is_only_brackets =
        |text: String| text.chars().all(|c| c.is_whitespace() || "{}[]".contains(c));
    property.value().is_some_and(|value| is_only_brackets(value.to_string()))
}

/// Runs `remove` on the object `name`, and deletes that object if this leaves it empty.
/// An object that was empty already is the user's, and stays.
pub(super) fn remove_from(parent: &CstObject, name: &str, remove: impl FnOnce(&CstObject)) {
    let Some(object) = parent.object_value(name) else { return };
    if object.properties().is_empty() {
        return;
    }
    remove(&object);
    if let Some(emptied) = parent.get(name).filter(is_empty) {
        emptied.remove();
    }
}
