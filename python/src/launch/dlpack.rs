//! Reads arrays through DLPack, without taking them over.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::slice;

use pyo3::exceptions::PyValueError;
use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyType};
use smallvec::SmallVec;

pub(super) const DEVICE_CPU: i32 = 1;
pub(super) const DEVICE_CUDA: i32 = 2;
pub(super) const DEVICE_ROCM: i32 = 10;
const CODE_COMPLEX: u8 = 5;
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

/// `DLPackExchangeAPI`, in major version 1, as far as it is used.
#[repr(C)]
struct ExchangeApi {
    version: [u32; 2],
    older: *const c_void,
    managed: [*const c_void; 3],
    describe: Option<Describe>,
}

type Describe = unsafe extern "C" fn(*mut PyObject, *mut Tensor) -> c_int;

/// Reads the arrays of one class by a call of C, which makes no object and waits for no stream.
pub(super) struct Exchange(Describe);

/// Where an array's elements are. The strides count elements.
pub(super) struct Placement {
    pub(super) address: u64,
    /// Its kind and its index.
    pub(super) device: [i32; 2],
    pub(super) is_complex: bool,
    pub(super) shape: SmallVec<[i64; 4]>,
    pub(super) strides: SmallVec<[i64; 4]>,
}

impl Exchange {
    pub(super) fn of(class: &Bound<'_, PyType>) -> Option<Self> {
        let capsule = class.getattr("__dlpack_c_exchange_api__").ok()?;
        let table = capsule.cast::<PyCapsule>().ok()?.pointer_checked(Some(c"dlpack_exchange_api"));
        let table = table.ok()?;
        // SAFETY: a capsule of this name points at the table, which starts with its major version.
        unsafe {
            (*table.cast::<u32>().as_ref() == 1)
                .then(|| table.cast::<ExchangeApi>().as_ref().describe.map(Self))?
        }
    }

    /// `None` if DLPack cannot describe the array.
    ///
    /// # Safety
    /// It must be an instance of the class.
    pub(super) unsafe fn read(&self, array: &Bound<'_, PyAny>) -> Option<Placement> {
        let mut room = MaybeUninit::uninit();
        // SAFETY: the GIL is held, and a successful call fills the structure. Its lists have a number
        // for each dimension, and are copied before any Python runs.
        unsafe {
            if self.0(array.as_ptr(), room.as_mut_ptr()) != 0 {
                pyo3::ffi::PyErr_Clear();
                return None;
            }
            let Tensor { data, device, rank, code, shape, strides, byte_offset, .. } =
                room.assume_init();
            let list = |start: *const i64| match rank {
                ..=0 => Some(SmallVec::new()),
                _ if start.is_null() => None,
                _ => Some(SmallVec::from_slice(slice::from_raw_parts(start, rank as usize))),
            };
            Some(Placement {
                address: (data.expose_provenance() as u64).wrapping_add(byte_offset),
                device,
                is_complex: code == CODE_COMPLEX,
                shape: list(shape)?,
                strides: list(strides)?,
            })
        }
    }
}

/// The address, the shape, the strides in elements, the type's code, bits and lanes, and whether
/// writing would be an error or be lost.
type Description = (u64, Vec<i64>, Option<Vec<i64>>, (u8, u8, u16), bool);

/// It does not consume the capsule, whose own destructor releases the array.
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
