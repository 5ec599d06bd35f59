//! Arrays as arguments. Plain buffers and tensors are read here, and all others by `oven._arrays`.

mod in_flight;
mod lent;
mod tensors;
mod views;

use std::ffi::{CStr, c_int};
use std::fmt;
use std::mem::MaybeUninit;
use std::ops::{Deref, Range};
use std::slice;

use oven_abi::{DType, limits};
use oven_runtime::{Backend, Device, Element};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::sync::PyOnceLock;

use super::errors;
use super::signature::Parameter;
pub(crate) use in_flight::hold_capsules;
pub(crate) use lent::Lent;
use lent::Numbers;
use tensors::Torch;
pub(crate) use tensors::is_plain_tensor;
use views::Strided;
pub(crate) use views::dtype_named;

const READ_ONLY: &str = "is read-only, but the kernel writes to it";

/// A device, by kind and index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Place(pub(crate) Backend, pub(crate) u32);

impl Place {
    pub(crate) const CPU: Self = Self(Backend::Cpu, 0);
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::CPU => f.write_str("the CPU"),
            Self(backend, index) => write!(f, "{}:{index}", format!("{backend:?}").to_lowercase()),
        }
    }
}

pub(crate) struct Array<'py> {
    /// From its lowest element to the end of its highest.
    pub(crate) address: u64,
    pub(crate) bytes: usize,
    /// Only for a memref parameter.
    strided: Option<Box<Strided>>,
    /// Unknown only for an empty array.
    place: Option<Place>,
    /// The driver's stream on which its contents are being made, if its library names one.
    pub(crate) stream: Option<usize>,
    pub(crate) is_written: bool,
    keep_alive: KeepAlive<'py>,
}

/// Keeps the memory where it is.
#[allow(dead_code, reason = "it is held for its destructor")]
enum KeepAlive<'py> {
    Buffer(View),
    Object(Bound<'py, PyAny>),
    Tensor { tensor: Bound<'py, PyAny>, storage: Bound<'py, PyAny>, torch: &'static Torch },
}

struct View(Box<MaybeUninit<ffi::Py_buffer>>);

impl View {
    /// An object's buffer, if it has dimensions and its elements are scalars.
    #[inline]
    fn of(object: &Bound<'_, PyAny>, flags: c_int) -> Option<(Self, DType)> {
        let mut room = Box::new_uninit();
        // SAFETY: the GIL is held, a successful call fills the view, and its format is a C string.
        unsafe {
            if ffi::PyObject_CheckBuffer(object.as_ptr()) == 0 {
                return None;
            }
            if ffi::PyObject_GetBuffer(
                object.as_ptr(),
                room.as_mut_ptr(),
                flags | ffi::PyBUF_FORMAT,
            ) != 0
            {
                ffi::PyErr_Clear();
                return None;
            }
            let view = Self(room);
            let &ffi::Py_buffer { itemsize, format, ndim, .. } = view.buffer();
            let format = if format.is_null() { c"B" } else { CStr::from_ptr(format) };
            Some((view, dtype_of(format.to_bytes(), itemsize as u32).filter(|_| ndim > 0)?))
        }
    }

    fn buffer(&self) -> &ffi::Py_buffer {
        // SAFETY: a view exists only once it is filled.
        unsafe { self.0.assume_init_ref() }
    }

    /// The strides count bytes.
    fn shape_and_strides(&self) -> (Numbers, Option<Numbers>) {
        let &ffi::Py_buffer { ndim, shape, strides, .. } = self.buffer();
        const { assert!(size_of::<isize>() == size_of::<i64>()) };
        let list = |start: *mut isize| {
            // SAFETY: each view is asked for its shape. That and any strides have `ndim` numbers.
            Numbers::from_slice(unsafe { slice::from_raw_parts(start.cast(), ndim as usize) })
        };
        (list(shape), (!strides.is_null()).then(|| list(strides)))
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: a view exists only once it is filled, and within an `Array`, which needs the GIL.
        unsafe { ffi::PyBuffer_Release(self.0.as_mut_ptr()) }
    }
}

/// `oven._arrays.Layout`
#[derive(FromPyObject)]
struct Layout<'py> {
    address: u64,
    length: usize,
    dtype: Name,
    is_contiguous: bool,
    is_read_only: bool,
    backend: Name,
    device: Option<u32>,
    stream: Option<usize>,
    owner: Bound<'py, PyAny>,
    /// It is read only for a memref parameter.
    dimensions: Option<Dimensions<'py>>,
}

