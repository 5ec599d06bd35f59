//! Buffers on the host, and NumPy's files of them.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::builder::{DType, Number};
use crate::{ArgumentType, Element, ElementType};
use npyz::{NpyHeader, Order, WriteOptions, WriterBuilder};

/// The elements that a summary shows at each end.
const SHOWN: usize = 4;

#[derive(Clone)]
pub struct Array {
    pub dtype: DType,
    /// Whether each element is a pair of those.
    pub is_complex: bool,
    /// The type of a file's records or complex numbers, if the last dimension here is of their units.
    pub whole: Option<npyz::DType>,
    pub shape: Vec<u64>,
    pub bytes: Vec<u8>,
}

/// NumPy's name for the type in which the elements travel, and its code without a byte order.
fn numpy_type(dtype: DType, is_complex: bool) -> (String, String) {
    let (name, code) = match dtype {
        DType::F32 | DType::F64 if is_complex => {
            return (format!("complex{}", 2 * dtype.bits()), format!("c{}", 2 * dtype.bytes()));
        }
        DType::Bool => return ("bool".into(), "b1".into()),
        DType::F16 | DType::F32 | DType::F64 => ("float", 'f'),
        _ if dtype.is_signed() => ("int", 'i'),
        _ => ("uint", 'u'),
    };
    (format!("{name}{}", dtype.bits()), format!("{code}{}", dtype.bytes()))
}

fn element(dtype: DType, is_complex: bool) -> Element {
    if is_complex { Element::Complex(dtype) } else { Element::Scalar(dtype) }
}

/// Reorders elements of `size` bytes whose first index runs fastest, so that the last does.
fn row_major(column_major: &[u8], shape: &[u64], size: usize) -> Vec<u8> {
    let lengths: Vec<_> = shape.iter().map(|&length| length as usize).filter(|&n| n > 1).collect();
    let mut bytes = vec![0; column_major.len()];
    for (number, element) in column_major.chunks_exact(size).enumerate() {
        let (_, place) = lengths.iter().fold((number, 0), |(rest, place), length| {
            (rest / length, place * length + rest % length)
        });
        bytes[place * size..][..size].copy_from_slice(element);
    }
    bytes
}

/// The file after its header, that header, and NumPy's code for the elements' type.
fn open(path: &Path) -> Result<(File, NpyHeader, String), String> {
    let mut file = File::open(path).map_err(|error| error.to_string())?;
    let header =
        NpyHeader::from_reader(&mut file).map_err(|error| format!("not a .npy file: {error}"))?;
    let found = match header.dtype() {
        npyz::DType::Plain(found) => found.to_string(),
        _ => "a structured array".into(),
    };
    Ok((file, header, found))
}

/// A type as [`ElementType`] spells it.
fn element_text(ty: &npyz::DType) -> Option<String> {
    let (mut parts, mut offset) = (Vec::new(), 0);
    let mut add = |name: &str, ty: &npyz::DType| {
        // NumPy writes padding as a field without a name.
        let is_padding =
            name.is_empty() && ty.descr().contains('V') && matches!(ty, npyz::DType::Plain(_));
        if !is_padding {
            parts.push(format!("{name}:{}@{offset}", element_text(ty)?));
        }
        offset += ty.num_bytes()?;
        Some(())
    };
    match ty {
        npyz::DType::Plain(code) => {
            let code = Some(code.to_string()).filter(|code| !code.starts_with('>'))?;
            let scalar = DType::ALL.into_iter().find(|&it| code[1..] == numpy_type(it, false).1);
            let complex =
                || code[1..].starts_with('c').then(|| Some(format!("c{}", 8 * ty.num_bytes()?)))?;
            return scalar.map(|it| it.to_string()).or_else(complex);
        }
        npyz::DType::Array(count, item) => {
            (0..*count.min(&4097)).try_for_each(|_| add("", item))?
        }
        npyz::DType::Record(fields) => fields.iter().try_for_each(|it| add(&it.name, &it.dtype))?,
    }
    Some(format!("{{{}}}", parts.join(",")))
}

fn compound_element(header: &NpyHeader) -> Option<(ElementType, u32)> {
    let (ty, text) = (header.dtype(), element_text(&header.dtype())?);
    ElementType::parse_sized(&if text.starts_with('{') {
        format!("{text}/{}", ty.num_bytes()?)
    } else {
        text
    })
}

/// The type of a file's array, if it has records or complex numbers.
pub fn describe_records(path: &Path) -> Option<ArgumentType> {
    let (_, header, _) = open(Some(path).filter(|path| path.is_file())?).ok()?;
    let (element, size) = compound_element(&header)?;
    Some(element.array(size, header.shape().len(), 0))
}

