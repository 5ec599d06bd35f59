//! Shared matrices, whose rows may have their chunks of 16 bytes out of order.

use std::collections::{HashMap, HashSet};

use oven_abi::Swizzle;
use oven_bridge::ir::{Builder, Op, Type, Value};
use oven_dialect::analysis::{SharedArray, influenced};
use oven_dialect::attributes::UNCHECKED;
use oven_dialect::ops::{
    Address, Advance, CopyTile, Gather, Load, LoadTile, Mma, Scatter, Slice, Smem, Store,
    StoreTile, VLoad, array_type, scalar_bytes,
};
use oven_stock::{Stock, arith, constant_integer};

use super::index::{Index, advanced, by, divided, sum, times};
use super::is_shared_array;
use crate::common::storage::offset_as;
use crate::instrument::marks::SWIZZLED;

/// The uses of the arrays that are swizzled, each as an op and an operand's position.
#[derive(Default)]
pub(crate) struct Swizzles<'a>(HashSet<(Op<'a>, usize)>);

impl<'a> Swizzles<'a> {
    /// Those arrays of a kernel that feed a product, and whose every use names a row and a column, or
    /// is a tile's window.
    pub(crate) fn of(kernel: Op<'a>) -> Self {
        let allows = |&(user, _): &(Op<'a>, usize)| {
            let keeps_rows = |slice: Slice<'a>| array_type(slice.part()).shape.len() >= 2;
            user.cast().is_some_and(keeps_rows)
                || user.is::<Mma>()
                || user.is::<CopyTile>()
                || user.is::<Load>()
                || user.is::<Store>()
                || user.is::<Gather>()
                || user.is::<Scatter>()
                || user.cast().is_some_and(serves_only_windows)
                || matches!(user.dialect(), "scf" | "arith")
        };
        let uses =
            |class: Vec<Value<'a>>| class.into_iter().flat_map(Value::uses).collect::<Vec<_>>();
        let classes = alias_classes(kernel).into_iter().map(uses);
        let chosen = classes.filter(|uses| {
            uses.iter().all(allows) && uses.iter().any(|(user, _)| user.is::<Mma>())
        });
        Self(chosen.flatten().collect())
    }

