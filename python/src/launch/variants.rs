//! From a launch to the loaded code that suits it.

use std::sync::{Arc, Mutex};

use oven::Options;
use oven_runtime::Device;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::{PyTraverseError, PyVisit};

use super::arrays::Place;
use super::call::Call;
use super::dispatch::Few;
use super::errors;
use super::guards::Guard;
use super::signature::{Parameter, Signature};
use super::versions::{Versions, lock};

/// The kernel with its `constexpr` parameters settled.
pub(crate) struct Instance {
    /// What has its `signature`, and can `build` it.
    pub(crate) compiler: Py<PyAny>,
    pub(crate) signature: Signature,
    variants: Versions<Variant>,
    /// They keep alive the objects in its key, which are there by address.
    constexprs: Vec<Py<PyAny>>,
    /// For the names that its `constexpr` functions use.
    pub(super) guards: Vec<Guard>,
}

/// An instance that is compiled for one kind of launch, and loaded.
pub(crate) struct Variant {
    pub(crate) device: Device,
    pub(crate) kernel: oven_runtime::Kernel,
}

impl Instance {
    pub(super) fn new(
        compiler: Bound<'_, PyAny>,
        constexprs: Vec<Py<PyAny>>,
        guards: Vec<Guard>,
    ) -> PyResult<Self> {
        let signature = compiler.getattr("signature")?.extract()?;
        Ok(Self {
            compiler: compiler.unbind(),
            signature,
            variants: Versions::new(),
            constexprs,
            guards,
        })
    }

    pub(super) fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.compiler)?;
        self.guards.iter().try_for_each(|guard| guard.traverse(visit))?;
        self.constexprs.iter().try_for_each(|value| visit.call(value))
    }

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
            call.place != Place::CPU
                && array.pointer().is_multiple_of(Options::WIDEST_ACCESS.into())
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
