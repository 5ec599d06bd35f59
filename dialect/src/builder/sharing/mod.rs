//! Gives memory to each shared array that a kernel makes.
//!
//! In the IR, a label and a type are one array. A statement that makes an array may be reached many
//! times, so each kernel is traced through its calls, and arrays of one label that are alive together
//! get labels of their own. The others take turns in the same memory, which keeps it small and keeps
//! its contents. A barrier goes between two turns if a slow thread could still be in the first.

mod barriers;
mod census;
mod edits;
mod flow;
mod lifetimes;
mod uniformity;

use oven_bridge::ir::ContextRef;
use oven_bridge::{Diagnostic, Failed};

use super::Function;
use census::Census;
use edits::Edits;
use flow::{Flow, MAX_STEPS};
use lifetimes::Lifetimes;
pub(super) use uniformity::verify_reached;

/// Why the arrays cannot be given memory. The numbers are nodes of the flow.
enum Fault {
    /// An array is made while the one from an earlier iteration is alive.
    Carried {
        made: usize,
    },
    /// The launch-sized region is asked for while an earlier pointer to it is alive.
    TwoRegions {
        first: usize,
        second: usize,
    },
    /// An array is read for what another left in it, but they may not be the same memory.
    Inherited {
        made: usize,
        read: usize,
        rivals: [usize; 2],
    },
    TooLarge,
}

/// The functions, with those changed whose arrays need other labels or more barriers.
pub(super) fn allocate(
    exports: &[Function],
    context: ContextRef<'_>,
) -> Result<Vec<Function>, Failed> {
    let mut census = Census::default();
    let mut allocated = Vec::new();
    for function in exports {
        if !census.of(&function.0).repeats() {
            allocated.push(function.clone());
            continue;
        }
        let mut flow = Flow::new(&function.0);
        let edits = flow.trace(&census).and_then(|()| plan(&flow));
        let edits = edits.map_err(|fault| fault.describe(function, &flow, context).error())?;
        allocated.push(edits.apply(&flow).unwrap_or_else(|| function.clone()));
    }
    Ok(allocated)
}

fn plan(flow: &Flow<'_>) -> Result<Edits, Fault> {
    let (lifetimes, mut edits) = (Lifetimes::of(flow)?, Edits::new(flow));
    for (&made, array) in lifetimes.arrays.iter().filter(|(_, array)| array.copy > 0) {
        edits.at(flow.nodes[made].occurrence).copy = array.copy;
    }
    for (node, barrier) in barriers::needed(flow, &lifetimes)? {
        edits.at(flow.nodes[node].occurrence).barrier = Some(barrier);
    }
    Ok(edits)
}

impl Fault {
    fn describe<'a>(
        self,
        function: &Function,
        flow: &Flow<'_>,
        context: ContextRef<'a>,
    ) -> Diagnostic<'a> {
        let at = |node| flow.location(node, context);
        match self {
            Self::Carried { made } => Diagnostic::new(
                at(made),
                "this makes a shared array while the one from an earlier iteration is still in use; \
                 make two arrays before the loop, and swap them in it",
            ),
            Self::TwoRegions { first, second } => Diagnostic::new(
                at(second),
                "a kernel has one shared region that the launch sizes, and it is still in use; call \
                 `ol.smem()` once and split it, as in `b = a + n` or `b = ol.ptr[T](a + n)`",
            )
            .note(at(first), "the pointer that is in use comes from here"),
            Self::Inherited { made, read, rivals } => Diagnostic::new(
                at(read),
                "this reads a new shared array that nothing has written; to keep contents from one \
                 call to the next, make the array once and pass it on",
            )
            .note(at(made), "the array is made here")
            .note(at(rivals[0]), "it cannot be an earlier one, since the array from here")
            .note(at(rivals[1]), "is still in use when another is made here"),
            Self::TooLarge => Diagnostic::new(
                function.0.position.location(context),
                format!("following the shared arrays takes over the limit of {MAX_STEPS} steps"),
            ),
        }
    }
}
