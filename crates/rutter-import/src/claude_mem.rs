//! claude-mem: observations of every project, in one SQLite database.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, Row};
use rutter_core::{Content, Kind};
use rutter_store::{Project, real_path};
use serde_json::Value;

use crate::{Entry, Error, Item, Places, Source, markdown};

const FILE_NAME: &str = "claude-mem.db";

/// The name of both the variable and the setting that move the data folder.
const DATA_DIR: &str = "CLAUDE_MEM_DATA_DIR";

/// claude-mem's data folder: the one that its `variable` names, or else the one in its settings.
pub fn claude_mem_folder(home: &Path, variable: &dyn Fn(&str) -> Option<String>) -> PathBuf {
    let usual = home.join(".claude-mem");
    let from_settings = || {
        let text = fs::read_to_string(usual.join("settings.json")).ok()?;
        let settings: Value = text.trim_start_matches('\u{feff}').parse().ok()?;
        // Earlier versions keep their settings under `env`.
        let settings = settings.get("env").filter(|env| env.is_object()).unwrap_or(&settings);
        settings[DATA_DIR].as_str().filter(|folder| !folder.is_empty()).map(str::to_owned)
    };
    let Some(named) = variable(DATA_DIR).or_else(from_settings) else { return usual };
    Path::new(&named)
        .strip_prefix("~")
        .map_or_else(|_| PathBuf::from(&named), |rest| home.join(rest))
}

pub(crate) fn database(places: &Places<'_>, path: Option<&Path>) -> PathBuf {
    match path {
        Some(file) if !file.is_dir() => file.to_owned(),
        folder => folder.unwrap_or(&places.claude_mem_dir).join(FILE_NAME),
    }
}

pub(crate) fn read(places: &Places<'_>, path: Option<&Path>) -> Result<Vec<Item>, Error> {
    let path = database(places, path);
    if !path.is_file() {
        return Err(Source::ClaudeMem.absent(&path));
    }
    let copy = copy_database(&path).map_err(|error| Error::Io(path.clone(), error))?;
    let root = places.project.main_root().unwrap_or(places.project.root());
    let folder = root.file_name().unwrap_or_default().to_string_lossy();
    let name = places.name.unwrap_or(&folder);
    let wanted = Wanted {
        project: places.project,
        name,
        is_chosen: places.name.is_some(),
        worktrees: places.project.worktrees(),
    };
    let read = || {
        let connection = Connection::open(copy.path().join(FILE_NAME))?;
        // Select `*`, because older versions of claude-mem have fewer columns.
        let mut statement =
            connection.prepare("SELECT rowid AS row_number, * FROM observations ORDER BY rowid")?;
        let item = |row: &Row<'_>| {
            let place = format!("observation {}", row.get::<_, i64>("row_number")?);
            Ok(Item { place, entry: entry(row, &wanted) })
        };
        statement.query_map([], item)?.collect::<Result<_, _>>()
    };
    read().map_err(|error| Error::Database(path, error))
}

/// Copies the database and its write-ahead log to a temporary folder. In WAL mode SQLite creates
/// files beside a database even to read it, and the source must stay untouched.
fn copy_database(path: &Path) -> io::Result<tempfile::TempDir> {
    let copy = tempfile::tempdir()?;
    let modified_before = markdown::modified(path);
    fs::copy(path, copy.path().join(FILE_NAME))?;
    let mut log = real_path(path)?.into_os_string();
    log.push("-wal");
    if Path::new(&log).is_file() {
        fs::copy(log, copy.path().join(format!("{FILE_NAME}-wal")))?;
    }
    if markdown::modified(path) != modified_before {
        return Err(io::Error::other("it changed while it was read; try again"));
    }
    Ok(copy)
}

/// The project whose observations are imported.
struct Wanted<'a> {
    project: &'a Project,
    /// Its name in claude-mem.
    name: &'a str,
    /// Whether the user gave that name.
    is_chosen: bool,
    worktrees: Vec<PathBuf>,
}

