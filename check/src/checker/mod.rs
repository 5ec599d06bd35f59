//! Follows the probes of a launch, and logs its faults.

mod access;
mod atomic;
mod deferred;
mod plain;
mod span;

use std::ops::ControlFlow;

use oven_abi::plan::{self, Collective, Event, NOWHERE, Plan};
use rustc_hash::FxHashMap;

use crate::convergence::Convergence;
use crate::copies::Copies;
use crate::describe::Describer;
use crate::faults::{Fault, FaultLog, Occurrence};
use crate::happens_before::HappensBefore;
use crate::history::Step;
use crate::memory::{Buffer, Memory, Memref};
use crate::polls::Polls;
use crate::traffic::Cost;
use crate::uninitialised::UninitialisedReads;
use crate::{Finding, LANES, lanes_of};

/// The launch that is checked.
#[derive(Debug, Clone)]
pub struct Launch {
    /// The blocks along x, y and z. There must be fewer than 2^32.
    pub grid: [u32; 3],
    /// The threads of a block along x, y and z.
    pub block: [u32; 3],
    /// The size of the launch-sized shared region.
    pub shared_bytes: usize,
    /// For each parameter, its memory if it is a pointer.
    pub arguments: Vec<Option<Buffer>>,
    /// The arguments that are memrefs, for findings to give their indices.
    pub memrefs: Vec<Memref>,
    /// Whether to count bank conflicts and uncoalesced accesses too.
    pub measures_traffic: bool,
}

/// A warp at a probe.
#[derive(Debug, Clone, Copy)]
pub struct Warp<'w> {
    /// Its block's position in the grid.
    pub block: [u32; 3],
    /// Its number in the block.
    pub number: usize,
    /// A bit for each lane that is there.
    pub lanes: u32,
    /// Each lane's number, whose meaning the probe's [`Event`] gives.
    pub numbers: &'w [i64; LANES],
    /// Each lane's data, one after another.
    pub data: *mut u8,
}

impl Warp<'_> {
    fn thread(self, lane: usize) -> usize {
        self.number * LANES + lane
    }

    /// For a probe whose data are 64-bit words.
    fn word(self, lane: usize) -> *mut i64 {
        self.data.cast::<i64>().wrapping_add(lane)
    }
}

/// Checks one launch.
pub struct Checker<'p> {
    plan: &'p Plan,
    launch: Launch,
    block: Option<[u32; 3]>,
    memory: Memory,
    order: HappensBefore,
    convergence: Convergence,
    faults: FaultLog,
    polls: Polls,
    uninitialised: UninitialisedReads,
    copies: Copies,
    /// Each lane's index in each dimension so far, on the way to a bad index's last.
    indices: Vec<[i64; LANES]>,
    /// By probe and region.
    costs: FxHashMap<(usize, usize), Cost>,
    /// Takes the atomic operations that have nowhere else to go.
    sink: Box<u64>,
}

impl<'p> Checker<'p> {
    /// Prepares for a launch of the kernel that the plan describes.
    pub fn new(plan: &'p Plan, launch: Launch) -> Self {
        let threads = launch.block.iter().product::<u32>() as usize;
        Self {
            plan,
            block: None,
            memory: Memory::new(&plan.regions, &launch.arguments, launch.shared_bytes, threads),
            order: HappensBefore::new(plan.probes.len()),
            convergence: Convergence::new(threads.div_ceil(LANES)),
            faults: FaultLog::default(),
            polls: Polls::new(threads.div_ceil(LANES)),
            uninitialised: UninitialisedReads::default(),
            copies: Copies::default(),
            indices: Vec::new(),
            costs: FxHashMap::default(),
            sink: Box::default(),
            launch,
        }
    }

    /// What was found, in the order in which it was first met.
    pub fn finish(mut self) -> Vec<Finding> {
        self.uninitialised.report_all(&mut self.faults);
        let describer =
            Describer { plan: self.plan, launch: &self.launch, extents: &self.memory.extents };
        describer.findings(&self.memory.overlaps, self.faults.occurrences, self.costs)
    }

