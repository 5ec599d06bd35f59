//! The functions of MLIR's `libmlir_runner_utils` and `libmlir_c_runner_utils` that programs use.

use std::ffi::CStr;
use std::io;
use std::time::SystemTime;

use oven_abi::layout::Element;
use oven_abi::{DType, View};
use oven_dialect::builder::Number;

use super::imports::Signature;
use super::printing::{self, Memref};

/// The element types, by the endings of the functions' names.
const ELEMENTS: [(&str, Element); 11] = [
    ("I8", Element::Scalar(DType::I8)),
    ("I16", Element::Scalar(DType::I16)),
    ("I32", Element::Scalar(DType::I32)),
    ("I64", Element::Scalar(DType::I64)),
    ("Ind", Element::Scalar(DType::U64)),
    ("F16", Element::Scalar(DType::F16)),
    ("BF16", Element::Scalar(DType::BF16)),
    ("F32", Element::Scalar(DType::F32)),
    ("F64", Element::Scalar(DType::F64)),
    ("C32", Element::Complex(DType::F32)),
    ("C64", Element::Complex(DType::F64)),
];

const POINTER: &str = "!llvm.ptr";

#[derive(Clone, Copy)]
pub(super) enum Function {
    PrintMemref { element: Element, passing: Passing, has_data: bool },
    PrintNumber(DType),
    PrintText(&'static str),
    PrintString,
    PrintFlops,
    Seconds,
    Nanoseconds,
    Copy,
    ToBF16 { is_double: bool },
}

/// How a memref reaches a function.
#[derive(Clone, Copy)]
pub(super) struct Passing {
    /// An unranked one is its rank and the address of a ranked one's fields.
    rank: Option<usize>,
    /// Whether the argument is the address of the fields, as under `llvm.emit_c_interface`.
    is_indirect: bool,
}

pub(super) fn find(name: &str) -> Option<(Function, Signature)> {
    let bare = name.strip_prefix("_mlir_ciface_").unwrap_or(name);
    if let Some(ending) = bare.strip_prefix("printMemref") {
        return memref_printer(ending, bare != name);
    }
    let number = |dtype, ty| (Function::PrintNumber(dtype), Signature::new(&[ty], "void"));
    let text = |text| (Function::PrintText(text), Signature::new(&[], "void"));
    Some(match bare {
        "printI32" => number(DType::I32, "i32"),
        "printI64" => number(DType::I64, "i64"),
        "printU32" => number(DType::U32, "i32"),
        "printU64" => number(DType::U64, "i64"),
        "printF16" => number(DType::F16, "i16"),
        "printBF16" => number(DType::BF16, "i16"),
        "printF32" => number(DType::F32, "f32"),
        "printF64" => number(DType::F64, "f64"),
        "printOpen" => text("( "),
        "printClose" => text(" )"),
        "printComma" => text(", "),
        "printNewline" => text("\n"),
        "printString" => (Function::PrintString, Signature::new(&[POINTER], "void")),
        "printFlops" => (Function::PrintFlops, Signature::new(&["f64"], "void")),
        "rtclock" => (Function::Seconds, Signature::new(&[], "f64")),
        "nanoTime" => (Function::Nanoseconds, Signature::new(&[], "i64")),
        "memrefCopy" => (Function::Copy, Signature::new(&["i64", POINTER, POINTER], "void")),
        _ => return None,
    })
}

/// The ending is such as `F32`, `ShapeF32` or `2dF32`.
fn memref_printer(ending: &str, is_indirect: bool) -> Option<(Function, Signature)> {
    let typed = ending.strip_prefix("Shape").unwrap_or(ending);
    let ranked =
        typed.split_once('d').and_then(|(rank, rest)| Some((rank.parse::<u8>().ok()?, rest)));
    let (rank, suffix) = ranked.map_or((None, typed), |(rank, rest)| (Some(rank.into()), rest));
    let &(_, element) = ELEMENTS.iter().find(|(name, _)| *name == suffix)?;
    let parameters = match rank {
        _ if is_indirect => vec![POINTER],
        Some(rank) => [vec![POINTER; 2], vec!["i64"; 1 + 2 * rank]].concat(),
        None => vec!["i64", POINTER],
    };
    let (passing, has_data) = (Passing { rank, is_indirect }, typed == ending);
    Some((
        Function::PrintMemref { element, passing, has_data },
        Signature::new(&parameters, "void"),
    ))
}

/// The aligned pointer and the view in the fields of a ranked memref.
///
/// # Safety
/// `fields` must point at those of a memref of this rank.
pub(super) unsafe fn read_fields(fields: *const u64, rank: usize) -> (u64, View) {
    // SAFETY: the caller makes that promise.
    let fields = unsafe { std::slice::from_raw_parts(fields.cast::<i64>(), 3 + 2 * rank) };
    (fields[1] as u64, View::new(fields[2], &fields[3..][..rank], &fields[3 + rank..]))
}

impl Passing {
    /// # Safety
    /// The words must start with a memref that is passed in this way.
    unsafe fn read(self, words: *const u64) -> (u64, View) {
        // SAFETY: the caller makes that promise.
        unsafe {
            let fields = if self.is_indirect { *words as *const u64 } else { words };
            match self.rank {
                Some(rank) => read_fields(fields, rank),
                None => read_fields(*fields.add(1) as *const u64, *fields as usize),
            }
        }
    }
}

impl Function {
    /// Gives the bits of the result, if there is one.
    ///
    /// # Safety
    /// The words must be valid arguments of the function, and at least one.
    pub(super) unsafe fn call(self, words: *const u64) -> io::Result<u64> {
        let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        // SAFETY: the caller vouches for the words, and for the memory that they point at.
        unsafe {
            match self {
                Self::PrintMemref { element, passing, has_data } => {
                    let ((base, view), is_ranked) = (passing.read(words), passing.rank.is_some());
                    let memref = Memref { base, view, element };
                    printing::write(&memref.text(is_ranked, has_data))?;
                }
                Self::PrintNumber(dtype) => {
                    printing::write(printing::number(*words, dtype).as_bytes())?;
                }
                Self::PrintText(text) => printing::write(text.as_bytes())?,
                Self::PrintString => printing::write(CStr::from_ptr(*words as _).to_bytes())?,
                Self::PrintFlops => {
                    crate::cli::tell(&format!("{:.6} GFLOPS\n", f64::from_bits(*words) / 1e9));
                }
                Self::Seconds => return Ok(now().as_secs_f64().to_bits()),
                Self::Nanoseconds => return Ok(now().as_nanos() as u64),
                Self::Copy => copy(words),
                Self::ToBF16 { is_double } => {
                    let from = if is_double { DType::F64 } else { DType::F32 };
                    return Ok(Number::from_bits(*words, from).to_bits(DType::BF16));
                }
            }
        }
        Ok(0)
    }
}

/// # Safety
/// The words must be the bytes of an element, and the addresses of two unranked memrefs of one shape.
unsafe fn copy(words: *const u64) {
    let passing = Passing { rank: None, is_indirect: true };
    // SAFETY: the caller makes that promise.
    unsafe {
        let (bytes, [(from, source), (to, target)]) =
            (*words as i64, [1, 2].map(|at| passing.read(words.add(at))));
        let address =
            |base: u64, position: i64| base.wrapping_add_signed(position * bytes) as *mut u8;
        for (read, written) in source.positions().zip(target.positions()) {
            address(to, written).copy_from(address(from, read), bytes as usize);
        }
    }
}