impl Wanted<'_> {
    /// The path from the project's root of a `file` that was observed in the work tree called
    /// `checkout`, which may have been moved or removed since.
    fn anchor(&self, file: &str, checkout: &str) -> String {
        let root = self.project.root();
        let file = root.join(file);
        let in_worktrees = self.worktrees.iter().filter_map(|dir| file.strip_prefix(dir).ok());
        let in_present = in_worktrees.min_by_key(|path| path.as_os_str().len());
        // A folder inside the project can have the project's name too.
        let goes_by_name = checkout != self.name || in_present.is_none();
        let was_checkout = |dir: &&Path| {
            let is_claudes = dir.parent().is_some_and(|it| it.ends_with(".claude/worktrees"));
            (is_claudes || goes_by_name && dir.ends_with(checkout)) && !dir.exists()
        };
        let removed = file.ancestors().skip(1).filter(was_checkout);
        let in_removed: Vec<_> = removed.filter_map(|dir| file.strip_prefix(dir).ok()).collect();
        let likeliest = in_removed.iter().find(|path| root.join(path).exists());
        let path = likeliest.or(in_removed.last()).copied().or(in_present);
        self.project.relative(&root.join(path.unwrap_or(&file)))
    }

    /// claude-mem knows a project only by its folder's name. If `files` lie in another repository
    /// whose folder has that name too, and none is in this project, this gives that folder.
    fn namesake<'f>(&self, files: &'f [String]) -> Option<&'f Path> {
        let project = self.project;
        let is_ours = |file: &Path| {
            Path::new(&project.relative(&project.root().join(file))).is_relative()
                || project.main_root().is_some_and(|main| file.starts_with(main))
        };
        let files = files.iter().map(Path::new);
        if self.is_chosen || files.clone().any(is_ours) {
            return None;
        }
        // The `.git` of a worktree is a file, and a worktree may be this project's.
        let is_namesake =
            |folder: &&Path| folder.ends_with(self.name) && folder.join(".git").is_dir();
        files.flat_map(Path::ancestors).find(is_namesake)
    }
}

fn entry(row: &Row<'_>, wanted: &Wanted<'_>) -> Result<Entry, String> {
    let text =
        |column: &str| row.get::<_, String>(column).ok().filter(|text| !text.trim().is_empty());
    // These columns usually hold a JSON list of strings. Any other text is kept as a single item.
    let list = |column| {
        text(column).map_or_else(Vec::new, |json| {
            serde_json::from_str(&json).unwrap_or_else(|_| vec![json])
        })
    };

    let project = text("project").unwrap_or_default();
    let kind = text("type").unwrap_or_default();
    let name = wanted.name;
    // claude-mem names a worktree `PROJECT/WORKTREE`.
    let is_wanted =
        project.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    if !is_wanted && text("merged_into_project").as_deref() != Some(name) {
        return Err(format!("it is of the project {project:?}, and not {name:?}"));
    }
    if kind.eq_ignore_ascii_case("sensitive") {
        return Err("it is marked as sensitive".into());
    }
    let facts: Vec<_> = list("facts").iter().map(|fact| format!("- {fact}")).collect();
    let mut parts: Vec<_> = ["subtitle", "narrative", "text"]
        .into_iter()
        .filter_map(text)
        .chain([facts.join("\n")])
        .collect();
    parts.dedup();
    let body = parts.join("\n\n");
    let title = text("title")
        .or_else(|| body.trim().lines().next().map(str::to_owned))
        .ok_or("it is empty")?;
    let files = [list("files_modified"), list("files_read")].concat();
    if let Some(other) = wanted.namesake(&files) {
        return Err(format!("it is of another repository with this name, {}", other.display()));
    }
    let checkout = rutter_core::text::file_name(&project);
    let paths = files.iter().map(|file| wanted.anchor(file, checkout));
    let mut content = Content {
        title,
        body,
        tags: list("concepts"),
        paths: paths.take(Content::MAX_ITEMS).collect(),
        ..Content::default()
    };
    if content.tags.iter().any(|concept| concept.eq_ignore_ascii_case("gotcha")) {
        content.kind = Kind::Gotcha;
    }

    let identity = format!("{}\n{}", content.text(), files.join("\n"));
    let mut entry = Entry::new(Source::ClaudeMem, &identity, content);
    entry.set_type(&kind);
    let milliseconds = row.get("created_at_epoch").ok();
    entry.created = milliseconds.and_then(|time| Timestamp::from_millisecond(time).ok());
    entry.checked()
}
