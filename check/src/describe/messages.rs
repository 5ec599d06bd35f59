//! The message and the help for each fault.

use oven_abi::plan::{self, Event, Home};

use super::Describer;
use crate::faults::{Fault, Occurrence};
use crate::happens_before::Distance;
use crate::history::Step;
use crate::{Memref, Witness};

const GUARD_THE_INDEX: &str = "guard the access; each index must lie within its own dimension";

/// The help is written for Python. These are its phrases in MLIR's words.
const IN_MLIR: &[(&str, &str)] = &[
    (", and then call `ol.barrier()`", ", and then put a `gpu.barrier`"),
    (
        "call `ol.commit_copies()` and `ol.wait_copies()`",
        "put `oven.commit_copies` and `oven.wait_copies`",
    ),
    ("`ol.barrier()`", "`gpu.barrier`"),
    ("`ol.warp_barrier()`", "`oven.warp_barrier`"),
    (
        "`ol.atomic_store` or `ol.atomic_load`",
        "`memref.atomic_rmw`, `oven.atomic_store` or `oven.atomic_load`",
    ),
    ("`ol.atomic_store`", "`memref.atomic_rmw`"),
    ("`order=\"release\"` and `order=\"acquire\"`", "Oven's `release` and `acquire` atomics"),
    ("as in `if i < n:`", "with an `scf.if`"),
    ("as in `ol.i64(row) * n + i`", "as an `index` or an `i64`"),
    ("`limit=`", "`limit`"),
    ("`restrict=True`", "`oven.restrict`"),
];

pub(super) fn in_mlir(help: String) -> String {
    IN_MLIR.iter().fold(help, |help, (python, mlir)| help.replace(python, mlir))
}

