//! YAML as plain data.

pub(crate) mod tree;

use serde_json::Value;
use serde_saphyr::UserMessageFormatter;

/// Parses one document. `yes` and `no` are read as strings, and the parser's own limits bound depth
/// and aliases.
pub fn parse(yaml: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(yaml, options)
        .map_err(|error| error.render_with_formatter(&UserMessageFormatter))
}
