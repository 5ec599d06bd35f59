//! The faults of a launch so far.

use std::ops::ControlFlow;

use oven_abi::plan;
use rustc_hash::FxHashMap;

use crate::Kind;
use crate::happens_before::Distance;
use crate::history::Step;

/// A load out of bounds gives 0, so a loop that scans for another value might never end.
const MOST_BAD_ACCESSES: u32 = 1 << 16;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Fault {
    OutOfBounds,
    BadIndex,
    Misaligned,
    Race(Distance),
    SameValue,
    Uninitialised,
    UnfinishedCopy,
    /// The thread goes on, although it has skipped the collective that the other is in.
    SkippedCollective,
    /// The two threads wait for the block at different probes.
    MismatchedBarriers,
    SpinOnOwnBlock,
    EndlessSpin,
    Overflow,
    Division,
    Assertion,
    /// Stamps have run out, so races cannot be found.
    TooLarge,
}

impl Fault {
    pub(crate) fn at(self, at: Step, address: i64) -> Occurrence {
        let (other, indices) = (None, Vec::new());
        Occurrence { fault: self, at, address, other, indices, count: 0, stopped_launch: false }
    }

    pub(crate) fn between(self, at: Step, other: Step, address: i64) -> Occurrence {
        Occurrence { other: Some(other), ..self.at(at, address) }
    }

    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::OutOfBounds | Self::BadIndex => Kind::OutOfBounds,
            Self::Misaligned => Kind::Misaligned,
            Self::Race(_) | Self::TooLarge => Kind::Race,
            Self::SameValue => Kind::SameValue,
            Self::Uninitialised => Kind::Uninitialised,
            Self::UnfinishedCopy => Kind::UnfinishedCopy,
            Self::SkippedCollective | Self::MismatchedBarriers => Kind::Divergence,
            Self::SpinOnOwnBlock | Self::EndlessSpin => Kind::Spin,
            Self::Overflow => Kind::Overflow,
            Self::Division => Kind::Division,
            Self::Assertion => Kind::Assertion,
        }
    }
}

/// A fault's first occurrence, and the count of all.
pub(crate) struct Occurrence {
    pub(crate) fault: Fault,
    pub(crate) at: Step,
    pub(crate) address: i64,
    pub(crate) other: Option<Step>,
    /// For a bad index, all those of the access.
    pub(crate) indices: Vec<i64>,
    pub(crate) count: u64,
    pub(crate) stopped_launch: bool,
}

/// Each kind at each pair of probes in each region is kept once.
#[derive(Default)]
pub(crate) struct FaultLog {
    pub(crate) occurrences: Vec<Occurrence>,
    positions: FxHashMap<(Kind, usize, Option<usize>, usize), usize>,
    /// For each thread of the running block: the count of its accesses out of bounds, and its last such
    /// fault.
    bad_accesses: Vec<(u32, usize)>,
    has_stopped: bool,
}

impl FaultLog {
    pub(crate) fn start_block(&mut self) {
        self.bad_accesses.clear();
    }

    /// Where the first of its kind is logged, which may be this one.
    fn position(&mut self, new: Occurrence) -> usize {
        let (other, region) = (new.other.map(|it| it.probe), plan::split(new.address).0);
        *self.positions.entry((new.fault.kind(), new.at.probe, other, region)).or_insert_with(
            || {
                self.occurrences.push(new);
                self.occurrences.len() - 1
            },
        )
    }

    /// The first of its kind, which the caller must count.
    pub(crate) fn first(&mut self, new: Occurrence) -> &mut Occurrence {
        let position = self.position(new);
        &mut self.occurrences[position]
    }

    #[cold]
    pub(crate) fn note(&mut self, new: Occurrence) -> &mut Occurrence {
        let (fault, at, position) = (new.fault, new.at, self.position(new));
        if matches!(fault.kind(), Kind::OutOfBounds | Kind::Overflow) {
            self.bad_accesses.resize(self.bad_accesses.len().max(at.thread + 1), (0, 0));
            let (count, last) = &mut self.bad_accesses[at.thread];
            (*count, *last) = (*count + 1, position);
            self.limit_bad_accesses(at.thread);
        }
        self.occurrences[position].count += 1;
        &mut self.occurrences[position]
    }

    /// The thread uses an address whose fault has been noted.
    #[cold]
    pub(crate) fn note_bad_access(&mut self, thread: usize) {
        if let Some((count @ 1.., _)) = self.bad_accesses.get_mut(thread) {
            *count += 1;
            self.limit_bad_accesses(thread);
        }
    }

    fn limit_bad_accesses(&mut self, thread: usize) {
        let (count, last) = self.bad_accesses[thread];
        if count >= MOST_BAD_ACCESSES && !self.has_stopped {
            (self.occurrences[last].stopped_launch, self.has_stopped) = (true, true);
        }
    }

    pub(crate) fn stop(&mut self, new: Occurrence) {
        self.occurrences.push(Occurrence { count: 1, stopped_launch: true, ..new });
        self.has_stopped = true;
    }

    /// Whether the launch can go on.
    pub(crate) fn verdict(&self) -> ControlFlow<()> {
        if self.has_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
