//! The reads of unwritten shared memory since the last barrier.
//!
//! If the cell's first write turns out to race with such a read, only the race is reported. So the
//! read is held back until that write, or until the barrier.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::faults::{Fault, FaultLog};
use crate::happens_before::HappensBefore;
use crate::history::Step;
use crate::{LANES, lanes_of};

/// What one warp has read of one cell at one probe.
struct Reads {
    first: Step,
    address: i64,
    lanes: u32,
    count: u64,
}

impl Reads {
    fn report(&self, at: Step, faults: &mut FaultLog) {
        let occurrence = faults.first(Fault::Uninitialised.at(at, self.address));
        occurrence.count = (occurrence.count + self.count).max(1);
    }
}

/// By the address of the cell.
#[derive(Default)]
pub(crate) struct UninitialisedReads(BTreeMap<i64, Vec<Reads>>);

impl UninitialisedReads {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Of the cells of one access, only one `counts`.
    #[cold]
    pub(crate) fn hold(&mut self, cell: i64, at: Step, address: i64, counts: bool) {
        let (all, key) =
            (self.0.entry(cell).or_default(), |at: Step| (at.probe, at.thread / LANES));
        let position = all.iter().rposition(|it| key(it.first) == key(at)).unwrap_or_else(|| {
            all.push(Reads { first: at, address, lanes: 0, count: 0 });
            all.len() - 1
        });
        all[position].lanes |= 1 << (at.thread % LANES);
        all[position].count += u64::from(counts);
    }

    /// The thread writes these bytes. Reports the reads of them that happen before that.
    #[cold]
    pub(crate) fn resolve(
        &mut self,
        bytes: Range<i64>,
        thread: usize,
        order: &mut HappensBefore,
        faults: &mut FaultLog,
    ) {
        while let Some((&cell, _)) = self.0.range(bytes.clone()).next() {
            for reads in self.0.remove(&cell).unwrap_or_default() {
                let start = reads.first.thread / LANES * LANES;
                let mut readers =
                    lanes_of(reads.lanes).map(|lane| Step { thread: start + lane, ..reads.first });
                if let Some(at) = readers.find(|&at| order.precedes(at, thread)) {
                    reads.report(at, faults);
                }
            }
        }
    }

    /// Reports all the reads, once no write can race with them.
    pub(crate) fn report_all(&mut self, faults: &mut FaultLog) {
        if self.is_empty() {
            return;
        }
        let mut all: Vec<_> = std::mem::take(&mut self.0).into_values().flatten().collect();
        all.sort_by_key(|it| (it.first.thread / LANES, it.first.probe, it.first.thread));
        all.iter().for_each(|reads| reads.report(reads.first, faults));
    }
}
