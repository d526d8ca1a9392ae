//! The instruction files that Gemini CLI loads.

use std::path::PathBuf;

use rutter_core::event::Action;
use rutter_core::instructions::HostFiles;
use serde_json::Value;

use super::Gemini;
use crate::settings::read_or_default;
use crate::{Host, Situation, User};

pub(super) fn files(user: &User<'_>, situation: &Situation<'_>) -> HostFiles {
    let own_dir = Gemini.dir(user);
    let names_in = |dir: &PathBuf| {
        let mut settings = read_or_default::<Value>(&dir.join("settings.json"));
        match settings.pointer_mut("/context/fileName")?.take() {
            Value::String(name) => Some(vec![name]),
            list => serde_json::from_value::<Vec<String>>(list).ok(),
        }
    };
    let configured =
        [situation.start_dir.join(".gemini"), own_dir.clone()].iter().find_map(names_in);
    let names = configured.unwrap_or_else(|| vec!["GEMINI.md".to_owned()]);

    let opened = situation.opened(|action| matches!(action, Action::Read(_)));
    let mut folders = situation.folders(situation.folders_from_root(), &opened);
    folders.insert(&own_dir);
    let paths = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    let files = paths.map(|path| (path, usize::MAX)).collect();
    let import_roots = vec![situation.project.root().to_owned(), own_dir];
    HostFiles { files, import_roots, ..HostFiles::default() }
}
