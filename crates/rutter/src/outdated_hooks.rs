//! Telling the user, once for each release, that a host's hooks are older than the binary.
//!
//! A stamp records what was last checked, so that a usual start does not read the host's settings.

use std::fs;
use std::path::PathBuf;

use rutter_core::HostId;

use crate::system;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The notice for a start in the host `id`, if one is due. Any failure leaves the start silent.
pub(crate) fn notice(id: HostId) -> Option<String> {
    let host = rutter_hosts::host(id)?;
    let user = system::user().ok()?;
    let setup = host.setup(&user);
    let file = fs::metadata(setup.hooks_path()).ok()?;
    let checked = format!("{VERSION} checked {} {:?}", file.len(), file.modified().ok()?);
    let told = format!("{VERSION} told");
    let stamp = stamp_path(id)?;
    if fs::read_to_string(&stamp).is_ok_and(|last| last == checked || last == told) {
        return None;
    }
    let is_outdated = setup.is_outdated(&user);
    fs::create_dir_all(stamp.parent()?).ok()?;
    fs::write(stamp, if is_outdated { told } else { checked }).ok()?;
    is_outdated.then(|| {
        let title = host.title();
        format!("Rutter's hooks in {title} are older than its binary. `rutter init` updates them.")
    })
}

/// Makes the next start in the host `id` check its hooks afresh.
pub(crate) fn reset(id: HostId) {
    let _ = stamp_path(id).map(fs::remove_file);
}

fn stamp_path(id: HostId) -> Option<PathBuf> {
    Some(system::dirs().ok()?.data.join("hooks-checked").join(id.as_str()))
}
