//! The end of a divergent loop, one lane at a time. A round under a mask pays for the gathers of all
//! lanes, so scalar code is faster once few are left, as in the long rows of a sparse matrix.

use oven_bridge::Failed;
use oven_bridge::ir::{Op, Value};
use oven_dialect::ops::{
    AtomicUpdate, LaneId, Load, Smem, Store, Table, VLoad, VStore, scalar_bytes,
};
use oven_stock::{Stock, arith, cf, func, scf};

use crate::common::addressing::Addressing;
use crate::target::cpu::gang::{Gang, Lanes, MaskedBuilder, part_type};
use crate::target::cpu::phases::read_by_rounds;
use crate::target::cpu::shapes::{Shape, Shapes, UNIFORM, is_position, is_pure};

/// A longer loop gets no scalar copy.
const MAX_OPS: usize = 160;
/// With fewer lanes than this, a copy gains too little for its code.
const MIN_LANES: usize = 4;

// Times, in scalar ops.
const VECTOR_OP: usize = 3;
const GATHERED_LANE: usize = 6;
const SCALAR_ACCESS: usize = 3;
const CALL: usize = 30;

/// Whether a lane can run the op while the others are elsewhere, and nobody can tell.
fn runs_alone(op: Op<'_>) -> bool {
    is_pure(op)
        || is_position(op) && !op.is::<LaneId>()
        || Addressing::of(op).is_some()
        || op.is::<Smem>()
        || op.is::<Table>()
        || op.is::<AtomicUpdate>() && !op.result(0).is_used()
        || matches!(
            op.name(),
            scf::If | scf::For | scf::While | scf::Yield | scf::Condition | cf::Assert
        )
}

impl<'a> Gang<'a> {
    /// Up to how many lanes finish a divergent loop faster alone than under a mask.
    pub(crate) fn lone_lanes(&mut self, looped: Op<'a>) -> usize {
        let ops = looped.descendants();
        if self.launch.is_none() || ops.len() > MAX_OPS || !ops.iter().all(|&op| runs_alone(op)) {
            return 0;
        }
        let gathers = ops.iter().filter(|&&op| self.is_scattered(op)).count();
        let work: usize = ops.iter().map(|op| if op.is::<func::Call>() { CALL } else { 1 }).sum();
        let together = VECTOR_OP * work + GATHERED_LANE * gathers * self.lanes;
        match together / (work + SCALAR_ACCESS * gathers) {
            lanes if gathers == 0 || lanes < MIN_LANES => 0,
            // The scalar copy then takes the place of the masked one.
            lanes if 4 * lanes >= 3 * self.lanes => self.lanes,
            _ if ops.len() > self.budget => 0,
            lanes => {
                self.budget -= ops.len();
                lanes
            }
        }
    }

    fn is_scattered(&self, op: Op<'a>) -> bool {
        let ty = match Addressing::of(op) {
            Some(_) if op.is::<Load>() || op.is::<VLoad>() => op.result(0).ty(),
            Some(_) if op.is::<Store>() || op.is::<VStore>() => op.operand(0).ty(),
            _ => return false,
        };
        let contiguous =
            Shape::Affine(i64::from(scalar_bytes(ty)) * ty.lanes().unwrap_or(1) as i64);
        Addressing::of(op)
            .is_some_and(|it| ![UNIFORM, contiguous].contains(&self.shapes.of_address(&it)))
    }

    /// Runs `finish` for each active lane, as a gang that has only that lane's values. Gives the
    /// loop's results for those lanes. `state` are the arguments of its body.
    pub(crate) fn each_lane_alone(
        &mut self,
        at: MaskedBuilder<'a>,
        looped: Op<'a>,
        state: &[Value<'a>],
        finish: impl FnOnce(&mut Self, MaskedBuilder<'a>) -> Result<Vec<Value<'a>>, Failed>,
    ) -> Result<Vec<Value<'a>>, Failed> {
        let read = [&read_by_rounds(looped, self.launch()), state].concat();
        let inside = looped.descendants().into_iter().chain([looped]).flat_map(Op::defined_values);
        let shapes = Shapes::all_alike(inside.chain(read.iter().copied()), self.lanes);
        let (thread, lane) =
            (self.launch().thread, Lanes { value: self.no_lanes(at.b), shape: Shape::Affine(1) });
        let inputs = [vec![lane], thread.to_vec(), self.all_parts(&read).concat()].concat();
        let parts = |it: Value<'a>| vec![part_type(it.ty()); it.ty().lanes().unwrap_or(1)];
        let types: Vec<_> = looped.results().into_iter().flat_map(parts).collect();

        let (mut alone, mut outcome) =
            (Self::new(self.entry, self.simd, shapes, self.launch.take()), Ok(()));
        let results = self.each_lane(at, &inputs, &types, |b, own| {
            let ids = [1, 2, 3].map(|at| Lanes::uniform(own[at]));
            alone.launch.iter_mut().for_each(|launch| launch.thread = ids);
            alone.bind(&read, &own[4..]);
            let mask = b.apply(arith::ShLI, &[b.integer(own[0].ty(), 1), own[0]]);
            finish(&mut alone, MaskedBuilder { b, mask: Some(mask) }).unwrap_or_else(|failed| {
                outcome = Err(failed);
                Vec::new()
            })
        });
        self.launch = alone.launch;
        self.launch.iter_mut().for_each(|launch| launch.thread = thread);
        outcome.map(|()| results)
    }
}
