//! From a call's arguments to the instance of a kernel that suits them.

use std::sync::{Arc, Mutex};

use oven::builder::Number;
use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCFunction, PyDict, PyString, PyTuple, PyType};
use pyo3::{PyTraverseError, PyVisit, intern};
use smallvec::SmallVec;

use super::call::Launcher;
use super::description::{Description, Leaves, add_to_key};
use super::errors;
use super::guards::Guard;
use super::host::Visit;
use super::scalars::Scalar;
use super::variants::Instance;
use super::versions::{Versions, lock};

pub(crate) type Few<T> = SmallVec<[T; 8]>;

pub(super) type Key = Few<u64>;

/// Marks in the words of a key, beyond those of any type.
const NONE_AT: u64 = 1 << 62;
const OVER: u64 = 1 << 63;

/// A parameter of the Python function, as `oven._kernel.Slot` describes it.
#[derive(FromPyObject)]
pub(crate) struct Slot {
    name: String,
    by_position: bool,
    by_name: bool,
    is_constexpr: bool,
    pub(crate) is_specialised: bool,
    /// Whether its annotation leaves its type, or a part of that, to the argument.
    is_open: bool,
    /// Whether `None` is a constant for it, even if it is not open.
    takes_none: bool,
    has_default: bool,
    default: Py<PyAny>,
}

/// The kernel's source, while the names that it uses keep their meanings.
struct Capture {
    source: Py<PyAny>,
    guards: Vec<Guard>,
    instances: Versions<Instance>,
}

impl Capture {
    fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.source)?;
        self.guards.iter().try_for_each(|guard| guard.traverse(visit))?;
        self.instances.try_each(|instance| instance.traverse(visit))
    }
}

/// The base class of `oven.Kernel`, which supplies `_capture` and `_instantiate`.
#[pyclass(frozen, subclass, module = "oven._native")]
pub(crate) struct Dispatcher {
    name: String,
    slots: Mutex<Arc<[Slot]>>,
    capture: Mutex<Option<Arc<Capture>>>,
}

#[pymethods]
impl Dispatcher {
    #[new]
    fn new(name: String, slots: Vec<Slot>) -> Self {
        Self { name, slots: Mutex::new(slots.into()), capture: Mutex::default() }
    }

    fn __getitem__(this: &Bound<'_, Self>, shape: &Bound<'_, PyAny>) -> PyResult<Launcher> {
        Launcher::as_written(this, shape.clone(), false)
    }

    /// `kernel.over(shape)(arguments)` runs one thread for each element of the shape.
    #[pyo3(signature = (shape, *, block = None, shared_bytes = None))]
    fn over(
        this: &Bound<'_, Self>,
        shape: &Bound<'_, PyAny>,
        block: Option<&Bound<'_, PyAny>>,
        shared_bytes: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Launcher> {
        Launcher::as_written(
            this,
            (shape, block, shared_bytes).into_pyobject(this.py())?.into_any(),
            true,
        )
    }

    /// For `_capture` to call, since the function may have been defined anew.
    fn _set_slots(&self, slots: Vec<Slot>) {
        let _old = std::mem::replace(&mut *lock(&self.slots), slots.into());
    }

    /// The source for a launch now. It is the same object until a guard fails.
    fn _source(this: &Bound<'_, Self>) -> PyResult<Py<PyAny>> {
        let _visit = Visit::begin(this.py());
        Ok(Self::capture(this)?.source.clone_ref(this.py()))
    }

    /// For Dynamo to guard on. It would trace a property of Python's, but this it only reads.
    #[getter]
    fn _digest<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let _visit = Visit::begin(this.py());
        this.call_method0(intern!(this.py(), "_summarise"))?.getattr(intern!(this.py(), "digest"))
    }

    /// A collection may start under a lock. What that holds is then left for the next one.
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        if let Ok(slots) = self.slots.try_lock() {
            slots.iter().try_for_each(|slot| visit.call(&slot.default))?;
        }
        let Ok(capture) = self.capture.try_lock() else { return Ok(()) };
        capture.iter().try_for_each(|capture| capture.traverse(&visit))
    }

    fn __clear__(&self) {
        let _old = lock(&self.capture).take();
        self._set_slots(Vec::new());
    }
}

