//! A library's [`table`] and typed launchers, as LLVM's text. Text from the source enters only as
//! escaped bytes.

use std::fmt::Write;
use std::mem::offset_of;

use oven_abi::table::{self, Text};

use super::{Code, Entry, Library, Parameter};
use crate::Target;

/// The name of a constant in the module.
struct Global(String);

/// A value for a field of type `T`, as LLVM's type and constant.
trait Field<T> {
    fn spell(self) -> (&'static str, String);
}

macro_rules! fields {
    ($($value:ty as $field:ty: $llvm:literal, $spell:expr;)*) => {$(
        impl Field<$field> for $value {
            fn spell(self) -> (&'static str, String) {
                ($llvm, $spell(self))
            }
        }
    )*};
}

fields! {
    u32 as u32: "i32", |it| format!("{it}");
    u64 as u64: "i64", |it| format!("{it}");
    [u32; 3] as [u32; 3]: "[3 x i32]", |[x, y, z]: Self| format!("[i32 {x}, i32 {y}, i32 {z}]");
    Global as Text: "ptr", |Global(name)| name;
}

impl<T> Field<*const T> for Global {
    fn spell(self) -> (&'static str, String) {
        ("ptr", self.0)
    }
}

fn spell<S, T>(_: fn(&S) -> &T, value: impl Field<T>) -> (&'static str, String) {
    value.spell()
}

/// Adds a structure of the table to a module. Its declaration gives `size`, and the order and the types
/// of the other fields, none of which may be left out.
macro_rules! structure {
    ($module:expr, $name:ident { $($field:ident: $value:expr,)* }) => {{
        let _ = |table::$name { size: _, $($field: _),* }| ();
        let fields = vec![
            (offset_of!(table::$name, size), (size_of::<table::$name>() as u32).spell()),
            $((offset_of!(table::$name, $field), spell(|it: &table::$name| &it.$field, $value))),*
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
    let Global(table) = structure!(
        module,
        Table {
            version: table::VERSION,
            name: module.bytes(library.name.to_string()),
            compiler: module.bytes(concat!("oven ", env!("CARGO_PKG_VERSION"))),
            kernels: module.list(&kernels),
            kernel_count: kernels.len() as u64,
        }
    );
    let symbol = library.name.table();
    module.text
        + &format!("define ptr @{symbol}() nounwind {{\n  ret ptr {table}\n}}\n")
        + "declare i32 @oven_launch(ptr, ptr, ptr, i64) nounwind\n"
}

impl Module {
    /// Each is aligned to 8 bytes, since a loader may read the headers of an image in place.
    fn global(&mut self, value: &str) -> Global {
        let name = format!("@.{}", self.globals);
        self.globals += 1;
        _ = writeln!(self.text, "{name} = private constant {value}, align 8");
        Global(name)
    }

    /// A zero byte follows them.
    fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> Global {
        let bytes = bytes.as_ref();
        let mut value = format!("[{} x i8] c\"", bytes.len() + 1);
        for byte in bytes.iter().chain(&[0]) {
            _ = write!(value, "\\{byte:02X}");
        }
        self.global(&(value + "\""))
    }

    /// Lists hold pointers, so that a reader need not know how large the items have grown.
    fn list(&mut self, items: &[Global]) -> Global {
        let pointers: String = items.iter().map(|Global(item)| format!("ptr {item}, ")).collect();
        self.global(&format!("[{} x ptr] [{pointers}ptr null]", items.len() + 1))
    }

    /// LLVM pads the fields as C does.
    fn structure(&mut self, mut fields: Vec<(usize, (&str, String))>) -> Global {
        fields.sort_by_key(|&(offset, _)| offset);
        let (types, values): (Vec<_>, Vec<_>) =
            fields.iter().map(|(_, (ty, value))| (*ty, format!("{ty} {value}"))).unzip();
        self.global(&format!("{{ {} }} {{ {} }}", types.join(", "), values.join(", ")))
    }

    fn parameter(&mut self, parameter: &Parameter) -> Global {
        structure!(
            self,
            Parameter {
                r#type: parameter.dtype as u32,
                flags: u32::from(parameter.is_pointer) * table::PARAMETER_POINTER
                    + u32::from(parameter.is_written) * table::PARAMETER_WRITTEN,
                bytes: parameter.bytes(),
                name: self.bytes(&parameter.name),
                type_name: self.bytes(parameter.ty().to_string()),
            }
        )
    }

    fn code(&mut self, Code { target, kernel, image }: &Code) -> Global {
        let device_kind = match target {
            Target::Cpu(_) => table::CPU,
            Target::Gpu(chip) if chip.is_nvidia() => table::CUDA,
            Target::Gpu(_) => table::HIP,
        };
        structure!(
            self,
            Code {
                device_kind: device_kind,
                target: self.bytes(target.to_string()),
                symbol: self.bytes(&kernel.symbol),
                image: self.bytes(image),
                image_bytes: image.len() as u64,
                static_shared_bytes: kernel.static_shared_bytes,
                extra_shared_bytes: kernel.extra_shared_bytes,
            }
        )
    }

    fn kernel(&mut self, entry: &Entry) -> Global {
        let parameters: Vec<_> = entry.parameters.iter().map(|it| self.parameter(it)).collect();
        let codes: Vec<_> = entry.codes.iter().map(|code| self.code(code)).collect();
        let kernel = structure!(
            self,
            Kernel {
                version: table::VERSION,
                name: self.bytes(&entry.request.name),
                source_name: self.bytes(&entry.request.kernel),
                launcher: self.bytes(&entry.launcher),
                flags: u32::from(entry.uses_launch_shared()) * table::KERNEL_LAUNCH_SHARED,
                block: entry.block.unwrap_or_default(),
                parameter_count: parameters.len() as u32,
                code_count: codes.len() as u32,
                parameters: self.list(&parameters),
                codes: self.list(&codes),
            }
        );
        self.launcher(entry, &kernel.0);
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