    /// The last two dimensions of an op's operand.
    pub(crate) fn matrix(&self, op: Op<'a>, position: usize) -> Matrix<'a> {
        let (array, ty) = (op.operand(position), array_type(op.operand(position)));
        let (columns, bytes) = (ty.shape[ty.shape.len() - 1] as i32, scalar_bytes(ty.element));
        let swizzle = Swizzle::for_rows_of(columns as usize * bytes as usize);
        let swizzle = swizzle.filter(|_| self.0.contains(&(op, position)));
        Matrix { array, element: ty.element, columns, swizzle }
    }

    /// If the window of a load or a store of a tile is in a swizzled array, that and its offset there.
    pub(super) fn behind(&self, b: Builder<'a>, op: Op<'a>) -> Option<(Matrix<'a>, Value<'a>)> {
        let base = usize::from(op.is::<StoreTile>());
        let (mut pointer, mut offsets) = (op.operand(base), vec![op.operand(base + 1)]);
        while let Some(advance) = pointer.defined_by::<Advance>() {
            pointer = advance.base();
            offsets.push(advance.offset());
        }
        let address = *pointer.defined_by::<Address>()?;
        let matrix = self.0.contains(&(address, 0)).then(|| self.matrix(address, 0))?;
        offsets.retain(|&offset| constant_integer(offset) != Some(0));
        let add = |sum, offset| b.addi(sum, offset_as(b, offset, 32));
        matrix.swizzle.map(|_| (matrix, offsets.into_iter().fold(b.i32(0), add)))
    }

    /// Changes the indices into an op's operand to where that element now is.
    pub(super) fn redirect(
        &self,
        b: Builder<'a>,
        used: (Op<'a>, usize),
        indices: &mut [Value<'a>],
    ) {
        if let ([.., row, column], true) = (indices, self.0.contains(&used)) {
            let [row, old] = [*row, *column].map(|index| offset_as(b, index, 32).into());
            *column = self.matrix(used.0, used.1).column(b, row, old).value(b);
        }
    }

    /// Moves the kernel's own loads and stores to where their elements now are.
    pub(crate) fn redirect_accesses(&self, kernel: Op<'a>) {
        for op in kernel.descendants().into_iter().filter(|op| op.is::<Load>() || op.is::<Store>())
        {
            let (b, base, last) =
                (Builder::before(op), usize::from(op.is::<Store>()), op.operand_count() - 1);
            let mut operands = op.operands();
            self.redirect(b, (op, base), &mut operands[base + 1..]);
            op.set_operand(last, operands[last]);
        }
    }

    /// Leaves the arrays in order, and tells the checker which would not be.
    pub(crate) fn only_marked(self, kernel: Op<'a>) -> Self {
        for op in kernel.descendants().into_iter().filter(|op| op.is::<Smem>()) {
            if op.result(0).uses().iter().any(|found| self.0.contains(found)) {
                op.set_attribute(SWIZZLED, op.context().unit());
            }
        }
        Self::default()
    }
}

/// A window may run on into the next matrix of a larger array, whose keys must then be in step.
fn serves_only_windows(address: Address<'_>) -> bool {
    let (array, shape) = (address.operand(0), array_type(address.operand(0)).shape);
    let is_in_step = match shape[..] {
        [_, _] if array.defined_by::<Smem>().is_some() => true,
        [.., rows, _] => rows % 8 == 0,
        _ => false,
    };
    let element = array_type(array).element;
    let mut uses = address.pointer().uses();
    while let Some((user, _)) = uses.pop() {
        let tile = user.cast().map(LoadTile::tile).or(user.cast().map(StoreTile::tile));
        match user.cast::<Advance>() {
            Some(advance) if advance.element() == element => uses.extend(advance.pointer().uses()),
            _ if tile.is_some_and(|tile| tile.ty().scalar() == element) => {}
            _ => return false,
        }
    }
    is_in_step
}

/// The shared arrays of a kernel, in groups whose members may stand for parts of one another.
fn alias_classes(kernel: Op<'_>) -> Vec<Vec<Value<'_>>> {
    let is_shared = |&value: &Value<'_>| is_shared_array(value);
    let arrays: Vec<_> =
        kernel.descendants().into_iter().flat_map(Op::defined_values).filter(is_shared).collect();
    let (mut neighbours, mut firsts) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for &array in &arrays {
        let declared = array.defined_by().and_then(SharedArray::of);
        let namesake = declared.map(|declared| *firsts.entry(declared).or_insert(array));
        let derived =
            array.uses().into_iter().flat_map(|(user, position)| influenced(user, position));
        for other in derived.filter(is_shared).chain(namesake) {
            neighbours.entry(array).or_default().push(other);
            neighbours.entry(other).or_default().push(array);
        }
    }
    let mut seen = HashSet::new();
    let class_of = |first| {
        let (mut class, mut pending) = (Vec::new(), vec![first]);
        while let Some(array) = pending.pop() {
            if seen.insert(array) {
                class.push(array);
                pending.extend(neighbours.get(&array).into_iter().flatten());
            }
        }
        class
    };
    arrays.into_iter().map(class_of).collect()
}

#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    array: Value<'a>,
    pub(crate) element: Type<'a>,
    pub(crate) columns: i32,
    swizzle: Option<Swizzle>,
}

impl<'a> Matrix<'a> {
    /// The elements in 16 bytes, which stay together.
    pub(crate) fn chunk(self) -> i32 {
        Swizzle::CHUNK_BYTES as i32 / scalar_bytes(self.element) as i32
    }

    /// Where a column lies in this row.
    fn column(self, b: Builder<'a>, row: Index<'a>, column: Index<'a>) -> Index<'a> {
        let Some(swizzle) = self.swizzle else { return column };
        let phase = Index { fixed: row.fixed % 8, ..row }.value(b);
        let shift = times(b, by(b, arith::AndI, phase, 7), 4);
        let keys = b.shrui(b.i32(Swizzle::KEYS as i32), shift);
        let key = times(b, by(b, arith::AndI, keys, swizzle.chunks() as i32 - 1), self.chunk());
        let within = column.fixed % (swizzle.chunks() as i32 * self.chunk());
        let moved = b.xori(Index { fixed: within, ..column }.value(b), key);
        Index { varying: moved, fixed: column.fixed - within }
    }

    pub(crate) fn pointer(self, b: Builder<'a>, row: Index<'a>, column: Index<'a>) -> Value<'a> {
        let (column, ty) = (self.column(b, row, column), array_type(self.array).pointer_type());
        let varying = sum(b, times(b, row.varying, self.columns), column.varying);
        let advance = |pointer, offset| advanced(b, pointer, offset, self.element);
        let start = Address::build(b, self.array, ty).pointer();
        advance(advance(start, varying), b.i32(row.fixed * self.columns + column.fixed))
    }

    /// The same for a flat offset, which in a slice may be negative.
    pub(super) fn flat_pointer(self, b: Builder<'a>, offset: Value<'a>) -> Value<'a> {
        // More than any shared memory holds, and a whole number of the keys' periods.
        let rows = ((1 << 20) / self.columns / 8 + 1) * 8;
        let [row, column] =
            divided(b, by(b, arith::AddI, offset, rows * self.columns), self.columns);
        self.pointer(b, Index::from(row).plus(-rows), column.into())
    }

    pub(crate) fn load(self, b: Builder<'a>, row: Index<'a>, column: Index<'a>) -> Value<'a> {
        let load = Load::build(b, self.pointer(b, row, column), vec![b.i32(0)], self.element);
        self.vouch_for(*load);
        load.value()
    }

    /// Spares an access by row and column the CPU's test of its bounds, unless the matrix is a slice,
    /// which may itself lie outside its array.
    pub(super) fn vouch_for(self, access: Op<'a>) {
        if self.array.defined_by::<Smem>().is_some() {
            access.set_attribute(UNCHECKED.name, access.context().unit());
        }
    }

    /// Adjacent elements of one chunk, as a vector.
    pub(crate) fn load_run(
        self,
        b: Builder<'a>,
        row: Index<'a>,
        column: Index<'a>,
        count: i32,
    ) -> Value<'a> {
        let ty = self.element.vector(count as usize);
        VLoad::build(b, self.pointer(b, row, column), vec![b.i32(0)], ty).value()
    }
}
