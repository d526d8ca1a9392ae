//! Each coding agent's side of the conversation: its wire format and its settings.
//!
//! A host accepts fields that it does not know, and sends only fields that its client knows.

pub mod claude;
mod error;
mod hook_command;
mod json_text;
mod settings_file;
pub mod transcript;

pub use error::Error;
pub use hook_command::HookCommand;
pub use settings_file::Outcome;
