//! Blocks of ops, branches and exits.
//!
//! Code that may exit gives one more result than the kernel's op has: the lanes that exited in it.

pub(super) mod lone_lanes;
pub(super) mod loops;
pub(super) mod polls;
pub(super) mod speculation;
pub(super) mod trip_counts;
pub(super) mod unmasking;
pub(super) mod votes;

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::ops::{self, Exit, convergence_scope};
use oven_stock::{Stock, scf};

use super::gang::{Gang, MaskedBuilder, without, zero};
use super::shapes::passed_on;
use speculation::can_speculate;

pub(super) type Carried<'a> = Result<Vec<Value<'a>>, Failed>;

/// What a region gives when its ops are done.
pub(super) struct Ending<'e, 'a> {
    pub(super) types: &'e [Type<'a>],
    /// Whether the lanes that exited follow the values of those types.
    pub(super) reports_exits: bool,
    pub(super) values: &'e dyn Fn(&Gang<'a>, MaskedBuilder<'a>) -> Vec<Value<'a>>,
}

impl<'a> Ending<'_, 'a> {
    pub(super) fn all_types(&self, mask: Type<'a>) -> Vec<Type<'a>> {
        self.types.iter().copied().chain(self.reports_exits.then_some(mask)).collect()
    }
}

pub(super) fn holds<'a>(op: Op<'a>, test: impl Fn(Op<'a>) -> bool) -> bool {
    test(op) || op.descendants().into_iter().any(test)
}

pub(super) fn may_exit(op: Op<'_>) -> bool {
    holds(op, |op| op.is::<Exit>())
}

