//! Reading a host's settings file in order to inspect it. Changing one is the job of `setup`.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde::de::DeserializeOwned;

/// Reads a JSON file that may have comments. A missing or malformed file gives the default.
pub(crate) fn read_or_default<T: DeserializeOwned + Default>(path: &Path) -> T {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let without_bom = text.trim_start_matches('\u{feff}');
    let root = CstRootNode::parse(without_bom, &ParseOptions::default()).ok();
    let value = root.and_then(|root| root.to_serde_value());
    value.and_then(|value| serde_json::from_value(value).ok()).unwrap_or_default()
}