/// The element type and the rank of a file's array, and whether it is in Fortran's order.
pub fn describe(path: &Path) -> Result<(DType, usize, bool), String> {
    // A pipe can be read only once.
    if path.exists() && !path.is_file() {
        return Err("it is no regular file, so give its type with --type".into());
    }
    let (_, header, found) = open(path)?;
    let dtype = DType::ALL.into_iter().find(|&dtype| found[1..] == numpy_type(dtype, false).1);
    let dtype = dtype.ok_or(format!("the file holds {found}"))?;
    Ok((dtype, header.shape().len(), header.order() == Order::Fortran))
}

impl Array {
    /// Also says whether the file is in Fortran's order. The array never is.
    /// `units` is the fixed length of the parameter's last dimension, which a record may fill.
    pub fn read(
        path: &Path,
        dtype: DType,
        is_complex: bool,
        units: Option<u64>,
    ) -> Result<(Self, bool), String> {
        let (mut file, header, found) = open(path)?;
        let (name, code) = numpy_type(dtype, is_complex);
        let fills = |&units: &u64| {
            compound_element(&header)
                .is_some_and(|it| u64::from(it.1) == units * dtype.bytes() as u64)
        };
        let units = units.filter(|_| !is_complex).filter(fills);
        if found[1..] != code && units.is_none() {
            let both = |dtype| [false, true].map(|is_complex| numpy_type(dtype, is_complex));
            let known = DType::ALL.into_iter().flat_map(both).find(|(_, code)| found[1..] == *code);
            let dtype = element(dtype, is_complex);
            let found = known.map_or(found, |(name, _)| name);
            return Err(format!("the file holds {found}, but a buffer of {dtype} needs {name}"));
        }
        let size = element(dtype, is_complex).bytes() * units.unwrap_or(1) as usize;
        let (mut shape, whole) = (header.shape().to_vec(), units.map(|_| header.dtype()));
        let wanted = shape.iter().fold(size as u64, |size, &length| size.saturating_mul(length));
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(|error| error.to_string())?;
        if bytes.len() as u64 != wanted {
            return Err(format!(
                "the file's header promises {wanted} bytes, but {} follow",
                bytes.len()
            ));
        }
        if found.starts_with('>') {
            bytes.chunks_exact_mut(dtype.bytes()).for_each(<[u8]>::reverse);
        }
        let is_column_major = header.order() == Order::Fortran;
        if is_column_major {
            bytes = row_major(&bytes, &shape, size);
        }
        shape.extend(units);
        Ok((Self { dtype, is_complex, whole, shape, bytes }, is_column_major && units.is_none()))
    }

    pub fn to_file(&self) -> io::Result<Vec<u8>> {
        let order = if self.dtype.bytes() == 1 { '|' } else { '<' };
        let code = format!("{order}{}", numpy_type(self.dtype, self.is_complex).1)
            .parse()
            .map_err(io::Error::other)?;
        let shape = &self.shape[..self.shape.len() - usize::from(self.whole.is_some())];
        let ty = self.whole.clone().unwrap_or(npyz::DType::Plain(code));
        let options = WriteOptions::new_header_only().dtype(ty).shape(shape);
        let mut file = options.writer(Vec::new()).write_header_only()?;
        file.extend_from_slice(&self.bytes);
        Ok(file)
    }
}

/// Its type and shape, and the elements at its two ends.
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = |bytes: &[u8]| {
            let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            match Number::from_bits(bits, self.dtype) {
                // An `f32` prints with only the digits that tell it from its neighbours.
                Number::Float(value) if self.dtype != DType::F64 => format!("{:?}", value as f32),
                number => number.to_string(),
            }
        };
        let show = |bytes: &[u8]| match bytes.split_at(self.dtype.bytes()) {
            (real, []) => scalar(real),
            (real, imaginary) => {
                format!("{}+{}j", scalar(real), scalar(imaginary)).replace("+-", "-")
            }
        };
        let element = element(self.dtype, self.is_complex);
        let mut elements = self.bytes.chunks_exact(element.bytes());
        let mut shown: Vec<_> = elements.by_ref().take(SHOWN).map(show).collect();
        let skipped = elements.len().saturating_sub(SHOWN);
        shown.extend((skipped > 0).then(|| "...".into()));
        shown.extend(elements.skip(skipped).map(show));
        write!(f, "{element}{:?} = [{}]", self.shape, shown.join(", "))
    }
}
