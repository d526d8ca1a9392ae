//! A memory's [`Metadata`] as one number, which the index keeps in a column.

use rutter_core::recall::Metadata;
use rutter_core::{Kind, Origin, Severity, Store};

/// How many bits lie below the time. The time is in the high bits, so packed values sort by it.
pub(super) const UNTIMED_BITS: u32 = 26;

/// The width in bits of each field below the time, in the order of [`pack`].
const WIDTHS: [u32; 9] = [3, 3, 3, 2, 8, 4, 1, 1, 1];

pub(super) fn pack(metadata: Metadata) -> u64 {
    let fields = [
        metadata.kind as u8,
        metadata.store as u8,
        metadata.origin as u8,
        metadata.severity as u8,
        metadata.sessions,
        metadata.host_bucket.unwrap_or_default(),
        metadata.is_background.into(),
        metadata.is_unvetted.into(),
        metadata.is_once.into(),
    ];
    let time = metadata.updated.max(0).cast_unsigned();
    fields
        .into_iter()
        .zip(WIDTHS)
        .fold(time, |high, (field, width)| high << width | u64::from(field))
}

pub(super) fn unpack(packed: u64) -> Option<Metadata> {
    let mut shift = UNTIMED_BITS;
    let [kind, store, origin, severity, sessions, host, is_background, is_unvetted, is_once] =
        WIDTHS.map(|width| {
            shift -= width;
            (packed >> shift & ((1 << width) - 1)).to_le_bytes()[0]
        });
    Some(Metadata {
        kind: *Kind::ALL.get(usize::from(kind))?,
        store: *Store::ALL.get(usize::from(store))?,
        origin: *Origin::ALL.get(usize::from(origin))?,
        severity: *Severity::ALL.get(usize::from(severity))?,
        sessions,
        host_bucket: (host != 0).then_some(host),
        is_background: is_background != 0,
        is_unvetted: is_unvetted != 0,
        is_once: is_once != 0,
        updated: (packed >> UNTIMED_BITS).cast_signed(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_values_survive_packing() {
        let metadata = Metadata {
            kind: *Kind::ALL.last().unwrap(),
            store: *Store::ALL.last().unwrap(),
            origin: *Origin::ALL.last().unwrap(),
            severity: *Severity::ALL.last().unwrap(),
            sessions: u8::MAX,
            host_bucket: Some(15),
            is_background: true,
            is_unvetted: false,
            is_once: true,
            updated: 253_402_207_200,
        };
        assert_eq!(unpack(pack(metadata)), Some(metadata));
    }
}
