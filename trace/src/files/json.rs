//! Appends plain values as JSON, faster than serde_json where a trace has many of them.

use serde::Serialize;

/// A value that can append itself as JSON.
pub trait Json {
    fn write(&self, out: &mut Vec<u8>);
}

#[inline]
pub fn json(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("plain values can be written to memory");
}

impl Json for [u64] {
    fn write(&self, out: &mut Vec<u8>) {
        json(self, out);
    }
}

impl Json for u32 {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        u64::from(*self).write(out);
    }
}

/// Half of a line is digits. Whole words of them are copied, since a copy of unknown length is a call.
impl Json for u64 {
    #[inline]
    fn write(&self, out: &mut Vec<u8>) {
        const GROUP: u64 = 100_000_000;
        const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
        if *self < 10 {
            return out.push(b'0' + *self as u8);
        }
        let (high, low) = (self / GROUP, self % GROUP);
        if high >= GROUP {
            return json(self, out);
        }
        let leading = eight_digits(if high == 0 { low } else { high });
        let skipped = (leading | 1 << 56).trailing_zeros() / 8;
        out.extend_from_slice(&((leading | ZEROS) >> (8 * skipped)).to_le_bytes());
        out.truncate(out.len() - skipped as usize);
        if high > 0 {
            out.extend_from_slice(&(eight_digits(low) | ZEROS).to_le_bytes());
        }
    }
}

/// A digit to a byte, the first in the lowest. Each step splits all lanes at once, dividing by 100
/// and by 10 with a multiplication and a shift.
#[inline]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - tens * 10) << 8)
}

/// How many bytes come before the first that JSON must escape. It looks at eight at a time.
#[inline]
pub fn plain_len(bytes: &[u8]) -> usize {
    let each = |byte| u64::from_le_bytes([byte; 8]);
    let plain_in = |word: &[u8; 8]| {
        let word = u64::from_le_bytes(*word);
        // A borrow can mark a wrong byte, but only after a right one.
        let below = |word: u64, bound| word.wrapping_sub(each(bound)) & !word & each(0x80);
        let found = below(word, b' ') | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1);
        found.trailing_zeros() as usize / 8
    };
    for (index, word) in bytes.as_chunks().0.iter().enumerate() {
        if let plain @ ..8 = plain_in(word) {
            return 8 * index + plain;
        }
    }
    match bytes.last_chunk() {
        Some(last) => bytes.len() - 8 + plain_in(last),
        None => {
            bytes.iter().take_while(|&&byte| byte >= b' ' && byte != b'"' && byte != b'\\').count()
        }
    }
}

impl Json for str {
    #[inline(always)]
    fn write(&self, out: &mut Vec<u8>) {
        if plain_len(self.as_bytes()) < self.len() {
            return json(self, out);
        }
        out.push(b'"');
        out.extend_from_slice(self.as_bytes());
        out.push(b'"');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_ends_where_serde_json_escapes() {
        for (byte, len) in (0..128).flat_map(|byte| (1..20).map(move |len| (byte, len))) {
            let is_escaped = serde_json::to_string(&char::from(byte)).unwrap().len() > 3;
            for at in 0..len {
                let mut bytes = vec![0xa2; len];
                bytes[at] = byte;
                assert_eq!(plain_len(&bytes), if is_escaped { at } else { len });
            }
        }
    }

    #[test]
    fn numbers_are_written_as_display_writes_them() {
        let round = (0..20).map(|power| 10_u64.pow(power)).flat_map(|it| [it - 1, it, it + 1]);
        let in_each_lane = (0..10_000).map(|four_digits| four_digits * 1_0001_0001_0001);
        for number in round.chain(in_each_lane).chain([u64::MAX]) {
            let mut out = Vec::new();
            number.write(&mut out);
            assert_eq!(out, number.to_string().as_bytes());
        }
    }
}
