use super::ContextRef;
use crate::handle::string_ref;

handle! {
    /// The type of a value.
    Type, MlirType, "MlirType"
}
printed_by!(Type, mlirTypePrint);

/// A floating-point format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FloatFormat {
    /// OCP's 8-bit format with 4 exponent bits and no infinity: `f8E4M3FN`.
    F8E4M3,
    /// OCP's 8-bit format with 5 exponent bits.
    F8E5M2,
    /// bfloat16.
    BF16,
    /// IEEE binary16.
    F16,
    /// IEEE binary32.
    F32,
    /// IEEE binary64.
    F64,
}

impl FloatFormat {
    const ALL: [Self; 6] =
        [Self::F32, Self::F64, Self::F16, Self::BF16, Self::F8E4M3, Self::F8E5M2];

    /// The size of a value.
    pub fn bits(self) -> u32 {
        match self {
            Self::F8E4M3 | Self::F8E5M2 => 8,
            Self::BF16 | Self::F16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }
}

impl<'a> ContextRef<'a> {
    /// A signless integer type.
    pub fn integer_type(self, bits: u32) -> Type<'a> {
        Type::new(live!(mlirIntegerTypeGet(self.0, bits)))
    }

    /// The `index` type.
    pub fn index_type(self) -> Type<'a> {
        Type::new(live!(mlirIndexTypeGet(self.0)))
    }

    /// A floating-point type.
    pub fn float_type(self, format: FloatFormat) -> Type<'a> {
        Type::new(match format {
            FloatFormat::F8E4M3 => live!(mlirFloat8E4M3FNTypeGet(self.0)),
            FloatFormat::F8E5M2 => live!(mlirFloat8E5M2TypeGet(self.0)),
            FloatFormat::BF16 => live!(mlirBF16TypeGet(self.0)),
            FloatFormat::F16 => live!(mlirF16TypeGet(self.0)),
            FloatFormat::F32 => live!(mlirF32TypeGet(self.0)),
            FloatFormat::F64 => live!(mlirF64TypeGet(self.0)),
        })
    }

    /// An `!llvm.ptr` type.
    pub fn pointer_type(self, address_space: u32) -> Type<'a> {
        self.load_llvm();
        // SAFETY: the type's dialect is loaded.
        Type::new(unsafe { mlir_sys::mlirLLVMPointerTypeGet(self.0, address_space) })
    }

    fn load_llvm(self) {
        let llvm = live!(mlirContextGetOrLoadDialect(self.0, string_ref("llvm")));
        assert!(!llvm.ptr.is_null(), "the llvm dialect is not registered");
    }

    /// A function type.
    pub fn function_type(self, inputs: &[Type<'a>], results: &[Type<'a>]) -> Type<'a> {
        self.assert_owns(inputs.iter().chain(results).map(|ty| ty.context()));
        let (from, to) = (Type::list(inputs), Type::list(results));
        // SAFETY: each count is the length of its list.
        Type::new(unsafe { mlir_sys::mlirFunctionTypeGet(self.0, from.0, from.1, to.0, to.1) })
    }

    /// A type given in MLIR's syntax. Panics if it is malformed, so it is not for users' text.
    pub fn parse_type(self, text: &str) -> Type<'a> {
        let ty = Type::new(live!(mlirTypeParseGet(self.0, string_ref(text))));
        ty.non_null().unwrap_or_else(|| panic!("malformed type {text}"))
    }
}

