//! The names of `oven.language`, of `math`, and of Python's built-ins.

use std::f64::consts;

use oven_dialect::builder::{
    Coordinate, DType, Dimension, Math, Reduction, Route, Scope, Type, Update,
};
use ruff_python_ast::{CmpOp, Operator, UnaryOp};

use crate::constant::Constant;
use crate::object::Object;
use crate::record::Binding;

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

/// Each but the first two is a function of `ol` too.
const TILE_METHODS: &[(&str, Method)] = &[
    ("astype", Method::AsType),
    ("to", Method::AsType),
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

/// What takes iterables.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Iteration {
    Tuple,
    List,
    Dict,
    Enumerate,
    Zip,
    Product,
    Reversed,
    Sorted,
    Map,
    Filter,
    Sum,
    Prod,
    Any,
    All,
    Reduce,
}

/// What defines, makes or inspects records.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum OnRecords {
    /// `typing.NamedTuple`.
    NamedTuple,
    /// `collections.namedtuple`.
    PlainNamedTuple,
    Dataclass,
    Field,
    Decorator(Binding),
    Replace,
    Make,
    AsTuple,
    TypeOf,
    IsInstance,
    NotImplemented,
}

/// A function of `operator`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Binary(Operator),
    Compare(CmpOp),
    Unary(UnaryOp),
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
    Frexp,
    Ldexp,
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
    Iteration(Iteration),
    Operation(Operation),
    /// `complex`, or the type whose parts have this one.
    Complex(Option<DType>),
    /// A function of `cmath`, by name.
    Cmath(&'static str),
    OnRecords(OnRecords),
}

const LANGUAGE_FUNCTIONS: &[(&str, Builtin)] = &[
    ("kernel", Builtin::Kernel),
    ("device", Builtin::Device),
    ("constexpr", Builtin::Constexpr),
    ("vec", Builtin::VectorType),
    ("c64", Builtin::Complex(Some(DType::F32))),
    ("c128", Builtin::Complex(Some(DType::F64))),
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
    ("frexp", Builtin::Frexp),
    ("ldexp", Builtin::Ldexp),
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
    sqrt fabs copysign pow floor ceil trunc isnan isinf isfinite asin acos sinh cosh asinh acosh \
    atanh cbrt erfc lgamma hypot fmod ldexp frexp degrees radians";

/// The rest of `math`, which a star import binds too.
const HOST_ONLY_MATH: &str = "comb dist factorial fma fsum gamma gcd isclose isqrt lcm modf \
    nextafter perm prod remainder sumprod ulp";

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
    ("complex", Builtin::Complex(None)),
    ("isinstance", Builtin::OnRecords(OnRecords::IsInstance)),
    ("type", Builtin::OnRecords(OnRecords::TypeOf)),
    ("property", Builtin::OnRecords(OnRecords::Decorator(Binding::Property))),
    ("staticmethod", Builtin::OnRecords(OnRecords::Decorator(Binding::Static))),
    ("classmethod", Builtin::OnRecords(OnRecords::Decorator(Binding::Class))),
    ("NotImplemented", Builtin::OnRecords(OnRecords::NotImplemented)),
    ("tuple", Builtin::Iteration(Iteration::Tuple)),
    ("list", Builtin::Iteration(Iteration::List)),
    ("dict", Builtin::Iteration(Iteration::Dict)),
    ("enumerate", Builtin::Iteration(Iteration::Enumerate)),
    ("zip", Builtin::Iteration(Iteration::Zip)),
    ("reversed", Builtin::Iteration(Iteration::Reversed)),
    ("sorted", Builtin::Iteration(Iteration::Sorted)),
    ("map", Builtin::Iteration(Iteration::Map)),
    ("filter", Builtin::Iteration(Iteration::Filter)),
    ("sum", Builtin::Iteration(Iteration::Sum)),
    ("any", Builtin::Iteration(Iteration::Any)),
    ("all", Builtin::Iteration(Iteration::All)),
];

