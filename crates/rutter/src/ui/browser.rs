//! Opening the page in the user's browser.

use std::io::Write;
use std::time::Duration;

use tempfile::TempPath;

use crate::error::{Error, Result};
use crate::{output, system};

/// How long a browser has to start and read the file.
const START_TIME: Duration = Duration::from_secs(30);

/// Opens `address`, or says why it could not.
pub(super) async fn open(address: String) {
    match open_through_file(&address) {
        Ok(_file) => tokio::time::sleep(START_TIME).await,
        Err(error) => output::warn(&format!("{}; open the address yourself", error.message())),
    }
}

/// Every account can read a browser's command line, so the token goes into a file that only this one
/// can read. The file is removed when the result is dropped.
fn open_through_file(address: &str) -> Result<TempPath> {
    let home = system::home()?;
    let open = || {
        // A browser in a snap sees neither hidden folders nor the system's temporary one.
        let mut file =
            tempfile::Builder::new().prefix("rutter-ui-").suffix(".html").tempfile_in(&home)?;
        write!(file, r#"<!doctype html><meta http-equiv="refresh" content="0; url={address}">"#)?;
        open::that_detached(file.path())?;
        Ok(file.into_temp_path())
    };
    open().map_err(Error::io("open a browser"))
}
