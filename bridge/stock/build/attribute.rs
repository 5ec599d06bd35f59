//! The Rust type that stands for each kind of attribute.

use crate::records::{Record, camel_case};

pub struct Kind {
    /// The type that a builder takes, and an expression that makes an attribute of its `value`.
    pub input: String,
    pub encode: String,
    /// The type that an accessor gives, and a function from an attribute to an option of that.
    pub output: String,
    pub decode: String,
    /// The definition of that type, if it is an enum.
    pub definition: Option<String>,
}

impl Kind {
    pub fn of(mut record: Record<'_>) -> Self {
        while let Some(base) = record.record("baseAttr") {
            record = base;
        }
        let cases = record.record("enum").unwrap_or(record);
        if cases.is("EnumInfo") && !cases.is("BitEnumBase") && !cases.text("className").is_empty() {
            return Self::of_enum(record, cases);
        }
        let bits = record.record("valueType").map(|ty| ty.fields["bitwidth"].as_u64());
        let integer =
            bits.flatten().map_or("index_type()".into(), |n| format!("integer_type({n})"));
        let integer = format!("Attribute::integer(c.{integer}, value)");
        let [input, encode, output, decode] = match record.text("storageType") {
            "::mlir::StringAttr" => ["&str", "c.string(value)", "&'a str", "Attribute::as_str"],
            "::mlir::FlatSymbolRefAttr" => {
                ["&str", "c.symbol(value)", "&'a str", "Attribute::as_symbol"]
            }
            "::mlir::TypeAttr" => ["Type<'a>", "value.into()", "Type<'a>", "Attribute::as_type"],
            "::mlir::IntegerAttr" => ["i64", &integer, "i64", "Attribute::as_integer"],
            "::mlir::DenseI32ArrayAttr" => {
                ["&[i32]", "c.i32_array(value)", "Vec<i32>", "Attribute::as_i32_array"]
            }
            "::mlir::DenseI64ArrayAttr" => {
                ["&[i64]", "c.i64_array(value)", "Vec<i64>", "Attribute::as_i64_array"]
            }
            _ => ["Attribute<'a>", "value", "Attribute<'a>", "Some"],
        }
        .map(String::from);
        Self { input, encode, output, decode, definition: None }
    }

    /// An enum is stored as an integer, or in an attribute of its dialect.
    fn of_enum(record: Record<'_>, cases: Record<'_>) -> Self {
        let (name, mut variants, mut arms) =
            (cases.text("className"), String::new(), String::new());
        let mut all = String::new();
        for case in cases.list("enumerants") {
            let (variant, value) = (camel_case(case.text("symbol")), &case.fields["value"]);
            let attribute = match record.record("dialect") {
                Some(dialect) => {
                    let text = record.text("assemblyFormat").replace("$value", case.text("str"));
                    let (dialect, mnemonic) = (dialect.text("name"), record.text("mnemonic"));
                    format!(
                        "c.parse_attribute(\"#{dialect}<{mnemonic} {}>\")",
                        text.replace('`', "")
                    )
                }
                None => format!("c.integer({}, {value})", cases.fields["bitwidth"]),
            };
            variants += &format!("#[doc = \"`{}`\"] {variant} = {value},", case.text("str"));
            arms += &format!("Self::{variant} => {attribute},");
            all += &format!("Self::{variant},");
        }
        let definition = format!(
            "/// MLIR's `{name}`.
            #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)] pub enum {name} {{ {variants} }}
            impl {name} {{
                #[inline] fn encode(self, c: ContextRef<'_>) -> Attribute<'_> {{ match self {{ {arms} }} }}
                #[inline] fn decode(it: Attribute<'_>) -> Option<Self> {{
                    [{all}].into_iter().find(|case| case.encode(it.context()) == it)
                }}
            }}\n"
        );
        let (encode, decode) = ("value.encode(c)".into(), format!("{name}::decode"));
        Self {
            input: name.into(),
            encode,
            output: name.into(),
            decode,
            definition: Some(definition),
        }
    }
}
