use mlir_sys::*;

use super::{Attribute, Type};

/// The parts of a ranked memref type with a strided layout. `None` is a dynamic number.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MemRefType<'a> {
    /// The length of each dimension.
    pub sizes: Vec<Option<i64>>,
    /// The elements between two neighbours along each dimension.
    pub strides: Vec<Option<i64>>,
    /// The elements from the aligned pointer to the first one.
    pub offset: Option<i64>,
    /// Whether the type names no layout, so that its elements are adjacent in row-major order.
    pub is_row_major: bool,
    /// The type of its elements.
    pub element: Type<'a>,
    /// Its memory space, unless that is the default.
    pub space: Option<Attribute<'a>>,
}

/// A size, a stride or an offset, unless it is MLIR's mark for a dynamic one.
pub fn if_static(number: i64) -> Option<i64> {
    (number != i64::MIN).then_some(number)
}

impl<'a> Type<'a> {
    /// Whether it is a memref, with or without a rank.
    pub fn is_memref(self) -> bool {
        live!(mlirTypeIsAMemRef(self.0)) || live!(mlirTypeIsAUnrankedMemRef(self.0))
    }

    /// Its parts, if it is a strided memref.
    pub fn as_memref(self) -> Option<MemRefType<'a>> {
        live!(mlirTypeIsAMemRef(self.0)).then_some(())?;
        // SAFETY: the type is a ranked memref, and the list has room for a stride per dimension.
        unsafe {
            let rank = mlirShapedTypeGetRank(self.0) as isize;
            let (mut strides, mut offset) = (vec![0; rank as usize], 0);
            let found =
                mlirMemRefTypeGetStridesAndOffset(self.0, strides.as_mut_ptr(), &mut offset);
            (found.value != 0).then(|| MemRefType {
                sizes: (0..rank)
                    .map(|at| if_static(mlirShapedTypeGetDimSize(self.0, at)))
                    .collect(),
                strides: strides.into_iter().map(if_static).collect(),
                offset: if_static(offset),
                is_row_major: mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(self.0)),
                element: Self::new(mlirShapedTypeGetElementType(self.0)),
                space: Attribute::new(mlirMemRefTypeGetMemorySpace(self.0)).non_null(),
            })
        }
    }

    /// The type of each part, if it is a complex number.
    pub fn complex_part(self) -> Option<Self> {
        // SAFETY: the accessor is called on a complex type.
        live!(mlirTypeIsAComplex(self.0))
            .then(|| Self::new(unsafe { mlirComplexTypeGetElementType(self.0) }))
    }
}

impl Attribute<'_> {
    /// The elements of a dense attribute of any shape, as a vector of one dimension.
    pub fn flattened(self) -> Option<Self> {
        let ty = self.ty().filter(|_| self.is_dense())?;
        // SAFETY: a dense attribute has a shaped type, and the vector has as many elements of its kind.
        unsafe {
            let element = Type::new(mlirShapedTypeGetElementType(ty.0));
            let count = mlirElementsAttrGetNumElements(self.0) as usize;
            let is_scalar =
                element.is_float() || element.is_index() || element.integer_bits().is_some();
            (is_scalar && count > 0).then(|| {
                Self::new(mlirDenseElementsAttrReshapeGet(self.0, element.vector(count).0))
            })
        }
    }

    /// The dimension that each result of a permutation map names.
    pub fn as_permutation(self) -> Option<Vec<usize>> {
        live!(mlirAttributeIsAAffineMap(self.0)).then_some(())?;
        // SAFETY: the attribute holds a map, and each result of a permutation is a dimension.
        unsafe {
            let map = mlirAffineMapAttrGetValue(self.0);
            let dimension =
                |at| mlirAffineDimExprGetPosition(mlirAffineMapGetResult(map, at)) as usize;
            mlirAffineMapIsPermutation(map)
                .then(|| (0..mlirAffineMapGetNumResults(map)).map(dimension).collect())
        }
    }
}
