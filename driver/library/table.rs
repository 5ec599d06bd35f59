//! A library's table and typed launchers, as LLVM's text. `launcher/include/oven_launcher.h`
//! declares the layouts. Text from the source enters only as escaped bytes.

use std::fmt::Write;

use super::{Code, Entry, Library, Parameter};
use crate::Target;

const VERSION: u32 = 1;

enum Field {
    Word(u32),
    Long(u64),
    /// To the global of this name.
    Pointer(String),
}

use Field::{Long, Pointer, Word};

#[derive(Default)]
struct Module {
    text: String,
    globals: usize,
}

pub(super) fn module(library: &Library) -> String {
    let mut module = Module::default();
    let kernels: Vec<_> = library.entries.iter().map(|entry| module.kernel(entry)).collect();
    let fields = [
        Word(VERSION),
        module.bytes(library.name.to_string()),
        module.bytes(concat!("oven ", env!("CARGO_PKG_VERSION"))),
        module.list(&kernels),
        Long(kernels.len() as u64),
    ];
    let (table, symbol) = (module.structure(&fields), library.name.table());
    module.text
        + &format!("define ptr @{symbol}() nounwind {{\n  ret ptr {table}\n}}\n")
        + "declare i32 @oven_launch(ptr, ptr, ptr, i64) nounwind\n"
}

impl Module {
    fn global(&mut self, value: &str, alignment: u32) -> String {
        let name = format!("@.{}", self.globals);
        self.globals += 1;
        _ = writeln!(self.text, "{name} = private constant {value}, align {alignment}");
        name
    }

    /// A zero byte follows them.
    fn bytes(&mut self, bytes: impl AsRef<[u8]>) -> Field {
        let bytes = bytes.as_ref();
        let mut value = format!("[{} x i8] c\"", bytes.len() + 1);
        for byte in bytes.iter().chain(&[0]) {
            _ = write!(value, "\\{byte:02X}");
        }
        // A loader may read the headers of an image in place.
        Pointer(self.global(&(value + "\""), 8))
    }

    /// Lists hold pointers, so that a reader need not know how large the items have grown.
    fn list(&mut self, items: &[String]) -> Field {
        let pointers: Vec<_> =
            items.iter().chain([&"null".into()]).map(|it| format!("ptr {it}")).collect();
        Pointer(self.global(&format!("[{} x ptr] [{}]", pointers.len(), pointers.join(", ")), 8))
    }

    /// A structure of its own size and then these fields.
    fn structure(&mut self, fields: &[Field]) -> String {
        let width = |field: &Field| if matches!(field, Word(_)) { 4 } else { 8 };
        let end = fields.iter().map(width).fold(4, |end: u32, it| end.next_multiple_of(it) + it);
        let spell = |field: &Field| match field {
            Word(value) => ("i32", format!("i32 {value}")),
            Long(value) => ("i64", format!("i64 {value}")),
            Pointer(global) => ("ptr", format!("ptr {global}")),
        };
        let (types, values): (Vec<_>, Vec<_>) =
            [Word(end.next_multiple_of(8))].iter().chain(fields).map(spell).unzip();
        self.global(&format!("{{ {} }} {{ {} }}", types.join(", "), values.join(", ")), 8)
    }

    fn parameter(&mut self, parameter: &Parameter) -> String {
        let fields = [
            Word(parameter.type_number()),
            Word(u32::from(parameter.is_pointer) | u32::from(parameter.is_written) << 1),
            Word(parameter.bytes()),
            self.bytes(&parameter.name),
            self.bytes(parameter.ty().to_string()),
        ];
        self.structure(&fields)
    }

    fn code(&mut self, Code { target, kernel, image }: &Code) -> String {
        let fields = [
            Word(match target {
                Target::Cpu(_) => 1,
                Target::Gpu(chip) if chip.is_nvidia() => 2,
                Target::Gpu(_) => 3,
            }),
            self.bytes(target.to_string()),
            self.bytes(&kernel.symbol),
            self.bytes(image),
            Long(image.len() as u64),
            Long(kernel.static_shared_bytes),
            Long(kernel.extra_shared_bytes),
        ];
        self.structure(&fields)
    }

    fn kernel(&mut self, entry: &Entry) -> String {
        let parameters: Vec<_> = entry.parameters.iter().map(|it| self.parameter(it)).collect();
        let codes: Vec<_> = entry.codes.iter().map(|code| self.code(code)).collect();
        let [x, y, z] = entry.block.unwrap_or_default().map(Word);
        let fields = [
            Word(VERSION),
            self.bytes(&entry.request.name),
            self.bytes(&entry.request.kernel),
            self.bytes(&entry.launcher),
            Word(entry.uses_launch_shared().into()),
            x,
            y,
            z,
            Word(parameters.len() as u32),
            Word(codes.len() as u32),
            self.list(&parameters),
            self.list(&codes),
        ];
        let kernel = self.structure(&fields);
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
