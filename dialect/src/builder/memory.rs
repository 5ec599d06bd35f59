//! Pointers and arrays, and the positions that index them.

use oven_bridge::ir::Attribute;
use oven_stock::llvm;

use super::error::{counted, refuse, require};
use super::statement::{Access, Kind, Role};
use super::types::scalar_type;
use super::{
    AddressSpace, Builder, DType, Dimension, Number, Operand, Result, Shape, Space, Subscript,
    Type, Value,
};
use crate::ops;

macro_rules! positions {
    ($($(#[$doc:meta])+ $name:ident = $op:ident;)+) => {$(
        $(#[$doc])+
        pub fn $name(&self, dimension: Dimension) -> Value {
            self.position(move |b, ty| ops::$op::build(b, dimension, ty).value())
        }
    )+};
}

impl Builder {
    positions! {
        /// The thread's position in its block, as an `i32`.
        thread_id = ThreadId;
        /// The block's position in the grid, as an `i32`.
        block_id = BlockId;
        /// The number of threads along a dimension of the block, as an `i32`.
        block_size = BlockSize;
        /// The number of blocks along a dimension of the grid, as an `i32`.
        grid_size = GridSize;
    }

    /// An array that the block's threads share. It is not initialised.
    ///
    /// Arrays that are alive together never share memory. One that is made when no other of its name
    /// and type is alive takes over their memory and contents, after a barrier if that is needed.
    /// Where an array cannot be kept apart, the program does not compile.
    ///
    /// ```
    /// # use oven_dialect::builder::*;
    /// let k = Builder::kernel("reverse");
    /// let data = k.parameter("data", Type::pointer(DType::F32))?;
    /// let (tile, i) = (k.shared("tile", DType::F32, &[64])?, k.thread_id(Dimension::X));
    /// k.store_element(k.load(data, i)?, tile, [i])?;
    /// k.barrier();
    /// k.store(k.load_element(tile, [k.sub(63, i)?])?, data, i)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn shared(&self, name: &str, dtype: DType, shape: &[u32]) -> Result<Value> {
        // MLIR's integers have no sign, so the name has to tell the two kinds apart.
        let label = if dtype.is_unsigned() { format!("{name} unsigned") } else { name.to_owned() };
        let ty = Type::Array(dtype, Shape::new(shape)?, Space::Shared);
        self.shared_memory(Some(label), ty)
    }

    /// A pointer to the one shared region whose size the launch gives. A program in which the
    /// pointers of two calls are alive together does not compile.
    pub fn launch_shared(&self, dtype: DType) -> Result<Value> {
        self.shared_memory(None, Type::Pointer(dtype, AddressSpace::Shared))
    }

    fn shared_memory(&self, label: Option<String>, ty: Type) -> Result<Value> {
        let memory = self.define(ty.checked()?);
        self.push(Kind::Shared { label, result: memory.id.index });
        Ok(memory)
    }

    /// A new array of zeros for this thread. It must not outlive its function or loop iteration.
    pub fn local(&self, dtype: DType, shape: &[u32]) -> Result<Value> {
        let ty = Type::Array(dtype, Shape::new(shape)?, Space::Private);
        self.compute(Role::Pure, [&[], &[]], ty, |b, _, ty| ops::Local::build(b, ty).array())
    }

    /// A read-only array of these numbers, in row-major order.
    pub fn table(&self, dtype: DType, shape: &[u32], numbers: &[Number]) -> Result<Value> {
        let (shape, given) = (Shape::new(shape)?, numbers.len() as u64);
        let count = shape.element_count();
        require!(given == count, "the table's shape has room for {count}, not {given}");
        let numbers: Vec<_> = numbers.iter().map(|n| n.fitted(dtype)).collect::<Result<_>>()?;
        self.compute(
            Role::Pure,
            [&[], &[]],
            Type::Array(dtype, shape, Space::Constant),
            move |b, _, ty| {
                let values: Vec<_> = numbers.iter().map(|n| n.to_ir(dtype, b.context())).collect();
                ops::Table::build(b, Attribute::dense_vector(&values), ty).array()
            },
        )
    }

    /// Gives an array or the launch-sized region the name that a fault reports it by, unless it has
    /// one. On the result of [`lane`](Self::lane) or [`with_lane`](Self::with_lane), it names the vector.
    pub fn name(&self, memory: Value, name: &str) -> Result<()> {
        let slot = self.slot(memory)?;
        self.state.borrow_mut().names.entry(slot).or_insert_with(|| name.into());
        Ok(())
    }

    pub(super) fn name_of(&self, memory: Value) -> Result<Option<String>> {
        let slot = self.slot(memory)?;
        Ok(self.state.borrow().names.get(&slot).cloned())
    }

    /// An integer as the signed offset of the same value.
    pub(super) fn offset(&self, offset: impl Into<Operand>) -> Result<Value> {
        let offset = self.alone(offset)?;
        match offset.ty {
            Type::Scalar(DType::U8 | DType::U16) => self.convert(offset, DType::I32),
            Type::Scalar(DType::U32 | DType::U64) => self.convert(offset, DType::I64),
            Type::Scalar(dtype) if dtype.is_integer() => Ok(offset),
            other => refuse!("an offset must be an integer, not {other}"),
        }
    }

    pub(super) fn offsets(
        &self,
        offsets: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<Vec<Value>> {
        offsets.into_iter().map(|offset| self.offset(offset)).collect()
    }

    /// A pointer to an array's first element, or a pointer itself.
    pub fn address(&self, memory: Value) -> Result<Value> {
        let Some(ty) = memory.ty.decayed() else {
            refuse!("expected a pointer, not {}", memory.ty)
        };
        if ty == memory.ty {
            return self.slot(memory).map(|_| memory);
        }
        self.compute(Role::Pure, [&[memory], &[]], ty, |b, x, ty| {
            ops::Address::build(b, x[0], ty).pointer()
        })
    }

    /// The same address as a pointer to another type.
    pub fn reinterpret(&self, memory: Value, element: DType) -> Result<Value> {
        let pointer = self.address(memory)?;
        self.retyped(pointer, pointer.ty.with_dtype(element))
    }

    /// The same address as a pointer that may point anywhere, like a kernel's parameter.
    pub fn generic_pointer(&self, memory: Value) -> Result<Value> {
        let (pointer, generic) = (self.address(memory)?, Type::pointer(memory.dtype()));
        if pointer.ty == generic {
            Ok(pointer)
        } else {
            self.stock(llvm::AddrSpaceCast, &[pointer], generic)
        }
    }

    /// The pointer `offset` elements past a pointer, or past the start of an array.
    pub fn advance(&self, memory: Value, offset: impl Into<Operand>) -> Result<Value> {
        let (pointer, dtype) = (self.address(memory)?, memory.dtype());
        self.compute(
            Role::Pure,
            [&[pointer], &[self.offset(offset)?]],
            pointer.ty,
            move |b, x, ty| {
                ops::Advance::build(b, x[0], x[1], scalar_type(dtype, b.context()), ty).pointer()
            },
        )
    }

    /// The part of an array that its leading indices choose.
    pub fn slice(
        &self,
        array: Value,
        indices: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<Value> {
        let (indices, ty) = (self.offsets(indices)?, array.ty);
        if let Type::View(..) = ty {
            return self.subview(
                array,
                &Vec::from_iter(indices.into_iter().map(|it| Subscript::Index(it.into()))),
            );
        }
        let Type::Array(dtype, shape, space) = ty else { refuse!("expected an array, not {ty}") };
        let count = indices.len();
        require!(
            (1..shape.len()).contains(&count),
            "a {ty} has no slice at {}",
            counted(count, "index", "indices")
        );
        self.check_inside(ty, &indices)?;
        let ty = Type::Array(dtype, Shape::new(&shape[count..])?, space);
        let part = self.compute(Role::Pure, [&[array], &indices], ty, |b, x, ty| {
            ops::Slice::build(b, x[0], x[1..].to_vec(), ty).part()
        });
        Ok(self.note_part(part?, array))
    }

    /// Reads the element at a flat offset from a pointer, or from the start of an array.
    pub fn load(&self, memory: Value, offset: impl Into<Operand>) -> Result<Value> {
        self.load_element(self.address(memory)?, [offset])
    }

    /// Writes the element at a flat offset.
    pub fn store(
        &self,
        value: impl Into<Operand>,
        memory: Value,
        offset: impl Into<Operand>,
    ) -> Result<()> {
        self.store_element(value, self.writable_address(memory)?, [offset])
    }

    /// Reads an array's element, by one index for each dimension. A pointer has one dimension.
    pub fn load_element(
        &self,
        memory: Value,
        indices: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<Value> {
        if let Type::View(..) = memory.ty {
            return self.load_inside(memory, &self.checked_indices(memory, indices)?);
        }
        let indices = self.element_indices(memory, indices)?;
        self.compute(
            Role::Effect(Access::Read),
            [&[memory], &indices],
            memory.dtype().into(),
            |b, x, ty| ops::Load::build(b, x[0], x[1..].to_vec(), ty).value(),
        )
    }

    /// Writes an array's element.
    pub fn store_element(
        &self,
        value: impl Into<Operand>,
        memory: Value,
        indices: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<()> {
        if let Type::View(..) = memory.ty {
            return self.store_inside(value, memory, &self.checked_indices(memory, indices)?);
        }
        let indices = self.element_indices(memory, indices)?;
        check_writable(memory)?;
        let value = self.typed(value, memory.dtype().into(), "the stored value")?;
        self.effect([&[value, memory], &indices], |b, x| {
            _ = ops::Store::build(b, x[0], x[1], x[2..].to_vec())
        })
    }

    /// Reads adjacent elements, whose address is aligned to their size, up to 16 bytes.
    /// Lanes at the offset `limit` or beyond are not read, and are zero.
    pub fn load_vector(
        &self,
        memory: Value,
        offset: impl Into<Operand>,
        lanes: usize,
        limit: Option<Value>,
    ) -> Result<Value> {
        let offsets = self.offsets([offset.into()].into_iter().chain(limit.map(Operand::from)))?;
        let ty = Type::Vector(memory.dtype(), lanes);
        self.compute(
            Role::Effect(Access::Read),
            [&[self.address(memory)?], &offsets],
            ty,
            |b, x, ty| ops::VLoad::build(b, x[0], x[1..].to_vec(), ty).value(),
        )
    }

    /// Writes adjacent elements, aligned and limited as for [`load_vector`](Self::load_vector).
    pub fn store_vector(
        &self,
        vector: Value,
        memory: Value,
        offset: impl Into<Operand>,
        limit: Option<Value>,
    ) -> Result<()> {
        let (pointer, dtype) = (self.writable_address(memory)?, memory.dtype());
        let fits = vector.ty.lanes().is_some() && vector.dtype() == dtype;
        require!(fits, "the stored value must be a vector of {dtype}, not {}", vector.ty);
        let offsets = self.offsets([offset.into()].into_iter().chain(limit.map(Operand::from)))?;
        self.effect([&[vector, pointer], &offsets], |b, x| {
            ops::VStore::build(b, x[0], x[1], x[2..].to_vec());
        })
    }

    pub(super) fn writable_address(&self, memory: Value) -> Result<Value> {
        check_writable(memory).and_then(|()| self.address(memory))
    }

    fn element_indices(
        &self,
        memory: Value,
        indices: impl IntoIterator<Item: Into<Operand>>,
    ) -> Result<Vec<Value>> {
        let rank = match memory.ty {
            Type::Array(_, shape, _) => shape.len(),
            Type::Pointer(..) => 1,
            other => refuse!("expected a pointer or an array, not {other}"),
        };
        let indices = self.offsets(indices)?;
        let (ty, given) = (memory.ty, indices.len());
        require!(
            given == rank,
            "an element of a {ty} needs {}, not {given}",
            counted(rank, "index", "indices")
        );
        self.check_inside(ty, &indices).map(|()| indices)
    }

    fn check_inside(&self, ty: Type, indices: &[Value]) -> Result<()> {
        let Type::Array(_, shape, _) = ty else { return Ok(()) };
        for (&index, &length) in indices.iter().zip(shape.iter()) {
            if let Some(Number::Integer(index)) = self.as_constant(index) {
                let is_inside = (0..length.into()).contains(&index);
                require!(is_inside, "index {index} is outside a dimension of {length}");
            }
        }
        Ok(())
    }
}

pub(super) fn check_writable(memory: Value) -> Result<()> {
    let is_table = matches!(memory.ty, Type::Array(.., Space::Constant));
    require!(!is_table, "a constant table cannot be written");
    Ok(())
}