impl Dispatcher {
    /// Matches the arguments with the parameters as Python does, and finds their instance. The
    /// arguments of its own parameters go into `leaves`. `rank` is that of the launch's shape.
    pub(crate) fn bind<'py>(
        this: &Bound<'py, Self>,
        positional: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
        rank: Option<usize>,
        leaves: &mut Leaves<'py>,
    ) -> PyResult<Arc<Instance>> {
        let capture = Self::capture(this)?;
        let (py, kernel, slots) = (this.py(), &this.get().name, lock(&this.get().slots).clone());
        let refusal = |fault: String| PyTypeError::new_err(format!("{kernel}() {fault}"));
        let mut given: Few<_> = positional.iter().map(Some).collect();
        let most = slots.iter().take_while(|slot| slot.by_position).count();
        if given.len() > most {
            return Err(refusal(format!(
                "takes {most} positional arguments, but {} were given",
                given.len()
            )));
        }
        given.resize(slots.len(), None);
        for (name, value) in named.into_iter().flatten() {
            let name = name.cast::<PyString>()?.to_str()?;
            let position = slots.iter().position(|slot| slot.by_name && slot.name == name);
            let position = position.ok_or_else(|| refusal(format!("has no parameter `{name}`")))?;
            if given[position].replace(value).is_some() {
                return Err(refusal(format!("got two values for `{name}`")));
            }
        }

        let (mut key, mut constexprs) = (Key::new(), Few::new());
        let mut types = SmallVec::<[_; 4]>::new();
        for (position, (slot, value)) in slots.iter().zip(given).enumerate() {
            match value {
                None if !slot.has_default => {
                    return Err(refusal(format!("lacks the argument `{}`", slot.name)));
                }
                None if slot.is_constexpr => key.push(0),
                Some(value) if slot.is_constexpr => {
                    add_constexpr(&mut key, &value, &slot.name)?;
                    constexprs.push((slot, value));
                }
                _ => {
                    let value = value.unwrap_or_else(|| slot.default.bind(py).clone());
                    if slot.is_open || value.is_none() && slot.takes_none {
                        types.push((
                            position,
                            leaves.add(&value, &slot.name, slot.is_specialised, 0)?,
                        ));
                    } else {
                        leaves.objects.push((value, slot.is_specialised));
                    }
                }
            }
        }
        for (position, ty) in &types {
            // An open parameter always has a type, and any other only `None`.
            match slots[*position].is_open {
                true => add_to_key(&mut key, ty),
                false => key.push(NONE_AT | *position as u64),
            }
        }
        if let Some(rank) = rank {
            key.push(OVER | rank as u64);
        }
        let instantiate = || {
            let with = |is_kept: &dyn Fn(&Slot) -> bool| {
                let kept = types.iter().filter(|(at, _)| is_kept(&slots[*at]));
                let types = kept.map(|(at, ty)| (slots[*at].name.clone(), ty.clone())).collect();
                Self::instantiate(this, &capture, &constexprs, Description { types, rank })
            };
            with(&|_| true).map_err(|error| {
                let absent = types.iter().map(|(at, _)| &slots[*at]).filter(|slot| !slot.is_open);
                let absent = Vec::from_iter(absent.map(|slot| slot.name.as_str()));
                let is_compiler_error = error.is_instance_of::<errors::CompilationError>(py);
                if absent.is_empty() || !is_compiler_error || with(&|slot| slot.is_open).is_err() {
                    return error;
                }
                // The kernel is sound, and uses a pointer without testing it for `None`.
                let names = absent.join("` or `");
                let refusal =
                    PyTypeError::new_err(format!("`{names}` must be an array, not NoneType"));
                refusal.set_cause(py, Some(error));
                refusal
            })
        };
        let mut instance = capture.instances.get(&key, instantiate)?;
        if !instance.guards.iter().all(|guard| guard.holds(py)) {
            instance = capture.instances.renew(&key, instantiate)?;
        }
        if instance.parameters().len() != leaves.objects.len() + rank.unwrap_or(0) {
            return Err(PyRuntimeError::new_err(format!(
                "cannot tell which parameters of {kernel}() are `ol.constexpr`"
            )));
        }
        Ok(instance)
    }

    fn capture(this: &Bound<'_, Self>) -> PyResult<Arc<Capture>> {
        let known = lock(&this.get().capture).clone();
        if let Some(known) =
            known.filter(|known| known.guards.iter().all(|guard| guard.holds(this.py())))
        {
            return Ok(known);
        }
        let (source, guards) = this.call_method0("_capture")?.extract()?;
        let capture = Arc::new(Capture { source, guards, instances: Versions::new() });
        // Dropping the old one may run Python, so the lock must be free by then.
        let _old = lock(&this.get().capture).replace(capture.clone());
        Ok(capture)
    }

    fn instantiate(
        this: &Bound<'_, Self>,
        capture: &Capture,
        constexprs: &[(&Slot, Bound<'_, PyAny>)],
        description: Description,
    ) -> PyResult<Instance> {
        let values = PyDict::new(this.py());
        constexprs.iter().try_for_each(|(slot, value)| values.set_item(&slot.name, value))?;
        let compiler = match description.types.is_empty() && description.rank.is_none() {
            true => this.call_method1("_instantiate", (&capture.source, values))?,
            false => this.call_method1("_instantiate", (&capture.source, values, description))?,
        };
        let (compiler, mut kept, guards): (_, Vec<_>, _) = compiler.extract()?;
        // An array may be a `constexpr`, and must not be kept.
        let type_in_key = |(_, value): &(_, Bound<'_, PyAny>)| match value.cast::<PyType>() {
            Ok(ty) => ty.clone().into_any().unbind(),
            Err(_) => value.get_type().into_any().unbind(),
        };
        kept.extend(constexprs.iter().map(type_in_key));
        Instance::new(compiler, kept, guards)
    }
}

fn add_bytes(key: &mut Few<u64>, tag: u64, bytes: &[u8]) {
    let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    key.extend([tag, bytes.len() as u64]);
    key.extend(bytes.chunks(8).map(word));
}

/// The code and the globals of a function that has nothing else. Such a one needs no call of Python.
fn bare_function<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<[Bound<'py, PyAny>; 2]>> {
    let py = value.py();
    static FUNCTION: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    if !value.is_exact_instance(FUNCTION.import(py, "types", "FunctionType")?) {
        return Ok(None);
    }
    for part in [
        intern!(py, "__closure__"),
        intern!(py, "__defaults__"),
        intern!(py, "__kwdefaults__"),
        intern!(py, "__annotations__"),
    ] {
        if value.getattr(part)?.is_truthy()? {
            return Ok(None);
        }
    }
    Ok(Some([value.getattr(intern!(py, "__code__"))?, value.getattr(intern!(py, "__globals__"))?]))
}

/// Adds words that tell any two values of a `constexpr` apart, 1 from 1.0 and from NumPy's 1 too.
fn add_constexpr(key: &mut Few<u64>, value: &Bound<'_, PyAny>, name: &str) -> PyResult<()> {
    let address = |object: &Bound<'_, PyAny>| object.as_ptr().addr() as u64;
    if value.is_instance_of::<PyType>() || value.is_instance_of::<PyCFunction>() {
        key.extend([1, address(value)]);
        return Ok(());
    }
    if let Some([code, globals]) = bare_function(value)? {
        key.extend([7, address(&code), address(&globals)]);
        return Ok(());
    }
    if let Some(text) = value.cast_exact::<PyString>().ok().and_then(|it| it.to_str().ok()) {
        add_bytes(key, 8, text.as_bytes());
        return Ok(());
    }
    let ty = address(&value.get_type());
    let is_object = value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyTuple>()
        || value.is_callable();
    match if is_object { None } else { Scalar::of(value, name)? } {
        Some(Scalar::Number(Number::Integer(integer))) => {
            key.extend([2, ty, integer as u64, (integer >> 64) as u64]);
        }
        Some(Scalar::Number(Number::Float(float))) => key.extend([3, ty, float.to_bits()]),
        Some(Scalar::Number(Number::Bool(truth))) => key.extend([4, ty, truth.into()]),
        Some(Scalar::Huge(integer)) => {
            let digits: String =
                value.py().import("builtins")?.call_method1("hex", (integer,))?.extract()?;
            key.extend([5, ty, digits.len() as u64]);
            key.extend(digits.bytes().map(u64::from));
        }
        None => {
            static KEY_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
            let key_of = KEY_OF.import(value.py(), "oven._constexprs", "key_of")?;
            let bytes: PyBackedBytes = key_of.call1((value,))?.extract()?;
            add_bytes(key, 6, &bytes);
        }
    }
    Ok(())
}