/// That of a type or a back end. A tensor's needs no call of Python to be read.
enum Name {
    Known(&'static str),
    Given(PyBackedStr),
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Known(name) => name,
            Self::Given(name) => name,
        }
    }
}

impl FromPyObject<'_, '_> for Name {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract().map(Self::Given)
    }
}

enum Dimensions<'py> {
    /// The shape, and the strides in bytes.
    Read(Numbers, Numbers),
    Unread(Bound<'py, PyAny>),
}

impl<'py> FromPyObject<'_, 'py> for Dimensions<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self::Unread(object.to_owned()))
    }
}

impl<'py> Array<'py> {
    /// Refuses an object that the parameter cannot safely take.
    pub(crate) fn of(object: &Bound<'py, PyAny>, parameter: &Parameter) -> PyResult<Self> {
        let array = match Self::of_buffer(object, parameter) {
            Some(array) if parameter.layout.is_none() => array,
            Some(array) => array.viewed_as_its_buffer(parameter)?,
            None => Self::of_layout(object, parameter)?,
        };
        array.accepted(parameter)
    }

    #[inline]
    fn accepted(self, parameter: &Parameter) -> PyResult<Self> {
        let (name, size) = (&parameter.name, parameter.dtype.bytes());
        let (count, alignment) = (self.bytes / size, parameter.alignment);
        let needs_alignment = count > 0 && self.place != Some(Place::CPU);
        let first = self.address.wrapping_add(self.strided.as_ref().map_or(0, |it| it.first));
        let fault = if needs_alignment && !first.is_multiple_of(alignment.into()) {
            format!(
                "on a GPU `{name}` must start at a multiple of {alignment} bytes, for the kernel's accesses of that size; pass a copy"
            )
        } else if parameter.has_narrow_offsets
            && let Err(fault) = limits::check_narrow_offsets(count as u64)
        {
            format!("`{name}` {fault}")
        } else {
            return Ok(self);
        };
        Err(PyValueError::new_err(fault))
    }

    /// Only for an object of the right type, and for a pointer of the right order. The slower way
    /// says what is wrong.
    fn of_buffer(object: &Bound<'py, PyAny>, parameter: &Parameter) -> Option<Self> {
        let flags =
            if parameter.layout.is_some() { ffi::PyBUF_STRIDES } else { ffi::PyBUF_C_CONTIGUOUS }
                | if parameter.is_written { ffi::PyBUF_WRITABLE } else { 0 };
        let (view, dtype) = View::of(object, flags)?;
        let &ffi::Py_buffer { buf, len, .. } = view.buffer();
        (Element::Scalar(dtype) == element_of(parameter)).then(|| Self {
            address: buf.expose_provenance() as u64,
            bytes: len as usize,
            strided: None,
            place: Some(Place::CPU),
            stream: None,
            is_written: parameter.is_written,
            keep_alive: KeepAlive::Buffer(view),
        })
    }

    #[inline(never)]
    fn viewed_as_its_buffer(self, parameter: &Parameter) -> PyResult<Self> {
        let KeepAlive::Buffer(view) = &self.keep_alive else { return Ok(self) };
        let (shape, strides) = view.shape_and_strides();
        self.viewed(parameter, &shape, strides.map(Numbers::into_vec))
    }

