//! OpenCode's SQLite database, which holds the sessions of all projects. It is only ever read.
//!
//! A session has no file, so its transcript goes by the path `DATABASE/SESSION`.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Result, params};

use crate::User;

/// The most that is read of one message. Only pasted files and images take more.
const MAX_MESSAGE_BYTES: i64 = 16 << 20;

/// A reader waits only while the log is recovered after a crash.
const BUSY_TIMEOUT: Duration = Duration::from_millis(500);

/// The databases that exist. Each release channel but the usual ones has its own.
pub(super) fn files(user: &User<'_>) -> Vec<PathBuf> {
    let dir = user.dir("XDG_DATA_HOME", ".local/share").join("opencode");
    if let Some(name) = (user.variable)("OPENCODE_DB") {
        return Vec::from_iter(Some(dir.join(name)).filter(|file| file.is_file()));
    }
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("opencode"));
    let mut files: Vec<_> = named.map(|entry| entry.path()).filter(|path| is_one(path)).collect();
    files.sort();
    files
}

/// Whether `path` is taken for a database.
pub(super) fn is_one(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "db") && path.is_file()
}

/// The transcript of the session `id`, in whichever database has it.
pub(super) fn transcript_of(user: &User<'_>, id: &str) -> Option<PathBuf> {
    let has_it =
        |file: &PathBuf| matches!(Database::open(file).and_then(|it| it.session(id)), Ok(Some(_)));
    Some(files(user).into_iter().find(has_it)?.join(id))
}

/// The transcripts in `file` of the sessions that started in `root` or below it.
pub(super) fn transcripts(file: &Path, root: &Path) -> Vec<PathBuf> {
    let ids = Database::open(file).and_then(|database| database.sessions_in(root));
    // Reading any transcript of a damaged database fails in the same way, and that is reported.
    let ids = ids.unwrap_or_else(|_| vec!["unknown".to_owned()]);
    ids.iter().map(|id| file.join(id)).collect()
}

pub(super) struct Database(Connection);

/// A session of the main agent, or of a subagent.
pub(super) struct Session {
    pub(super) id: String,
    /// The id of the main agent's session.
    pub(super) root: String,
    pub(super) directory: PathBuf,
    /// The time of its first own message. A fork begins with copies of another session's.
    pub(super) own_from: i64,
}

/// A message with its parts, as JSON. Times are in milliseconds since 1970.
pub(super) struct Message {
    pub(super) id: String,
    pub(super) created: i64,
    pub(super) info: String,
    pub(super) parts: Vec<String>,
}

impl Database {
    pub(super) fn open(file: &Path) -> Result<Self> {
        // The latest rows are in the write-ahead log. If there is none, nobody has the database open,
        // and SQLite would create one even to read.
        let mut log = rutter_store::resolve_links(file).into_os_string();
        log.push("-wal");
        let options = if Path::new(&log).exists() { "" } else { "?immutable=1" };
        let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("file:{path}{options}"), flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        Ok(Self(connection))
    }

    fn sessions_in(&self, root: &Path) -> Result<Vec<String>> {
        let mut query =
            self.0.prepare("SELECT id, directory FROM session ORDER BY time_created")?;
        let mut rows = query.query([])?;
        let mut ids = Vec::new();
        while let Some(row) = rows.next()? {
            if Path::new(&row.get::<_, String>(1)?).starts_with(root) {
                ids.push(row.get(0)?);
            }
        }
        Ok(ids)
    }

    pub(super) fn session(&self, id: &str) -> Result<Option<Session>> {
        const QUERY: &str = "
            WITH RECURSIVE line(id) AS (SELECT ?1 UNION SELECT parent_id FROM session JOIN line USING (id))
            SELECT
                (SELECT id FROM line JOIN session USING (id) WHERE parent_id IS NULL),
                directory,
                iif(title LIKE '% (fork #%)', time_created, 0)
            FROM session WHERE id = ?1";
        let session = self.0.query_row(QUERY, [id], |row| {
            Ok(Session {
                id: id.to_owned(),
                // A subagent whose parent is gone must still not pass for a main agent.
                root: row.get::<_, Option<String>>(0)?.unwrap_or_else(|| format!("{id}-parent")),
                directory: row.get::<_, String>(1)?.into(),
                own_from: row.get(2)?,
            })
        });
        session.optional()
    }

    /// The time of the oldest of the latest messages that make up about `max_bytes`, or `from` if
    /// that is later.
    pub(super) fn start_of_last(
        &self,
        session: &Session,
        max_bytes: u64,
        from: i64,
    ) -> Result<i64> {
        let mut query = self.0.prepare(
            "SELECT time_created,
                (SELECT coalesce(sum(octet_length(data)), 0) FROM part WHERE message_id = message.id)
            FROM message WHERE session_id = ?1 AND time_created >= ?2 ORDER BY time_created DESC",
        )?;
        let mut rows = query.query(params![session.id, from])?;
        let mut bytes = 0;
        while let Some(row) = rows.next()? {
            bytes += row.get::<_, i64>(1)?.unsigned_abs();
            if bytes >= max_bytes {
                return row.get(0);
            }
        }
        Ok(from)
    }

    /// Calls `each` with the messages from the time `from` on, the oldest first, until it breaks.
    pub(super) fn for_each_message(
        &self,
        session: &Session,
        from: i64,
        mut each: impl FnMut(Message) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let mut messages = self.0.prepare(
            "SELECT id, time_created, CAST(data AS BLOB) FROM message
            WHERE session_id = ?1 AND time_created >= ?2 AND octet_length(data) <= ?3
            ORDER BY time_created, id",
        )?;
        let mut parts = self.0.prepare(
            "SELECT CAST(data AS BLOB) FROM part
            WHERE message_id = ?1 AND octet_length(data) <= ?2 ORDER BY id",
        )?;
        let lossy = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let mut rows =
            messages.query(params![session.id, from.max(session.own_from), MAX_MESSAGE_BYTES])?;
        while let Some(row) = rows.next()? {
            let id: String = row.get(0)?;
            let mut room = MAX_MESSAGE_BYTES;
            let mut kept = Vec::new();
            for part in parts.query_map(params![id, MAX_MESSAGE_BYTES], |row| row.get(0))? {
                let part = lossy(part?);
                if let Ok(bytes) = i64::try_from(part.len())
                    && bytes <= room
                {
                    room -= bytes;
                    kept.push(part);
                }
            }
            let message =
                Message { id, created: row.get(1)?, info: lossy(row.get(2)?), parts: kept };
            if each(message).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}
