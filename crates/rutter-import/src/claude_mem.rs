//! claude-mem: observations of every project, in one SQLite database.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, Row};
use rutter_core::{Content, Kind};
use rutter_store::real_path;

use crate::{Entry, Error, Item, Places, Source, markdown};

const FILE_NAME: &str = "claude-mem.db";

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
    let read = || {
        let connection = Connection::open(copy.path().join(FILE_NAME))?;
        // Select `*`, because older versions of claude-mem have fewer columns.
        let mut statement =
            connection.prepare("SELECT rowid AS row_number, * FROM observations ORDER BY rowid")?;
        let item = |row: &Row<'_>| {
            let place = format!("observation {}", row.get::<_, i64>("row_number")?);
            Ok(Item { place, entry: entry(row, places, places.name.unwrap_or(&folder)) })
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

fn entry(row: &Row<'_>, places: &Places<'_>, wanted: &str) -> Result<Entry, String> {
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
    // claude-mem names a worktree `PROJECT/WORKTREE`.
    let is_wanted =
        project.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    if !is_wanted && text("merged_into_project").as_deref() != Some(wanted) {
        return Err(format!("it is of the project {project:?}, and not {wanted:?}"));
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
    let paths = files.iter().map(|file| places.project.relative(&places.project.root().join(file)));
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