    fn of_layout(object: &Bound<'py, PyAny>, parameter: &Parameter) -> PyResult<Self> {
        let (name, is_written) = (&parameter.name, parameter.is_written);
        let (layout, torch) = Layout::of(object, name, parameter.layout.is_some())?;
        let wanted = views::type_name(element_of(parameter));
        if *layout.dtype != *wanted {
            return Err(PyTypeError::new_err(format!(
                "`{name}` must be an array of {wanted}, not of {}",
                &*layout.dtype
            )));
        }
        if !layout.is_contiguous && parameter.layout.is_none() {
            return Err(PyValueError::new_err(format!(
                "`{name}` must be contiguous, in row-major order"
            )));
        }
        if layout.is_read_only && is_written {
            return Err(PyValueError::new_err(format!("`{name}` {READ_ONLY}")));
        }
        layout.check_memory(name)?;
        let bytes = layout.length.saturating_mul(parameter.dtype.bytes());
        let (address, place, stream) = (layout.address, layout.place()?, layout.stream);
        let dimensions = parameter.layout.as_ref().map(|_| layout.shape_and_strides(name));
        let keep_alive = layout.keep_alive(object, torch);
        let array = Self { address, bytes, strided: None, place, stream, is_written, keep_alive };
        match dimensions.transpose()? {
            Some((shape, strides)) => {
                array.viewed(parameter, &shape, strides.map(Numbers::into_vec))
            }
            None => Ok(array),
        }
    }

    /// For a memref parameter, the array whose first element is at this one's address.
    fn viewed(
        self,
        parameter: &Parameter,
        shape: &[i64],
        strides: Option<Vec<i64>>,
    ) -> PyResult<Self> {
        let Some(layout) = &parameter.layout else { return Ok(self) };
        let strided = Strided::new(layout, self.is_written, shape, strides)
            .map_err(|fault| PyValueError::new_err(format!("`{}` {fault}", parameter.name)))?;
        let (address, bytes) = (self.address.wrapping_sub(strided.first), strided.bytes);
        Ok(Self { address, bytes, strided: Some(Box::new(strided)), ..self })
    }

    pub(crate) fn view(&self) -> Option<&oven_runtime::View> {
        self.strided.as_ref().map(|it| &it.view)
    }

    /// What `oven._arrays` has named as the owner of its memory.
    pub(crate) fn owner(&self) -> Option<&Bound<'py, PyAny>> {
        if let KeepAlive::Object(owner) = &self.keep_alive { Some(owner) } else { None }
    }

    /// The address that the kernel is given.
    pub(crate) fn pointer(&self) -> u64 {
        self.address.wrapping_add_signed(self.strided.as_ref().map_or(0, |it| it.shift))
    }

    pub(crate) fn range(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.bytes as u64)
    }

    /// Tells the array's library, if the kernel may write it. That comes before the launch, since
    /// one that fails or is interrupted has written too.
    pub(crate) fn announce_write(&self) -> PyResult<()> {
        match &self.keep_alive {
            KeepAlive::Tensor { tensor, torch, .. } if self.is_written => {
                torch.increment_version(tensor)
            }
            _ => Ok(()),
        }
    }
}

