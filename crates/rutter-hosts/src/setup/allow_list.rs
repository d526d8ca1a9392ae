//! Letting Rutter's harmless MCP tools run without a prompt.

use jsonc_parser::cst::{CstNode, CstObject};

use super::{JsonFile, json};

/// The MCP tools that run without a prompt. Only `keep` writes, and it can only make a memory of a
/// suggestion.
pub const ALLOWED_TOOLS: [&str; 5] = ["recall", "history", "show", "rules", "keep"];

/// A list of tools that run without a prompt, in a section of the settings.
#[derive(Debug)]
pub(crate) struct AllowList {
    pub(crate) file: JsonFile,
    pub(crate) section: &'static str,
    pub(crate) list: &'static str,
    /// What the host puts before the name of each of Rutter's tools.
    pub(crate) prefix: &'static str,
}

impl AllowList {
    pub(super) fn add(&self, settings: &CstObject) -> Result<(), String> {
        let list = settings
            .object_value_or_create(self.section)
            .and_then(|section| section.array_value_or_create(self.list));
        let list =
            list.ok_or_else(|| format!("\"{}.{}\" is not a list", self.section, self.list))?;
        for tool in ALLOWED_TOOLS {
            if !list.elements().iter().any(|entry| self.tool_of(entry).as_deref() == Some(tool)) {
                list.append(format!("{}{tool}", self.prefix).into());
            }
        }
        Ok(())
    }

    pub(super) fn remove(&self, settings: &CstObject) {
        json::remove_from(settings, self.section, |section| {
            let Some(list) =
                section.array_value(self.list).filter(|list| !list.elements().is_empty())
            else {
                return;
            };
            let was_added_by_rutter = |entry: &CstNode| {
                self.tool_of(entry).is_some_and(|tool| ALLOWED_TOOLS.contains(&tool.as_str()))
            };
            list.elements().into_iter().filter(was_added_by_rutter).for_each(CstNode::remove);
            if let Some(emptied) = section.get(self.list).filter(json::is_empty) {
                emptied.remove();
            }
        });
    }

    /// The name of the tool in an entry of the list, if the entry is for Rutter's server.
    fn tool_of(&self, entry: &CstNode) -> Option<String> {
        Some(entry.as_string_lit()?.decoded_value().ok()?.strip_prefix(self.prefix)?.to_owned())
    }
}
