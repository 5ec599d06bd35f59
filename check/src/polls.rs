//! Tells when a polling loop can never end.
//!
//! No other block runs meanwhile, and only memory can end such a loop. So once the reads that decide
//! it give the same in round after round, in all warps, they always will.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::history::Step;
use crate::lanes_of;

/// Far more than a loop can tell apart with flags, and few enough where each round is long.
const ENDLESS_ROUNDS: u32 = 1 << 12;

const DEPTHS: usize = u32::BITS as usize;

/// A read that decides a loop.
#[derive(Clone, Copy)]
pub(crate) struct Read {
    pub(crate) at: Step,
    pub(crate) address: i64,
    pub(crate) is_atomic: bool,
}

/// One warp in one loop.
#[derive(Clone, Copy, Default)]
struct Rounds {
    /// Digests of what the running round and the one before it have read.
    running: u64,
    previous: u64,
    /// The running round's last read, and an atomic one if there is any.
    read: Option<Read>,
}

pub(crate) struct Polls {
    /// By warp and depth.
    rounds: Vec<[Rounds; DEPTHS]>,
    /// By depth: the rounds since any warp's reads changed.
    repeats: [u32; DEPTHS],
}

impl Polls {
    pub(crate) fn new(warps: usize) -> Self {
        Self { rounds: vec![[Rounds::default(); DEPTHS]; warps], repeats: [0; DEPTHS] }
    }

    pub(crate) fn start(&mut self, warp: usize, depth: usize) {
        (self.rounds[warp][depth], self.repeats[depth]) = (Rounds::default(), 0);
    }

    /// `decides` has a bit for the depth of each loop, and `seen` stands for the addresses and values.
    pub(crate) fn read(&mut self, warp: usize, decides: u32, read: Read, seen: u64) {
        for depth in lanes_of(decides) {
            let (rounds, mut hasher) = (&mut self.rounds[warp][depth], FxHasher::default());
            (rounds.running, seen).hash(&mut hasher);
            rounds.running = hasher.finish();
            rounds.read = rounds.read.filter(|it| it.is_atomic && !read.is_atomic).or(Some(read));
        }
    }

    /// Fails if the loop is endless, with what it reads.
    pub(crate) fn next_round(&mut self, warp: usize, depth: usize) -> Result<(), Option<Read>> {
        let (rounds, repeats) = (&mut self.rounds[warp][depth], &mut self.repeats[depth]);
        let Rounds { running, previous, read } = *rounds;
        *rounds = Rounds { previous: running, ..Rounds::default() };
        *repeats = if running == previous { *repeats + 1 } else { 0 };
        if *repeats < ENDLESS_ROUNDS { Ok(()) } else { Err(read) }
    }
}
