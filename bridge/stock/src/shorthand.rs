//! Short ways to build the ops that passes need most.

use oven_bridge::ir::{Attribute, Block, Builder, Op, Type, Value};

use crate::arith::{CmpFPredicate, CmpIPredicate};
use crate::{arith, func, llvm, math, scf, vector};

/// How `llvm.getelementptr` and the vector ops mark an index that is an operand.
const DYNAMIC_INDEX: i32 = i32::MIN;
const DYNAMIC_LANE: i64 = i64::MIN;

/// The value of an `arith.constant` integer.
pub fn constant_integer(value: Value<'_>) -> Option<i64> {
    value.defined_by::<arith::Constant>()?.value()?.as_integer()
}

/// Among the operands of an op that reads or replaces a lane at a run-time index, the position of
/// the vector. The index follows it.
pub fn indexed_vector(op: Op<'_>) -> Option<usize> {
    match (op.name(), op.operand_count()) {
        (vector::Extract, 2) => Some(0),
        (vector::Insert, 3) => Some(1),
        _ => None,
    }
}

/// Builds ops of `arith`, `math`, `scf`, `vector`, `func` and `llvm`.
pub trait Stock<'a>: Copy {
    /// The place at which the ops go.
    fn builder(self) -> Builder<'a>;

    elementwise_ops!();

    /// A constant of a scalar type, or a vector of it in every lane.
    fn constant(self, ty: Type<'a>, scalar: Attribute<'a>) -> Value<'a> {
        let splat = |lanes| Attribute::dense_vector(&vec![scalar; lanes]);
        arith::Constant::build(self.builder(), ty.lanes().map_or(scalar, splat), ty).result()
    }

    /// An integer constant.
    fn integer(self, ty: Type<'a>, value: i64) -> Value<'a> {
        self.constant(ty, Attribute::integer(ty.scalar(), value))
    }

    /// An `i32` constant.
    fn i32(self, value: i32) -> Value<'a> {
        self.integer(self.builder().context().integer_type(32), value.into())
    }

    /// An `i64` constant.
    fn i64(self, value: i64) -> Value<'a> {
        self.integer(self.builder().context().integer_type(64), value)
    }

    /// A float constant.
    fn float(self, ty: Type<'a>, value: f64) -> Value<'a> {
        self.constant(ty, Attribute::float(ty.scalar(), value))
    }

    /// The zero of an integer or float type.
    fn zero(self, ty: Type<'a>) -> Value<'a> {
        if ty.scalar().float_format().is_some() { self.float(ty, 0.0) } else { self.integer(ty, 0) }
    }

    /// An op that is chosen at run time, and whose result has the type of its first operand.
    fn apply(self, name: &str, operands: &[Value<'a>]) -> Value<'a> {
        self.builder().op(name).operands(operands.iter().copied()).value(operands[0].ty())
    }

    /// An op such as `arith.extsi`, or nothing if the value has that type already.
    fn cast(self, name: &str, value: Value<'a>, to: Type<'a>) -> Value<'a> {
        if value.ty() == to { value } else { self.builder().op(name).operands([value]).value(to) }
    }

    /// An integer or an index as another, by its sign. A bool is 0 or 1.
    fn resize(self, x: Value<'a>, to: Type<'a>) -> Value<'a> {
        if let Some(number) = constant_integer(x).filter(|_| x.ty() != to && x.ty().is_index()) {
            return self.integer(to, number);
        }
        let name = match [x.ty(), to].map(|ty| ty.scalar().integer_bits()) {
            [Some(1), None] => arith::IndexCastUI,
            [None, _] | [_, None] => arith::IndexCast,
            [Some(1), _] => arith::ExtUI,
            [from, to] if from > to => arith::TruncI,
            _ => arith::ExtSI,
        };
        self.cast(name, x, to)
    }

    /// The overflow flags of an op whose result fits, as a signed number.
    fn no_signed_wrap(self) -> Attribute<'a> {
        self.builder().context().parse_attribute("#arith.overflow<nsw>")
    }

    /// `arith.cmpi`
    fn cmpi(self, predicate: CmpIPredicate, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        arith::CmpI::build(self.builder(), predicate, a, b, bools(a)).result()
    }

    /// `arith.cmpf`
    fn cmpf(self, predicate: CmpFPredicate, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        arith::CmpF::build(self.builder(), predicate, a, b, bools(a)).result()
    }

    /// `arith.select`
    fn select(self, condition: Value<'a>, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        arith::Select::build(self.builder(), condition, a, b, a.ty()).result()
    }

    /// One lane of a vector.
    fn extract_lane(self, vector: Value<'a>, lane: usize) -> Value<'a> {
        vector::Extract::build(self.builder(), vector, [], &[lane as i64], vector.ty().scalar())
            .result()
    }

    /// The vector with a scalar in one lane.
    fn insert_lane(self, scalar: Value<'a>, vector: Value<'a>, lane: usize) -> Value<'a> {
        vector::Insert::build(self.builder(), scalar, vector, [], &[lane as i64], vector.ty())
            .result()
    }

    /// The lane of a vector that an `index` chooses.
    fn extract_at(self, vector: Value<'a>, lane: Value<'a>) -> Value<'a> {
        let (b, ty) = (self.builder(), vector.ty().scalar());
        vector::Extract::build(b, vector, [lane], &[DYNAMIC_LANE], ty).result()
    }

    /// The vector with a scalar in the lane that an `index` chooses.
    fn insert_at(self, scalar: Value<'a>, vector: Value<'a>, lane: Value<'a>) -> Value<'a> {
        let (b, ty) = (self.builder(), vector.ty());
        vector::Insert::build(b, scalar, vector, [lane], &[DYNAMIC_LANE], ty).result()
    }

    /// A vector of these scalars.
    fn vector_of(self, lanes: &[Value<'a>]) -> Value<'a> {
        let ty = lanes[0].ty().vector(lanes.len());
        vector::FromElements::build(self.builder(), lanes.to_vec(), ty).result()
    }

    /// The lanes of a vector, or a scalar itself.
    fn lanes_of(self, value: Value<'a>) -> Vec<Value<'a>> {
        let lanes = |count| (0..count).map(|lane| self.extract_lane(value, lane)).collect();
        value.ty().lanes().map_or(vec![value], lanes)
    }

    /// The reverse of [`lanes_of`](Self::lanes_of).
    fn shaped_like(self, model: Value<'a>, lanes: &[Value<'a>]) -> Value<'a> {
        if model.ty().lanes().is_some() { self.vector_of(lanes) } else { lanes[0] }
    }

    /// Applies a function of scalars to scalars, or to each lane of vectors.
    fn lane_by_lane(
        self,
        operands: &[Value<'a>],
        mut function: impl FnMut(&[Value<'a>]) -> Value<'a>,
    ) -> Value<'a> {
        let split: Vec<_> = operands.iter().map(|&operand| self.lanes_of(operand)).collect();
        let column = |lane: usize| split.iter().map(|lanes| lanes[lane]).collect::<Vec<_>>();
        let results: Vec<_> = (0..split[0].len()).map(|lane| function(&column(lane))).collect();
        self.shaped_like(operands[0], &results)
    }

    /// An `scf.if` without results or a second arm.
    fn if_then(self, condition: Value<'a>, then: impl FnOnce(Builder<'a>)) {
        then(self.if_arms(condition)[0]);
    }

    /// An `scf.if` without results. Returns the place in each of its arms.
    fn if_arms(self, condition: Value<'a>) -> [Builder<'a>; 2] {
        let (b, op) = (self.builder(), scf::If::build(self.builder(), condition, []));
        [op.then_region(), op.else_region()].map(|arm| {
            Builder::before(*scf::Yield::build(Builder::at_end(arm.add_block(), b.location()), []))
        })
    }

    /// An `scf.if`, whose arms return what they yield.
    fn if_else(
        self,
        condition: Value<'a>,
        results: &[Type<'a>],
        then: impl FnOnce(Builder<'a>) -> Vec<Value<'a>>,
        otherwise: impl FnOnce(Builder<'a>) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let b = self.builder();
        let op = scf::If::build(b, condition, results.to_vec());
        let arm = |index: usize| Builder::at_end(op.regions()[index].add_block(), b.location());
        let (first, second) = (arm(0), arm(1));
        scf::Yield::build(first, then(first));
        scf::Yield::build(second, otherwise(second));
        op.results()
    }

    /// An `scf.for` from `start` to `end` by `step` that carries a state. Returns the final state.
    fn for_loop(
        self,
        [start, end, step]: [Value<'a>; 3],
        state: &[Value<'a>],
        body: impl FnOnce(Builder<'a>, Value<'a>, &[Value<'a>]) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        self.unrolled_loop(None, [start, end, step], state, body)
    }

    /// The same, which LLVM unrolls so many times, if that is given.
    fn unrolled_loop(
        self,
        times: Option<u32>,
        [start, end, step]: [Value<'a>; 3],
        state: &[Value<'a>],
        body: impl FnOnce(Builder<'a>, Value<'a>, &[Value<'a>]) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let (b, types) = (self.builder(), state.iter().map(|value| value.ty()));
        let op = scf::For::build(b, start, end, step, state.to_vec(), types.clone());
        hint_unrolling(*op, times);
        let block = op.regions()[0].add_block();
        let index = block.add_argument(start.ty(), b.location());
        let state: Vec<_> = types.map(|ty| block.add_argument(ty, b.location())).collect();
        let inside = Builder::at_end(block, b.location());
        scf::Yield::build(inside, body(inside, index, &state));
        op.results()
    }

    /// An `scf.while` that tests and steps a state. Returns the final state.
    fn while_loop(
        self,
        state: &[Value<'a>],
        condition: impl FnOnce(Builder<'a>, &[Value<'a>]) -> Value<'a>,
        step: impl FnOnce(Builder<'a>, &[Value<'a>]) -> Vec<Value<'a>>,
    ) -> Vec<Value<'a>> {
        let b = self.builder();
        let types = state.iter().map(|value| value.ty());
        let op = scf::While::build(b, state.to_vec(), types.clone());
        let [before, after] = [0, 1].map(|index| {
            let block: Block<'a> = op.regions()[index].add_block();
            let state: Vec<_> =
                types.clone().map(|ty| block.add_argument(ty, b.location())).collect();
            (Builder::at_end(block, b.location()), state)
        });
        let goes_on = condition(before.0, &before.1);
        scf::Condition::build(before.0, goes_on, before.1);
        scf::Yield::build(after.0, step(after.0, &after.1));
        op.results()
    }

    /// `func.call`
    fn call(self, callee: &str, arguments: &[Value<'a>], results: &[Type<'a>]) -> Op<'a> {
        *func::Call::build(self.builder(), callee, arguments.to_vec(), results.to_vec())
    }

    /// `llvm.call_intrinsic`. An overloaded intrinsic is named without its type suffixes.
    fn intrinsic(self, name: &str, arguments: &[Value<'a>], result: Option<Type<'a>>) -> Op<'a> {
        *llvm::CallIntrinsic::build(self.builder(), name, arguments.to_vec(), result)
    }

    /// An intrinsic that has a result.
    fn intrinsic_value(self, name: &str, arguments: &[Value<'a>], result: Type<'a>) -> Value<'a> {
        self.intrinsic(name, arguments, Some(result)).result(0)
    }

    /// The condition, which LLVM is told is nearly always false.
    fn unlikely(self, condition: Value<'a>) -> Value<'a> {
        self.intrinsic_value("llvm.expect", &[condition, self.zero(condition.ty())], condition.ty())
    }

    /// Assembly that may touch any memory, and is never moved or dropped.
    fn inline_assembly(self, code: &str) {
        llvm::InlineAsm::build(self.builder(), [], code, "~{memory}", None).with_has_side_effects();
    }

    /// `llvm.getelementptr`: `count` values of type `stride` past `pointer`.
    fn element_pointer(self, pointer: Value<'a>, stride: Type<'a>, count: Value<'a>) -> Value<'a> {
        // Not `inbounds`, since a pointer may leave its array and come back before it is used.
        const NO_SIGNED_WRAP: i64 = 2;
        let op = llvm::GEP::build(
            self.builder(),
            pointer,
            [count],
            &[DYNAMIC_INDEX],
            stride,
            pointer.ty(),
        );
        op.set_properties(&[("noWrapFlags", stride.context().integer(32, NO_SIGNED_WRAP))]);
        op.result()
    }

    /// A pointer, or each of a vector of pointers, moved by `count` values of a type. It may wrap.
    fn wrapping_offset(self, pointer: Value<'a>, stride: Type<'a>, count: Value<'a>) -> Value<'a> {
        llvm::GEP::build(self.builder(), pointer, [count], &[DYNAMIC_INDEX], stride, pointer.ty())
            .result()
    }

    /// The same, by a number of bytes.
    fn byte_offset(self, pointer: Value<'a>, bytes: Value<'a>) -> Value<'a> {
        self.wrapping_offset(pointer, self.builder().context().integer_type(8), bytes)
    }

    /// `llvm.intr.memset` to zero.
    fn fill_with_zeros(self, pointer: Value<'a>, bytes: u64) {
        let zero = self.zero(self.builder().context().integer_type(8));
        llvm::Memset::build(self.builder(), pointer, zero, self.i32(bytes as i32), 0);
    }

    /// `llvm.store`
    fn llvm_store(self, value: Value<'a>, pointer: Value<'a>, alignment: u32) {
        llvm::Store::build(self.builder(), value, pointer).with_alignment(alignment.into());
    }

    /// `llvm.load`
    fn llvm_load(self, pointer: Value<'a>, ty: Type<'a>, alignment: u32) -> Value<'a> {
        llvm::Load::build(self.builder(), pointer, ty).with_alignment(alignment.into()).result()
    }
}

impl<'a> Stock<'a> for Builder<'a> {
    fn builder(self) -> Self {
        self
    }
}

fn bools(like: Value<'_>) -> Type<'_> {
    like.ty().with_scalar(like.ty().context().integer_type(1))
}

/// Tells LLVM how many times to unroll a loop, if that is given.
pub fn hint_unrolling(repeated: Op<'_>, times: Option<u32>) {
    let hint = match times {
        None => return,
        Some(1) => "disable = true".into(),
        Some(times) => format!("count = {times} : i64"),
    };
    let hint = format!("#llvm.loop_annotation<unroll = <{hint}>>");
    repeated.set_attribute("loop_annotation", repeated.context().parse_attribute(&hint));
}