const RECORD_FUNCTIONS: &[(&str, &str, OnRecords)] = &[
    ("typing", "NamedTuple", OnRecords::NamedTuple),
    ("collections", "namedtuple", OnRecords::PlainNamedTuple),
    ("dataclasses", "dataclass", OnRecords::Dataclass),
    ("dataclasses", "field", OnRecords::Field),
    ("dataclasses", "replace", OnRecords::Replace),
    ("dataclasses", "astuple", OnRecords::AsTuple),
];

const CMATH_FUNCTIONS: &str =
    "exp log log10 sqrt sin cos tan sinh cosh tanh phase polar rect isnan isinf isfinite";

const OPERATIONS: &[(&str, Operation)] = &[
    ("add", Operation::Binary(Operator::Add)),
    ("sub", Operation::Binary(Operator::Sub)),
    ("mul", Operation::Binary(Operator::Mult)),
    ("matmul", Operation::Binary(Operator::MatMult)),
    ("truediv", Operation::Binary(Operator::Div)),
    ("floordiv", Operation::Binary(Operator::FloorDiv)),
    ("mod", Operation::Binary(Operator::Mod)),
    ("pow", Operation::Binary(Operator::Pow)),
    ("lshift", Operation::Binary(Operator::LShift)),
    ("rshift", Operation::Binary(Operator::RShift)),
    ("and_", Operation::Binary(Operator::BitAnd)),
    ("or_", Operation::Binary(Operator::BitOr)),
    ("xor", Operation::Binary(Operator::BitXor)),
    ("eq", Operation::Compare(CmpOp::Eq)),
    ("ne", Operation::Compare(CmpOp::NotEq)),
    ("lt", Operation::Compare(CmpOp::Lt)),
    ("le", Operation::Compare(CmpOp::LtE)),
    ("gt", Operation::Compare(CmpOp::Gt)),
    ("ge", Operation::Compare(CmpOp::GtE)),
    ("neg", Operation::Unary(UnaryOp::USub)),
    ("pos", Operation::Unary(UnaryOp::UAdd)),
    ("invert", Operation::Unary(UnaryOp::Invert)),
    ("not_", Operation::Unary(UnaryOp::Not)),
];

const HOST_ONLY: &str = "bin bytearray bytes callable chr compile delattr dir eval exec \
    format frozenset getattr globals hasattr hash hex id input issubclass iter locals next \
    object oct open ord repr set setattr slice str super vars";

/// Whether the compiler itself supplies the module.
pub(crate) fn is_built_in(module: &str) -> bool {
    matches!(module.split('.').next(), Some("oven" | "math" | "cmath"))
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
    static OF_CMATH: LazyLock<Vec<(String, Member)>> = LazyLock::new(|| {
        let functions =
            CMATH_FUNCTIONS.split(' ').map(|name| (name, Member::Builtin(Builtin::Cmath(name))));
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
        "cmath" => &OF_CMATH,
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
    for &(name, method) in &TILE_METHODS[2..] {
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
        ("math", "prod") => return Some(Object::Builtin(Builtin::Iteration(Iteration::Prod))),
        ("functools", "reduce") => {
            return Some(Object::Builtin(Builtin::Iteration(Iteration::Reduce)));
        }
        ("itertools", "product") => {
            return Some(Object::Builtin(Builtin::Iteration(Iteration::Product)));
        }
        ("cmath", "infj") => return Some(Object::complex_constant(0.0, f64::INFINITY)),
        ("cmath", "nanj") => return Some(Object::complex_constant(0.0, f64::NAN)),
        _ if let Some(known) =
            RECORD_FUNCTIONS.iter().find(|it| (it.0, it.1) == (module, name)) =>
        {
            return Some(Object::Builtin(Builtin::OnRecords(known.2)));
        }
        ("operator", "abs") => return python(name),
        ("operator", _) => {
            let known = OPERATIONS.iter().find(|(known, _)| *known == name)?;
            return Some(Object::Builtin(Builtin::Operation(known.1)));
        }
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
