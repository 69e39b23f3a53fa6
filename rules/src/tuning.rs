//! The limits of rules and logs, and the sizes that were chosen by measurement. `docs/rules.md` quotes the limits.

/// The longest text of rules. A longer file is most likely a log that was given in the wrong place.
pub const MAX_RULES_BYTES: usize = 1 << 20;
/// The most rules, with loops over lists and ranges unrolled.
pub const MAX_RULES: usize = 10_000;
/// The most tokens in one expression. Parsing and evaluating may recurse once for each.
pub const MAX_EXPRESSION_TOKENS: usize = 5_000;
/// The stack of the threads that parse and run rules. It is enough for that many levels in a debug build, and
/// only the pages that are used take memory.
pub const STACK_BYTES: usize = 512 << 20;

/// How alike two names must be, from 0 to 1, for one to be suggested for the other.
pub const LEAST_SIMILARITY: f64 = 0.8;
/// The most names that a message lists.
pub const NAMES_LISTED: usize = 12;
/// The most characters of a line of the rules that a message shows on either side of a mistake.
pub const CONTEXT_CHARS: usize = 80;

/// The text of a log that one thread parses at a time. It stays in a core's cache from the read to the parse.
pub const BLOCK_BYTES: usize = 512 << 10;
/// The longest line of a log, so that a file with no line ends cannot fill the memory.
pub const MAX_LINE_BYTES: usize = 64 << 20;
/// How much of a log that cannot be read again is kept as text, so that reports on a short one show whole lines.
pub const STREAM_BYTES_KEPT: u64 = 8 << 20;
/// A thread forgets the layouts of lines that it has met once they have this many keys. Only a log that uses
/// data as keys gets there.
pub const MAX_LAYOUT_KEYS: usize = 1 << 16;
/// The number of recent strings among which a block looks for a repeated one.
pub const RECENT_TEXTS: usize = 4096;
/// The number of values whose verdict a test remembers.
pub const CACHE_SLOTS: usize = 256;
/// After any key, this many others are recognised by comparing with each. More than that go in a hash table.
pub const KEYS_COMPARED_IN_TURN: usize = 8;
/// A key may have one wrong letter for each of this many, and two at most, to count as a misspelling of another.
/// So `id` and `ip` are different keys.
pub const LETTERS_PER_TYPO: usize = 4;
/// The same for the variants of an enum, which a `use` can declare to be no misspelling.
pub const LETTERS_PER_TYPO_IN_A_VARIANT: usize = 2;
/// The memory for what is kept of a log comes in chunks that double, from the first size to the second.
pub const FIRST_CHUNK_BYTES: usize = 64 << 10;
pub const LARGEST_CHUNK_BYTES: usize = 32 << 20;
