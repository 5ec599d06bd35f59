//! From a call's arguments to the compiled version of a kernel that suits them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use oven::Options;
use oven::builder::Number;
use oven_runtime::Device;
use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyString, PyTuple, PyType};
use pyo3::{PyTraverseError, PyVisit};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::arrays::Place;
use super::call::{Call, Launcher, run};
use super::guards::Guard;
use super::signature::{Parameter, Signature};
use super::{errors, scalars};

/// The most versions that one table keeps. The cache on disk has the rest.
const MAX_VERSIONS: usize = 256;

pub(crate) type Few<T> = SmallVec<[T; 8]>;

/// A table of what has been compiled. It drops its oldest entry when it is full.
pub(crate) struct Versions<T>(Mutex<(Numbered<T>, u64)>);

type Numbered<T> = FxHashMap<Box<[u64]>, (u64, Arc<T>)>;

/// Arguments, each with whether it is specialised.
type Arguments<'py> = Few<(Bound<'py, PyAny>, bool)>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T> Versions<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    /// No lock is held during `make`, which releases the GIL.
    pub(crate) fn get(&self, key: &[u64], make: impl FnOnce() -> PyResult<T>) -> PyResult<Arc<T>> {
        if let Some((_, known)) = lock(&self.0).0.get(key) {
            return Ok(known.clone());
        }
        let made = Arc::new(make()?);
        let (table, count) = &mut *lock(&self.0);
        *count += 1;
        table.retain(|_, (number, _)| *number + MAX_VERSIONS as u64 > *count);
        table.insert(key.into(), (*count, made.clone()));
        Ok(made)
    }
}

/// A parameter of the Python function, as `oven._kernel.Slot` describes it.
#[derive(FromPyObject)]
pub(crate) struct Slot {
    name: String,
    by_position: bool,
    by_name: bool,
    is_constexpr: bool,
    pub(crate) is_specialised: bool,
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
        let Ok(instances) = self.instances.0.try_lock() else { return Ok(()) };
        instances.0.values().try_for_each(|(_, instance)| {
            visit.call(&instance.compiler)?;
            instance.constexprs.iter().try_for_each(|value| visit.call(value))
        })
    }
}

/// The kernel with its `constexpr` parameters settled.
pub(crate) struct Instance {
    /// What has its `signature`, and can `build` it.
    pub(crate) compiler: Py<PyAny>,
    pub(crate) signature: Signature,
    variants: Versions<Variant>,
    /// They keep alive the types in its key, which are there by address.
    constexprs: Vec<Py<PyAny>>,
}

/// An instance that is compiled for one kind of launch, and loaded.
pub(crate) struct Variant {
    pub(crate) device: Device,
    pub(crate) kernel: oven_runtime::Kernel,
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
        Launcher::new(this, shape, run)
    }

    /// For `_capture` to call, since the function may have been defined anew.
    fn _set_slots(&self, slots: Vec<Slot>) {
        let _old = std::mem::replace(&mut *lock(&self.slots), slots.into());
    }

    /// The source for a launch now. It is the same object until a guard fails.
    fn _source(this: &Bound<'_, Self>) -> PyResult<Py<PyAny>> {
        Ok(Self::capture(this)?.source.clone_ref(this.py()))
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
    /// Matches the arguments with the parameters as Python does, and finds their instance. Returns
    /// that and the arguments of its own parameters.
    pub(crate) fn bind<'py>(
        this: &Bound<'py, Self>,
        positional: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<(Arc<Instance>, Arguments<'py>)> {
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

        let (mut key, mut constexprs, mut arguments) = (Few::new(), Few::new(), Few::new());
        for (slot, value) in slots.iter().zip(given) {
            match value {
                None if !slot.has_default => {
                    return Err(refusal(format!("lacks the argument `{}`", slot.name)));
                }
                None if slot.is_constexpr => key.push(0),
                Some(value) if slot.is_constexpr => {
                    key.extend(constexpr_key(&value, &slot.name)?);
                    constexprs.push((slot, value));
                }
                _ => arguments.push((
                    value.unwrap_or_else(|| slot.default.bind(py).clone()),
                    slot.is_specialised,
                )),
            }
        }
        let instance =
            capture.instances.get(&key, || Self::instantiate(this, &capture, &constexprs))?;
        if instance.parameters().len() != arguments.len() {
            return Err(PyRuntimeError::new_err(format!(
                "cannot tell which parameters of {kernel}() are `ol.constexpr`"
            )));
        }
        Ok((instance, arguments))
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
    ) -> PyResult<Instance> {
        let values = PyDict::new(this.py());
        constexprs.iter().try_for_each(|(slot, value)| values.set_item(&slot.name, value))?;
        let compiler = this.call_method1("_instantiate", (&capture.source, values))?;
        let signature = compiler.getattr("signature")?.extract()?;
        let constexprs = constexprs.iter().map(|(_, value)| value.clone().unbind()).collect();
        Ok(Instance {
            compiler: compiler.unbind(),
            signature,
            variants: Versions::new(),
            constexprs,
        })
    }
}

