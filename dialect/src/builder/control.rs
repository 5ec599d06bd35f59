//! Variables, branches and loops.

use oven_bridge::MAX_HINTED_COPIES;
use oven_stock::arith;

use super::error::{refuse, require};
use super::scopes::Purpose;
use super::statement::{Body, Control, Hints, Kind, Loop, Role};
use super::{Builder, DType, Number, Operand, Result, Scope, Type, Value, Variable};
use crate::attributes::MAX_STAGES;

const BOOL: Type = Type::Scalar(DType::Bool);

/// The end of a body that [`Builder::leave`] jumps to. It can be used inside that body.
#[derive(Debug, Clone, Copy)]
pub struct Label(Value);

/// Adds the second arm to the branch that [`Builder::if_then`] made.
pub struct Else<'b> {
    builder: &'b Builder,
    block: usize,
}

impl Else<'_> {
    /// Records what runs when the condition is false.
    pub fn otherwise(self, body: impl FnOnce() -> Result<()>) -> Result<()> {
        self.builder.within(self.block, body)
    }
}

/// The values of a counted loop, as Python's `range` gives them. A step of 0 gives none.
#[derive(Debug, Clone, Copy)]
pub struct Range {
    bounds: [Operand; 3],
    hints: Hints,
}

impl Range {
    /// From `start` up to but without `end`.
    pub fn new(start: impl Into<Operand>, end: impl Into<Operand>) -> Self {
        Self { bounds: [start.into(), end.into(), 1.into()], hints: Hints::default() }
    }

    /// With this step, which may be negative.
    pub fn step(mut self, step: impl Into<Operand>) -> Self {
        self.bounds[2] = step.into();
        self
    }

    /// Asks for the loop to be unrolled this many times. 1 asks for no unrolling.
    pub fn unroll(self, times: u32) -> Self {
        Self { hints: Hints { unroll: Some(times), ..self.hints }, ..self }
    }

    /// Asks for the tiles that products take to be loaded for this many iterations at once. 1 asks for
    /// none to be loaded ahead.
    pub fn stages(self, count: u32) -> Self {
        Self { hints: Hints { stages: Some(count), ..self.hints }, ..self }
    }
}

