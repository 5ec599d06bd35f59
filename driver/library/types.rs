//! How C and LLVM spell a parameter's type.

use oven_dialect::builder::{DType, Type};

use super::Parameter;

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
    /// Itself, and for a memref the numbers that [`Layout::complete`](crate::Layout::complete) takes.
    pub(super) fn with_open_numbers(self) -> Vec<Self> {
        let mut all = Vec::new();
        if let Some(layout) = &self.layout {
            let strides = layout.strides.as_deref().unwrap_or_default();
            for (kind, numbers) in [("size", &layout.sizes[..]), ("stride", strides)] {
                let open = (0..numbers.len()).filter(|&at| numbers[at].is_none());
                all.extend(open.map(|at| Self {
                    name: format!("{}_{kind}{at}", self.name),
                    ty: Type::Scalar(DType::I64),
                    is_written: false,
                    layout: None,
                    is_shape: false,
                }));
            }
        }
        all.insert(0, self);
        all
    }

    pub(super) fn type_name(&self) -> String {
        self.layout.as_ref().map_or_else(|| self.ty.to_string(), ToString::to_string)
    }

    pub(super) fn is_pointer(&self) -> bool {
        matches!(self.ty, Type::Pointer(..))
    }

    pub(super) fn bytes(&self) -> u32 {
        if self.is_pointer() { 8 } else { self.ty.dtype().bytes() as u32 }
    }

    pub(super) fn c_declaration(&self, name: &str) -> String {
        let ty = c_type(self.ty.dtype());
        match (self.is_pointer(), self.is_written) {
            (false, _) => format!("{ty} {name}"),
            (true, false) => format!("const {ty} *{name}"),
            (true, true) => format!("{ty} *{name}"),
        }
    }

    /// A type that is passed as C passes the declaration's.
    pub(super) fn llvm_type(&self) -> String {
        match self.ty.dtype() {
            _ if self.is_pointer() => "ptr".into(),
            DType::F32 => "float".into(),
            DType::F64 => "double".into(),
            _ => format!("i{}", 8 * self.bytes()),
        }
    }
}
