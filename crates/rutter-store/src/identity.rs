//! Who this user is to git.

use rutter_core::limits::MAX_AUTHOR_BYTES;

use crate::git::Git;

/// The user's name and address as `Name <address>`, if they have configured both.
pub(crate) fn author(git: &Git) -> Option<String> {
    // Without this setting git makes an identity up from the account and the machine's name.
    let line = git.text(&["-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"]).ok()?;
    // The date follows the address.
    Some(line[..=line.rfind('>')?].to_owned()).filter(|author| author.len() <= MAX_AUTHOR_BYTES)
}
