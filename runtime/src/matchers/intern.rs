//! Numbers the distinct values of a capture, so that the search compares only integers.

use std::hash::{Hash, Hasher};

const END: u32 = u32::MAX;

/// A chained hash table. Unlike `HashMap` it needs neither `Eq` nor `Hash` of its values, and it
/// keeps consecutive integers in consecutive buckets, so millions of ids stay in the cache.
pub(super) struct Interner<T> {
    pub values: Vec<T>,
    /// For each value, its hash and the next value in its bucket.
    links: Vec<(u32, u32)>,
    buckets: Vec<u32>,
}

/// What the interner needs of a type.
pub(super) struct Operations<T> {
    pub equal: fn(&T, &T) -> bool,
    pub clone: fn(&T) -> T,
    pub hash: fn(&T) -> u32,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { values: Vec::new(), links: Vec::new(), buckets: vec![END; 16] }
    }
}

impl<T> Interner<T> {
    /// Adds to `comparisons` for each unequal value of the same hash.
    pub fn id(&mut self, value: &T, operations: &Operations<T>, comparisons: &mut u64) -> u32 {
        let hash = (operations.hash)(value);
        let mut id = *self.bucket(hash);
        while id != END {
            let (known_hash, next) = self.links[id as usize];
            if known_hash == hash {
                if (operations.equal)(&self.values[id as usize], value) {
                    return id;
                }
                *comparisons += 1;
            }
            id = next;
        }
        let id = self.values.len() as u32;
        self.values.push((operations.clone)(value));
        // A NaN will never be found again, so NaNs are spread out rather than piled in one bucket.
        self.links.push((if (operations.equal)(value, value) { hash } else { id }, END));
        if self.values.len() > self.buckets.len() {
            self.buckets = vec![END; 4 * self.buckets.len()];
            (0..id).for_each(|earlier| self.link(earlier));
        }
        self.link(id);
        id
    }

    fn link(&mut self, id: u32) {
        let hash = self.links[id as usize].0;
        self.links[id as usize].1 = std::mem::replace(self.bucket(hash), id);
    }

    fn bucket(&mut self, hash: u32) -> &mut u32 {
        let mask = self.buckets.len() - 1;
        &mut self.buckets[hash as usize & mask]
    }
}

pub(super) fn hash<T: Hash>(value: &T) -> u32 {
    let mut hasher = Folding(0);
    value.hash(&mut hasher);
    // The low byte is kept as it is, and the rest picks where its run of buckets starts.
    ((mix(hasher.0 >> 8) >> 32) as u32).wrapping_add(u32::from(hasher.0 as u8))
}

#[inline]
fn mix(word: u64) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let product = word.wrapping_mul(ODD);
    (product ^ (product >> 32)).wrapping_mul(ODD)
}

/// Folds words so that a single integer hashes to itself.
struct Folding(u64);

impl Hasher for Folding {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            self.write_u64(chunk.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    #[inline]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = mix(self.0) ^ word;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