/// The array that decides where a launch runs, by its parameter's position. An empty one suits any
/// device, so it decides only if all are empty.
pub(crate) fn deciding(arrays: &[(usize, Array<'_>)]) -> Option<(usize, Place)> {
    let placed = arrays.iter().filter_map(|(at, array)| Some((*at, array.place?, array.bytes)));
    placed.min_by_key(|&(.., bytes)| bytes == 0).map(|(position, place, _)| (position, place))
}

/// The device of all the arrays. Empty ones from elsewhere lose their streams, which it cannot use.
pub(crate) fn gather(
    arrays: &mut [(usize, Array<'_>)],
    parameters: &[Parameter],
) -> PyResult<Place> {
    if arrays.iter().all(|(_, array)| array.place == Some(Place::CPU)) {
        return Ok(Place::CPU);
    }
    let (first, place) = deciding(arrays).unwrap_or((0, Place::CPU));
    for (position, array) in arrays.iter_mut().filter(|(_, array)| array.place != Some(place)) {
        if let Some(own) = array.place.filter(|_| array.bytes > 0) {
            return Err(PyValueError::new_err(format!(
                "`{}` is on {own}, but `{}` is on {place}",
                parameters[*position].name, parameters[first].name
            )));
        }
        array.stream = None;
    }
    Ok(place)
}

impl<'py> Layout<'py> {
    /// With `torch`, if the object is one of its tensors.
    fn of(
        object: &Bound<'py, PyAny>,
        name: &str,
        is_memref: bool,
    ) -> PyResult<(Self, Option<&'static Torch>)> {
        static LAYOUT_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let torch = Torch::of(object);
        let layout = match torch {
            Some(torch) => tensors::layout(object, torch, name, is_memref)?,
            None => LAYOUT_OF
                .import(object.py(), "oven._arrays", "layout_of")?
                .call1((object, name))?
                .extract()?,
        };
        Ok((layout, torch))
    }

    fn check_memory(&self, name: &str) -> PyResult<()> {
        if self.address == 0 && self.length > 0 {
            return Err(PyValueError::new_err(format!("`{name}` has elements, but no memory")));
        }
        Ok(())
    }

    /// The strides count bytes.
    fn shape_and_strides(&self, name: &str) -> PyResult<(Numbers, Option<Numbers>)> {
        match &self.dimensions {
            Some(Dimensions::Read(shape, strides)) => {
                Ok((Numbers::from_slice(shape), Some(Numbers::from_slice(strides))))
            }
            Some(Dimensions::Unread(given)) => {
                let (shape, strides, unit): (Vec<i64>, Option<Vec<i64>>, i64) = given.extract()?;
                let in_bytes =
                    |all: Vec<i64>| all.iter().map(|it| it.saturating_mul(unit)).collect();
                Ok((shape.into(), strides.map(in_bytes)))
            }
            None => Err(PyValueError::new_err(format!(
                "`{name}` has a mask, which a kernel cannot see"
            ))),
        }
    }

    fn keep_alive(
        self,
        object: &Bound<'py, PyAny>,
        torch: Option<&'static Torch>,
    ) -> KeepAlive<'py> {
        match torch {
            Some(torch) => KeepAlive::Tensor { tensor: object.clone(), storage: self.owner, torch },
            None => KeepAlive::Object(self.owner),
        }
    }

    fn place(&self) -> PyResult<Option<Place>> {
        // `__cuda_array_interface__` tells neither the vendor nor the device.
        let find = |backend| {
            Device::index_of_address(backend, self.address).map(|index| Place(backend, index))
        };
        Ok(Some(match (&*self.backend, self.device) {
            ("cpu", _) => Place::CPU,
            ("cuda", Some(index)) => Place(Backend::Cuda, index),
            ("hip", Some(index)) => Place(Backend::Hip, index),
            _ if self.length == 0 => return Ok(None),
            _ => find(Backend::Cuda)
                .or_else(|first| find(Backend::Hip).map_err(|_| errors::of_runtime(first)))?,
        }))
    }
}

/// The elements of the parameter's array. A vector's lanes are a dimension of that.
fn element_of(parameter: &Parameter) -> Element {
    match parameter.layout.as_ref().map(|layout| layout.element) {
        Some(complex @ Element::Complex(_)) => complex,
        _ => Element::Scalar(parameter.dtype),
    }
}

/// The type that a format of the `struct` module stands for, in this machine's byte order.
#[inline]
fn dtype_of(format: &[u8], bytes: u32) -> Option<DType> {
    let ([letter] | [b'@' | b'=' | b'<', letter]) = format else { return None };
    match letter {
        b'?' => Some(DType::Bool),
        b'e' => Some(DType::F16),
        b'f' => Some(DType::F32),
        b'd' => Some(DType::F64),
        b'b' | b'h' | b'i' | b'l' | b'q' => DType::integer(8 * bytes, true),
        b'B' | b'H' | b'I' | b'L' | b'Q' => DType::integer(8 * bytes, false),
        _ => None,
    }
}
