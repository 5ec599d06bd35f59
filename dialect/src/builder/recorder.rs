//! The state of a function under construction.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use oven_abi::limits::check_block_shape;
use oven_bridge::ir;

use super::error::{refuse, require};
use super::program::{Linkage, Parameter};
use super::scopes::{Purpose, Scopes};
use super::statement::{Access, Instruction, Kind, Position, Role, Slot, SlotInfo, Statement};
use super::value::Id;
use super::{AddressSpace, DType, Number, Operand, Result, Type, Value};

/// Records one kernel or device function.
///
/// Its methods take `&self`, so calls nest, and the closures for branches and loops can use it.
pub struct Builder {
    pub(super) owner: u64,
    pub(super) state: RefCell<State>,
}

pub(super) struct State {
    pub(super) name: String,
    pub(super) linkage: Linkage,
    pub(super) defined_at: Position,
    pub(super) parameters: Vec<Parameter>,
    pub(super) slots: Vec<SlotInfo>,
    pub(super) names: HashMap<Slot, String>,
    position: Position,
    constants: HashMap<(Type, u64), Slot>,
    pub(super) scopes: Scopes,
    /// For each transpose, what it was made of.
    pub(super) transposes: HashMap<Slot, Value>,
    /// For each part of an array, the array that it was first taken from.
    pub(super) bases: HashMap<Slot, Value>,
    pub(super) has_views: bool,
}

/// A point in a body at which more can be recorded later. See [`Builder::place`].
#[derive(Debug, Clone, Copy)]
pub struct Place(Id);

impl Builder {
    /// Starts a kernel.
    #[track_caller]
    pub fn kernel(name: &str) -> Self {
        Self::new(name, Linkage::Kernel { block: None, restrict: false })
    }

    /// Starts a device function.
    #[track_caller]
    pub fn function(name: &str) -> Self {
        Self::new(name, Linkage::Device)
    }

    #[track_caller]
    fn new(name: &str, linkage: Linkage) -> Self {
        static OWNERS: AtomicU64 = AtomicU64::new(0);
        let caller = Location::caller();
        let position =
            Position { file: caller.file().into(), line: caller.line(), column: caller.column() };
        let state = State {
            name: name.into(),
            linkage,
            defined_at: position.clone(),
            parameters: Vec::new(),
            slots: Vec::new(),
            names: HashMap::new(),
            position,
            constants: HashMap::new(),
            scopes: Scopes::new(),
            transposes: HashMap::new(),
            bases: HashMap::new(),
            has_views: false,
        };
        Self { owner: OWNERS.fetch_add(1, Ordering::Relaxed), state: RefCell::new(state) }
    }

    /// Says where in a source file the function is defined.
    pub fn defined_at(self, file: &Arc<str>, line: u32, column: u32) -> Self {
        self.set_position(file, line, column);
        let mut state = self.state.into_inner();
        state.defined_at = state.position.clone();
        Self { owner: self.owner, state: RefCell::new(state) }
    }

    /// Says where in a source file the following operations come from.
    pub fn set_position(&self, file: &Arc<str>, line: u32, column: u32) {
        self.state.borrow_mut().position = Position { file: file.clone(), line, column };
    }

    /// Promises that the kernel is launched with blocks of this shape only.
    pub fn fix_block(&self, shape: [u32; 3]) -> Result<()> {
        let Linkage::Kernel { block, .. } = &mut self.state.borrow_mut().linkage else {
            refuse!("only a kernel has a block shape");
        };
        check_block_shape(shape.map(i64::from)).map_err(|fault| format!("the block {fault}"))?;
        *block = Some(shape);
        Ok(())
    }

    /// Promises that the kernel's pointer arguments do not overlap.
    pub fn restrict(&self) -> Result<()> {
        let Linkage::Kernel { restrict, .. } = &mut self.state.borrow_mut().linkage else {
            refuse!("only a kernel can be restrict");
        };
        *restrict = true;
        Ok(())
    }

    /// Adds the next parameter.
    pub fn parameter(&self, name: &str, ty: impl Into<Type>) -> Result<Value> {
        let (ty, mut state) = (ty.into().checked()?, self.state.borrow_mut());
        let is_passable = matches!(ty, Type::Scalar(_) | Type::Pointer(_, AddressSpace::Generic))
            || matches!(ty, Type::View(_, view) if view.space == AddressSpace::Generic);
        require!(is_passable || state.linkage == Linkage::Device, "a launch cannot pass a {ty}");
        let is_new = !name.is_empty() && state.parameters.iter().all(|other| other.name != name);
        require!(is_new, "each parameter needs a name of its own, and '{name}' is not one");
        let slot = state.add_slot(ty, None, false);
        state.parameters.push(Parameter { name: name.into(), slot });
        let (value, is_launched) = (self.value(slot, ty), state.linkage != Linkage::Device);
        drop(state);
        let Type::View(_, view) = ty else { return Ok(value) };
        let has_aligned_rows = is_launched && view.is_aligned && view.rank() > 1;
        let value = if has_aligned_rows { self.with_aligned_strides(value)? } else { value };
        if is_launched {
            self.name(value, name)?;
        }
        Ok(value)
    }

