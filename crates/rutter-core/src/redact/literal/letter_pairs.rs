//! How likely each letter is to follow another in a word.

/// The row and the column that stand for the start and the end of a word.
const EDGE: usize = 26;

/// The bits that it costs for the column's letter to follow the row's. They are counted over the
/// words in the `cl100k_base` vocabulary, which has both prose and code in it. A test counts again.
#[rustfmt::skip]
const BITS: [[u8; 27]; 27] = [
    //a  b   c   d   e   f   g   h   i   j   k   l   m   n   o   p   q   r   s   t   u   v   w   x   y   z
    [ 9,  5,  4,  4,  9,  7,  5,  9,  5,  9,  6,  3,  5,  3, 10,  5, 10,  3,  4,  3,  6,  6,  7,  8,  6,  8,  5],
    [ 3,  6,  8,  8,  3, 10,  9, 10,  3,  7, 10,  3,  7,  8,  3,  8, 11,  3,  4,  6,  4, 10, 10, 10,  6, 10,  4],
    [ 3, 10,  6, 10,  3, 11, 12,  3,  4, 12,  4,  5,  9, 10,  2,  9,  9,  4,  7,  3,  4, 11, 11, 12,  6, 10,  4],
    [ 4,  8,  8,  6,  2,  8,  7,  9,  3,  9, 10,  6,  7,  8,  4,  9, 11,  5,  5,  9,  5,  7,  8, 10,  7, 10,  1],
    [ 5,  7,  5,  3,  6,  6,  6,  8,  6,  9,  9,  4,  5,  3,  8,  6,  8,  3,  3,  5,  7,  6,  7,  6,  8,  9,  3],
    [ 3, 11, 10,  9,  3,  4, 10, 11,  2, 11, 10,  4,  9,  9,  3,  9, 11,  4,  6,  5,  4, 11,  9, 10,  6, 11,  4],
    [ 4,  9, 10,  9,  3, 10,  6,  4,  4, 12, 12,  5,  8,  5,  5,  9, 11,  4,  5,  8,  5, 11, 11, 11,  7, 11,  1],
    [ 3,  8, 10,  8,  2,  9, 12, 10,  3, 11, 11,  7,  7,  7,  3, 10,  9,  5,  7,  4,  5,  9,  8, 12,  5, 12,  3],
    [ 5,  6,  4,  5,  4,  6,  5, 10, 11,  9,  8,  4,  5,  2,  3,  6,  9,  5,  4,  4,  9,  5, 12,  8, 12,  6,  6],
    [ 3,  9,  7,  7,  2,  9,  9,  9,  5,  9,  7,  7,  8,  7,  3,  7,  8,  9,  6,  7,  2,  9,  8,  9,  8,  9,  4],
    [ 4,  7,  8,  7,  2,  7,  8,  8,  3,  9,  8,  5,  8,  5,  5,  7, 10,  7,  4,  6,  5,  7,  8, 10,  6, 10,  2],
    [ 3,  8,  8,  6,  2,  8,  8,  9,  3, 12,  8,  3,  7,  9,  4,  8, 11,  9,  5,  5,  5,  7, 10, 11,  4, 12,  3],
    [ 3,  5,  9,  9,  2,  9, 10, 11,  3, 12, 11,  8,  5,  7,  3,  3, 11, 10,  5,  9,  5, 12, 11, 12,  7, 12,  3],
    [ 4, 10,  4,  4,  4,  6,  3,  8,  4,  9,  7,  8,  9,  6,  5,  9,  9,  8,  4,  3,  6,  6, 10, 11,  8,  9,  3],
    [ 6,  6,  5,  5,  7,  6,  6,  9,  6,  9,  6,  4,  4,  2,  5,  5, 11,  3,  4,  5,  4,  5,  5,  7,  7,  9,  4],
    [ 3, 10,  8,  9,  3, 10,  9,  5,  4, 11, 10,  4,  9,  9,  3,  4, 11,  3,  5,  4,  5, 11, 10, 12,  7, 11,  4],
    [ 8,  9,  9,  8,  7,  9,  9,  9,  8,  9,  9,  5,  9,  9,  8,  9,  9,  6,  9,  7,  0,  9,  9,  9,  9,  9,  6],
    [ 3,  7,  6,  5,  2,  8,  6,  9,  3, 12,  7,  7,  5,  6,  4,  7, 11,  5,  4,  4,  5,  7,  9, 12,  6, 10,  3],
    [ 5, 10,  5, 10,  3,  9, 10,  5,  4, 11,  7,  6,  7,  8,  5,  5,  8,  9,  4,  3,  5, 10,  8, 12,  7, 10,  1],
    [ 4,  9,  7, 10,  2,  8, 11,  5,  2, 12, 10,  6,  8,  9,  4,  9, 12,  4,  4,  5,  5, 11,  8, 11,  5, 10,  3],
    [ 5,  5,  5,  5,  4,  7,  5, 11,  5, 10,  8,  4,  4,  3,  7,  5, 11,  3,  3,  3, 10,  8, 10,  8,  9,  9,  5],
    [ 3,  9, 10, 10,  1,  9,  9, 11,  2, 11, 11,  9,  8,  9,  3,  9, 11,  7,  9,  9,  8, 10, 11, 11,  8, 11,  4],
    [ 2,  7,  7,  7,  2,  8,  9,  4,  3,  9,  8,  6,  8,  4,  3,  8, 10,  5,  5,  9,  8, 10,  9, 10,  7, 10,  3],
    [ 5,  8,  4,  8,  3,  9,  9,  5,  3,  9,  8,  6,  6,  8,  7,  2,  8,  8,  8,  3,  6,  9,  9,  6,  6,  9,  2],
    [ 6,  7,  6,  7,  5,  9,  8, 10,  5, 11, 10,  6,  5,  6,  6,  5, 11,  7,  4,  6,  8, 11,  8, 11,  8,  8,  1],
    [ 3,  9,  7,  8,  2,  9,  9,  9,  3,  9,  9,  6,  8,  7,  4,  9,  9,  9,  9,  7,  6,  9,  6,  9,  5,  4,  2],
    [ 4,  4,  3,  4,  4,  5,  5,  5,  4,  7,  7,  5,  4,  5,  5,  4,  8,  4,  3,  4,  6,  6,  5, 10,  8,  8, 12],
];

/// The bits that it takes to spell `word`, which has only ASCII letters.
pub(super) fn bits(word: &[u8]) -> f32 {
    pairs(word).map(|(first, second)| f32::from(BITS[first][second])).sum()
}

fn pairs(word: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let letters = word.iter().map(|letter| usize::from(letter.to_ascii_lowercase() - b'a'));
    [EDGE].into_iter().chain(letters.clone()).zip(letters.chain([EDGE]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_that_of_the_vocabulary() {
        let vocabulary = tiktoken_rs::cl100k_base().unwrap();
        let mut counts = [[1.0_f64; 27]; 27];
        for token in (0..100_256).filter_map(|rank| vocabulary.decode(&[rank]).ok()) {
            let word = token.strip_prefix(' ').unwrap_or_default().as_bytes();
            if word.len() >= 3 && word.iter().all(u8::is_ascii_lowercase) {
                pairs(word).for_each(|(first, second)| counts[first][second] += 1.0);
            }
        }
        let bits_of = |row: [f64; 27]| {
            row.map(|count| (row.iter().sum::<f64>() / count).log2().round().min(12.0))
        };
        assert_eq!(counts.map(bits_of), BITS.map(|row| row.map(f64::from)));
    }
}
