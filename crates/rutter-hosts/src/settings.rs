//! Reading a host's settings file in order to inspect it. Changing one is the job of `setup`.

use std::path::Path;

use jsonc_parser::ParseOptions;
use serde::de::DeserializeOwned;

/// Reads a JSON file that may have comments. A missing or malformed file gives the default.
pub(crate) fn read_or_default<T: DeserializeOwned + Default>(path: &Path) -> T {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let without_bom = text.trim_start_matches('\u{feff}');
    jsonc_parser::parse_to_serde_value(without_bom, &ParseOptions::default()).unwrap_or_default()
}
