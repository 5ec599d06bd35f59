//! Reads a DLPack capsule without consuming it, so its own destructor releases the array.

use std::ffi::c_void;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const IS_READ_ONLY: u64 = 1;
const IS_COPY: u64 = 2;

/// `DLTensor`, which a `DLManagedTensor` starts with.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensorVersioned`, in major version 1.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    manager: *mut c_void,
    deleter: *mut c_void,
    flags: u64,
    tensor: Tensor,
}

/// The address, the shape, the strides in elements, the type's code, bits and lanes, and whether
/// writing would be an error or be lost.
type Description = (u64, Vec<i64>, Option<Vec<i64>>, (u8, u8, u16), bool);

#[pyfunction]
pub(crate) fn read_dlpack(capsule: &Bound<'_, PyCapsule>) -> PyResult<Description> {
    // SAFETY: a capsule with one of these names points at that structure, whose arrays have a number
    // for each dimension.
    unsafe {
        let (tensor, flags) = match capsule.pointer_checked(Some(c"dltensor_versioned")) {
            Ok(pointer) => {
                // Only the version is at the same place in every major version.
                if *pointer.cast::<u32>().as_ref() != 1 {
                    return Err(PyValueError::new_err("the array is not in version 1 of DLPack"));
                }
                let managed = pointer.cast::<Versioned>().as_ref();
                (&managed.tensor, managed.flags)
            }
            Err(_) => (capsule.pointer_checked(Some(c"dltensor"))?.cast::<Tensor>().as_ref(), 0),
        };
        let list = |start: *const i64| (0..tensor.rank).map(|i| *start.add(i as usize)).collect();
        let strides = (!tensor.strides.is_null()).then(|| list(tensor.strides));
        let start = tensor.data.expose_provenance() as u64;
        let (address, dtype) = (
            if tensor.data.is_null() { 0 } else { start.wrapping_add(tensor.byte_offset) },
            (tensor.code, tensor.bits, tensor.lanes),
        );
        Ok((address, list(tensor.shape), strides, dtype, flags & (IS_READ_ONLY | IS_COPY) != 0))
    }
}
