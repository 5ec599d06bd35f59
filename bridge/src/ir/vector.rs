use mlir_sys::*;

use super::{Attribute, Type};

impl Type<'_> {
    /// The length of each dimension, if it is a vector of a fixed size. It may have none.
    pub fn vector_shape(self) -> Option<Vec<i64>> {
        // SAFETY: the accessors are called on a vector type, with dimensions below its rank.
        (live!(mlirTypeIsAVector(self.0)) && !self.is_scalable()).then(|| unsafe {
            let dimensions = 0..mlirShapedTypeGetRank(self.0) as isize;
            dimensions.map(|at| mlirShapedTypeGetDimSize(self.0, at)).collect()
        })
    }
}

impl Attribute<'_> {
    /// The numbers of a dense attribute, in row-major order.
    pub fn elements(self) -> Option<Vec<Self>> {
        let flat = self.flattened()?;
        // SAFETY: the attribute is dense, and each index is within its one dimension.
        let element =
            |mut at: u64| Self::new(unsafe { mlirElementsAttrGetValue(flat.0, 1, &raw mut at) });
        Some((0..flat.ty()?.lanes()? as u64).map(element).collect())
    }

    /// For each result of an affine map, the dimension that it is, if it is just one.
    pub fn as_projection(self) -> Option<Vec<Option<usize>>> {
        // SAFETY: the attribute holds a map, and only a dimension is asked for its position.
        live!(mlirAttributeIsAAffineMap(self.0)).then(|| unsafe {
            let map = mlirAffineMapAttrGetValue(self.0);
            let results =
                (0..mlirAffineMapGetNumResults(map)).map(|at| mlirAffineMapGetResult(map, at));
            let position = |it| mlirAffineDimExprGetPosition(it) as usize;
            results.map(|it| mlirAffineExprIsADim(it).then(|| position(it))).collect()
        })
    }
}
