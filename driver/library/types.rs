//! How the table, C and LLVM spell a parameter's type.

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

/// Its number in the header, which never changes, and its name in C.
fn spellings(dtype: DType) -> (u32, &'static str) {
    match dtype {
        DType::Bool => (1, "bool"),
        DType::I8 => (2, "int8_t"),
        DType::I16 => (3, "int16_t"),
        DType::I32 => (4, "int32_t"),
        DType::I64 => (5, "int64_t"),
        DType::U8 => (6, "uint8_t"),
        DType::U16 => (7, "uint16_t"),
        DType::U32 => (8, "uint32_t"),
        DType::U64 => (9, "uint64_t"),
        DType::F16 => (10, "oven_f16"),
        DType::BF16 => (11, "oven_bf16"),
        DType::F32 => (12, "float"),
        DType::F64 => (13, "double"),
        DType::F8E4M3 => (14, "oven_f8e4m3"),
        DType::F8E5M2 => (15, "oven_f8e5m2"),
    }
}

impl Parameter {
    pub(super) fn ty(&self) -> Type {
        if self.is_pointer { Type::pointer(self.dtype) } else { self.dtype.into() }
    }

    pub(super) fn type_number(&self) -> u32 {
        spellings(self.dtype).0
    }

    pub(super) fn bytes(&self) -> u32 {
        if self.is_pointer { 8 } else { self.dtype.bits().div_ceil(8) }
    }

    pub(super) fn c_declaration(&self, name: &str) -> String {
        let ty = spellings(self.dtype).1;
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
