use super::{DType, Number, Type};

/// Which function something belongs to, and its number there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Id {
    pub(super) owner: u64,
    pub(super) index: usize,
}

/// A value of a running thread. It can be used from where it was made to the end of that body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    pub(super) id: Id,
    pub(super) ty: Type,
    pub(super) tag: u32,
}

impl Value {
    /// Its type.
    pub fn ty(self) -> Type {
        self.ty
    }

    /// The type of the scalar, its lanes or its elements.
    pub fn dtype(self) -> DType {
        self.ty.dtype()
    }

    /// Its node in its function's [`Dependences`](super::Dependences).
    pub fn number(self) -> usize {
        self.id.index
    }

    /// A number that means something only to a front end. An operation's result has the highest tag
    /// among the operands of its own [`dtype`](Self::dtype), and any other new value has 0. Writable
    /// memory passes its tag only to its slices.
    pub fn tag(self) -> u32 {
        self.tag
    }

    /// The same value with another [`tag`](Self::tag).
    pub fn with_tag(self, tag: u32) -> Self {
        Self { tag, ..self }
    }
}

/// A mutable variable, which carries values out of branches and around loops.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(pub(super) Value);

impl Variable {
    /// The type of its values.
    pub fn ty(self) -> Type {
        self.0.ty
    }
}

/// A value, or a literal that takes the type that its place asks for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operand {
    /// A value.
    Value(Value),
    /// A literal.
    Literal(Number),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl<T: Into<Number>> From<T> for Operand {
    fn from(number: T) -> Self {
        Self::Literal(number.into())
    }
}