impl Builder {
    /// A variable that starts with this value, and lives to the end of the current body.
    ///
    /// ```
    /// # use oven_dialect::builder::*;
    /// let f = Builder::function("triangle");
    /// let n = f.parameter("n", DType::I32)?;
    /// let sum = f.variable(0)?;
    /// f.for_each(Range::new(0, n).unroll(4), |i| f.set(sum, f.add(f.get(sum)?, i)?))?;
    /// let sum = f.get(sum)?;
    /// f.finish(&[sum])?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn variable(&self, initial: impl Into<Operand>) -> Result<Variable> {
        let initial = self.alone(initial)?;
        let variable = self.declare(initial.ty)?;
        self.set(variable, initial).map(|()| variable)
    }

    /// A variable that is yet to be set. Until then a scalar or a vector is zero, and all else invalid.
    pub fn declare(&self, ty: impl Into<Type>) -> Result<Variable> {
        let variable = self.define(ty.into().checked()?);
        self.push(Kind::Declare(variable.id.index));
        Ok(Variable(variable))
    }

    /// The value that the variable has now.
    pub fn get(&self, variable: Variable) -> Result<Value> {
        let (variable, value) = (self.slot(variable.0)?, self.define(variable.ty()));
        self.push(Kind::Get { variable, result: value.id.index });
        Ok(value)
    }

    /// Gives the variable a new value.
    pub fn set(&self, variable: Variable, value: impl Into<Operand>) -> Result<()> {
        let value = self.slot(self.typed(value, variable.ty(), "the variable's value")?)?;
        self.push(Kind::Set { variable: self.slot(variable.0)?, value });
        Ok(())
    }

    /// Records what runs when the bool is true.
    ///
    /// ```
    /// # use oven_dialect::builder::*;
    /// let k = Builder::kernel("signs");
    /// let (out, i) = (k.parameter("out", Type::pointer(DType::I32))?, k.thread_id(Dimension::X));
    /// k.if_then(k.less(i, 16)?, || k.store(-1, out, i))?.otherwise(|| k.store(1, out, i))?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn if_then(&self, condition: Value, body: impl FnOnce() -> Result<()>) -> Result<Else<'_>> {
        let condition = self.slot(self.typed(condition, BOOL, "a condition")?)?;
        let (then, otherwise) = (self.new_block(), self.new_block());
        let kind = Kind::If { condition, then: Body::new(), otherwise: Body::new() };
        self.push_with(kind, vec![then, otherwise]);
        self.within(then, body).map(|()| Else { builder: self, block: otherwise })
    }

    /// Records a body that can be left early, from any depth, with [`leave`](Self::leave).
    pub fn labelled<T>(&self, body: impl FnOnce(Label) -> Result<T>) -> Result<T> {
        let block = self.new_block();
        let label = self.within(block, || self.define(BOOL));
        self.push_with(Kind::Labelled(label.id.index, Body::new()), vec![block]);
        self.within(block, || body(Label(label)))
    }

    /// Jumps to the end of the label's body.
    pub fn leave(&self, label: Label) -> Result<()> {
        let Ok(label) = self.slot(label.0) else {
            refuse!("a label can be left only from its body")
        };
        let is_leavable = !self.state.borrow().scopes.leaves_condition(label);
        require!(is_leavable, "a loop's condition cannot jump out of the loop");
        self.push(Kind::Leave(label));
        Ok(())
    }

    /// Leaves the innermost loop.
    pub fn break_loop(&self) -> Result<()> {
        self.leave(self.innermost_loop()?[0])
    }

    /// Goes on to the next iteration of the innermost loop.
    pub fn continue_loop(&self) -> Result<()> {
        self.leave(self.innermost_loop()?[1])
    }

    fn innermost_loop(&self) -> Result<[Label; 2]> {
        let Some(labels) = self.state.borrow().scopes.innermost_loop() else {
            refuse!("this is not in a loop")
        };
        Ok(labels)
    }

    /// Ends the thread. Later barriers do not wait for it.
    pub fn exit(&self) {
        self.push(Kind::Exit);
    }

    /// Waits for the threads of the block that have not exited, and sees what they have written.
    pub fn barrier(&self) {
        self.push(Kind::Barrier(Scope::Block));
    }

    /// Repeats `body` while `condition` gives true.
    pub fn while_loop(
        &self,
        condition: impl FnOnce() -> Result<Value>,
        body: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.labelled(|exit| {
            let (head, block) = (self.new_block(), self.new_block());
            let condition = self.within(head, || {
                self.state.borrow_mut().scopes.set_purpose(Purpose::Condition);
                self.slot(self.typed(condition()?, BOOL, "a condition")?)
            });
            let control = Control::Tested { head: Body::new(), condition: condition? };
            self.push_loop(control, Hints::default(), vec![head, block]);
            self.within(block, || self.iteration(exit, body))
        })
    }

    /// Runs `body` for each value of the range. All three bounds have one integer type.
    pub fn for_each(&self, range: Range, body: impl FnOnce(Value) -> Result<()>) -> Result<()> {
        let &[start, end, step] = &self.alike(&range.bounds)?[..] else { unreachable!() };
        let is_integer = start.ty == Type::Scalar(start.dtype()) && start.dtype().is_integer();
        require!(is_integer, "a range needs integers, not {}", start.ty);
        let is_count = range.hints.stages.is_none_or(|it| (1..=MAX_STAGES).contains(&it));
        require!(is_count, "`stages` must be from 1 to {MAX_STAGES}");
        require!(range.hints.unroll != Some(0), "a loop cannot be unrolled 0 times");
        require!(
            range.hints.unroll <= Some(MAX_HINTED_COPIES),
            "`unroll` asks for over the limit of {MAX_HINTED_COPIES} copies"
        );
        let body =
            |index| self.assume_in_range(index, [start, end, step]).and_then(|()| body(index));
        if self.stays_in_range(end, step) {
            return self.counted([start, end, step], range.hints, body);
        }

        // Count the iterations instead, since the value after the last may not fit the type.
        let trips = self.trip_count(start, end, step)?;
        let [first, one] = [self.constant(trips.ty, 0)?, self.constant(trips.ty, 1)?];
        let next = self.variable(start)?;
        self.counted([first, trips, one], range.hints, |_| {
            let index = self.get(next)?;
            let role = if index.dtype().is_signed() { Role::Offset } else { Role::Pure };
            self.set(next, self.integer_arithmetic(arith::AddI, role, index, step)?)?;
            body(index)
        })
    }

    /// Whether the step is positive, and adding it to a value below `end` cannot overflow.
    fn stays_in_range(&self, end: Value, step: Value) -> bool {
        let highest = *end.dtype().range().end();
        let Some(Number::Integer(step @ 1..)) = self.as_constant(step) else { return false };
        let end =
            if let Some(Number::Integer(end)) = self.as_constant(end) { end } else { highest };
        end - 1 + step <= highest
    }

    /// The number of iterations, which always fits the unsigned type of the same width.
    fn trip_count(&self, start: Value, end: Value, step: Value) -> Result<Value> {
        let unsigned =
            DType::integer(start.dtype().bits(), false).expect("the bounds are integers");
        // The stride is never 0.
        let between = |low: Value, high: Value, stride: Value| {
            let distance = self.convert(self.sub(self.sub(high, low)?, 1)?, unsigned)?;
            let stride = self.convert(stride, unsigned)?;
            let later = self.integer_arithmetic(arith::DivUI, Role::Pure, distance, stride)?;
            self.select(self.less(low, high)?, self.add(later, 1)?, 0)
        };
        match self.as_constant(step) {
            Some(Number::Integer(1..)) => between(start, end, step),
            Some(Number::Integer(..=-1)) => between(end, start, self.neg(step)?),
            _ => {
                let (rises, stands) = (self.greater(step, 0)?, self.equal(step, 0)?);
                let (low, high) =
                    (self.select(rises, start, end)?, self.select(rises, end, start)?);
                let stride = self.max(self.convert(self.abs(step)?, unsigned)?, 1)?;
                self.select(stands, 0, between(low, high, stride)?)
            }
        }
    }

    fn counted(
        &self,
        bounds: [Value; 3],
        hints: Hints,
        body: impl FnOnce(Value) -> Result<()>,
    ) -> Result<()> {
        let &[start, end, step] = &self.slots(&bounds)?[..] else { unreachable!() };
        self.labelled(|exit| {
            let block = self.new_block();
            let index = self.within(block, || self.define(bounds[0].ty));
            let control = Control::Counted { start, end, step, index: index.id.index };
            self.push_loop(control, hints, vec![block]);
            self.within(block, || self.iteration(exit, || body(index)))
        })
    }

    fn push_loop(&self, control: Control, hints: Hints, blocks: Vec<usize>) {
        let looped = Loop { control, body: Body::new(), hints, stops: Vec::new() };
        self.push_with(Kind::Loop(Box::new(looped)), blocks);
    }

    fn iteration(&self, exit: Label, body: impl FnOnce() -> Result<()>) -> Result<()> {
        self.labelled(|next| {
            self.state.borrow_mut().scopes.set_purpose(Purpose::Iteration([exit, next]));
            body()
        })
    }
}
