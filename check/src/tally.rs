//! The faults of a launch so far.

use std::ops::ControlFlow;

use oven_abi::plan;
use rustc_hash::FxHashMap;

use crate::Kind;
use crate::history::Moment;
use crate::order::Distance;

/// A stray load gives 0, so a loop that looks for anything else might never end.
const MOST_STRAYS: u32 = 1 << 16;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Fault {
    Outside,
    BadIndex,
    Misaligned,
    Race(Distance),
    SameValue,
    Unset,
    InFlight,
    /// The thread goes on although it was not at the other's meeting.
    Missed,
    /// The two threads wait for the block at different sites.
    Apart,
    OwnBlock,
    Endless,
    Overflow,
    Division,
    Assertion,
    /// Stamps have run out, so that races can no longer be told.
    TooLarge,
}

impl Fault {
    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Outside | Self::BadIndex => Kind::OutOfBounds,
            Self::Misaligned => Kind::Misaligned,
            Self::Race(_) | Self::TooLarge => Kind::Race,
            Self::SameValue => Kind::SameValue,
            Self::Unset => Kind::Uninitialised,
            Self::InFlight => Kind::UnfinishedCopy,
            Self::Missed | Self::Apart => Kind::Divergence,
            Self::OwnBlock | Self::Endless => Kind::Spin,
            Self::Overflow => Kind::Overflow,
            Self::Division => Kind::Division,
            Self::Assertion => Kind::Assertion,
        }
    }
}

/// The first time that a fault was met.
pub(crate) struct Occurrence {
    pub(crate) fault: Fault,
    pub(crate) at: Moment,
    pub(crate) address: i64,
    pub(crate) other: Option<Moment>,
    /// For a bad index, all those of the access.
    pub(crate) indices: Vec<i64>,
    pub(crate) count: u64,
    pub(crate) stopped_launch: bool,
}

/// Each kind at each pair of sites in each region is kept once.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) occurrences: Vec<Occurrence>,
    positions: FxHashMap<(Kind, usize, Option<usize>, usize), usize>,
    /// For each thread of the running block: how often it has strayed, and its last such fault.
    strays: Vec<(u32, usize)>,
    has_stopped: bool,
}

impl Tally {
    pub(crate) fn start_block(&mut self) {
        self.strays.clear();
    }

    fn add(&mut self, fault: Fault, at: Moment, address: i64, other: Option<Moment>) -> usize {
        let (indices, count, stopped_launch) = (Vec::new(), 0, false);
        self.occurrences.push(Occurrence {
            fault,
            at,
            address,
            other,
            indices,
            count,
            stopped_launch,
        });
        self.occurrences.len() - 1
    }

    fn position(&mut self, fault: Fault, at: Moment, address: i64, other: Option<Moment>) -> usize {
        let key = (fault.kind(), at.site, other.map(|other| other.site), plan::split(address).0);
        self.positions.get(&key).copied().unwrap_or_else(|| {
            let position = self.add(fault, at, address, other);
            self.positions.insert(key, position);
            position
        })
    }

    /// It is left to the caller to count it.
    pub(crate) fn occurrence(
        &mut self,
        fault: Fault,
        at: Moment,
        address: i64,
        other: Option<Moment>,
    ) -> &mut Occurrence {
        let position = self.position(fault, at, address, other);
        &mut self.occurrences[position]
    }

    #[cold]
    pub(crate) fn note(
        &mut self,
        fault: Fault,
        at: Moment,
        address: i64,
        other: Option<Moment>,
    ) -> &mut Occurrence {
        let position = self.position(fault, at, address, other);
        if matches!(fault.kind(), Kind::OutOfBounds | Kind::Overflow) {
            self.strays.resize(self.strays.len().max(at.thread + 1), (0, 0));
            let (count, last) = &mut self.strays[at.thread];
            (*count, *last) = (*count + 1, position);
            self.limit_strays(at.thread);
        }
        self.occurrences[position].count += 1;
        &mut self.occurrences[position]
    }

    /// The thread uses an address whose fault has been noted.
    #[cold]
    pub(crate) fn stray(&mut self, thread: usize) {
        if let Some((count @ 1.., _)) = self.strays.get_mut(thread) {
            *count += 1;
            self.limit_strays(thread);
        }
    }

    fn limit_strays(&mut self, thread: usize) {
        let (count, last) = self.strays[thread];
        if count >= MOST_STRAYS && !self.has_stopped {
            (self.occurrences[last].stopped_launch, self.has_stopped) = (true, true);
        }
    }

    pub(crate) fn stop(&mut self, fault: Fault, at: Moment, address: i64, other: Option<Moment>) {
        let position = self.add(fault, at, address, other);
        let occurrence = &mut self.occurrences[position];
        (occurrence.count, occurrence.stopped_launch, self.has_stopped) = (1, true, true);
    }

    /// Whether the launch can go on.
    pub(crate) fn verdict(&self) -> ControlFlow<()> {
        if self.has_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
