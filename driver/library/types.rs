//! How C and LLVM spell a parameter's type.

use oven_dialect::builder::{DType, Type};

use super::Parameter;

/// The type of a scalar or of a pointer's elements, and whether it is a pointer.
pub(super) fn split(ty: Type) -> Option<(DType, bool)> {
    match ty {
        Type::Scalar(dtype) => Some((dtype, false)),
        Type::Pointer(dtype, _) => Some((dtype, true)),
        _ => None,
    }
}

fn c_type(dtype: DType) -> String {
    match dtype {
        DType::Bool => "bool".into(),
        DType::F32 => "float".into(),
        DType::F64 => "double".into(),
        _ if dtype.is_signed() => format!("int{}_t", dtype.bits()),
        _ if dtype.is_unsigned() => format!("uint{}_t", dtype.bits()),
        _ => format!("oven_{dtype}"),
    }
}

impl Parameter {
    pub(super) fn ty(&self) -> Type {
        if self.is_pointer { Type::pointer(self.dtype) } else { self.dtype.into() }
    }

    pub(super) fn bytes(&self) -> u32 {
        if self.is_pointer { 8 } else { self.dtype.bytes() as u32 }
    }

    pub(super) fn c_declaration(&self, name: &str) -> String {
        let ty = c_type(self.dtype);
        match (self.is_pointer, self.is_written) {
            (false, _) => format!("{ty} {name}"),
            (true, false) => format!("const {ty} *{name}"),
            (true, true) => format!("{ty} *{name}"),
        }
    }

    /// A type that is passed as C passes the declaration's.
    pub(super) fn llvm_type(&self) -> String {
        match self.dtype {
            _ if self.is_pointer => "ptr".into(),
            DType::F32 => "float".into(),
            DType::F64 => "double".into(),
            _ => format!("i{}", 8 * self.bytes()),
        }
    }
}
