//! Products of a warp's own matrices by `mma.sync`.

use oven_bridge::ir::FloatFormat::{self, F16, F32, F64};
use oven_bridge::ir::{Builder, Value};
use oven_stock::{Stock, llvm};

use crate::tiles::fragment::Fragment;
use crate::tiles::words::pack;

/// An instruction, which gives 8 columns of sums.
struct Form {
    capability: u32,
    /// Of its operands, unless they are bytes.
    format: Option<FloatFormat>,
    rows: usize,
    depth: usize,
}

/// The best comes first.
const FORMS: [Form; 6] = [
    Form { capability: 80, format: Some(F16), rows: 16, depth: 16 },
    Form { capability: 75, format: Some(F16), rows: 16, depth: 8 },
    Form { capability: 80, format: Some(F32), rows: 16, depth: 8 },
    Form { capability: 80, format: Some(F64), rows: 8, depth: 4 },
    Form { capability: 80, format: None, rows: 16, depth: 16 },
    Form { capability: 75, format: None, rows: 8, depth: 16 },
];

/// The terms may come in any order that both operands share, so every type takes a lane's own.
pub(super) fn multiply<'a>(
    b: Builder<'a>,
    capability: u32,
    [left, right, addend]: [&Fragment<'a>; 3],
) -> Option<Vec<Value<'a>>> {
    let (element, sum) = (left.element(), addend.element());
    let format = element.float_format();
    let form = FORMS.iter().find(|form| form.capability <= capability && form.format == format)?;
    let has_types =
        right.element() == element && (format == Some(F64)) == (sum.float_format() == Some(F64));
    if !has_types || left.layout.padding()[1] || addend.layout.run() != 2 {
        return None;
    }
    let sign = |operand: &Fragment<'a>| if operand.is_unsigned { "u8" } else { "s8" };
    let types = match format {
        Some(F16) => "f32.f32".into(),
        Some(F32) => "tf32".into(),
        Some(_) => "f64".into(),
        None if left.is_unsigned == right.is_unsigned => sign(left).into(),
        None => format!("{}.{}", sign(left), sign(right)),
    };
    let name = format!("llvm.nvvm.mma.m{}n8k{}.row.col.{types}", form.rows, form.depth);
    let (lines, terms) = (form.rows / 8, form.depth / 4);
    let results = format!("!llvm.struct<({})>", vec![sum.to_string(); 2 * lines].join(", "));
    let results = b.context().parse_type(&results);

    // For each line, and each instruction along it. Zeros fill what the matrix does not have.
    let registers_of = |operand: &Fragment<'a>, lines: usize| -> Vec<Vec<Vec<Value<'a>>>> {
        let of_line = |nth| {
            let mut line =
                Vec::from(if nth < operand.layout.own_lines() { operand.line(nth) } else { &[] });
            line.resize_with(operand.layout.own_length().next_multiple_of(terms), || {
                b.zero(element)
            });
            line.chunks(terms).map(|elements| registers(b, elements)).collect()
        };
        (0..operand.layout.own_lines().next_multiple_of(lines)).map(of_line).collect()
    };
    let (left, right) = (registers_of(left, lines), registers_of(right, 1));
    let (mut sums, columns) = (addend.elements.clone(), addend.layout.own_length());
    sums.resize_with(left.len() * columns, || b.zero(sum));
    for (rows, sums) in left.chunks(lines).zip(sums.chunks_mut(lines * columns)) {
        for (across, column) in right.iter().enumerate() {
            let places =
                Vec::from_iter((0..2 * lines).map(|at| at / 2 * columns + 2 * across + at % 2));
            for (step, right) in column.iter().enumerate() {
                let left =
                    (0..right.len()).flat_map(|at| rows.iter().map(move |row| row[step][at]));
                let operands = left.chain(right.clone()).chain(places.iter().map(|&at| sums[at]));
                let all = b.intrinsic_value(&name, &Vec::from_iter(operands), results);
                for (field, &at) in (0..).zip(&places) {
                    sums[at] = llvm::ExtractValue::build(b, all, &[field], sum).result();
                }
            }
        }
    }
    sums.truncate(addend.elements.len());
    Some(sums)
}

fn registers<'a>(b: Builder<'a>, elements: &[Value<'a>]) -> Vec<Value<'a>> {
    let rounded =
        |&x| b.intrinsic_value("llvm.nvvm.f2tf32.rna", &[x], b.context().integer_type(32));
    match elements[0].ty().float_format() {
        Some(F16) => elements.chunks(2).map(|pair| b.vector_of(pair)).collect(),
        Some(F32) => elements.iter().map(rounded).collect(),
        Some(_) => elements.to_vec(),
        None => pack(b, elements),
    }
}
