//! The findings of accesses that cost more than they must.

use std::collections::BTreeMap;

use oven_abi::plan::Home;
use rustc_hash::FxHashMap;

use super::{Describer, finding};
use crate::traffic::Cost;
use crate::{Finding, Kind, Witness};

impl Describer<'_> {
    /// One finding for each line and array whose accesses cost more than they must.
    pub(super) fn performance(&self, costs: FxHashMap<(usize, usize), Cost>) -> Vec<Finding> {
        let is_shared = |region: usize| self.plan.regions[region].home == Home::Shared;
        let mut lines = BTreeMap::new();
        let sorted: BTreeMap<_, _> = costs.into_iter().collect();
        for ((probe, region), cost) in sorted {
            let line =
                self.plan.probes[probe].places.first().map(|place| (&place.file, place.line));
            let excess = cost.actual.saturating_sub(cost.least);
            let (worst, sum) = lines.entry((line, region)).or_insert(((probe, 0), Cost::default()));
            if excess > worst.1 {
                *worst = (probe, excess);
            }
            sum.add(cost);
        }
        lines.retain(|&(_, region), (_, sum)| sum.is_wasteful(is_shared(region)));
        let describe = |((_, region), ((probe, _), cost)): ((_, usize), ((usize, u64), Cost))| {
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
            let places = self.plan.probes[probe].places.clone();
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
