//! Puts the faults of a launch into words.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::history::Moment;
use crate::memory::Extent;
use crate::order::Distance;
use crate::plan::{self, Action, Event, Home, Place, Plan, Region};
use crate::traffic::Cost;
use crate::{Finding, Kind, Launch, Witness};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Fault {
    Outside,
    BadIndex(i64),
    Misaligned,
    Race(Distance),
    SameValue,
    Unset,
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
            Self::Outside | Self::BadIndex(_) => Kind::OutOfBounds,
            Self::Misaligned => Kind::Misaligned,
            Self::Race(_) | Self::TooLarge => Kind::Race,
            Self::SameValue => Kind::SameValue,
            Self::Unset => Kind::Uninitialised,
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
    pub(crate) count: u64,
    pub(crate) stopped_launch: bool,
}

pub(crate) struct Describer<'d> {
    pub(crate) plan: &'d Plan,
    pub(crate) launch: &'d Launch,
    pub(crate) extents: &'d [Extent],
}

fn finding(
    kind: Kind,
    message: String,
    help: impl Into<String>,
    witnesses: Vec<Witness>,
) -> Finding {
    let (help, index) = (help.into(), Vec::new());
    Finding { kind, message, help, count: 1, array: None, index, witnesses, stopped_launch: false }
}

/// The position of the thing with this number, where x runs fastest.
fn position(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [number % width, number / width % height, number / width / height]
}

/// Leaves out the last dimensions if the shape has none.
fn shown(position: [u32; 3], shape: [u32; 3]) -> String {
    match (position, shape) {
        ([x, ..], [_, 1, 1]) => x.to_string(),
        ([x, y, _], [.., 1]) => format!("({x}, {y})"),
        ([x, y, z], _) => format!("({x}, {y}, {z})"),
    }
}