    /// A constant of a scalar type, or a vector or a tile with it everywhere. The number must fit.
    pub fn constant(&self, ty: impl Into<Type>, number: impl Into<Number>) -> Result<Value> {
        let ty = ty.into().checked()?;
        require!(ty.is_numeric(), "a number cannot be a {ty}");
        let number = number.into().fitted(ty.dtype())?;
        let mut state = self.state.borrow_mut();
        let slot = state.constants.get(&(ty, number.key())).copied();
        let slot = slot.unwrap_or_else(|| state.add_slot(ty, Some(number), false));
        state.constants.insert((ty, number.key()), slot);
        Ok(self.value(slot, ty))
    }

    /// The number, if the value was made by [`constant`](Self::constant).
    pub fn as_constant(&self, value: Value) -> Option<Number> {
        self.state.borrow().slots[self.slot(value).ok()?].constant
    }

    /// How many values and bodies have been recorded, with those that were cleared.
    pub fn size(&self) -> usize {
        let state = self.state.borrow();
        state.slots.len() + state.scopes.block_count()
    }

    /// Whether the value can be used here.
    pub fn is_visible(&self, value: Value) -> bool {
        self.slot(value).is_ok()
    }

    /// Marks this point, for a front end that learns only later what must happen here.
    pub fn place(&self) -> Place {
        Place(Id { owner: self.owner, index: self.state.borrow_mut().scopes.add_place() })
    }

    /// Records at a place, after what has been recorded there before.
    pub fn at<T>(&self, place: Place, record: impl FnOnce() -> Result<T>) -> Result<T> {
        require!(place.0.owner == self.owner, "the place belongs to another function");
        let is_live = self.state.borrow().scopes.has_place(place.0.index);
        require!(is_live, "the place was inside one that has been cleared");
        self.within(place.0.index, record)
    }

    /// Drops what has been recorded at a place, with the values and the places that were made there.
    pub fn clear(&self, place: Place) -> Result<()> {
        self.at(place, || Ok(()))?;
        let scopes = &mut self.state.borrow_mut().scopes;
        require!(!scopes.is_inside(place.0.index), "a place cannot be cleared from inside");
        scopes.clear(place.0.index);
        Ok(())
    }
}

/// For the methods in the other files.
impl Builder {
    fn value(&self, index: Slot, ty: Type) -> Value {
        Value { id: Id { owner: self.owner, index }, ty, tag: 0 }
    }

    /// The slot of a value or a variable that may be used here.
    pub(super) fn slot(&self, value: Value) -> Result<Slot> {
        require!(value.id.owner == self.owner, "the value belongs to another function");
        self.state.borrow().scopes.check_visible(value.id.index)?;
        Ok(value.id.index)
    }

    pub(super) fn slots(&self, values: &[Value]) -> Result<Vec<Slot>> {
        values.iter().map(|&value| self.slot(value)).collect()
    }

    /// A value or a variable that the next statement defines.
    pub(super) fn define(&self, ty: Type) -> Value {
        self.value(self.state.borrow_mut().add_slot(ty, None, true), ty)
    }

    /// The operand as a value of exactly this type. `role` names it in the error.
    pub(super) fn typed(&self, operand: impl Into<Operand>, ty: Type, role: &str) -> Result<Value> {
        let value = match operand.into() {
            Operand::Literal(number) => self.constant(ty, number)?,
            Operand::Value(value) => value,
        };
        require!(value.ty == ty, "{role} must be {ty}, not {}", value.ty);
        Ok(value)
    }

    /// The operand as a value. A literal gets the type that it has alone.
    pub(super) fn alone(&self, operand: impl Into<Operand>) -> Result<Value> {
        match operand.into() {
            Operand::Literal(number) => self.constant(number.default_dtype(), number),
            Operand::Value(value) => Ok(value),
        }
    }

    /// Operands of one type: that of the first value, or else the one that the first has alone.
    pub(super) fn alike(&self, operands: &[Operand]) -> Result<Vec<Value>> {
        let first_value = operands.iter().find(|operand| matches!(operand, Operand::Value(_)));
        let Some(&model) = first_value.or(operands.first()) else { return Ok(Vec::new()) };
        let ty = self.alone(model)?.ty;
        operands.iter().map(|&operand| self.typed(operand, ty, "each operand")).collect()
    }

