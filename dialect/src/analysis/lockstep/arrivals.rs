//! Counts each thread's arrivals at barriers, and finds the threads that have fallen behind.

use std::rc::Rc;

use oven_bridge::ir::{Location, Op};

use crate::ops::WARP_LANES;
use crate::ops::kinds::Scope;

/// An op, and the calls that lead to it from the kernel.
#[derive(Clone, PartialEq)]
pub struct OpInContext<'a> {
    /// The op itself.
    pub op: Op<'a>,
    pub(super) calls: Rc<[Op<'a>]>,
}

impl<'a> OpInContext<'a> {
    /// Its location, with those of the calls.
    pub fn location(&self) -> Location<'a> {
        let calls = self.calls.iter().rev();
        calls.fold(self.op.location(), |inner, call| inner.called_from(call.location()))
    }
}

/// A thread at an op.
pub struct Visit<'a> {
    /// Its number in the block.
    pub thread: usize,
    /// Where it is.
    pub site: OpInContext<'a>,
}

/// A barrier, or a warp or block operation, that a thread skips without returning.
pub struct SkippedBarrier<'a> {
    /// A thread that waits there.
    pub arrival: Visit<'a>,
    /// The thread that skips it, at the write or the barrier that it comes to instead.
    pub instead: Visit<'a>,
    /// The branch or the loop that it has left by then, if it is not in the other arm of one.
    pub split: Option<OpInContext<'a>>,
}

/// How many arrivals precede a point of the kernel: for each warp, and last for the block.
#[derive(Clone)]
pub(super) struct Due(Vec<usize>);

pub(super) struct Arrivals<'a> {
    /// The site of each barrier that has been run, once for each time.
    runs: Vec<OpInContext<'a>>,
    /// For each warp and last for the block, the runs that it has come to, each with a thread that did.
    logs: Vec<Vec<(usize, usize)>>,
    /// How far each thread has come in its warp's log, which has the block's barriers too, and in the
    /// block's.
    counts: Vec<[usize; 2]>,
    pub(super) due: Due,
    /// Where each thread has fallen behind.
    splits: Vec<Option<OpInContext<'a>>>,
    pub(super) any_has_skipped: bool,
}

const WARP: usize = 0;
const BLOCK: usize = 1;

type Verdict<'a> = Result<(), Box<SkippedBarrier<'a>>>;

impl<'a> Arrivals<'a> {
    pub(super) fn new(threads: usize) -> Self {
        let groups = threads.div_ceil(WARP_LANES as usize) + 1;
        Self {
            runs: Vec::new(),
            logs: vec![Vec::new(); groups],
            counts: vec![[0; 2]; threads],
            due: Due(vec![0; groups]),
            splits: vec![None; threads],
            any_has_skipped: false,
        }
    }

    fn group(&self, thread: usize, level: usize) -> usize {
        if level == WARP { thread / WARP_LANES as usize } else { self.logs.len() - 1 }
    }

    /// The warp or the block in which the thread has skipped a barrier.
    fn lag(&self, thread: usize) -> Option<usize> {
        let is_behind =
            |&level: &usize| self.counts[thread][level] < self.due.0[self.group(thread, level)];
        [WARP, BLOCK].into_iter().find(is_behind)
    }

    pub(super) fn is_behind(&self, thread: usize) -> bool {
        self.any_has_skipped && self.lag(thread).is_some()
    }

    pub(super) fn arrive(
        &mut self,
        site: OpInContext<'a>,
        scope: Scope,
        threads: &[usize],
    ) -> Verdict<'a> {
        let run = self.runs.len();
        self.runs.push(site.clone());
        for level in if scope == Scope::Block { &[WARP, BLOCK][..] } else { &[WARP] } {
            for &thread in threads {
                let (group, count) = (self.group(thread, *level), self.counts[thread][*level]);
                match self.logs[group].get(count) {
                    None => self.logs[group].push((run, thread)),
                    Some(&(first, _)) if first == run => {}
                    // Whole warps converge at a barrier even if they come in different rounds of a loop.
                    Some(&(first, _)) if *level == BLOCK && self.runs[first] == site => {
                        self.splits[thread] = None;
                    }
                    Some(_) => return Err(self.fault(thread, *level, site)),
                }
                self.counts[thread][*level] += 1;
                self.due.0[group] = self.due.0[group].max(count + 1);
            }
        }
        Ok(())
    }

    pub(super) fn write(&self, site: OpInContext<'a>, threads: &[usize]) -> Verdict<'a> {
        let late = threads.iter().find_map(|&thread| Some((thread, self.lag(thread)?)));
        late.map_or(Ok(()), |(thread, level)| Err(self.fault(thread, level, site)))
    }

    /// After a branch, what is due is what either arm has made so.
    pub(super) fn join(&mut self, other: &Due) {
        self.due.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = other.max(*own));
    }

    /// The threads have come to the end of a branch or a loop.
    pub(super) fn leave(&mut self, site: &OpInContext<'a>, threads: &[usize]) {
        for &thread in threads {
            if self.splits[thread].is_none() && self.lag(thread).is_some() {
                (self.splits[thread], self.any_has_skipped) = (Some(site.clone()), true);
            }
        }
    }

    fn fault(&self, thread: usize, level: usize, site: OpInContext<'a>) -> Box<SkippedBarrier<'a>> {
        let (run, present) = self.logs[self.group(thread, level)][self.counts[thread][level]];
        Box::new(SkippedBarrier {
            arrival: Visit { thread: present, site: self.runs[run].clone() },
            instead: Visit { thread, site },
            split: self.splits[thread].clone(),
        })
    }
}
