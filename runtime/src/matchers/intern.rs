//! Numbers the distinct values of a capture, so that the search compares only integers.

use std::hash::{Hash, Hasher};

use crate::trace::growth;

const END: u32 = u32::MAX;
/// About as many values as a core's own cache holds.
const CACHED_VALUES: usize = 1 << 15;

/// A chained hash table. Unlike `HashMap` it needs neither `Eq` nor `Hash` of its values, and it
/// keeps consecutive integers in consecutive buckets, so millions of ids stay in the cache.
pub(super) struct Interner<T> {
    pub values: Vec<T>,
    /// For each value, its hash and the next value in its bucket.
    links: Vec<(u32, u32)>,
    buckets: Vec<Bucket>,
    /// The hashes of values that are about to be looked up.
    pub upcoming: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    /// The newest value, unless `summary` is 0.
    head: u32,
    /// One bit of each value's hash, so that a new value seldom has to walk the chain.
    summary: u32,
}

/// What the interner needs of a type.
pub(super) struct Operations<T> {
    pub equal: fn(&T, &T) -> bool,
    pub clone: fn(&T) -> T,
    pub hash: fn(&T) -> u32,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        let (values, links, upcoming) = Default::default();
        Self { values, links, upcoming, buckets: vec![Bucket::default(); 16] }
    }
}

impl<T> Interner<T> {
    /// Adds to `comparisons` for each unequal value of the same hash.
    pub fn id(&mut self, value: &T, operations: &Operations<T>, comparisons: &mut u64) -> u32 {
        let hash = (operations.hash)(value);
        let Bucket { head, summary } = *self.bucket(hash);
        let mut id = if summary & summary_bit(hash) == 0 { END } else { head };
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
        growth::push(&mut self.values, (operations.clone)(value));
        // A NaN will never be found again, so NaNs are spread out rather than piled in one bucket.
        growth::push(
            &mut self.links,
            (if (operations.equal)(value, value) { hash } else { id }, END),
        );
        if self.values.len() > 2 * self.buckets.len() {
            self.buckets = growth::filled(Bucket::default(), 4 * self.buckets.len());
            (0..id).for_each(|earlier| self.link(earlier));
        }
        self.link(id);
        id
    }

    /// Whether lookups wait for memory: the table is large, and its last values are far apart.
    pub fn is_scattered(&self) -> bool {
        let [.., (first, _), _, _, _, (last, _)] = self.links[..] else { return false };
        self.links.len() > CACHED_VALUES && first.abs_diff(last) > u32::from(u8::MAX)
    }

    /// Reads what the `upcoming` lookups will read. In a tight loop their cache misses overlap.
    pub fn warm(&mut self) {
        let Self { upcoming, buckets, links, .. } = self;
        for hash in upcoming.iter_mut() {
            let Bucket { head, summary } = buckets[*hash as usize & (buckets.len() - 1)];
            *hash = head * u32::from(summary & summary_bit(*hash) != 0);
        }
        std::hint::black_box(upcoming.drain(..).fold(0, |sum, head| sum ^ links[head as usize].1));
    }

    #[inline]
    fn link(&mut self, id: u32) {
        let hash = self.links[id as usize].0;
        let bucket = self.bucket(hash);
        let next = if bucket.summary == 0 { END } else { bucket.head };
        *bucket = Bucket { head: id, summary: bucket.summary | summary_bit(hash) };
        self.links[id as usize].1 = next;
    }

    #[inline]
    fn bucket(&mut self, hash: u32) -> &mut Bucket {
        let mask = self.buckets.len() - 1;
        &mut self.buckets[hash as usize & mask]
    }
}

#[inline]
fn summary_bit(hash: u32) -> u32 {
    1 << (hash >> 27)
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
