//! Puts the faults of a launch into words.

mod messages;
mod performance;

use oven_abi::plan::{self, Action, Event, Home, Place, Plan, Region};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::faults::{Fault, Occurrence};
use crate::history::Step;
use crate::memory::Extent;
use crate::traffic::Cost;
use crate::{Finding, Kind, Launch, Memref, Witness};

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

/// The index in each dimension of the element with this number.
fn unflattened(flat: i64, region: &Region) -> Vec<i64> {
    let mut index = vec![flat];
    for extent in region.shape.iter().skip(1).rev().map(|&extent| extent.max(1) as i64) {
        index.splice(..1, [index[0] / extent, index[0] % extent]);
    }
    index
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
        let worded = |finding: Finding| match self.plan.is_mlir {
            true => Finding { help: messages::in_mlir(finding.help), ..finding },
            false => finding,
        };
        overlaps.chain(faults).chain(self.performance(costs)).map(worded).collect()
    }

    fn places(&self, at: Step) -> &'d [Place] {
        &self.plan.probes[at.probe].places
    }

    /// One occurrence for each fault of the source, which unrolling may have copied. Each call of a
    /// helper, and each array, has faults of its own.
    fn merged(&self, occurrences: Vec<Occurrence>) -> Vec<Occurrence> {
        let subject = |it: &Occurrence| {
            let mut pair = [Some(self.places(it.at)), it.other.map(|other| self.places(other))];
            pair.sort();
            (pair, self.plan.regions.get(plan::split(it.address).0).map(|region| &region.name))
        };
        let races = occurrences.iter().filter(|it| it.fault.kind() == Kind::Race);
        let races: FxHashSet<_> = races.map(subject).collect();

        let (mut merged, mut positions) = (Vec::<Occurrence>::new(), FxHashMap::default());
        for occurrence in occurrences {
            let (kind, subject) = (occurrence.fault.kind(), subject(&occurrence));
            let key = match occurrence.fault {
                // The same pair also races with different values, so this is counted as that race.
                Fault::SameValue if races.contains(&subject) => (Kind::Race, subject),
                Fault::SkippedCollective => {
                    (kind, ([occurrence.other.map(|other| self.places(other)), None], None))
                }
                _ => (kind, subject),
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

    fn witness(&self, at: Step) -> Witness {
        let Launch { grid, block, .. } = *self.launch;
        let (of_block, of_thread) =
            (position(at.time.block, grid), position(at.thread as u32, block));
        let probe = &self.plan.probes[at.probe];
        let verb = match probe.event {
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
        Witness { deed, places: probe.places.clone(), thread: Some([of_block, of_thread]) }
    }

    fn memref(&self, region: &Region) -> Option<&'d Memref> {
        let Home::Argument { position, .. } = region.home else { return None };
        self.launch.memrefs.iter().find(|memref| memref.position == position)
    }

    /// The region of an address, the index there, and the number of elements of that size in it.
    fn element(&self, occurrence: &Occurrence) -> Option<(&'d Region, Vec<i64>, usize)> {
        let (number, offset) = plan::split(occurrence.address);
        let region = self.plan.regions.get(number)?;
        let access = match &self.plan.probes[occurrence.at.probe].event {
            Event::Access(access) => access,
            Event::BadIndex { shape } => {
                // A slice's address tells the indices that it was taken at.
                let mut index = unflattened(offset / i64::from(region.element_bytes), region);
                index.truncate(region.shape.len().saturating_sub(shape.len()));
                return Some((region, [&index[..], &occurrence.indices].concat(), 0));
            }
            _ => return Some((region, Vec::new(), 0)),
        };
        let length = self.extents[number].bytes / access.element_bytes as usize;
        if let Some(Memref { view, element, .. }) = self.memref(region) {
            let position = offset.div_euclid(element.bytes() as i64);
            let index = view.index_at(position).unwrap_or(vec![position - view.offset]);
            return Some((region, index, length));
        }
        let flat = offset.div_euclid(access.element_bytes.into());
        let is_element =
            access.element_bytes == region.element_bytes && (0..length as i64).contains(&flat);
        Some((region, if is_element { unflattened(flat, region) } else { vec![flat] }, length))
    }

    fn fault(&self, occurrence: &Occurrence) -> Finding {
        let witnesses: Vec<_> = [occurrence.at]
            .into_iter()
            .chain(occurrence.other)
            .map(|at| self.witness(at))
            .collect();
        let (message, help) = self.message_and_help(occurrence, &witnesses);
        let (array, index) =
            self.element(occurrence).map(|(region, index, _)| (region.name.clone(), index)).unzip();
        let Occurrence { fault, count, stopped_launch, at, .. } = *occurrence;
        let indices = match self.plan.probes[at.probe].event {
            // The second is the dimension's length.
            Event::BadMemrefIndex { .. } => occurrence.indices.get(..1).unwrap_or_default(),
            _ => &occurrence.indices,
        };
        Finding {
            count,
            array,
            index: index.unwrap_or_else(|| indices.to_vec()),
            stopped_launch,
            ..finding(fault.kind(), message, help, witnesses)
        }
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
}