/// Words that tell any two values of a `constexpr` apart, 1 from 1.0 and from NumPy's 1 too.
fn constexpr_key(value: &Bound<'_, PyAny>, name: &str) -> PyResult<[u64; 4]> {
    let address = |object: &Bound<'_, PyAny>| object.as_ptr().addr() as u64;
    if value.is_instance_of::<PyType>() {
        return Ok([1, address(value), 0, 0]);
    }
    let ty = address(&value.get_type());
    Ok(match scalars::number(value) {
        Some(Number::Integer(integer)) => [2, ty, integer as u64, (integer >> 64) as u64],
        Some(Number::Float(float)) => [3, ty, float.to_bits(), 0],
        Some(Number::Bool(truth)) => [4, ty, truth.into(), 0],
        None => {
            // A NumPy dtype stands for its scalar type.
            if let Some(scalar) =
                value.getattr("type").ok().filter(|it| it.is_instance_of::<PyType>())
            {
                return Ok([1, address(&scalar), 0, 0]);
            }
            let found = value.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "`{name}` must be a number, a bool or a type such as ol.f32, not {found}"
            )));
        }
    })
}

impl Instance {
    pub(crate) fn parameters(&self) -> &[Parameter] {
        &self.signature.parameters
    }

    /// The version for a launch: for its device, block shape, specialised values, overlap, and
    /// on a GPU the alignment of each array.
    pub(crate) fn variant(&self, py: Python<'_>, call: &Call<'_>) -> PyResult<Arc<Variant>> {
        let (Place(backend, index), [x, y, z]) = (call.place, call.launch.block.map(u64::from));
        let mut key =
            Few::from_slice(&[backend as u64, index.into(), x, y, z, call.is_apart.into()]);
        key.extend(call.specialised.iter().map(|&(_, bits)| bits));
        let aligned = call.arrays.iter().filter(|(_, array)| {
            call.place != Place::CPU && array.address.is_multiple_of(Options::WIDEST_ACCESS.into())
        });
        key.extend(aligned.clone().map(|&(position, _)| position as u64));
        self.variants.get(&key, || {
            let device = open(call.place)?;
            let named =
                |&(position, bits): &(usize, u64)| (&self.parameters()[position].name, bits);
            let specialised: Vec<_> = call.specialised.iter().map(named).collect();
            let aligned: Vec<_> = aligned.map(|&(at, _)| &self.parameters()[at].name).collect();
            let request = (device.chip(), call.launch.block, call.is_apart, specialised, aligned);
            let (code, symbol): (PyBackedBytes, String) =
                self.compiler.bind(py).call_method1("build", request)?.extract()?;
            let load = || {
                let module = device.load(&code)?;
                let kernel = module.kernel(&symbol)?;
                // A launch in flight or a captured graph may need a GPU's code at any later time.
                if call.place != Place::CPU {
                    std::mem::forget(module);
                }
                Ok(kernel)
            };
            let kernel = load().map_err(errors::of_runtime)?;
            Ok(Variant { device, kernel })
        })
    }
}

pub(crate) fn open(place: Place) -> PyResult<Device> {
    static DEVICES: Mutex<Vec<(Place, Device)>> = Mutex::new(Vec::new());
    let mut devices = lock(&DEVICES);
    if let Some((_, device)) = devices.iter().find(|(known, _)| *known == place) {
        return Ok(device.clone());
    }
    let device = Device::open(place.0, place.1).map_err(errors::of_runtime)?;
    devices.push((place, device.clone()));
    Ok(device)
}
