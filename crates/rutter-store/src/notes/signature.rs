//! In whose name the commits of a store are made.

use std::fmt::Write;

use jiff::Timestamp;

use super::Notes;

/// The name on commits that stay on this machine, and on those of a user whom git does not know.
const RUTTER: &str = "Rutter <rutter@localhost>";

/// The author and the committer of a commit, each as `Name <email>`.
pub(super) struct Signature {
    author: String,
    committer: String,
}

impl Notes {
    /// The signature that `git commit` would use, since a remote may refuse any other.
    pub(super) fn signature(&self) -> Signature {
        let ask = |variable| {
            let answer = self.is_pushed.then(|| self.git.text(&["var", variable]).ok())??;
            // The time follows the email address.
            answer.split_inclusive('>').next().map(str::to_owned)
        };
        let committer = ask("GIT_COMMITTER_IDENT").unwrap_or_else(|| RUTTER.to_owned());
        let author = ask("GIT_AUTHOR_IDENT").unwrap_or_else(|| committer.clone());
        Signature { author, committer }
    }

    /// Whether the user has a git identity that one of the commits in `range` does not carry.
    pub(super) fn has_other_signatures(&self, range: &str) -> bool {
        let Signature { author, committer } = self.signature();
        let own = format!("{author} {committer}");
        let listing = self.git.text(&["rev-list", "--format=%an <%ae> %cn <%ce>", range, "--"]);
        // The line of each signature follows one that names the commit.
        let has_others = |listing: String| listing.lines().skip(1).step_by(2).any(|it| it != own);
        committer != RUTTER && listing.is_ok_and(has_others)
    }
}

impl Signature {
    /// The start of a commit for `fast-import`, with the mark `:1`.
    pub(super) fn commit_header(&self, to: &str, message: &str, at: Timestamp) -> String {
        let time = at.as_second().max(0);
        let mut header = format!("commit {to}\nmark :1\n");
        let _ = writeln!(header, "author {} {time} +0000", self.author);
        let _ = writeln!(header, "committer {} {time} +0000", self.committer);
        let _ = writeln!(header, "data {}\n{message}", message.len() + "\n".len());
        header
    }
}
