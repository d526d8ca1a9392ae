//! Embedding vectors, quantised to one byte for each dimension.
//!
//! The loops here are compiled once for each SIMD width, and the widest that the processor has is
//! chosen when they first run.

use multiversion::multiversion;

/// How many 64-bit words of sign bits represent a vector when the index is scanned.
pub const SIGN_WORDS: usize = 6;

/// An embedding with one signed byte for each dimension. Only its direction matters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Vector(Vec<i8>);

impl Vector {
    /// Quantises `values`, and returns the scale that restores them. Returns `None` if they are all
    /// zero.
    pub fn quantised(values: &[f32]) -> Option<(Self, f32)> {
        let largest = values.iter().fold(0.0_f32, |largest, value| largest.max(value.abs()));
        let scale = largest / f32::from(i8::MAX);
        #[expect(clippy::cast_possible_truncation, reason = "scaled to fit")]
        let bytes = values.iter().map(|value| (value / scale).round() as i8);
        scale.is_normal().then(|| (Self(bytes.collect()), scale))
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    /// One byte for each dimension.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().map(|value| value.cast_unsigned()).collect()
    }

    /// The cosine of the angle to `other`, or `None` if their dimensions differ or one is all
    /// zeros.
    pub fn cosine(&self, other: &Self) -> Option<f32> {
        let lengths = (dot(&self.0, &self.0) as f32 * dot(&other.0, &other.0) as f32).sqrt();
        (self.0.len() == other.0.len() && lengths > 0.0)
            .then(|| dot(&self.0, &other.0) as f32 / lengths)
    }

    /// The signs of the first dimensions. The more of them two vectors share, the nearer they are.
    pub fn signs(&self) -> [u64; SIGN_WORDS] {
        let mut words = [0; SIGN_WORDS];
        for (word, values) in words.iter_mut().zip(self.0.chunks(64)) {
            *word = values.iter().fold(0, |word, &value| word << 1 | u64::from(value > 0));
        }
        words
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).fold(0, |sum, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b)))
}

/// Adds to `counts[i]` the number of bits in which `words[i]` agrees with `signs`.
#[multiversion(targets("x86_64+avx512f+avx512vpopcntdq", "x86_64+avx2+popcnt"))]
pub fn count_shared(signs: u64, words: &[u64], counts: &mut [u32]) {
    for (count, word) in counts.iter_mut().zip(words) {
        *count = count.wrapping_add((signs ^ word).count_zeros());
    }
}

/// Adds `weight` times the vector in `bytes` to `sum`.
#[multiversion(targets("x86_64+avx2"))]
pub fn add_scaled(sum: &mut [f32], bytes: &[u8], weight: f32) {
    for (sum, byte) in sum.iter_mut().zip(bytes) {
        *sum += weight * f32::from(byte.cast_signed());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_and_signs_keep_the_angle() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = || -> Vec<f32> { (0..384).map(|_| random.f32() - 0.5).collect() };
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let a = draw();
        let mut shared = Vec::new();
        for noise in [0.0, 0.5, 2.0, 50.0] {
            let b: Vec<_> = a.iter().zip(draw()).map(|(a, other)| a + noise * other).collect();
            let [(x, _), (y, _)] = [&a, &b].map(|values| Vector::quantised(values).unwrap());
            let exact = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
            assert!((x.cosine(&Vector::from_bytes(&y.to_bytes())).unwrap() - exact).abs() < 0.005);
            let mut count = [0];
            x.signs()
                .into_iter()
                .zip(y.signs())
                .for_each(|(x, y)| count_shared(x, &[y], &mut count));
            shared.push(count[0]);
        }
        assert!(shared[0] == 384 && shared.is_sorted_by(|a, b| a > b), "{shared:?}");
    }
}