impl<'a> Type<'a> {
    /// The context that owns it.
    pub fn context(self) -> ContextRef<'a> {
        ContextRef::new(live!(mlirTypeGetContext(self.0)))
    }

    /// The width, if this is a signless integer type.
    pub fn integer_bits(self) -> Option<u32> {
        // SAFETY: the accessors are called on an integer type.
        unsafe {
            let signless =
                mlir_sys::mlirTypeIsAInteger(self.0) && mlir_sys::mlirIntegerTypeIsSignless(self.0);
            signless.then(|| mlir_sys::mlirIntegerTypeGetWidth(self.0))
        }
    }

    /// Whether it is a tensor, with or without a rank.
    pub fn is_tensor(self) -> bool {
        live!(mlirTypeIsATensor(self.0))
    }

    /// Whether this is `index`.
    pub fn is_index(self) -> bool {
        live!(mlirTypeIsAIndex(self.0))
    }

    /// The format, if this is one of those floating-point types.
    pub fn float_format(self) -> Option<FloatFormat> {
        if !self.is_float() {
            return None;
        }
        let context = self.context();
        FloatFormat::ALL.into_iter().find(|&format| context.float_type(format) == self)
    }

    /// Whether this is any floating-point type, such as `f32` or `f128`.
    pub fn is_float(self) -> bool {
        live!(mlirTypeIsAFloat(self.0))
    }

    /// Whether this is a vector whose length is known only at run time.
    pub fn is_scalable(self) -> bool {
        // SAFETY: the accessor is called on a vector type.
        live!(mlirTypeIsAVector(self.0)) && unsafe { mlir_sys::mlirVectorTypeIsScalable(self.0) }
    }

    /// The address space, if this is `!llvm.ptr`.
    pub fn address_space(self) -> Option<u32> {
        live!(mlirTypeIsALLVMPointerType(self.0))
            // SAFETY: it is a pointer type.
            .then(|| unsafe { mlir_sys::mlirLLVMPointerTypeGetAddressSpace(self.0) })
    }

    /// The number of lanes, if this is a vector of one fixed dimension.
    pub fn lanes(self) -> Option<usize> {
        // SAFETY: the accessors are called on a vector type, and the last on one of rank 1.
        unsafe {
            let plain = mlir_sys::mlirTypeIsAVector(self.0)
                && !mlir_sys::mlirVectorTypeIsScalable(self.0)
                && mlir_sys::mlirShapedTypeGetRank(self.0) == 1;
            plain.then(|| mlir_sys::mlirShapedTypeGetDimSize(self.0, 0) as usize)
        }
    }

    /// The rows and columns, if this is a plain tensor of two fixed dimensions.
    pub fn matrix_shape(self) -> Option<[i64; 2]> {
        use mlir_sys::*;
        // SAFETY: the accessors are called on a ranked tensor type, and the last on one of rank 2.
        unsafe {
            let plain = mlirTypeIsARankedTensor(self.0)
                && mlirRankedTensorTypeGetEncoding(self.0).ptr.is_null()
                && mlirShapedTypeHasStaticShape(self.0)
                && mlirShapedTypeGetRank(self.0) == 2;
            plain.then(|| [0, 1].map(|dimension| mlirShapedTypeGetDimSize(self.0, dimension)))
        }
    }

    /// The element type of a vector or a matrix, or any other type itself.
    pub fn scalar(self) -> Self {
        if !live!(mlirTypeIsAVector(self.0)) && self.matrix_shape().is_none() {
            return self;
        }
        // SAFETY: both are shaped types.
        Self::new(unsafe { mlir_sys::mlirShapedTypeGetElementType(self.0) })
    }

    /// A tensor of this type, with so many rows and columns.
    pub fn matrix(self, shape: [i64; 2]) -> Self {
        assert!(shape.iter().all(|&length| length >= 0), "a length cannot be negative");
        let encoding = live!(mlirAttributeGetNull());
        // SAFETY: the shape has two lengths.
        Self::new(unsafe { mlir_sys::mlirRankedTensorTypeGet(2, shape.as_ptr(), self.0, encoding) })
    }

    /// A vector of this type.
    pub fn vector(self, lanes: usize) -> Self {
        assert!(lanes > 0, "a vector needs a lane");
        // SAFETY: the shape has one length.
        Self::new(unsafe { mlir_sys::mlirVectorTypeGet(1, &(lanes as i64), self.0) })
    }

    /// An `!llvm.array` of this type.
    pub fn llvm_array(self, length: u32) -> Self {
        self.context().load_llvm();
        // SAFETY: the type's dialect is loaded.
        Self::new(unsafe { mlir_sys::mlirLLVMArrayTypeGet(self.0, length) })
    }

    /// This scalar, vector or matrix type, with another element type.
    pub fn with_scalar(self, scalar: Self) -> Self {
        let scalar = self.matrix_shape().map_or(scalar, |shape| scalar.matrix(shape));
        self.lanes().map_or(scalar, |lanes| scalar.vector(lanes))
    }

    /// The inputs and the results, if this is a function type.
    pub fn signature(self) -> Option<(Vec<Self>, Vec<Self>)> {
        use mlir_sys::*;
        // SAFETY: the accessors are called on a function type, with indices below its counts.
        unsafe {
            mlirTypeIsAFunction(self.0).then(|| {
                let inputs = (0..mlirFunctionTypeGetNumInputs(self.0))
                    .map(|i| Self::new(mlirFunctionTypeGetInput(self.0, i)));
                let results = (0..mlirFunctionTypeGetNumResults(self.0))
                    .map(|i| Self::new(mlirFunctionTypeGetResult(self.0, i)));
                (inputs.collect(), results.collect())
            })
        }
    }
}