fn listed(numbers: &[impl ToString]) -> String {
    numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl<'d> Describer<'d> {
    pub(crate) fn findings(
        &self,
        overlaps: &[[usize; 2]],
        occurrences: Vec<Occurrence>,
        costs: FxHashMap<(usize, usize), Cost>,
    ) -> Vec<Finding> {
        let overlaps = overlaps.iter().filter_map(|&pair| self.overlap(pair));
        let faults = self.merged(occurrences).into_iter().map(|occurrence| self.fault(&occurrence));
        overlaps.chain(faults).chain(self.waste(costs)).collect()
    }

    fn place(&self, at: Moment) -> Option<&'d Place> {
        self.plan.sites[at.site].places.first()
    }

    /// One occurrence for each fault of the source, which unrolling and inlining may have copied.
    fn merged(&self, occurrences: Vec<Occurrence>) -> Vec<Occurrence> {
        let pair = |it: &Occurrence| {
            let mut pair = [self.place(it.at), it.other.and_then(|other| self.place(other))];
            pair.sort();
            pair
        };
        let races = occurrences.iter().filter(|it| it.fault.kind() == Kind::Race);
        let races: FxHashSet<_> = races.map(pair).collect();
        let racing: FxHashSet<_> = races.iter().flatten().collect();

        let (mut merged, mut positions) = (Vec::<Occurrence>::new(), FxHashMap::default());
        for occurrence in occurrences {
            let (kind, [a, b]) = (occurrence.fault.kind(), pair(&occurrence));
            let key = match occurrence.fault {
                // These are how a race looked in this run's order, or with this run's data.
                Fault::Unset if racing.contains(&self.place(occurrence.at)) => continue,
                Fault::SameValue if races.contains(&[a, b]) => (Kind::Race, [a, b]),
                Fault::Missed => {
                    (kind, [occurrence.other.and_then(|other| self.place(other)), None])
                }
                _ => (kind, [a, b]),
            };
            let position = *positions.entry(key).or_insert(merged.len());
            let Some(known) = merged.get_mut(position) else {
                merged.push(occurrence);
                continue;
            };
            let (count, stopped_launch) =
                (known.count + occurrence.count, occurrence.stopped_launch);
            if stopped_launch || known.fault.kind() != key.0 && kind == key.0 {
                *known = occurrence;
            }
            known.count = count;
        }
        merged
    }

    fn witness(&self, at: Moment) -> Witness {
        let Launch { grid, block, .. } = *self.launch;
        let (of_block, of_thread) =
            (position(at.time.block, grid), position(at.thread as u32, block));
        let site = &self.plan.sites[at.site];
        let verb = match site.event {
            Event::Access(access) => match access.action {
                Action::Read => " reads",
                Action::Write => " writes",
                Action::AtomicRead => " atomically reads",
                Action::AtomicWrite | Action::AtomicExchange => " atomically writes",
                Action::AtomicUpdate => " atomically updates",
            },
            Event::Arrival(_) => " waits",
            _ => "",
        };
        let deed =
            format!("thread {} of block {}{verb}", shown(of_thread, block), shown(of_block, grid));
        Witness { deed, places: site.places.clone(), thread: Some([of_block, of_thread]) }
    }

    /// The region of an address, the index there, and the number of elements of that size in it.
    fn element(&self, occurrence: &Occurrence) -> Option<(&'d Region, Vec<i64>, usize)> {
        let (number, offset) = plan::split(occurrence.address);
        let region = self.plan.regions.get(number)?;
        let Event::Access(access) = self.plan.sites[occurrence.at.site].event else {
            return Some((region, Vec::new(), 0));
        };
        let length = self.extents[number].bytes / access.element_bytes as usize;
        let mut index = vec![offset.div_euclid(access.element_bytes.into())];
        if access.element_bytes == region.element_bytes && (0..length as i64).contains(&index[0]) {
            for &extent in region.shape.iter().skip(1).rev() {
                index.splice(..1, [index[0] / extent as i64, index[0] % extent as i64]);
            }
        }
        Some((region, index, length))
    }

    fn fault(&self, occurrence: &Occurrence) -> Finding {
        let witnesses: Vec<_> = [occurrence.at]
            .into_iter()
            .chain(occurrence.other)
            .map(|at| self.witness(at))
            .collect();
        let (message, help) = self.words(occurrence, &witnesses);
        let (array, index) =
            self.element(occurrence).map(|(region, index, _)| (region.name.clone(), index)).unzip();
        let index =
            if let Fault::BadIndex(index) = occurrence.fault { Some(vec![index]) } else { index };
        let Occurrence { fault, count, stopped_launch, .. } = *occurrence;
        Finding {
            count,
            array,
            index: index.unwrap_or_default(),
            stopped_launch,
            ..finding(fault.kind(), message, help, witnesses)
        }
    }

    fn words(&self, occurrence: &Occurrence, witnesses: &[Witness]) -> (String, String) {
        let (deed, other) = (&witnesses[0].deed, witnesses.get(1).map_or("", |other| &other.deed));
        let (event, element) =
            (&self.plan.sites[occurrence.at.site].event, self.element(occurrence));
        let name =
            element.as_ref().map_or("memory".into(), |(region, ..)| format!("`{}`", region.name));
        let item = element.as_ref().map_or(name.clone(), |(region, index, _)| {
            format!("`{}[{}]`", region.name, listed(index))
        });
        let thread = deed.trim_end_matches(|c: char| c.is_alphabetic() || c == ' ');
        let (message, help): (String, &str) = match (occurrence.fault, event) {
            (Fault::Outside, Event::Access(access)) => {
                let Some((region, _, length)) = element else {
                    return (
                        format!("{deed} terabytes away from any array"),
                        "check how the offset is computed".into(),
                    );
                };
                let lanes = access.bytes / access.element_bytes;
                let wide =
                    if lanes > 1 { format!("{lanes} elements from ") } else { String::new() };
                let help = match region.home {
                    Home::Shared if region.shape.is_empty() => {
                        "guard the access, or launch with more shared memory"
                    }
                    Home::Argument { .. } if lanes > 1 => "guard the access, or give it a `limit=`",
                    Home::Argument { .. } => {
                        "guard the access, as in `if i < n:`, or pass a larger buffer"
                    }
                    _ => "guard the access, or make the array larger",
                };
                (format!("{deed} {wide}{item}, but {name} has {length} elements"), help)
            }
            (Fault::BadIndex(index), &Event::BadIndex { dimension, length }) => {
                let whole = match element {
                    Some((region, ..)) if region.shape.len() > 1 => {
                        format!(
                            "dimension {} of {name}",
                            region.shape.len().saturating_sub(dimension + 1)
                        )
                    }
                    Some(_) => name,
                    None => "a vector".into(),
                };
                (
                    format!("{thread} uses index {index} in {whole}, whose length is {length}"),
                    "guard the access; each index must lie within its own dimension",
                )
            }
            (Fault::Misaligned, Event::Access(access)) => {
                let (bytes, alignment) = (access.bytes, access.alignment);
                return (
                    format!("{deed} {bytes} bytes at {item}, which is not aligned to {alignment}"),
                    format!(
                        "the offset from the start of {name} must be a multiple of {alignment} bytes; use a narrower access where it is not"
                    ),
                );
            }
            (Fault::Race(distance), _) => {
                let is_one_store =
                    occurrence.other.is_some_and(|other| other.site == occurrence.at.site);
                let help = match distance {
                    _ if is_one_store => {
                        "give each thread an element of its own, let only one write, or use an atomic"
                    }
                    Distance::OtherBlock => {
                        "no barrier orders blocks: use atomics, hand the data over with `order=\"release\"` and `order=\"acquire\"`, or use two launches"
                    }
                    Distance::SameWarp => {
                        "put `ol.barrier()` between the two, or `ol.warp_barrier()` if they are always in one warp; for a sum, use an atomic"
                    }
                    _ => "put `ol.barrier()` between the two; for a sum, use an atomic",
                };
                (format!("{deed} {item}, which {other}, and nothing orders the two"), help)
            }
            (Fault::SameValue, _) => (
                format!("{deed} the same value to {item} as {other}, and nothing orders the two"),
                "let only one thread write, or use `ol.atomic_store`",
            ),
            (Fault::Unset, _) => (
                format!("{deed} {item}, which its block has not written"),
                "shared memory starts with no value: write it, and then call `ol.barrier()`",
            ),
            (Fault::Missed, _) => (
                format!("{thread} goes on, but has not come to where {other} for it"),
                "move the operation out of the branch or loop, or `return` before it in the threads that skip it",
            ),
            (Fault::Apart, _) => (
                format!("{deed} for its block here, but {other} elsewhere"),
                "all live threads of a block must reach the same call: move it out of the branch, or give all threads the same number of rounds",
            ),
            (Fault::OwnBlock, _) => (
                format!("{thread} spins on {item}, which {other}"),
                "a thread may never wait for its own block like this: use `ol.barrier()`",
            ),
            (Fault::Endless, _) => (
                format!("{thread} spins on {item}, which no earlier block will change"),
                "a thread may wait only for a block that has started, and never for its own: use `ol.barrier()`, or number the blocks with an atomic ticket",
            ),
            (Fault::Overflow, Event::Overflow { bits }) => (
                format!("in {thread}, an offset into {name} overflows i{bits}"),
                "compute it in more bits, as in `ol.i64(row) * n + i`",
            ),
            (Fault::Assertion, Event::Assertion(message)) => {
                (format!("{thread} fails an assertion: {message}"), "")
            }
            (Fault::Division, _) => (
                format!("{thread} divides an integer by zero"),
                "the result is 0; test the divisor first",
            ),
            _ => (
                "the launch touches too much memory to be checked for races".into(),
                "check a smaller one",
            ),
        };
        (message, help.into())
    }

    fn overlap(&self, [first, second]: [usize; 2]) -> Option<Finding> {
        let (places, [a, b]) =
            (self.plan.restrict.clone()?, [first, second].map(|i| &self.plan.regions[i].name));
        let witness =
            Witness { deed: "the kernel promises `restrict`".into(), places, thread: None };
        let message = format!("`{a}` and `{b}` overlap, but the kernel is `restrict`");
        let help = "pass separate buffers, or drop `restrict=True`";
        Some(Finding {
            array: Some(b.clone()),
            ..finding(Kind::Restrict, message, help, vec![witness])
        })
    }

    /// One finding for each line and array whose accesses cost more than they must.
    fn waste(&self, costs: FxHashMap<(usize, usize), Cost>) -> Vec<Finding> {
        let is_shared = |region: usize| self.plan.regions[region].home == Home::Shared;
        let mut lines = BTreeMap::new();
        let sorted: BTreeMap<_, _> = costs.into_iter().collect();
        for ((site, region), cost) in
            sorted.into_iter().filter(|&((_, region), cost)| cost.is_wasteful(is_shared(region)))
        {
            let line = self.plan.sites[site].places.first().map(|place| (&place.file, place.line));
            lines.entry((line, region)).or_insert((site, Cost::default())).1.add(cost);
        }
        let describe = |((_, region), (site, cost)): ((_, usize), (usize, Cost))| {
            let name = &self.plan.regions[region].name;
            let [actual, least] =
                [cost.actual, cost.least].map(|n| n as f64 / cost.requests as f64);
            let (kind, units, help) = match is_shared(region) {
                true => (
                    Kind::BankConflict,
                    "passes through the banks",
                    "let neighbouring threads use neighbouring words, or pad each row by one element",
                ),
                false => (
                    Kind::Uncoalesced,
                    "sectors of 32 bytes",
                    "let threads that are neighbours in x use neighbouring elements, or go through shared memory",
                ),
            };
            let message = format!(
                "a warp's access to `{name}` takes {actual:.1} {units}, where {least:.1} would do"
            );
            let places = self.plan.sites[site].places.clone();
            let witness =
                Witness { deed: format!("a warp accesses `{name}`"), places, thread: None };
            Finding {
                count: cost.requests,
                array: Some(name.clone()),
                ..finding(kind, message, help, vec![witness])
            }
        };
        lines.into_iter().map(describe).collect()
    }
}