fn listed(numbers: &[impl ToString]) -> String {
    numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl Describer<'_> {
    pub(super) fn message_and_help(
        &self,
        occurrence: &Occurrence,
        witnesses: &[Witness],
    ) -> (String, String) {
        let (subject, other) =
            (&witnesses[0].deed, witnesses.get(1).map_or("", |other| &other.deed));
        let (event, element) =
            (&self.plan.probes[occurrence.at.probe].event, self.element(occurrence));
        let name =
            element.as_ref().map_or("memory".into(), |(region, ..)| format!("`{}`", region.name));
        let item = element.as_ref().map_or(name.clone(), |(region, index, _)| {
            format!("`{}[{}]`", region.name, listed(index))
        });
        let thread = subject.trim_end_matches(|c: char| c.is_alphabetic() || c == ' ');
        let (message, help): (String, &str) = match (occurrence.fault, event) {
            (Fault::OutOfBounds, Event::Access(access)) => {
                let Some((region, _, length)) = element else {
                    return (
                        format!("{subject} terabytes away from any array"),
                        "check how the offset is computed".into(),
                    );
                };
                let lanes = access.bytes / access.element_bytes;
                let wide =
                    if lanes > 1 { format!("{lanes} elements from ") } else { String::new() };
                if let Some(Memref { view, element, .. }) = self.memref(region) {
                    let bytes = plan::split(occurrence.address).1;
                    let offset = bytes.div_euclid(element.bytes() as i64) - view.offset;
                    return (
                        format!("{subject} {wide}{name} at offset {offset}, but {name} has {view}"),
                        "guard the access, or pass a larger array".into(),
                    );
                }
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
                (format!("{subject} {wide}{item}, but {name} has {length} elements"), help)
            }
            (Fault::BadIndex, Event::BadIndex { shape }) => {
                let mut pairs = occurrence.indices.iter().zip(shape).enumerate();
                let (position, (index, length)) = pairs
                    .find(|&(_, (index, &length))| !(0..length).contains(index))
                    .unwrap_or((0, (&0, &0)));
                let whole = match element {
                    Some((region, ..)) if region.shape.len() > 1 => {
                        format!(
                            "dimension {} of {name}",
                            region.shape.len().saturating_sub(shape.len()) + position
                        )
                    }
                    Some(_) => name,
                    None => "a vector".into(),
                };
                (
                    format!("{thread} uses index {index} in {whole}, whose length is {length}"),
                    GUARD_THE_INDEX,
                )
            }
            (Fault::BadIndex, Event::BadMemrefIndex { dimension }) => (
                match occurrence.indices[..] {
                    [index, length] => format!(
                        "{thread} uses index {index} in {dimension}, whose length is {length}"
                    ),
                    _ => format!("{thread} uses an index outside {dimension}"),
                },
                GUARD_THE_INDEX,
            ),
            (Fault::Misaligned, Event::Access(access)) => {
                let (bytes, alignment) = (access.bytes, access.alignment);
                return (
                    format!(
                        "{subject} {bytes} bytes at {item}, which is not aligned to {alignment}"
                    ),
                    format!(
                        "the offset from the start of {name} must be a multiple of {alignment} bytes; use a narrower access where it is not"
                    ),
                );
            }
            (Fault::Race(distance), _) => (
                format!("{subject} {item}, which {other}, and nothing orders the two"),
                self.help_for_race(occurrence.at, occurrence.other, distance),
            ),
            (Fault::SameValue, _) => (
                format!(
                    "{subject} the same value to {item} as {other}, and nothing orders the two"
                ),
                "let only one thread write, or use `ol.atomic_store`",
            ),
            (Fault::Uninitialised, _) => (
                format!("{subject} {item}, which its block has not written"),
                "shared memory starts with no value: write it, and then call `ol.barrier()`",
            ),
            (Fault::UnfinishedCopy, _) => (
                format!("{subject} {item}, which {other} with a copy that it has not waited for"),
                "call `ol.commit_copies()` and `ol.wait_copies()` first, and then `ol.barrier()` for other threads' copies",
            ),
            (Fault::SkippedCollective, _) => (
                format!("{thread} goes on, but has not come to where {other} for it"),
                "move the operation out of the branch or loop, or `return` before it in the threads that skip it",
            ),
            (Fault::MismatchedBarriers, _) => (
                format!("{subject} for its block here, but {other} elsewhere"),
                "all live threads of a block must reach the same call: move it out of the branch, or give all threads the same number of rounds",
            ),
            (Fault::SpinOnOwnBlock, _) => (
                format!("{thread} spins on {item}, which {other}"),
                "a thread may never wait for its own block like this: use `ol.barrier()`",
            ),
            (Fault::EndlessSpin, Event::Round { .. }) => (
                format!("{thread} never leaves this loop"),
                "nothing that its end depends on changes from round to round",
            ),
            (Fault::EndlessSpin, _) => (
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

    fn help_for_race(&self, at: Step, other: Option<Step>, distance: Distance) -> &'static str {
        let is_atomic = |at: Step| matches!(self.plan.probes[at.probe].event, Event::Access(it) if it.action.is_atomic());
        let is_mixed = other.into_iter().chain([at]).any(is_atomic);
        let has_release = self.plan.probes.iter().any(|probe| match probe.event {
            Event::Access(access) => access.releases,
            ref event => matches!(event, Event::Fence),
        });
        match distance {
            Distance::OtherBlock if is_mixed => {
                "make both atomic, with `ol.atomic_store` or `ol.atomic_load`, or order them with `order=\"release\"` and `order=\"acquire\"`"
            }
            _ if is_mixed => {
                "put `ol.barrier()` between the two, or make both atomic, with `ol.atomic_store` or `ol.atomic_load`"
            }
            _ if other.is_some_and(|other| other.probe == at.probe) => {
                "give each thread an element of its own, let only one write, or use `ol.atomic_store` or another atomic"
            }
            Distance::OtherBlock if has_release => {
                "the earlier access needs a release after it, which the later one acquires first; where other threads release or acquire for them, put `ol.barrier()` before the release and after the acquire"
            }
            Distance::OtherBlock => {
                "no barrier orders blocks: use atomics, hand the data over with `order=\"release\"` and `order=\"acquire\"`, or use two launches"
            }
            Distance::SameWarp => {
                "put `ol.barrier()` between the two, or `ol.warp_barrier()` if they are always in one warp; for a sum, use an atomic"
            }
            _ => "put `ol.barrier()` between the two; for a sum, use an atomic",
        }
    }
}
