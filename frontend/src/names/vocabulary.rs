//! The names of `oven.language`, of `math`, and of Python's built-ins.

use std::f64::consts;

use oven_dialect::builder::{
    Coordinate, DType, Dimension, Math, Reduction, Route, Scope, Type, Update,
};

use crate::constant::Constant;
use crate::object::Object;

pub(crate) const LANGUAGE: &str = "oven.language";
const FAST: &str = "oven.language.fast";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Position {
    Thread,
    Block,
    BlockSize,
    GridSize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Atomic {
    Update(Update),
    Cas,
    Load,
    Store,
    Fence,
}

/// What a warp or a block does together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Collective {
    LaneId,
    WarpId,
    WarpBarrier,
    Shuffle(Route),
    Ballot,
    Any(Scope),
    All(Scope),
    Reduce(Scope, Reduction),
    Scan(Scope),
}

/// Asynchronous copies, and what takes or gives a tile.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Tiled {
    CopyAsync,
    CopyTile,
    Commit,
    Wait,
    Load,
    Store,
    AtomicAdd,
    Reduce(Reduction),
    Index(Coordinate),
    Make(Maker),
    Method(Method),
}

/// What makes a tile from nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Maker {
    Constant(u8),
    Full,
    ZerosLike,
    Range,
}

/// A method of tiles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Method {
    Summarise(Summary),
    AsType,
    Transpose,
    Reshape,
    Dot,
}

/// What takes an axis of a tile away.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Summary {
    Reduce(Reduction),
    Mean,
    Locate(Reduction),
    /// `any` is the greatest of the truths, and `all` the least.
    Truth(Reduction),
}

/// Each but the first is a function of `ol` too.
const TILE_METHODS: &[(&str, Method)] = &[
    ("astype", Method::AsType),
    ("sum", Method::Summarise(Summary::Reduce(Reduction::Sum))),
    ("min", Method::Summarise(Summary::Reduce(Reduction::Min))),
    ("max", Method::Summarise(Summary::Reduce(Reduction::Max))),
    ("mean", Method::Summarise(Summary::Mean)),
    ("argmin", Method::Summarise(Summary::Locate(Reduction::Min))),
    ("argmax", Method::Summarise(Summary::Locate(Reduction::Max))),
    ("all", Method::Summarise(Summary::Truth(Reduction::Min))),
    ("any", Method::Summarise(Summary::Truth(Reduction::Max))),
    ("transpose", Method::Transpose),
    ("reshape", Method::Reshape),
    ("dot", Method::Dot),
];

pub(crate) fn tile_method(name: &str) -> Option<Method> {
    TILE_METHODS.iter().find(|(known, _)| *known == name).map(|&(_, method)| method)
}

