//! Threefry-4x32 with 20 rounds, as Random123 defines it.

use oven_bridge::ir::{Builder, Op, Value};
use oven_stock::Stock;

const ROUNDS: usize = 20;
const ROUNDS_PER_KEY: usize = 4;
const KEY_PARITY: i32 = 0x1bd1_1bda;
/// For the two mixes of each round.
const ROTATIONS: [[i32; 2]; 8] =
    [[10, 26], [11, 21], [13, 27], [23, 5], [6, 20], [17, 11], [25, 10], [18, 20]];

pub(super) fn threefry<'a>(b: Builder<'a>, op: Op<'a>) -> Value<'a> {
    let (add, xor) = (|x, y| b.addi(x, y), |x, y| b.xori(x, y));
    let rotate = |x, by: i32| {
        let high = b.shli(x, b.i32(by));
        b.ori(high, b.shrui(x, b.i32(32 - by)))
    };
    let (mut keys, mut state) = (b.lanes_of(op.operand(0)), b.lanes_of(op.operand(1)));
    keys.push(keys.iter().copied().fold(b.i32(KEY_PARITY), xor));
    let inject = |state: &mut [Value<'a>], number: usize| {
        for (word, &key) in state.iter_mut().zip(keys.iter().cycle().skip(number)) {
            *word = add(*word, key);
        }
        state[3] = add(state[3], b.i32(number as i32));
    };

    for round in 0..ROUNDS {
        if round % ROUNDS_PER_KEY == 0 {
            inject(&mut state, round / ROUNDS_PER_KEY);
        }
        for (pair, by) in state.chunks_mut(2).zip(ROTATIONS[round % ROTATIONS.len()]) {
            pair[0] = add(pair[0], pair[1]);
            pair[1] = xor(rotate(pair[1], by), pair[0]);
        }
        state.swap(1, 3);
    }
    inject(&mut state, ROUNDS / ROUNDS_PER_KEY);
    b.vector_of(&state)
}
