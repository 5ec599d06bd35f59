//! All that a custom call does, as bytes. They stay in JAX's caches and exports, so they refer to
//! nothing in the process. A number takes 8 bytes, and a list or a string follows its length.

use oven_abi::DType;
use oven_runtime::{Argument, Launch, View};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use smallvec::SmallVec;

const FORMAT_VERSION: u64 = 1;

/// A launch for each index into `batch`, by the quickest of some candidates.
pub(super) struct Program<'a> {
    /// What the code needs of [`oven_runtime::cpu_level`].
    pub(super) cpu_level: u64,
    pub(super) batch: Numbers,
    pub(super) operands: Vec<Operand>,
    /// It is the same for programs that share a winner.
    pub(super) tuning_key: &'a [u8],
    pub(super) stores_winner: bool,
    /// Each is a [`Variant`] and the same without its prints. That is empty if it has none.
    pub(super) candidates: Vec<[&'a [u8]; 2]>,
}

pub(super) type Numbers = SmallVec<[u64; 4]>;

/// `oven.jax._lowering.Operand`
#[derive(FromPyObject)]
pub(crate) struct Operand {
    pub(super) elements: u64,
    pub(super) bytes: u64,
    /// The bytes between two launches' parts of it, along each dimension of the batch.
    pub(super) strides: Vec<u64>,
    /// The position of the result that it is, if it is written.
    pub(super) result: Option<u64>,
}

/// Compiled code, and how to launch it.
pub(super) struct Variant<'a> {
    pub(super) code: &'a [u8],
    /// A hash of the code.
    pub(super) digest: &'a [u8],
    pub(super) symbol: &'a str,
    pub(super) launch: Launch,
    /// How many launches along the batch's last dimension one grid may hold, along z.
    pub(super) stacked: u64,
    pub(super) arguments: Vec<Source>,
}

/// Where an argument comes from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Number {
        bits: u64,
        bytes: u64,
    },
    /// One launch's part of an operand, whose address must be a multiple of `alignment`.
    Memory {
        operand: usize,
        bytes: u64,
        alignment: u64,
        view: Option<View>,
    },
}

impl Source {
    /// `address` gives that of an operand's part.
    pub(super) fn argument(&self, address: impl Fn(usize) -> u64) -> Argument<'_> {
        match self {
            &Self::Number { bits, bytes } => {
                let dtype = DType::integer(8 * bytes as u32, false);
                Argument::from_bits(bits, dtype.unwrap_or(DType::U64))
            }
            Self::Memory { operand, bytes, view, .. } => {
                let memory = Argument::memory(address(*operand), *bytes as usize);
                view.as_ref().map_or(memory, |view| Argument::memref(memory, view))
            }
        }
    }
}

/// The bytes of a [`Program`].
#[pyfunction]
pub(crate) fn xla_program(
    cpu_level: u64,
    batch: Vec<u64>,
    operands: Vec<Operand>,
    tuning_key: &[u8],
    stores_winner: bool,
    candidates: Vec<[PyBackedBytes; 2]>,
) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.words([FORMAT_VERSION, cpu_level]).list(&batch).words([operands.len() as u64]);
    for Operand { elements, bytes, strides, result } in operands {
        writer.words([elements, bytes, result.map_or(0, |it| it + 1)]).list(&strides);
    }
    writer.bytes(tuning_key).words([stores_winner.into(), candidates.len() as u64]);
    for [variant, silent] in candidates {
        writer.bytes(&variant).bytes(&silent);
    }
    writer.0
}

impl<'a> Program<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Option<Self> {
        let reader = &mut Reader(bytes);
        let [FORMAT_VERSION, cpu_level] = reader.words()? else { return None };
        let operand = |reader: &mut Reader<'a>| {
            let ([elements, bytes, result], strides) =
                (reader.words()?, reader.list(Reader::word)?);
            Some(Operand { elements, bytes, strides, result: result.checked_sub(1) })
        };
        Some(Self {
            cpu_level,
            batch: reader.list(Reader::word)?,
            operands: reader.list(operand)?,
            tuning_key: reader.bytes()?,
            stores_winner: reader.word()? != 0,
            candidates: reader.list(|reader| Some([reader.bytes()?, reader.bytes()?]))?,
        })
    }
}

const NUMBER: u64 = 0;
const POINTER: u64 = 1;
const MEMREF: u64 = 2;

impl<'a> Variant<'a> {
    pub(super) fn write(&self) -> Vec<u8> {
        let (mut writer, Launch { grid, block, shared_bytes, .. }) =
            (Writer::default(), self.launch.clone());
        writer.bytes(self.code).bytes(self.digest).bytes(self.symbol.as_bytes());
        writer.words(grid.map(u64::from)).words(block.map(u64::from));
        writer.words([shared_bytes.into(), self.stacked, self.arguments.len() as u64]);
        for source in &self.arguments {
            match *source {
                Source::Number { bits, bytes } => writer.words([NUMBER, bytes, bits]),
                Source::Memory { operand, bytes, alignment, view: None } => {
                    writer.words([POINTER, bytes, operand as u64, alignment])
                }
                Source::Memory { operand, bytes, alignment, view: Some(ref view) } => {
                    let sizes = Vec::from_iter(view.sizes.iter().map(|&it| it as u64));
                    writer.words([MEMREF, bytes, operand as u64, alignment]).list(&sizes)
                }
            };
        }
        writer.0
    }

    pub(super) fn read(bytes: &'a [u8]) -> Option<Self> {
        let reader = &mut Reader(bytes);
        let (code, digest, symbol) = (reader.bytes()?, reader.bytes()?, reader.bytes()?);
        let mut triple = || Some(reader.words()?.map(|length| length as u32));
        let launch = Launch::new(triple()?, triple()?).with_shared_bytes(reader.word()? as u32);
        let source = |reader: &mut Reader<'a>| {
            let [kind, bytes, first] = reader.words()?;
            if kind == NUMBER {
                return Some(Source::Number { bits: first, bytes });
            }
            let (alignment, mut view) = (reader.word()?, None);
            if kind == MEMREF {
                let sizes: SmallVec<[_; 4]> = reader.list(|it| Some(it.word()? as i64))?;
                view = Some(View::row_major(&sizes));
            }
            Some(Source::Memory { operand: first as usize, bytes, alignment, view })
        };
        let (stacked, arguments) = (reader.word()?, reader.list(source)?);
        Some(Self {
            code,
            digest,
            symbol: str::from_utf8(symbol).ok()?,
            launch,
            stacked,
            arguments,
        })
    }
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn words(&mut self, words: impl IntoIterator<Item = u64>) -> &mut Self {
        self.0.extend(words.into_iter().flat_map(u64::to_le_bytes));
        self
    }

    fn list(&mut self, words: &[u64]) -> &mut Self {
        self.words([words.len() as u64]).words(words.iter().copied())
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.words([bytes.len() as u64]).0.extend_from_slice(bytes);
        self
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn words<const N: usize>(&mut self) -> Option<[u64; N]> {
        let (words, _) = self.0.split_off(..8 * N)?.as_chunks();
        Some(std::array::from_fn(|at| u64::from_le_bytes(words[at])))
    }

    fn word(&mut self) -> Option<u64> {
        self.words().map(|[word]| word)
    }

    fn list<T, C: FromIterator<T>>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<C> {
        (0..self.word()?).map(|_| item(self)).collect()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.word()? as usize;
        self.0.split_off(..length)
    }
}
