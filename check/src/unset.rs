//! The reads of unwritten shared memory since the last barrier.
//!
//! Such a read is only how a race looks in this run's order, if the cell's first write turns out to be
//! unordered with it. So it is held back until that write, or the barrier.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::history::Moment;
use crate::order::Order;
use crate::tally::{Fault, Tally};
use crate::{LANES, lanes_of};

/// What one warp has read of one cell at one site.
struct Reads {
    first: Moment,
    address: i64,
    lanes: u32,
    count: u64,
}

impl Reads {
    fn report(&self, at: Moment, tally: &mut Tally) {
        let occurrence = tally.occurrence(Fault::Unset, at, self.address, None);
        occurrence.count = (occurrence.count + self.count).max(1);
    }
}

/// By the address of the cell.
#[derive(Default)]
pub(crate) struct UnsetReads(BTreeMap<i64, Vec<Reads>>);

impl UnsetReads {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Of the cells of one access, only one `counts`.
    #[cold]
    pub(crate) fn hold(&mut self, cell: i64, at: Moment, address: i64, counts: bool) {
        let (all, key) =
            (self.0.entry(cell).or_default(), |at: Moment| (at.site, at.thread / LANES));
        let position = all.iter().rposition(|it| key(it.first) == key(at)).unwrap_or_else(|| {
            all.push(Reads { first: at, address, lanes: 0, count: 0 });
            all.len() - 1
        });
        all[position].lanes |= 1 << (at.thread % LANES);
        all[position].count += u64::from(counts);
    }

    /// The thread writes these bytes.
    #[cold]
    pub(crate) fn settle(
        &mut self,
        bytes: Range<i64>,
        thread: usize,
        order: &mut Order,
        tally: &mut Tally,
    ) {
        while let Some((&cell, _)) = self.0.range(bytes.clone()).next() {
            for reads in self.0.remove(&cell).unwrap_or_default() {
                let start = reads.first.thread / LANES * LANES;
                let mut readers = lanes_of(reads.lanes)
                    .map(|lane| Moment { thread: start + lane, ..reads.first });
                if let Some(at) = readers.find(|&at| order.precedes(at, thread)) {
                    reads.report(at, tally);
                }
            }
        }
    }

    /// No write can race with them any more.
    pub(crate) fn report_all(&mut self, tally: &mut Tally) {
        if self.is_empty() {
            return;
        }
        let mut all: Vec<_> = std::mem::take(&mut self.0).into_values().flatten().collect();
        all.sort_by_key(|it| (it.first.thread / LANES, it.first.site, it.first.thread));
        all.iter().for_each(|reads| reads.report(reads.first, tally));
    }
}
