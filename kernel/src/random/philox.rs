//! Philox4x32-10, from "Parallel random numbers: as easy as 1, 2, 3" by Salmon, Moraes, Dror and
//! Shaw (2011).

use crate::device;

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// The words, and the key of the next round.
type State = ([u32; 4], [u32; 2]);

#[device]
fn round(([a, b, c, d], [low, high]): State) -> State {
    let first = (a as u64).wrapping_mul(MULTIPLIERS[0]);
    let second = (c as u64).wrapping_mul(MULTIPLIERS[1]);
    (
        [
            (second >> 32) as u32 ^ b ^ low,
            second as u32,
            (first >> 32) as u32 ^ d ^ high,
            first as u32,
        ],
        [low.wrapping_add(KEY_STEPS[0]), high.wrapping_add(KEY_STEPS[1])],
    )
}

/// The rounds are not a loop, since lavapipe limits the turns that a thread's loops may take.
#[device]
pub(super) fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    let halfway = round(round(round(round(round((counter, key))))));
    round(round(round(round(round(halfway))))).0
}

/// The three vectors for `philox4x32 10` in the file `tests/kat_vectors` of Random123.
#[test]
fn gives_the_published_answers() {
    assert_eq!(philox([0; 4], [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    assert_eq!(philox([!0; 4], [!0; 2]), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
    assert_eq!(
        philox([0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344], [0xa409_3822, 0x299f_31d0]),
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]
    );
}
