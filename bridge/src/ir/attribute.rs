use mlir_sys::{MlirIdentifier, MlirNamedAttribute};

use super::{ContextRef, Type};
use crate::handle::{bytes, string_ref};

handle! {
    /// A constant piece of data on an op or in a type.
    Attribute, MlirAttribute, "MlirAttribute"
}
printed_by!(Attribute, mlirAttributePrint);

impl<'a> ContextRef<'a> {
    /// The attribute that says only that it is present.
    pub fn unit(self) -> Attribute<'a> {
        Attribute::new(live!(mlirUnitAttrGet(self.0)))
    }

    /// A string attribute.
    pub fn string(self, text: &str) -> Attribute<'a> {
        Attribute::new(live!(mlirStringAttrGet(self.0, string_ref(text))))
    }

    /// A reference to a symbol: `@name`.
    pub fn symbol(self, name: &str) -> Attribute<'a> {
        Attribute::new(live!(mlirFlatSymbolRefAttrGet(self.0, string_ref(name))))
    }

    /// An integer attribute of a signless type.
    pub fn integer(self, bits: u32, value: i64) -> Attribute<'a> {
        Attribute::integer(self.integer_type(bits), value)
    }

    /// An `array<i32: ...>` attribute.
    pub fn i32_array(self, values: &[i32]) -> Attribute<'a> {
        let count = values.len() as isize;
        // SAFETY: the count is the length of the list.
        Attribute::new(unsafe { mlir_sys::mlirDenseI32ArrayGet(self.0, count, values.as_ptr()) })
    }

    /// An `array<i64: ...>` attribute.
    pub fn i64_array(self, values: &[i64]) -> Attribute<'a> {
        let count = values.len() as isize;
        // SAFETY: the count is the length of the list.
        Attribute::new(unsafe { mlir_sys::mlirDenseI64ArrayGet(self.0, count, values.as_ptr()) })
    }

    /// A list of attributes.
    pub fn list_of(self, items: &[Attribute<'a>]) -> Attribute<'a> {
        self.assert_owns(items.iter().map(|item| item.context()));
        let (count, items) = Attribute::list(items);
        // SAFETY: the count is the length of the list.
        Attribute::new(unsafe { mlir_sys::mlirArrayAttrGet(self.0, count, items) })
    }

    /// A dictionary of attributes, whose names must differ.
    pub fn dictionary(self, entries: &[(&str, Attribute<'a>)]) -> Attribute<'a> {
        self.assert_owns(entries.iter().map(|(_, value)| value.context()));
        let entries: Vec<_> = entries.iter().map(|&(name, value)| value.named(name)).collect();
        let count = entries.len() as isize;
        // SAFETY: the count is the length of the list.
        Attribute::new(unsafe { mlir_sys::mlirDictionaryAttrGet(self.0, count, entries.as_ptr()) })
    }

    /// An attribute given in MLIR's syntax. Panics if it is malformed, so it is not for users' text.
    pub fn parse_attribute(self, text: &str) -> Attribute<'a> {
        let attribute = Attribute::new(live!(mlirAttributeParseGet(self.0, string_ref(text))));
        attribute.non_null().unwrap_or_else(|| panic!("malformed attribute {text}"))
    }
}

impl<'a> From<Type<'a>> for Attribute<'a> {
    fn from(ty: Type<'a>) -> Self {
        Self::new(live!(mlirTypeAttrGet(ty.0)))
    }
}

impl<'a> Attribute<'a> {
    /// An integer of a signless or `index` type, truncated to the type's width.
    pub fn integer(ty: Type<'a>, value: i64) -> Self {
        assert!(ty.integer_bits().is_some() || ty.is_index(), "{ty} is not an integer type");
        // SAFETY: the type is an integer type.
        Self::new(unsafe { mlir_sys::mlirIntegerAttrGet(ty.0, value) })
    }

    /// A float, rounded to its type.
    pub fn float(ty: Type<'a>, value: f64) -> Self {
        assert!(ty.float_format().is_some(), "{ty} is not a float type");
        // SAFETY: the type is a float type.
        Self::new(unsafe { mlir_sys::mlirFloatAttrDoubleGet(ty.context().0, ty.0, value) })
    }

    /// A `dense<...>` vector of numbers of one type.
    pub fn dense_vector(lanes: &[Self]) -> Self {
        let scalar = lanes[0].ty().expect("a lane is a number");
        assert!(lanes.iter().all(|lane| lane.is_number() && lane.ty() == Some(scalar)));
        let (ty, (count, lanes)) = (scalar.vector(lanes.len()), Self::list(lanes));
        // SAFETY: there is one number of the element type for each element.
        Self::new(unsafe { mlir_sys::mlirDenseElementsAttrGet(ty.0, count, lanes) })
    }

    /// A dense vector as the initial value of an `!llvm.array` of `element`, which has the size
    /// that the vector's elements take in memory: a byte for `i1`.
    pub fn to_array_initialiser(self, element: Type<'a>) -> Self {
        let vector = self.dense_bits_as(element);
        let lanes = vector.ty().and_then(Type::lanes).expect("the attribute is a vector") as i64;
        // SAFETY: the tensor type has the vector's element type and length.
        Self::new(unsafe {
            let tensor = mlir_sys::mlirRankedTensorTypeGet(1, &lanes, element.0, Self::null().0);
            mlir_sys::mlirDenseElementsAttrReshapeGet(vector.0, tensor)
        })
    }

    fn dense_bits_as(self, element: Type<'a>) -> Self {
        use mlir_sys::*;
        let ty = self.ty().filter(|_| self.is_dense()).expect("the attribute is dense");
        let lanes = ty.lanes().expect("the attribute is a vector");
        if ty.scalar() == element {
            return self;
        }
        let bits = |ty: Type<'_>| ty.integer_bits().or(ty.float_format().map(|f| f.bits()));
        // SAFETY: the attribute is a dense vector. Bools are read by an index below its length,
        // and other data is copied for as many elements as it stores, of a size that was checked.
        unsafe {
            if ty.scalar().integer_bits() == Some(1) {
                let bit = |i| mlirDenseElementsAttrGetBoolValue(self.0, i as isize).into();
                let lanes: Vec<_> = (0..lanes).map(|i| Self::integer(element, bit(i))).collect();
                return Self::dense_vector(&lanes);
            }
            let own_bits = if ty.scalar().is_index() { Some(64) } else { bits(ty.scalar()) };
            let size = own_bits.filter(|&own| Some(own) == bits(element)).expect("sizes match");
            let stored = if mlirDenseElementsAttrIsSplat(self.0) { 1 } else { lanes };
            let (data, bytes) =
                (mlirDenseElementsAttrGetRawData(self.0), stored * size as usize / 8);
            let converted = mlirDenseElementsAttrRawBufferGet(element.vector(lanes).0, bytes, data);
            Self::new(converted).non_null().expect("the buffer fits the type")
        }
    }

    pub(crate) fn named(self, name: &str) -> MlirNamedAttribute {
        MlirNamedAttribute { name: self.context().identifier(name), attribute: self.0 }
    }

    /// The context that owns it.
    pub fn context(self) -> ContextRef<'a> {
        ContextRef::new(live!(mlirAttributeGetContext(self.0)))
    }

    /// The type of the value that it denotes, if it denotes one.
    pub fn ty(self) -> Option<Type<'a>> {
        let ty = Type::new(live!(mlirAttributeGetType(self.0))).non_null();
        ty.filter(|ty| !live!(mlirTypeIsANone(ty.0)))
    }

    /// Whether this is the unit attribute.
    pub fn is_unit(self) -> bool {
        live!(mlirAttributeIsAUnit(self.0))
    }

    /// Whether this is a `dense<...>` attribute.
    pub fn is_dense(self) -> bool {
        live!(mlirAttributeIsADenseElements(self.0))
    }

    /// The one value of a `dense<...>` attribute whose elements are all alike.
    pub fn as_splat(self) -> Option<Self> {
        use mlir_sys::*;
        // SAFETY: the accessors are called on a dense attribute, and the last on a splat.
        unsafe {
            (self.is_dense() && mlirDenseElementsAttrIsSplat(self.0))
                .then(|| Self::new(mlirDenseElementsAttrGetSplatValue(self.0)))
        }
    }

    fn is_number(self) -> bool {
        live!(mlirAttributeIsAInteger(self.0)) || live!(mlirAttributeIsAFloat(self.0))
    }

    /// The sign-extended value of a signless integer of at most 64 bits, or of an `index`.
    pub fn as_integer(self) -> Option<i64> {
        let ty = self.ty().filter(|_| live!(mlirAttributeIsAInteger(self.0)))?;
        (ty.is_index() || ty.integer_bits().is_some_and(|bits| (1..=64).contains(&bits)))
            // SAFETY: it is a signless integer attribute that fits.
            .then(|| unsafe { mlir_sys::mlirIntegerAttrGetValueInt(self.0) })
    }

    /// The text of a string attribute, if it is UTF-8.
    pub fn as_str(self) -> Option<&'a str> {
        live!(mlirAttributeIsAString(self.0))
            // SAFETY: it is a string attribute, whose bytes the context owns.
            .then(|| unsafe { bytes(mlir_sys::mlirStringAttrGetValue(self.0)) })
            .and_then(|text| str::from_utf8(text).ok())
    }

    /// The name in a flat symbol reference, if it is UTF-8.
    pub fn as_symbol(self) -> Option<&'a str> {
        live!(mlirAttributeIsAFlatSymbolRef(self.0))
            // SAFETY: it is a flat symbol reference, whose bytes the context owns.
            .then(|| unsafe { bytes(mlir_sys::mlirFlatSymbolRefAttrGetValue(self.0)) })
            .and_then(|text| str::from_utf8(text).ok())
    }

    /// The type in a type attribute.
    pub fn as_type(self) -> Option<Type<'a>> {
        live!(mlirAttributeIsAType(self.0))
            // SAFETY: it is a type attribute.
            .then(|| Type::new(unsafe { mlir_sys::mlirTypeAttrGetValue(self.0) }))
    }

    /// The values of an `array<i32: ...>` attribute.
    pub fn as_i32_array(self) -> Option<Vec<i32>> {
        use mlir_sys::*;
        // SAFETY: the accessors are called on an array of i32, with indices below its length.
        live!(mlirAttributeIsADenseI32Array(self.0)).then(|| unsafe {
            let indices = 0..mlirDenseArrayGetNumElements(self.0);
            indices.map(|i| mlirDenseI32ArrayGetElement(self.0, i)).collect()
        })
    }

    /// The values of an `array<i64: ...>` attribute.
    pub fn as_i64_array(self) -> Option<Vec<i64>> {
        use mlir_sys::*;
        // SAFETY: the accessors are called on an array of i64, with indices below its length.
        live!(mlirAttributeIsADenseI64Array(self.0)).then(|| unsafe {
            let indices = 0..mlirDenseArrayGetNumElements(self.0);
            indices.map(|i| mlirDenseI64ArrayGetElement(self.0, i)).collect()
        })
    }

    /// The items of a list.
    pub fn as_list(self) -> Option<Vec<Self>> {
        use mlir_sys::*;
        // SAFETY: the accessors are called on a list, with indices below its length.
        live!(mlirAttributeIsAArray(self.0)).then(|| unsafe {
            let indices = 0..mlirArrayAttrGetNumElements(self.0);
            indices.map(|i| Self::new(mlirArrayAttrGetElement(self.0, i))).collect()
        })
    }

    /// The entries of a dictionary.
    pub fn as_dictionary(self) -> Option<Vec<(&'a str, Self)>> {
        use mlir_sys::*;
        // SAFETY: the accessors are called on a dictionary, with indices below its length.
        live!(mlirAttributeIsADictionary(self.0)).then(|| unsafe {
            let indices = 0..mlirDictionaryAttrGetNumElements(self.0);
            indices.map(|i| Self::entry(mlirDictionaryAttrGetElement(self.0, i))).collect()
        })
    }

    pub(crate) fn entry(raw: MlirNamedAttribute) -> (&'a str, Self) {
        (identifier_text(raw.name), Self::new(raw.attribute))
    }
}

/// The name of an op or an attribute. One that is not UTF-8 can match no name that Rust knows.
pub(crate) fn identifier_text<'a>(identifier: MlirIdentifier) -> &'a str {
    // SAFETY: the context owns an identifier's bytes, and callers tie `'a` to it.
    let text = unsafe { bytes(mlir_sys::mlirIdentifierStr(identifier)) };
    str::from_utf8(text).unwrap_or("\u{fffd}")
}