    pub(super) fn push(&self, kind: Kind) {
        self.push_with(kind, Vec::new());
    }

    /// Adds a statement whose bodies are these blocks.
    pub(super) fn push_with(&self, kind: Kind, blocks: Vec<usize>) {
        let state = &mut *self.state.borrow_mut();
        let statement = Statement { position: state.position.clone(), kind };
        state.scopes.push(statement, blocks);
    }

    /// A block for a body of the next statement.
    pub(super) fn new_block(&self) -> usize {
        self.state.borrow_mut().scopes.add_block(Purpose::Body)
    }

    pub(super) fn within<T>(&self, block: usize, record: impl FnOnce() -> T) -> T {
        let (outer, position) = {
            let state = &mut *self.state.borrow_mut();
            (state.scopes.enter(block), state.position.clone())
        };
        let result = record();
        let mut state = self.state.borrow_mut();
        state.scopes.enter(outer);
        state.position = position;
        result
    }

    /// Adds an instruction. Its `offsets` follow its `operands`.
    pub(super) fn instruction(
        &self,
        role: Role,
        [operands, offsets]: [&[Value]; 2],
        ty: Option<Type>,
        recipe: impl for<'a> Fn(
            ir::Builder<'a>,
            &[ir::Value<'a>],
            Option<ir::Type<'a>>,
        ) -> Option<ir::Value<'a>>
        + Send
        + Sync
        + 'static,
    ) -> Result<Option<Value>> {
        let alike = operands.iter().filter(|it| Some(it.dtype()) == ty.map(Type::dtype));
        let gives_array = matches!(ty, Some(Type::Array(..)));
        let alike = alike.filter(|it| gives_array || !it.ty.is_writable_memory());
        let tag = alike.map(|operand| operand.tag).max().unwrap_or(0);
        let (first_offset, operands) = (operands.len(), self.slots(&[operands, offsets].concat())?);
        let value = ty.map(Type::checked).transpose()?.map(|ty| self.define(ty).with_tag(tag));
        let (result, recipe) = (value.map(|value| value.id.index), Arc::new(recipe));
        self.push(Kind::Instruction(Instruction { role, operands, first_offset, result, recipe }));
        Ok(value)
    }

    /// Adds an instruction that has a result.
    pub(super) fn compute(
        &self,
        role: Role,
        operands: [&[Value]; 2],
        ty: Type,
        recipe: impl for<'a> Fn(ir::Builder<'a>, &[ir::Value<'a>], ir::Type<'a>) -> ir::Value<'a>
        + Send
        + Sync
        + 'static,
    ) -> Result<Value> {
        let value =
            self.instruction(role, operands, Some(ty), move |b, x, ty| Some(recipe(b, x, ty?)))?;
        Ok(value.expect("the instruction has a result"))
    }

    /// Adds an instruction that has an effect and no result.
    pub(super) fn effect(
        &self,
        operands: [&[Value]; 2],
        recipe: impl for<'a> Fn(ir::Builder<'a>, &[ir::Value<'a>]) + Send + Sync + 'static,
    ) -> Result<()> {
        let recorded =
            self.instruction(Role::Effect(Access::Write), operands, None, move |b, x, _| {
                recipe(b, x);
                None
            });
        recorded.map(drop)
    }

    /// Adds an effect without operands, which cannot be misused.
    pub(super) fn signal(&self, recipe: impl Fn(ir::Builder<'_>) + Send + Sync + 'static) {
        self.effect([&[], &[]], move |b, _| recipe(b)).expect("there is no operand to refuse");
    }

    /// Likewise adds an `i32` that says where the thread is.
    pub(super) fn position(
        &self,
        recipe: impl for<'a> Fn(ir::Builder<'a>, ir::Type<'a>) -> ir::Value<'a> + Send + Sync + 'static,
    ) -> Value {
        self.compute(Role::Pure, [&[], &[]], DType::I32.into(), move |b, _, ty| recipe(b, ty))
            .expect("there is no operand to refuse")
    }

    /// Adds a pure op of a stock dialect that has no attributes.
    pub(super) fn stock(&self, name: &'static str, operands: &[Value], ty: Type) -> Result<Value> {
        self.compute(Role::Pure, [operands, &[]], ty, move |b, x, ty| {
            b.op(name).operands(x.to_vec()).value(ty)
        })
    }
}

impl State {
    fn add_slot(&mut self, ty: Type, constant: Option<Number>, is_local: bool) -> Slot {
        self.has_views |= matches!(ty, Type::View(..));
        self.slots.push(SlotInfo { ty, constant });
        self.scopes.add_slot(is_local);
        self.slots.len() - 1
    }
}