    /// Takes a probe, and breaks if the launch cannot go on.
    ///
    /// # Safety
    /// The probe must come from the plan's kernel, and the launch's buffers must be live and otherwise
    /// unused. Blocks must come one at a time, in order.
    pub unsafe fn probe(&mut self, probe: usize, mut warp: Warp<'_>) -> ControlFlow<()> {
        if self.block.replace(warp.block) != Some(warp.block) {
            let ([x, y, z], [width, height, _]) = (warp.block, self.launch.grid);
            self.order.start_block((z * height + y) * width + x);
            self.convergence.start_block();
            self.copies.start_block();
            self.uninitialised.report_all(&mut self.faults);
            self.faults.start_block();
        }
        let event = &self.plan.probes[probe].event;
        if event.is_conditional() {
            warp.lanes &= (0..LANES).fold(0, |mask, lane| {
                mask | u32::from(warp.numbers[lane] != plan::NO_FAULT) << lane
            });
            if warp.lanes == 0 {
                return ControlFlow::Continue(());
            }
        }
        let time = self.order.now;
        let at = |lane| Step { time, probe, thread: warp.thread(lane) };
        let first = warp.lanes.trailing_zeros() as usize;
        if self.order.history.is_due() && !self.compact_history() {
            self.faults.stop(Fault::TooLarge.at(at(first), NOWHERE));
            return ControlFlow::Break(());
        }
        let mut note_each = |fault: Fault| {
            for lane in lanes_of(warp.lanes) {
                self.faults.note(fault.at(at(lane), warp.numbers[lane]));
            }
        };

        // SAFETY: each event is given the data that it describes, for the memory that the caller
        // vouches for.
        unsafe {
            match *event {
                Event::Access(access) => self.access(probe, access, warp),
                Event::AtomicDone => self.atomic_done(probe - 1, warp),
                Event::Fence => {
                    lanes_of(warp.lanes).for_each(|lane| self.order.fence(warp.thread(lane)))
                }
                Event::Commit => {
                    lanes_of(warp.lanes).for_each(|lane| self.copies.commit(warp.thread(lane)))
                }
                Event::Wait { pending } => self.finish_copies(pending, warp),
                Event::Alignment => {
                    for lane in lanes_of(warp.lanes) {
                        let (region, offset) = plan::split(warp.numbers[lane]);
                        let start = self.memory.extents.get(region).map_or(0, |it| it.start.addr());
                        warp.word(lane).write_unaligned((start as i64).wrapping_add(offset));
                    }
                }
                Event::Arrival(collective) => self.arrive(at(first), collective, warp),
                Event::Departure => self.depart(probe - 1, warp.number),
                Event::Reconvergence { .. } => self.convergence.reconverge(probe, warp.number),
                Event::LoopStart { depth } => self.polls.start(warp.number, depth as usize),
                Event::Round { depth } => {
                    if let Err(read) = self.polls.next_round(warp.number, depth as usize) {
                        let (at, address) =
                            read.map_or((at(first), NOWHERE), |it| (it.at, it.address));
                        self.faults.stop(Fault::EndlessSpin.at(at, address));
                    }
                }
                Event::Clear => {
                    let extent = self.memory.extents[plan::split(warp.numbers[first]).0];
                    for lane in lanes_of(warp.lanes) {
                        extent
                            .start
                            .add(warp.thread(lane) * extent.thread_stride)
                            .write_bytes(0, extent.bytes);
                    }
                }
                Event::Table => {
                    let region = plan::split(warp.numbers[first]).0;
                    let (table, extent) =
                        (&self.plan.regions[region], &mut self.memory.extents[region]);
                    extent.start = std::ptr::with_exposed_provenance_mut(
                        warp.word(first).read_unaligned() as usize,
                    );
                    extent.bytes =
                        table.shape.iter().product::<u64>() as usize * table.element_bytes as usize;
                }
                Event::Index => {
                    self.indices.push(warp.word(0).cast::<[_; LANES]>().read_unaligned())
                }
                Event::BadIndex { .. } => {
                    self.indices.push(warp.word(0).cast::<[_; LANES]>().read_unaligned());
                    for lane in lanes_of(warp.lanes) {
                        let noted =
                            self.faults.note(Fault::BadIndex.at(at(lane), warp.numbers[lane]));
                        if noted.indices.is_empty() {
                            noted.indices.extend(self.indices.iter().map(|index| index[lane]));
                        }
                    }
                    self.indices.clear();
                }
                Event::BadMemrefIndex { .. } => {
                    let indices = self.indices.drain(..).map(|index| index[first]).collect();
                    let fault = Fault::BadIndex.at(at(first), NOWHERE);
                    self.faults.stop(Occurrence { indices, ..fault });
                }
                Event::Overflow { .. } => note_each(Fault::Overflow),
                Event::Division => note_each(Fault::Division),
                Event::Assertion(_) => {
                    self.faults.stop(Fault::Assertion.at(at(first), NOWHERE));
                }
            }
        }
        self.faults.verdict()
    }

    fn compact_history(&mut self) -> bool {
        let planes = self.memory.shadows.iter_mut().flat_map(|shadow| shadow.planes_mut());
        let has_room = self.order.history.compact(planes.collect());
        self.order.find_starts();
        has_room
    }

    fn arrive(&mut self, at: Step, collective: Collective, warp: Warp<'_>) {
        if let Some((thread, other)) = self.convergence.diverged(warp.number, warp.lanes) {
            let fault = Fault::SkippedCollective.between(Step { thread, ..at }, other, NOWHERE);
            if collective.is_block_wide {
                return self.faults.stop(fault);
            }
            self.faults.note(fault);
        }
        if let Err(other) = self.convergence.arrive(collective, at, warp.lanes) {
            self.faults.stop(Fault::MismatchedBarriers.between(at, other, NOWHERE));
        }
    }

    fn depart(&mut self, arrival: usize, warp: usize) {
        let probes = &self.plan.probes;
        let Event::Arrival(collective) = probes[arrival].event else { return };
        let ends = std::iter::successors(collective.within, |&end| match probes[end].event {
            Event::Reconvergence { within } => within,
            _ => None,
        });
        let report =
            |at, other| _ = self.faults.note(Fault::SkippedCollective.between(at, other, NOWHERE));
        if !collective.is_block_wide {
            self.order.warp_barrier(warp);
        } else if self.convergence.depart(warp, ends, report) && collective.is_barrier {
            self.uninitialised.report_all(&mut self.faults);
            self.order.barrier();
        }
    }
}
