//! A library's [`table`] and typed launchers, as LLVM's text. Text from the source enters only as
//! escaped bytes.

use std::fmt::Write;
use std::mem::offset_of;

use oven_abi::table::{self, Text};

use super::{Code, Entry, Library, Parameter};
use crate::Chip;
use crate::Target;

/// The type of a field of the table.
trait Field {
    const LLVM_TYPE: &str = "ptr";
}

impl<T> Field for *const T {}
impl Field for Text {}
impl Field for u32 {
    const LLVM_TYPE: &str = "i32";
}
impl Field for u64 {
    const LLVM_TYPE: &str = "i64";
}
impl Field for [u32; 3] {
    const LLVM_TYPE: &str = "[3 x i32]";
}

fn type_of<S, T: Field>(_: fn(&S) -> &T) -> &'static str {
    T::LLVM_TYPE
}

/// Adds a structure of the table to a module. Its declaration gives `size`, and the order and the types
/// of the other fields, none of which may be left out.
macro_rules! structure {
    ($module:ident.$name:ident: $($field:ident = $value:expr,)*) => {{
        use table::$name as Declared;
        let _ = |Declared { size: _, $($field: _),* }| ();
        let fields = vec![
            (offset_of!(Declared, size), "i32", size_of::<Declared>().to_string()),
            $((offset_of!(Declared, $field), type_of(|it: &Declared| &it.$field), $value.to_string())),*
        ];
        $module.structure(fields)
    }};
}

#[derive(Default)]
struct Module {
    text: String,
    globals: usize,
}

pub(super) fn module(library: &Library) -> String {
    let mut module = Module::default();
    let kernels: Vec<_> = library.entries.iter().map(|entry| module.kernel(entry)).collect();
    let table = structure! { module.Table:
        version = table::VERSION,
        name = module.bytes(library.name.to_string()),
        compiler = module.bytes(concat!("oven ", env!("CARGO_PKG_VERSION"))),
        kernels = module.list(&kernels),
        kernel_count = kernels.len(),
    };
    let symbol = library.name.table();
    module.text
        + &format!("define ptr @{symbol}() nounwind {{\n  ret ptr {table}\n}}\n")
        + "declare i32 @oven_launch(ptr, ptr, ptr, i64) nounwind\n"
}

impl Module {
    /// Each is aligned to 8 bytes, since a loader may read the headers of an image in place.
    fn global(&mut self, value: &str) -> String {
        let name = format!("@.{}", self.globals);
        self.globals += 1;
        _ = writeln!(self.text, "{name} = private constant {value}, align 8");
        name
    }

    /// A zero byte follows them.
    fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> String {
        let bytes = bytes.as_ref();
        let mut value = format!("[{} x i8] c\"", bytes.len() + 1);
        for byte in bytes.iter().chain(&[0]) {
            _ = write!(value, "\\{byte:02X}");
        }
        self.global(&(value + "\""))
    }

    /// Lists hold pointers, so that a reader need not know how large the items have grown.
    fn list(&mut self, items: &[String]) -> String {
        let pointers: String = items.iter().map(|item| format!("ptr {item}, ")).collect();
        self.global(&format!("[{} x ptr] [{pointers}ptr null]", items.len() + 1))
    }

    /// LLVM pads the fields as C does.
    fn structure(&mut self, mut fields: Vec<(usize, &str, String)>) -> String {
        fields.sort_by_key(|&(offset, ..)| offset);
        let (types, values): (Vec<_>, Vec<_>) =
            fields.iter().map(|(_, ty, value)| (*ty, format!("{ty} {value}"))).unzip();
        self.global(&format!("{{ {} }} {{ {} }}", types.join(", "), values.join(", ")))
    }

    fn parameter(&mut self, parameter: &Parameter) -> String {
        structure! { self.Parameter:
            r#type = parameter.ty.dtype() as u32,
            flags = u32::from(parameter.is_pointer()) * table::PARAMETER_POINTER
                + u32::from(parameter.is_written) * table::PARAMETER_WRITTEN
                + u32::from(parameter.layout.is_some()) * table::PARAMETER_MEMREF
                + u32::from(parameter.is_shape) * table::PARAMETER_SHAPE,
            bytes = parameter.bytes(),
            name = self.bytes(&parameter.name),
            type_name = self.bytes(parameter.type_name()),
        }
    }

    fn code(&mut self, Code { target, kernel, image }: &Code) -> String {
        let device_kind = match target {
            Target::Cpu(_) => table::CPU,
            Target::Gpu(Chip::Nvidia(_)) => table::CUDA,
            Target::Gpu(Chip::Amd(_)) => table::HIP,
        };
        structure! { self.Code:
            device_kind = device_kind,
            target = self.bytes(target.to_string()),
            symbol = self.bytes(&kernel.symbol),
            image = self.bytes(image),
            image_bytes = image.len(),
            static_shared_bytes = kernel.static_shared_bytes,
            extra_shared_bytes = kernel.extra_shared_bytes,
        }
    }

    fn kernel(&mut self, entry: &Entry) -> String {
        let parameters: Vec<_> = entry.parameters.iter().map(|it| self.parameter(it)).collect();
        let codes: Vec<_> = entry.codes.iter().map(|code| self.code(code)).collect();
        let [x, y, z] = entry.block.unwrap_or_default();
        let kernel = structure! { self.Kernel:
            version = table::VERSION,
            name = self.bytes(&entry.request.name),
            source_name = self.bytes(&entry.request.kernel),
            launcher = self.bytes(&entry.launcher),
            flags = u32::from(entry.uses_launch_shared()) * table::KERNEL_LAUNCH_SHARED
                + u32::from(entry.request.rank.is_some()) * table::KERNEL_OVER,
            block = format!("[i32 {x}, i32 {y}, i32 {z}]"),
            parameter_count = parameters.len(),
            code_count = codes.len(),
            parameters = self.list(&parameters),
            codes = self.list(&codes),
        };
        self.launcher(entry, &kernel);
        kernel
    }

    /// A function that packs its arguments and passes them to `oven_launch`.
    fn launcher(&mut self, entry: &Entry, kernel: &str) {
        let (mut parameters, mut stores) = (String::new(), String::new());
        for (n, ty) in entry.parameters.iter().map(Parameter::llvm_type).enumerate() {
            _ = write!(parameters, ", {ty} %value{n}");
            _ = writeln!(stores, "  %word{n} = getelementptr i64, ptr %words, i64 {n}");
            _ = writeln!(stores, "  store {ty} %value{n}, ptr %word{n}");
        }
        let (symbol, count) = (&entry.launcher, entry.parameters.len());
        _ = writeln!(
            self.text,
            "define i32 @{symbol}(ptr %config{parameters}) nounwind uwtable {{
  %words = alloca i64, i64 {count}
{stores}  %status = call i32 @oven_launch(ptr {kernel}, ptr %config, ptr %words, i64 {count})
  ret i32 %status
}}"
        );
    }
}
