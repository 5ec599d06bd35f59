//! The C header declares the table as `oven-abi` does. The C compiler is the judge.

use std::io::Write;
use std::mem::offset_of;
use std::process::{Command, Stdio};

use oven_abi::{DType, table};

fn size_of_field<S, T>(_: fn(&S) -> &T) -> usize {
    size_of::<T>()
}

macro_rules! layout {
    ($rust:ident: $($field:ident)*) => {{
        // This does not compile if a field is left out.
        let _ = |table::$rust { $($field: _),* }| ();
        let c = format!("oven_{}", stringify!($rust).to_lowercase());
        let mut facts = vec![(format!("sizeof({c})"), size_of::<table::$rust>())];
        $(
            let field = stringify!($field).trim_start_matches("r#");
            facts.push((format!("offsetof({c}, {field})"), offset_of!(table::$rust, $field)));
            let size = size_of_field(|it: &table::$rust| &it.$field);
            facts.push((format!("sizeof((({c} *)0)->{field})"), size));
        )*
        facts
    }};
}

macro_rules! constants {
    ($($name:ident)*) => {
        vec![$((format!("OVEN_{}", stringify!($name)), table::$name as usize)),*]
    };
}

#[test]
fn the_header_has_the_layouts_and_the_numbers_of_the_abi() {
    let facts = [
        layout!(Parameter: size r#type flags bytes name type_name),
        layout!(Code: size device_kind target symbol image image_bytes static_shared_bytes
            extra_shared_bytes),
        layout!(Kernel: size version name source_name launcher flags block parameter_count
            code_count parameters codes),
        layout!(Table: size version name compiler kernels kernel_count),
        constants!(CPU CUDA HIP PARAMETER_POINTER PARAMETER_WRITTEN PARAMETER_MEMREF),
        constants!(PARAMETER_SHAPE KERNEL_LAUNCH_SHARED KERNEL_OVER),
        vec![("OVEN_TABLE_VERSION".into(), table::VERSION as usize)],
        DType::ALL.map(|dtype| (format!("OVEN_{dtype}").to_uppercase(), dtype as usize)).into(),
    ];
    let mut program = include_str!("../include/oven_launcher.h").to_owned();
    for (expression, value) in facts.concat() {
        program += &format!("_Static_assert({expression} == {value}, \"{expression}\");\n");
    }
    let mut cc = Command::new("cc");
    let mut cc = cc.args(["-fsyntax-only", "-xc", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    cc.stdin.take().unwrap().write_all(program.as_bytes()).unwrap();
    assert!(cc.wait().unwrap().success());
}