/// Whether a star import leaves the name out, so that it hides no built-in of another meaning.
pub(crate) fn is_unlisted(module: &str, name: &str) -> bool {
    module == LANGUAGE && matches!(name, "sum" | "min" | "max" | "all" | "any")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Bits {
    Popcount,
    Clz,
    Ctz,
    MulHigh,
    Dot4,
    Threefry,
    Rand,
    Randn,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Builtin {
    Kernel,
    Device,
    Constexpr,
    /// `oven.autotune`, which matters only to a launch from Python.
    Autotune,
    /// `ol.vec`, which a subscript makes a type.
    VectorType,
    Position(Position, Dimension),
    /// `ol.position`.
    Coordinates,
    Load,
    Store,
    VLoad,
    VStore,
    Smem,
    Local,
    Barrier,
    Range,
    StaticRange,
    Vector,
    Where,
    Bitcast,
    Atomic(Atomic),
    Collective(Collective),
    Bits(Bits),
    Tiled(Tiled),
    /// It rebinds its first argument.
    Mma,
    Intrinsic,
    Target,
    Math(Math),
    FastMath(Math),
    FastDiv,
    /// `ol.abs`. Unlike the built-in, it gives a value even for a literal.
    Magnitude,
    /// `ol.pow`, which computes in floats.
    RealPower,
    /// A function of `math`, by name. It folds as in Python.
    HostMath(&'static str),
    /// `int`, `float` or `bool`.
    Convert(DType),
    Abs,
    Min,
    Max,
    Round,
    Divmod,
    Pow,
    Len,
    Print,
}

const LANGUAGE_FUNCTIONS: &[(&str, Builtin)] = &[
    ("kernel", Builtin::Kernel),
    ("device", Builtin::Device),
    ("constexpr", Builtin::Constexpr),
    ("vec", Builtin::VectorType),
    ("position", Builtin::Coordinates),
    ("load", Builtin::Load),
    ("store", Builtin::Store),
    ("vload", Builtin::VLoad),
    ("vstore", Builtin::VStore),
    ("smem", Builtin::Smem),
    ("local", Builtin::Local),
    ("barrier", Builtin::Barrier),
    ("range", Builtin::Range),
    ("static_range", Builtin::StaticRange),
    ("vector", Builtin::Vector),
    ("where", Builtin::Where),
    ("bitcast", Builtin::Bitcast),
    ("abs", Builtin::Magnitude),
    ("pow", Builtin::RealPower),
    ("atomic_cas", Builtin::Atomic(Atomic::Cas)),
    ("atomic_load", Builtin::Atomic(Atomic::Load)),
    ("atomic_store", Builtin::Atomic(Atomic::Store)),
    ("fence", Builtin::Atomic(Atomic::Fence)),
    ("lane_id", Builtin::Collective(Collective::LaneId)),
    ("warp_id", Builtin::Collective(Collective::WarpId)),
    ("warp_barrier", Builtin::Collective(Collective::WarpBarrier)),
    ("shuffle", Builtin::Collective(Collective::Shuffle(Route::Lane))),
    ("shuffle_xor", Builtin::Collective(Collective::Shuffle(Route::Xor))),
    ("shuffle_up", Builtin::Collective(Collective::Shuffle(Route::Up))),
    ("shuffle_down", Builtin::Collective(Collective::Shuffle(Route::Down))),
    ("ballot", Builtin::Collective(Collective::Ballot)),
    ("popcount", Builtin::Bits(Bits::Popcount)),
    ("clz", Builtin::Bits(Bits::Clz)),
    ("ctz", Builtin::Bits(Bits::Ctz)),
    ("mulhi", Builtin::Bits(Bits::MulHigh)),
    ("dot4", Builtin::Bits(Bits::Dot4)),
    ("threefry", Builtin::Bits(Bits::Threefry)),
    ("rand", Builtin::Bits(Bits::Rand)),
    ("randn", Builtin::Bits(Bits::Randn)),
    ("copy_async", Builtin::Tiled(Tiled::CopyAsync)),
    ("copy_tile", Builtin::Tiled(Tiled::CopyTile)),
    ("commit_copies", Builtin::Tiled(Tiled::Commit)),
    ("wait_copies", Builtin::Tiled(Tiled::Wait)),
    ("accumulator", Builtin::Tiled(Tiled::Make(Maker::Constant(0)))),
    ("zeros", Builtin::Tiled(Tiled::Make(Maker::Constant(0)))),
    ("ones", Builtin::Tiled(Tiled::Make(Maker::Constant(1)))),
    ("full", Builtin::Tiled(Tiled::Make(Maker::Full))),
    ("zeros_like", Builtin::Tiled(Tiled::Make(Maker::ZerosLike))),
    ("arange", Builtin::Tiled(Tiled::Make(Maker::Range))),
    ("minimum", Builtin::Min),
    ("maximum", Builtin::Max),
    ("atomic_add_tile", Builtin::Tiled(Tiled::AtomicAdd)),
    ("load_tile", Builtin::Tiled(Tiled::Load)),
    ("store_tile", Builtin::Tiled(Tiled::Store)),
    ("row_sum", Builtin::Tiled(Tiled::Reduce(Reduction::Sum))),
    ("row_min", Builtin::Tiled(Tiled::Reduce(Reduction::Min))),
    ("row_max", Builtin::Tiled(Tiled::Reduce(Reduction::Max))),
    ("row_index", Builtin::Tiled(Tiled::Index(Coordinate::Row))),
    ("col_index", Builtin::Tiled(Tiled::Index(Coordinate::Column))),
    ("mma", Builtin::Mma),
    ("intrinsic", Builtin::Intrinsic),
    ("target", Builtin::Target),
];

const MATH_FUNCTIONS: &str = "exp exp2 expm1 log log2 log10 log1p sin cos tan atan atan2 tanh erf \
    sqrt fabs copysign pow floor ceil trunc isnan isinf";

/// The rest of `math`, which a star import binds too.
const HOST_ONLY_MATH: &str = "acos acosh asin asinh atanh cbrt comb cosh degrees dist erfc \
    factorial fma fmod frexp fsum gamma gcd hypot isclose isfinite isqrt lcm ldexp lgamma modf \
    nextafter perm prod radians remainder sinh sumprod ulp";

const MATH_CONSTANTS: &[(&str, f64)] = &[
    ("pi", consts::PI),
    ("e", consts::E),
    ("tau", consts::TAU),
    ("inf", f64::INFINITY),
    ("nan", f64::NAN),
];

const PYTHON: &[(&str, Builtin)] = &[
    ("abs", Builtin::Abs),
    ("min", Builtin::Min),
    ("max", Builtin::Max),
    ("round", Builtin::Round),
    ("divmod", Builtin::Divmod),
    ("pow", Builtin::Pow),
    ("len", Builtin::Len),
    ("range", Builtin::Range),
    ("int", Builtin::Convert(DType::I32)),
    ("float", Builtin::Convert(DType::F32)),
    ("bool", Builtin::Convert(DType::Bool)),
    ("print", Builtin::Print),
];

const HOST_ONLY: &str = "all any bin bytearray bytes callable chr classmethod compile complex \
    delattr dict dir enumerate eval exec filter format frozenset getattr globals hasattr hash hex \
    id input isinstance issubclass iter list locals map next object oct open ord property repr \
    reversed set setattr slice sorted staticmethod str sum super tuple type vars zip";

/// Whether the compiler itself supplies the module.
pub(crate) fn is_built_in(module: &str) -> bool {
    matches!(module.split('.').next(), Some("oven" | "math"))
}

/// The names of a module that the compiler supplies, and what they are.
pub(crate) fn members(module: &str) -> &'static [(String, Member)] {
    use std::sync::LazyLock;
    static OF_LANGUAGE: LazyLock<Vec<(String, Member)>> = LazyLock::new(language_members);
    static OF_MATH: LazyLock<Vec<(String, Member)>> = LazyLock::new(|| {
        let functions =
            MATH_FUNCTIONS.split(' ').map(|name| (name, Member::Builtin(Builtin::HostMath(name))));
        let constants = MATH_CONSTANTS.iter().map(|&(name, value)| (name, Member::Float(value)));
        functions.chain(constants).map(|(name, member)| (name.into(), member)).collect()
    });
    static OF_FAST: LazyLock<Vec<(String, Member)>> = LazyLock::new(|| {
        let functions = Math::ALL.iter().filter(|math| math.has_fast_form());
        let functions = functions.map(|&math| (math.name(), Builtin::FastMath(math)));
        let all = functions.chain([("div", Builtin::FastDiv)]);
        all.map(|(name, builtin)| (name.into(), Member::Builtin(builtin))).collect()
    });
    match module {
        LANGUAGE => &OF_LANGUAGE,
        FAST => &OF_FAST,
        "math" => &OF_MATH,
        _ => &[],
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Member {
    Builtin(Builtin),
    Type(Type),
    ArrayType,
    Float(f64),
}

fn language_members() -> Vec<(String, Member)> {
    let functions = LANGUAGE_FUNCTIONS.iter().copied();
    let functions =
        functions.chain(Math::ALL.iter().map(|&math| (math.name(), Builtin::Math(math))));
    let mut members: Vec<_> =
        functions.map(|(name, builtin)| (name.into(), Member::Builtin(builtin))).collect();

    let mut add = |name, builtin| members.push((name, Member::Builtin(builtin)));
    for &(name, method) in &TILE_METHODS[1..] {
        add(name.to_owned(), Builtin::Tiled(Tiled::Method(method)));
    }
    for update in Update::ALL {
        add(format!("atomic_{}", update.name()), Builtin::Atomic(Atomic::Update(update)));
    }
    for scope in Scope::ALL {
        let reductions = Reduction::ALL.map(|it| (it.name(), Collective::Reduce(scope, it)));
        let others = [
            ("any", Collective::Any(scope)),
            ("all", Collective::All(scope)),
            ("scan", Collective::Scan(scope)),
        ];
        for (name, collective) in [reductions, others].concat() {
            add(format!("{}_{name}", scope.name()), Builtin::Collective(collective));
        }
    }

    use Position::*;
    for (stem, position) in
        [("tid", Thread), ("bid", Block), ("bdim", BlockSize), ("gdim", GridSize)]
    {
        members.extend(Dimension::ALL.map(|dimension| {
            let name = format!("get_{stem}_{}", dimension.name());
            (name, Member::Builtin(Builtin::Position(position, dimension)))
        }));
    }
    members.extend(DType::ALL.map(|dtype| (dtype.to_string(), Member::Type(dtype.into()))));
    members.retain(|(name, _)| name != "bool");
    members.push(("index".into(), Member::Type(DType::I64.into())));
    members.push(("array".into(), Member::ArrayType));
    members.push(("ptr".into(), Member::Type(Type::pointer(DType::F32))));
    members
}

pub(crate) fn member(module: &str, name: &str) -> Option<Object> {
    match (module, name) {
        ("oven", "autotune") => return Some(Object::Builtin(Builtin::Autotune)),
        ("oven", "language") => return Some(Object::Module(LANGUAGE.into())),
        (LANGUAGE, "fast") => return Some(Object::Module(FAST.into())),
        _ => {}
    }
    Some(match members(module).iter().find(|(known, _)| known == name)?.1 {
        Member::Builtin(builtin) => Object::Builtin(builtin),
        Member::Type(ty) => Object::Type(ty),
        Member::ArrayType => Object::ArrayType(Default::default()),
        Member::Float(value) => Constant::float(value).into(),
    })
}

/// Whether Python's own module has the name, though a kernel cannot use it.
pub(crate) fn is_host_only(module: &str, name: &str) -> bool {
    module == "math" && HOST_ONLY_MATH.split(' ').any(|known| known == name)
}

/// How a kernel spells the conversion to a type.
pub(crate) fn conversion_to(dtype: DType) -> String {
    if dtype == DType::Bool { "bool".into() } else { format!("ol.{dtype}") }
}

pub(crate) fn language(name: &str) -> Option<Object> {
    member(LANGUAGE, name)
}

/// What a name is if the file does not bind it.
pub(crate) fn python(name: &str) -> Option<Object> {
    match PYTHON.iter().find(|(known, _)| *known == name) {
        Some(&(_, builtin)) => Some(Object::Builtin(builtin)),
        None => HOST_ONLY.split(' ').any(|known| known == name).then(|| Object::foreign(name)),
    }
}

pub(crate) fn python_names<'n>() -> impl Iterator<Item = &'n str> {
    PYTHON.iter().map(|&(name, _)| name)
}

/// The names in `oven.language` that a kernel can use. Those of `fast` start with `fast.`.
pub fn language_names() -> Vec<String> {
    let fast = members(FAST).iter().map(|(name, _)| format!("fast.{name}"));
    members(LANGUAGE).iter().map(|(name, _)| name.clone()).chain(fast).collect()
}