/// The ops of a region, without its terminator.
pub(super) fn ops_of(op: Op<'_>, region: usize) -> Vec<Op<'_>> {
    let mut ops = op.regions()[region].entry().map(|block| block.ops()).unwrap_or_default();
    ops.pop();
    ops
}

impl<'a> Gang<'a> {
    /// An `scf.if` whose arms may fail.
    pub(super) fn choose(
        &mut self,
        b: Builder<'a>,
        condition: Value<'a>,
        types: &[Type<'a>],
        mut arm: impl FnMut(&mut Self, Builder<'a>, bool) -> Carried<'a>,
    ) -> Carried<'a> {
        let op = scf::If::build(b, condition, types.to_vec());
        for (region, taken) in op.regions().into_iter().zip([true, false]) {
            let inside = Builder::at_end(region.add_block(), b.location());
            let values = arm(self, inside, taken)?;
            scf::Yield::build(inside, values);
        }
        Ok(op.results())
    }

    /// Runs ops for the lanes of a mask that may be empty, in which case the values are zeros.
    pub(super) fn masked(
        &mut self,
        b: Builder<'a>,
        mask: Value<'a>,
        ops: &[Op<'a>],
        ending: &Ending<'_, 'a>,
    ) -> Carried<'a> {
        let types = ending.all_types(mask.ty());
        self.choose(b, self.any(b, mask), &types, |gang, b, taken| match taken {
            true => gang.run(MaskedBuilder { b, mask: Some(mask) }, ops, ending),
            false => Ok(types.iter().map(|&ty| zero(b, ty)).collect()),
        })
    }

    pub(super) fn run(
        &mut self,
        at: MaskedBuilder<'a>,
        ops: &[Op<'a>],
        ending: &Ending<'_, 'a>,
    ) -> Carried<'a> {
        for (position, &op) in ops.iter().enumerate() {
            let (b, rest) = (at.b.located(op.location()), &ops[position + 1..]);
            let at = MaskedBuilder { b, ..at };

            let exited = match op.name() {
                ops::Exit => {
                    let zeros = ending.types.iter().map(|&ty| zero(b, ty));
                    return Ok(zeros
                        .chain(ending.reports_exits.then(|| self.active(at)))
                        .collect());
                }
                _ if self.copies_alone(at, op) => self.run_twice(at, op).map(|()| None)?,
                scf::If => self.branch(at, op)?,
                scf::For | scf::While => self.repeat(at, op)?,
                _ => self.compute(at, op).map(|()| None)?,
            };
            if let Some(exited) = exited {
                let mut values =
                    self.dispatch(at, without(b, self.active(at), exited), rest, ending)?;
                if let Some(later) = values.last_mut().filter(|_| ending.reports_exits) {
                    *later = b.ori(exited, *later);
                }
                return Ok(values);
            }
        }
        let mut values = (ending.values)(self, at);
        values.extend(ending.reports_exits.then(|| self.no_lanes(at.b)));
        Ok(values)
    }

    /// Returns the lanes that exited, if any may.
    fn branch(&mut self, at: MaskedBuilder<'a>, op: Op<'a>) -> Result<Option<Value<'a>>, Failed> {
        let arms = [0, 1].map(|arm| ops_of(op, arm));
        let is_short = [0, 1].map(|arm| can_speculate(&arms[arm], self.simd));
        if self.shapes.diverges(op) && is_short == [true; 2] {
            return self.select(at, op).map(|()| None);
        }
        let (results, condition, b) = (op.results(), self.scalar(op.operand(0)), at.b);
        let (types, reports_exits) = (self.carried_types(&results), may_exit(op));
        let yields = [0, 1].map(|arm| {
            let results = &results;
            move |gang: &Self, at: MaskedBuilder<'a>| {
                gang.carry(at.b, &gang.all_parts(&passed_on(op, arm)), results)
            }
        });
        let endings =
            [0, 1].map(|arm| Ending { types: &types, reports_exits, values: &yields[arm] });
        let all_types = endings[0].all_types(self.mask_type(b));
        let whole = |gang: &mut Self, b, mask, arm: usize| {
            gang.run(MaskedBuilder { b, mask }, &arms[arm], &endings[arm])
        };

        let mut values = if self.shapes.diverges(op) {
            let taken = self.where_true(at, condition);
            let masks = [taken, without(b, self.active(at), taken)];
            let both = |gang: &mut Self, b: Builder<'a>| {
                let mut run = |arm: usize| {
                    if !is_short[arm] {
                        return gang.uncopied(
                            MaskedBuilder { b, ..at },
                            masks[arm],
                            &arms[arm],
                            &endings[arm],
                        );
                    }
                    let mut values = gang.speculate(MaskedBuilder { b, ..at }, op, arm)?;
                    values.extend(reports_exits.then(|| gang.no_lanes(b)));
                    Ok(values)
                };
                // Lanes that skip a convergent op go first, so that they have done all by then.
                let converges = |&op: &Op<'a>| holds(op, |op| convergence_scope(op).is_some());
                let (first, second) = if arms[0].iter().any(converges) {
                    let second = run(1)?;
                    (run(0)?, second)
                } else {
                    (run(0)?, run(1)?)
                };
                let combine = |(position, (x, y))| match position < types.len() {
                    true => b.select(gang.vector(b, condition), x, y),
                    false => b.ori(x, y),
                };
                Ok(first.into_iter().zip(second).enumerate().map(combine).collect())
            };
            let unless_whole =
                |gang: &mut Self,
                 b,
                 arm: usize,
                 rest: &dyn Fn(&mut Self, Builder<'a>) -> Carried<'a>| {
                    if !gang.grants_copy(at, &arms[arm]) {
                        return rest(gang, b);
                    }
                    let all = gang.has_all(MaskedBuilder { b, ..at }, masks[arm]);
                    gang.choose(b, all, &all_types, |gang, b, all| {
                        if all { whole(gang, b, None, arm) } else { rest(gang, b) }
                    })
                };
            unless_whole(self, b, 0, &|gang, b| unless_whole(gang, b, 1, &both))?
        } else {
            self.choose(b, condition.value, &all_types, |gang, b, taken| {
                whole(gang, b, at.mask, usize::from(!taken))
            })?
        };
        let exited = values.pop_if(|_| reports_exits);
        self.bind(&results, &values);
        Ok(exited)
    }
}
