//! The schemas of the tools: the form that every host accepts, and bringing a call into line with one.

use rmcp::model::JsonObject;
use rutter_core::text;
use serde_json::Value;

use super::list;

/// What Gemini CLI adds to the arguments of every tool, for its own scheduler.
const HOST_ARGUMENTS: [&str; 1] = ["wait_for_previous"];

/// The arguments that only say how much to give, so that the nearest value in range will do.
const AMOUNTS: [&str; 2] = ["limit", "around"];

/// Leaves only the keywords that every model's API takes. Gemini's refuses a list of types and a
/// format such as `uint8`, and then fails each request of the session.
pub(super) fn make_portable(schema: &mut JsonObject) {
    schema.retain(|keyword, _| text::listed("type properties required", keyword));
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    let properties = properties.into_iter().flat_map(JsonObject::values_mut);
    for property in properties.filter_map(Value::as_object_mut) {
        property.retain(|keyword, _| {
            text::listed("type description enum items minimum maximum", keyword)
        });
        if let Some(Value::Array(types)) = property.get("type")
            && let Some(only) = types.iter().find(|name| **name != "null").cloned()
        {
            property.insert("type".to_owned(), only);
        }
    }
}

/// Converts the arguments that were `given` to the types in `schema`, and drops those that are
/// empty or the host's own. Any other unknown one is refused, because it could hold a memory's
/// reason or a filter.
pub(super) fn conform(given: JsonObject, schema: &JsonObject) -> Result<JsonObject, String> {
    let properties = &schema["properties"];
    let mut arguments = JsonObject::new();
    for (name, value) in given {
        if value.is_null() || name.starts_with('_') || HOST_ARGUMENTS.contains(&name.as_str()) {
            continue;
        }
        let Some(property) = properties.get(&name) else {
            let known = properties.as_object().into_iter().flat_map(JsonObject::keys);
            let known = known.map(String::as_str).collect::<Vec<_>>().join(", ");
            let name = text::clip(&name, 60);
            return Err(format!("unknown argument `{name}`; this tool takes {known}"));
        };
        // Models often fill an argument that they do not need with an empty string.
        let is_free_text = property["type"] == "string" && property["enum"].is_null();
        if value == "" && !is_free_text {
            continue;
        }
        let converted = match property["type"].as_str() {
            Some("array") => strings(&name, value)
                .ok_or_else(|| "a list of strings; send a list, not text".to_owned()),
            Some("integer") => integer(&value, property, AMOUNTS.contains(&name.as_str())),
            _ => string(value).map(Value::from).ok_or_else(|| "a string".to_owned()),
        };
        let value = converted.map_err(|expected| format!("`{name}` must be {expected}"))?;
        arguments.insert(name, value);
    }
    Ok(arguments)
}

/// Takes text or a number.
pub(super) fn string(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Takes a list, or text that stands for one, as the argument `name`.
fn strings(name: &str, value: Value) -> Option<Value> {
    match value {
        Value::Array(items) => items.into_iter().map(string).collect(),
        item => list::items(name, &string(item)?).map(Value::from),
    }
}

/// Takes a whole number, also as text or as `5.0`. An error says what was expected.
fn integer(value: &Value, property: &Value, is_clamped: bool) -> Result<Value, String> {
    let least = property["minimum"].as_u64().unwrap_or(0);
    let most = property["maximum"].as_u64().unwrap_or(u32::MAX.into());
    let digits = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    match digits.strip_suffix(".0").unwrap_or(&digits).parse::<u64>() {
        Ok(number) if is_clamped || (least..=most).contains(&number) => {
            Ok(number.clamp(least, most).into())
        }
        _ => Err(format!("a whole number from {least} to {most}")),
    }
}
