//! Follows the probes of a launch, and tallies its faults.

mod access;

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;

use crate::describe::{Describer, Fault, Occurrence};
use crate::history::Moment;
use crate::meetings::Meetings;
use crate::memory::{Buffer, Memory};
use crate::order::Order;
use crate::plan::{self, Event, Plan};
use crate::traffic::Cost;
use crate::{Finding, Kind, LANES, lanes_of};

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
    /// Each lane's number, whose meaning the site's [`Event`] gives.
    pub numbers: &'w [i64; LANES],
    /// Each lane's data, one after another.
    pub data: *mut u8,
}

impl Warp<'_> {
    fn thread(self, lane: usize) -> usize {
        self.number * LANES + lane
    }

    /// For a site whose data are 64-bit words.
    fn word(self, lane: usize) -> *mut i64 {
        self.data.cast::<i64>().wrapping_add(lane)
    }
}

/// The faults so far. Each kind at each pair of sites is kept once.
#[derive(Default)]
struct Tally {
    occurrences: Vec<Occurrence>,
    positions: FxHashMap<(Kind, usize, Option<usize>), usize>,
}

impl Tally {
    #[cold]
    fn note(&mut self, fault: Fault, at: Moment, address: i64, other: Option<Moment>) {
        let key = (fault.kind(), at.site, other.map(|other| other.site));
        let position = *self.positions.entry(key).or_insert_with(|| {
            self.occurrences.push(Occurrence {
                fault,
                at,
                address,
                other,
                count: 0,
                stopped_launch: false,
            });
            self.occurrences.len() - 1
        });
        self.occurrences[position].count += 1;
    }

    fn stop(
        &mut self,
        fault: Fault,
        at: Moment,
        address: i64,
        other: Option<Moment>,
    ) -> ControlFlow<()> {
        self.occurrences.push(Occurrence {
            fault,
            at,
            address,
            other,
            count: 1,
            stopped_launch: true,
        });
        ControlFlow::Break(())
    }
}

/// Checks one launch.
pub struct Checker<'p> {
    plan: &'p Plan,
    launch: Launch,
    block: Option<[u32; 3]>,
    memory: Memory,
    order: Order,
    meetings: Meetings,
    tally: Tally,
    /// For each site that waits: its last address, what that held, and for how many rounds.
    waits: FxHashMap<usize, (i64, u64, u32)>,
    /// By site and region.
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
            order: Order::new(plan.sites.len()),
            meetings: Meetings::new(threads.div_ceil(LANES)),
            tally: Tally::default(),
            waits: FxHashMap::default(),
            costs: FxHashMap::default(),
            sink: Box::default(),
            launch,
        }
    }

    /// What was found, in the order in which it was first met.
    pub fn finish(self) -> Vec<Finding> {
        let describer =
            Describer { plan: self.plan, launch: &self.launch, extents: &self.memory.extents };
        describer.findings(&self.memory.overlaps, self.tally.occurrences, self.costs)
    }

    /// Takes a probe, and breaks if the launch cannot go on.
    ///
    /// # Safety
    /// The probe must come from the plan's kernel, and the launch's buffers must be live and otherwise
    /// unused. Blocks must come one at a time, in order.
    pub unsafe fn probe(&mut self, site: usize, warp: Warp<'_>) -> ControlFlow<()> {
        if self.block.replace(warp.block) != Some(warp.block) {
            let ([x, y, z], [width, height, _]) = (warp.block, self.launch.grid);
            self.order.start_block((z * height + y) * width + x);
            self.meetings.start_block();
            self.waits.clear();
        }
        let time = self.order.now;
        let at = |lane| Moment { time, site, thread: warp.thread(lane) };
        let first = warp.lanes.trailing_zeros() as usize;
        if self.order.history.is_due() && !self.compact_history() {
            return self.tally.stop(Fault::TooLarge, at(first), plan::NOWHERE, None);
        }
        let mut note_each = |fault: &dyn Fn(usize) -> Fault| {
            lanes_of(warp.lanes)
                .for_each(|lane| self.tally.note(fault(lane), at(lane), warp.numbers[lane], None));
        };

        // SAFETY: each event is given the data that it describes, for the memory that the caller
        // vouches for.
        unsafe {
            match self.plan.sites[site].event {
                Event::Access(access) => return self.access(site, access, warp),
                Event::AtomicDone => self.atomic_done(site - 1, warp),
                Event::Fence => {
                    lanes_of(warp.lanes).for_each(|lane| self.order.fence(warp.thread(lane)))
                }
                Event::Arrival(meeting) => {
                    if let Some((thread, (there, missed))) =
                        self.meetings.truant(warp.number, warp.lanes)
                    {
                        let (here, other) = (
                            Moment { thread, ..at(0) },
                            Moment { time, site: missed, thread: there },
                        );
                        if meeting.is_block_wide {
                            return self.tally.stop(
                                Fault::Missed,
                                here,
                                plan::NOWHERE,
                                Some(other),
                            );
                        }
                        self.tally.note(Fault::Missed, here, plan::NOWHERE, Some(other));
                    }
                    if let Err((thread, site)) =
                        self.meetings.arrive(meeting, site, warp.number, warp.lanes)
                    {
                        return self.tally.stop(
                            Fault::Apart,
                            at(first),
                            plan::NOWHERE,
                            Some(Moment { time, site, thread }),
                        );
                    }
                }
                Event::Departure => self.depart(site - 1, warp.number),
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
                Event::BadIndex { .. } => {
                    note_each(&|lane| Fault::BadIndex(warp.word(lane).read_unaligned()))
                }
                Event::Overflow { .. } => note_each(&|_| Fault::Overflow),
                Event::Division => note_each(&|_| Fault::Division),
                Event::Assertion(_) => {
                    return self.tally.stop(Fault::Assertion, at(first), plan::NOWHERE, None);
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn compact_history(&mut self) -> bool {
        let planes = self.memory.shadows.iter_mut().flat_map(|shadow| shadow.planes_mut());
        let has_room = self.order.history.compact(planes.collect());
        self.order.find_starts();
        has_room
    }

    fn depart(&mut self, arrival: usize, warp: usize) {
        let Event::Arrival(meeting) = self.plan.sites[arrival].event else { return };
        if !meeting.is_block_wide {
            self.order.warp_barrier(warp);
        } else if self.meetings.depart(warp) && meeting.is_barrier {
            self.order.barrier();
        }
    }
}
