//! Codex runs a hook only while it is as the user trusted it. Rutter reads that record, and never
//! writes it.

use std::path::Path;

use rutter_core::Digest;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, TableLike};

use crate::settings::read_or_default;
use crate::setup::{Installed, Setup};
use crate::{Obstacle, System, User};

pub(super) const REMEDY: &str =
    "start `codex` and trust Rutter's hooks when it asks, or review them with /hooks";

/// The length of a SHA-256 in hex. A hash of any other form cannot be checked, and is believed.
const HASH_DIGITS: usize = 64;

/// How far one hook is trusted, the worst first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Trust {
    Missing,
    Outdated,
    Given,
}

/// Why Codex would skip one of the installed hooks, if it would.
pub(super) fn obstacle(setup: &Setup, user: &User<'_>, config: &DocumentMut) -> Option<Obstacle> {
    let file: Value = read_or_default(setup.hooks_path());
    let trust = |hook: &Installed| {
        let state = state_of(hook, setup.hooks_path(), config);
        let is_enabled =
            |state: &&Item| state.get("enabled").and_then(Item::as_bool) != Some(false);
        let hash = state.filter(is_enabled).and_then(|state| state.get("trusted_hash")?.as_str());
        match hash.map(|hash| hash.trim_start_matches("sha256:")) {
            None => Trust::Missing,
            Some(hash) if hash.len() != HASH_DIGITS => Trust::Given,
            Some(hash) if hash.starts_with(digest(hook, &file, user).as_str()) => Trust::Given,
            Some(_) => Trust::Outdated,
        }
    };
    let problem = match setup.handlers(user).iter().map(trust).min()? {
        Trust::Missing => "its hooks are not trusted, and Codex silently skips them",
        Trust::Outdated => "a hook has changed since you trusted it, so Codex silently skips it",
        Trust::Given => return None,
    };
    Some(Obstacle { problem: problem.into(), remedy: REMEDY.into() })
}

/// The table in which Codex records which hooks the user has trusted.
pub(super) fn states(config: &DocumentMut) -> Option<&dyn TableLike> {
    config.get("hooks")?.get("state")?.as_table_like()
}

/// Codex resolves the links in `CODEX_HOME`, so its key may name the file by another path.
fn state_of<'a>(hook: &Installed, file: &Path, config: &'a DocumentMut) -> Option<&'a Item> {
    let (group, handler) = hook.position;
    let place = format!(":{}:{group}:{handler}", snake_case(hook.event));
    let folder = |file: &Path| rutter_store::real_path(file.parent()?).ok();
    let is_file =
        |path: &Path| path.file_name() == file.file_name() && folder(path) == folder(file);
    let mut states = states(config)?.iter();
    let found =
        states.find(|(key, _)| key.strip_suffix(&place).map(Path::new).is_some_and(is_file));
    found.map(|(_, state)| state)
}

/// The start of the hash that Codex takes of a hook: that of its fields as JSON, with sorted keys.
fn digest(hook: &Installed, file: &Value, user: &User<'_>) -> Digest {
    let group = &file["hooks"][hook.event][hook.position.0];
    let mut handler = group["hooks"][hook.position.1].clone();
    if let Some(fields) = handler.as_object_mut() {
        fields.entry("async").or_insert(false.into());
        let for_windows = fields.remove("commandWindows");
        if let Some(line) = for_windows.filter(|_| user.system == System::Windows) {
            fields.insert("command".to_owned(), line);
        }
    }
    let mut identity = json!({ "event_name": snake_case(hook.event), "hooks": [handler] });
    if let Some(matcher) = group.get("matcher") {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    Digest::of(identity.to_string())
}

/// Turns an event name such as `SessionStart` into `session_start`.
fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for character in name.chars() {
        if character.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(character.to_ascii_lowercase());
    }
    snake
}
