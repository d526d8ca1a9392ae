//! The secrets of one past session, by the piece of its transcripts that showed them.

use std::collections::BTreeSet;

use rutter_core::redact::Fingerprint;

/// Masking slows down with each secret, so a piece is masked with about this many at most. That is
/// four times what hooks keep of a session.
const MAX_SECRETS: usize = 4096;

pub(super) struct KnownSecrets {
    /// Those that the session's hooks found, which may have been in files that have changed since.
    from_hooks: Vec<Fingerprint>,
    pieces: Vec<Vec<Fingerprint>>,
}

impl KnownSecrets {
    pub(super) fn new(from_hooks: Vec<Fingerprint>) -> Self {
        Self { from_hooks, pieces: Vec::new() }
    }

    pub(super) fn add_piece(&mut self, secrets: Vec<Fingerprint>) {
        let distinct: BTreeSet<_> = secrets.into_iter().collect();
        self.pieces.push(distinct.into_iter().collect());
    }

    /// The secrets to mask in the piece with this `number`: all, or else those of the nearest pieces.
    pub(super) fn around(&self, number: usize) -> Vec<Fingerprint> {
        let mut nearest: Vec<_> = self.pieces.iter().enumerate().collect();
        nearest.sort_by_key(|(other, _)| other.abs_diff(number));
        let mut secrets: BTreeSet<_> = self.from_hooks.iter().copied().collect();
        for (_, piece) in nearest {
            secrets.extend(piece);
            if secrets.len() >= MAX_SECRETS {
                break;
            }
        }
        secrets.into_iter().collect()
    }
}
