//! From a launch to the loaded code that suits it.

use std::sync::{Arc, Mutex};

use oven::Options;
use oven_abi::Assumption;
use oven_runtime::{Backend, Device};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::{PyTraverseError, PyVisit};
use smallvec::SmallVec;

use super::arrays::Place;
use super::call::Call;
use super::dispatch::Few;
use super::errors;
use super::guards::Guard;
use super::layouts::{self, Facts, Promise};
use super::signature::{Parameter, Signature};
use super::versions::{Versions, lock};

/// The kernel with its `constexpr` parameters settled.
pub(crate) struct Instance {
    /// What has its `signature`, and can `build` it.
    pub(crate) compiler: Py<PyAny>,
    pub(crate) signature: Signature,
    variants: Versions<Variant>,
    /// For launches with views: what each kind has been given, and the promises that are among those.
    choices: Versions<Vec<Promise>>,
    promises: Mutex<Vec<Vec<Promise>>>,
    /// They keep alive the objects in its key, which are there by address.
    constexprs: Vec<Py<PyAny>>,
    /// For the names that its `constexpr` functions use.
    pub(super) guards: Vec<Guard>,
}

/// An instance that is compiled for one kind of launch, and loaded.
pub(crate) struct Variant {
    pub(crate) device: Device,
    pub(crate) kernel: oven_runtime::Kernel,
    assumptions: Vec<Assumption>,
}

/// What `build_for_views` says that a launch must satisfy.
#[pyclass(frozen, module = "oven._native")]
pub(crate) struct Assumptions(pub(crate) Vec<Assumption>);

impl Instance {
    pub(super) fn new(
        compiler: Bound<'_, PyAny>,
        constexprs: Vec<Py<PyAny>>,
        guards: Vec<Guard>,
    ) -> PyResult<Self> {
        let signature = compiler.getattr("signature")?.extract()?;
        let (variants, choices, promises) = (Versions::new(), Versions::new(), Mutex::default());
        Ok(Self {
            compiler: compiler.unbind(),
            signature,
            variants,
            choices,
            promises,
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
        if call.has_views {
            return self.variant_for_views(py, call);
        }
        let mut key = Few::new();
        self.add_to_key(&mut key, call);
        self.variants.get(&key, || {
            let device = open(call.place)?;
            let build =
                self.compiler.bind(py).call_method1("build", self.request(call, &device))?;
            let (code, symbol) = build.extract()?;
            Variant::load(device, &code, symbol, Vec::new())
        })
    }

    /// It is also for the arrays' layouts, and lacks the bounds checks that this launch settles.
    #[inline(never)]
    fn variant_for_views(&self, py: Python<'_>, call: &Call<'_>) -> PyResult<Arc<Variant>> {
        let views = || {
            call.arrays
                .iter()
                .filter_map(|(at, array)| Some((&self.parameters()[*at], array, array.view()?)))
        };
        let facts =
            views().map(|(it, array, view)| Facts::of(array, view, it.dtype.bytes(), call.place));
        let facts: Few<_> = facts.collect();
        let promises =
            self.choices.get(&Few::from_iter(facts.iter().map(|it| it.as_word())), || {
                let mut known = lock(&self.promises);
                let chosen = layouts::choose(&facts, &known);
                if !known.contains(&chosen) {
                    known.push(chosen.clone());
                }
                Ok(chosen)
            })?;

        let variant = |assumes: bool| {
            let mut key = SmallVec::<[u64; 16]>::new();
            key.push(u64::from(call.is_flat) << 1 | u64::from(assumes));
            key.extend(
                promises
                    .iter()
                    .map(|it| u64::from(it.unit_strides) << 1 | u64::from(it.is_aligned)),
            );
            self.add_to_key(&mut key, call);
            self.variants.get(&key, || {
                let device = open(call.place)?;
                let layouts = views().zip(promises.iter()).map(|((parameter, ..), promise)| {
                    (&parameter.name, promise.unit_strides, promise.is_aligned)
                });
                let request =
                    (self.request(call, &device), Vec::from_iter(layouts), call.is_flat, assumes);
                let (code, symbol, assumptions): (_, _, Bound<'_, Assumptions>) =
                    self.compiler.bind(py).call_method1("build_for_views", request)?.extract()?;
                Variant::load(device, &code, symbol, assumptions.get().0.clone())
            })
        };
        let (quick, words) = (variant(true)?, call.words());
        let holds = |it: &Assumption| it.holds(|at| words[at], call.launch.grid, call.launch.block);
        if quick.assumptions.iter().all(holds) { Ok(quick) } else { variant(false) }
    }

    #[inline]
    fn add_to_key<A: smallvec::Array<Item = u64>>(&self, key: &mut SmallVec<A>, call: &Call<'_>) {
        let (Place(backend, index), [x, y, z]) = (call.place, call.launch.block.map(u64::from));
        key.extend_from_slice(&[backend as u64, index.into(), x, y, z, call.is_apart.into()]);
        call.specialised.iter().for_each(|&(_, bits)| key.push(bits));
        aligned(call).for_each(|position| key.push(position as u64));
    }

    fn request<'s>(&'s self, call: &Call<'_>, device: &'s Device) -> Request<'s> {
        let name = |position: usize| self.parameters()[position].name.as_str();
        let specialised = call.specialised.iter().map(|&(at, bits)| (name(at), bits)).collect();
        (
            device.chip(),
            call.launch.block,
            call.is_apart,
            specialised,
            aligned(call).map(name).collect(),
        )
    }
}

/// The arguments of `build`.
type Request<'s> = (&'s str, [u32; 3], bool, Vec<(&'s str, u64)>, Vec<&'s str>);

/// The positions of the arrays that start where a GPU's widest access may.
fn aligned(call: &Call<'_>) -> impl Iterator<Item = usize> {
    let arrays = if call.place == Place::CPU { &[] } else { &call.arrays[..] };
    let is_aligned = |address: u64| address.is_multiple_of(Options::WIDEST_ACCESS.into());
    arrays
        .iter()
        .filter(move |(_, array)| is_aligned(array.pointer()))
        .map(|&(position, _)| position)
}

impl Variant {
    fn load(
        device: Device,
        code: &PyBackedBytes,
        symbol: String,
        assumptions: Vec<Assumption>,
    ) -> PyResult<Self> {
        let module = device.load(code).map_err(errors::of_runtime)?;
        let kernel = module.kernel(&symbol).map_err(errors::of_runtime)?;
        // A launch in flight or a captured graph may need a GPU's code at any later time.
        if device.backend() != Backend::Cpu {
            std::mem::forget(module);
        }
        Ok(Self { device, kernel, assumptions })
    }
}

pub(crate) fn open(place: Place) -> PyResult<Device> {
    device_at(place).map_err(errors::of_runtime)
}

pub(crate) fn device_at(place: Place) -> oven_runtime::Result<Device> {
    static DEVICES: Mutex<Vec<(Place, Device)>> = Mutex::new(Vec::new());
    let mut devices = lock(&DEVICES);
    if let Some((_, device)) = devices.iter().find(|(known, _)| *known == place) {
        return Ok(device.clone());
    }
    let device = Device::open(place.0, place.1)?;
    devices.push((place, device.clone()));
    Ok(device)
}
