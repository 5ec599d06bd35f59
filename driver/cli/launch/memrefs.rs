//! Lays an array of the command line out as a memref's type says.

use oven_abi::layout::{Element, Layout};
use oven_runtime::View;

use super::npy::Array;

/// Where an array's elements lie in its buffer.
#[derive(Clone)]
pub struct Placement {
    pub view: View,
    pub element: Element,
}

/// The sizes of a memref with this many elements, or else what to write instead.
pub fn sizes_for(layout: &Layout, count: u64) -> Result<Vec<u64>, String> {
    let fixed = layout.sizes.iter().flatten().fold(1, |all, &it| (it as u64).saturating_mul(all));
    let rest = count.checked_div(fixed).unwrap_or(0);
    let sizes = layout.sizes.iter().map(|size| size.map_or(rest, |it| it as u64)).collect();
    match layout.sizes.iter().filter(|size| size.is_none()).count() {
        0 if count != fixed => Err(format!("a {layout} has {fixed} elements, not {count}")),
        1 if rest * fixed != count => {
            Err(format!("a {layout} has a multiple of {fixed} elements, not {count}"))
        }
        0 | 1 => Ok(sizes),
        _ => Err(format!("a {layout} needs a whole shape, as in zeros:3x5")),
    }
}

/// The last dimension of an array of vectors.
pub fn lanes(element: Element) -> Option<u64> {
    if let Element::Vector(_, lanes) = element { Some(lanes.into()) } else { None }
}

impl Placement {
    /// For an array of this shape. One that was in Fortran's order stays so if the type allows.
    pub fn new(layout: &Layout, shape: &[u64], is_column_major: bool) -> Result<Self, String> {
        let element = layout.element;
        let shape = lanes(element).map_or(Ok(shape), |lanes| {
            let lacks =
                || format!("it has the shape {shape:?}, but needs {lanes} lanes at its end");
            shape.strip_suffix(&[lanes]).ok_or_else(lacks)
        })?;
        let sizes: Vec<_> = shape.iter().map(|&size| size as i64).collect();
        layout.check_sizes(&sizes).map_err(|fault| format!("it {fault}"))?;
        let reversed: Vec<_> = sizes.iter().rev().copied().collect();
        let view = Some(View::row_major(&reversed).transposed())
            .filter(|view| is_column_major && layout.describe(view).is_ok())
            .unwrap_or_else(|| layout.arrange(&sizes));
        layout.describe(&view).map_err(|fault| format!("it {fault}"))?;
        Ok(Self { view, element })
    }

    fn is_plain(&self) -> bool {
        self.view == View::row_major(&self.view.sizes)
            && self.element.bytes() == self.element.value_bytes()
    }

    fn starts(&self) -> impl Iterator<Item = usize> {
        self.view.positions().map(|position| position as usize * self.element.bytes())
    }

    /// Turns the array's bytes into its buffer's, with zeros in any gaps.
    pub fn scatter(&self, array: &mut Array) -> Result<(), String> {
        if self.is_plain() {
            return Ok(());
        }
        let size = self.element.value_bytes();
        let end = self.view.span(self.element).map_or(0, |span| span.end as usize);
        let mut buffer = Vec::new();
        buffer.try_reserve_exact(end).map_err(|error| error.to_string())?;
        buffer.resize(end, 0);
        for (start, element) in self.starts().zip(array.bytes.chunks_exact(size)) {
            buffer[start..][..size].copy_from_slice(element);
        }
        let elements = std::mem::replace(&mut array.bytes, buffer);
        if self.view.may_overlap() && self.gather(array.bytes.clone()) != elements {
            return Err("elements that differ have one place under the type's strides".into());
        }
        Ok(())
    }

    /// The elements of a buffer, in row-major order.
    pub fn gather(&self, buffer: Vec<u8>) -> Vec<u8> {
        if self.is_plain() {
            return buffer;
        }
        let size = self.element.value_bytes();
        self.starts().flat_map(|start| &buffer[start..][..size]).copied().collect()
    }
}
