//! Builders for the ops of MLIR's own dialects that Oven's passes create.

use oven_bridge::ir::{Attribute, Block, Builder, Op, Type, Value};

/// How `llvm.getelementptr` and the vector ops mark an index that is an operand.
const DYNAMIC_INDEX: i32 = i32::MIN;
const DYNAMIC_LANE: i64 = i64::MIN;

/// The predicates of `arith.cmpi`, with MLIR's numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are MLIR's names")]
pub enum IntPredicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

/// The predicates of `arith.cmpf`, with MLIR's numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are MLIR's names")]
pub enum FloatPredicate {
    Oeq = 1,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    Uno,
}

/// The value of an `arith.constant` integer.
pub fn constant_integer(value: Value<'_>) -> Option<i64> {
    let op = value.defining_op().filter(|op| op.name() == "arith.constant")?;
    op.attribute("value")?.as_integer()
}

/// Among the operands of an op that reads or replaces a lane at a run-time index, the position of
/// the vector. The index follows it.
pub(crate) fn indexed_vector(op: Op<'_>) -> Option<usize> {
    match (op.name(), op.operand_count()) {
        ("vector.extract", 2) => Some(0),
        ("vector.insert", 3) => Some(1),
        _ => None,
    }
}

/// Builds ops of `arith`, `math`, `scf`, `vector`, `func` and `llvm`.
pub trait Stock<'a>: Copy {
    /// The place at which the ops go.
    fn builder(self) -> Builder<'a>;

    /// A constant of a scalar type, or a vector of it in every lane.
    fn constant(self, ty: Type<'a>, scalar: Attribute<'a>) -> Value<'a> {
        let splat = |lanes| Attribute::dense_vector(&vec![scalar; lanes]);
        let value = ty.lanes().map_or(scalar, splat);
        self.builder().op("arith.constant").attribute("value", value).value(ty)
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

    /// An op such as `arith.addi`, whose result has the type of its first operand.
    fn apply(self, name: &str, operands: &[Value<'a>]) -> Value<'a> {
        self.builder().op(name).operands(operands.iter().copied()).value(operands[0].ty())
    }

    /// An op such as `arith.extsi`, or nothing if the value has that type already.
    fn cast(self, name: &str, value: Value<'a>, to: Type<'a>) -> Value<'a> {
        if value.ty() == to { value } else { self.builder().op(name).operands([value]).value(to) }
    }

    /// `arith.cmpi`
    fn compare_integers(self, predicate: IntPredicate, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        compare(self.builder(), "arith.cmpi", predicate as i64, a, b)
    }

    /// `arith.cmpf`
    fn compare_floats(self, predicate: FloatPredicate, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        compare(self.builder(), "arith.cmpf", predicate as i64, a, b)
    }

    /// `arith.select`
    fn select(self, condition: Value<'a>, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        self.builder().op("arith.select").operands([condition, a, b]).value(a.ty())
    }

    /// One lane of a vector.
    fn extract_lane(self, vector: Value<'a>, lane: usize) -> Value<'a> {
        let position = self.builder().context().i64_array(&[lane as i64]);
        let op = self.builder().op("vector.extract").operands([vector]);
        op.attribute("static_position", position).value(vector.ty().scalar())
    }

    /// The vector with a scalar in one lane.
    fn insert_lane(self, scalar: Value<'a>, vector: Value<'a>, lane: usize) -> Value<'a> {
        let position = self.builder().context().i64_array(&[lane as i64]);
        let op = self.builder().op("vector.insert").operands([scalar, vector]);
        op.attribute("static_position", position).value(vector.ty())
    }

    /// The lane of a vector that an `index` chooses.
    fn extract_at(self, vector: Value<'a>, lane: Value<'a>) -> Value<'a> {
        let position = self.builder().context().i64_array(&[DYNAMIC_LANE]);
        let op = self.builder().op("vector.extract").operands([vector, lane]);
        op.attribute("static_position", position).value(vector.ty().scalar())
    }

    /// The vector with a scalar in the lane that an `index` chooses.
    fn insert_at(self, scalar: Value<'a>, vector: Value<'a>, lane: Value<'a>) -> Value<'a> {
        let position = self.builder().context().i64_array(&[DYNAMIC_LANE]);
        let op = self.builder().op("vector.insert").operands([scalar, vector, lane]);
        op.attribute("static_position", position).value(vector.ty())
    }

    /// A vector of these scalars.
    fn vector_of(self, lanes: &[Value<'a>]) -> Value<'a> {
        let op = self.builder().op("vector.from_elements").operands(lanes.iter().copied());
        op.value(lanes[0].ty().vector(lanes.len()))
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
        let arm = |b| {
            then(b);
            Vec::new()
        };
        self.if_else(condition, &[], arm, |_| Vec::new());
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
        let op = b.op("scf.if").operands([condition]).results(results.to_vec()).regions(2).build();
        let arm = |index: usize| Builder::at_end(op.regions()[index].add_block(), b.location());
        let (first, second) = (arm(0), arm(1));
        first.op("scf.yield").operands(then(first)).build();
        second.op("scf.yield").operands(otherwise(second)).build();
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
        let op = b.op("scf.for").operands([start, end, step]).operands(state.to_vec());
        let op = op.results(types.clone()).regions(1).build();
        hint_unrolling(op, times);
        let block = op.regions()[0].add_block();
        let index = block.add_argument(start.ty(), b.location());
        let state: Vec<_> = types.map(|ty| block.add_argument(ty, b.location())).collect();
        let inside = Builder::at_end(block, b.location());
        inside.op("scf.yield").operands(body(inside, index, &state)).build();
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
        let op =
            b.op("scf.while").operands(state.to_vec()).results(types.clone()).regions(2).build();
        let [before, after] = [0, 1].map(|index| {
            let block: Block<'a> = op.regions()[index].add_block();
            let state: Vec<_> =
                types.clone().map(|ty| block.add_argument(ty, b.location())).collect();
            (Builder::at_end(block, b.location()), state)
        });
        let goes_on = condition(before.0, &before.1);
        before.0.op("scf.condition").operands([goes_on]).operands(before.1).build();
        after.0.op("scf.yield").operands(step(after.0, &after.1)).build();
        op.results()
    }

    /// `func.call`
    fn call(self, callee: &str, arguments: &[Value<'a>], results: &[Type<'a>]) -> Op<'a> {
        let b = self.builder();
        let op = b.op("func.call").attribute("callee", b.context().symbol(callee));
        op.operands(arguments.to_vec()).results(results.to_vec()).build()
    }

    /// `llvm.call` of a function that a pointer names, or the symbol that the caller then sets.
    fn llvm_call(self, operands: &[Value<'a>], result: Option<Type<'a>>) -> Op<'a> {
        let (b, context) = (self.builder(), self.builder().context());
        b.op("llvm.call")
            .attribute("op_bundle_sizes", context.i32_array(&[]))
            .attribute("operandSegmentSizes", context.i32_array(&[operands.len() as i32, 0]))
            .operands(operands.to_vec())
            .results(result)
            .build()
    }

    /// `llvm.call_intrinsic`. An overloaded intrinsic is named without its type suffixes.
    fn intrinsic(self, name: &str, arguments: &[Value<'a>], result: Option<Type<'a>>) -> Op<'a> {
        let (b, context) = (self.builder(), self.builder().context());
        b.op("llvm.call_intrinsic")
            .attribute("intrin", context.string(name))
            .attribute("op_bundle_sizes", context.i32_array(&[]))
            .attribute("operandSegmentSizes", context.i32_array(&[arguments.len() as i32, 0]))
            .operands(arguments.to_vec())
            .results(result)
            .build()
    }

    /// `llvm.getelementptr`: `count` values of type `stride` past `pointer`.
    fn element_pointer(self, pointer: Value<'a>, stride: Type<'a>, count: Value<'a>) -> Value<'a> {
        // Not `inbounds`, since a pointer may leave its array and come back before it is used.
        const NO_SIGNED_WRAP: i64 = 2;
        let (b, context) = (self.builder(), self.builder().context());
        let op =
            b.op("llvm.getelementptr").operands([pointer, count]).results([pointer.ty()]).build();
        op.set_properties(&[
            ("elem_type", stride.into()),
            ("noWrapFlags", context.integer(32, NO_SIGNED_WRAP)),
            ("rawConstantIndices", context.i32_array(&[DYNAMIC_INDEX])),
        ]);
        op.result(0)
    }

    /// A pointer, or each of a vector of pointers, moved by `count` values of a type. It may wrap.
    fn wrapping_offset(self, pointer: Value<'a>, stride: Type<'a>, count: Value<'a>) -> Value<'a> {
        let op = self.builder().op("llvm.getelementptr").attribute("elem_type", stride);
        let op = op.attribute("rawConstantIndices", stride.context().i32_array(&[DYNAMIC_INDEX]));
        op.operands([pointer, count]).value(pointer.ty())
    }

    /// The same, by a number of bytes.
    fn byte_offset(self, pointer: Value<'a>, bytes: Value<'a>) -> Value<'a> {
        self.wrapping_offset(pointer, self.builder().context().integer_type(8), bytes)
    }

    /// `llvm.intr.memset` to zero.
    fn fill_with_zeros(self, pointer: Value<'a>, bytes: u64) {
        let (b, context) = (self.builder(), self.builder().context());
        let fill = b.op("llvm.intr.memset").attribute("isVolatile", context.integer(1, 0));
        fill.operands([pointer, b.zero(context.integer_type(8)), b.i32(bytes as i32)]).build();
    }

    /// `llvm.store`
    fn llvm_store(self, value: Value<'a>, pointer: Value<'a>, alignment: u32) {
        let alignment = self.builder().context().integer(64, alignment.into());
        self.builder()
            .op("llvm.store")
            .attribute("alignment", alignment)
            .operands([value, pointer])
            .build();
    }

    /// `llvm.load`
    fn llvm_load(self, pointer: Value<'a>, ty: Type<'a>, alignment: u32) -> Value<'a> {
        let alignment = self.builder().context().integer(64, alignment.into());
        self.builder()
            .op("llvm.load")
            .attribute("alignment", alignment)
            .operands([pointer])
            .value(ty)
    }
}

impl<'a> Stock<'a> for Builder<'a> {
    fn builder(self) -> Self {
        self
    }
}

fn compare<'a>(
    b: Builder<'a>,
    name: &str,
    predicate: i64,
    x: Value<'a>,
    y: Value<'a>,
) -> Value<'a> {
    let op = b.op(name).attribute("predicate", b.context().integer(64, predicate));
    op.operands([x, y]).value(x.ty().with_scalar(b.context().integer_type(1)))
}

pub(crate) fn hint_unrolling(repeated: Op<'_>, times: Option<u32>) {
    let hint = match times {
        None => return,
        Some(1) => "disable = true".into(),
        Some(times) => format!("count = {times} : i64"),
    };
    let hint = format!("#llvm.loop_annotation<unroll = <{hint}>>");
    repeated.set_attribute("loop_annotation", repeated.context().parse_attribute(&hint));
}
