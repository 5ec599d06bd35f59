//! Gives the host code the functions that it declares.

use std::ffi::CString;

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op, Type};
use oven_dialect::analysis::References;
use oven_dialect::symbols::Symbols;
use oven_stock::{Stock, llvm};

use super::execute::call_out;
use super::library;

pub(super) const LAUNCH: &str = "oven.launch";
pub(super) const ALLOCATED: &str = "oven.allocated";
pub(super) const ACCESSES: &str = "oven.accesses";
pub(super) const ASSERTION: &str = "oven.assertion";

/// LLVM calls these by itself, and only the newest C runtimes have them. An `f16` is returned as a
/// `bf16` is, and needs neither.
const TO_BF16: [(&str, &str); 2] = [("__truncsfbf2", "f32"), ("__truncdfbf2", "f64")];

/// What a call from the host code asks for.
#[derive(Clone, Copy)]
pub(super) enum Action {
    Launch,
    Allocated,
    Accesses,
    Assertion,
    /// These three are the C library's, whose effects the runtime must know of.
    Malloc,
    Free,
    Exit,
    Library(library::Function),
}

/// A function's parameters and its result, as the llvm dialect spells them.
pub(super) struct Signature {
    pub(super) parameters: Vec<&'static str>,
    pub(super) result: &'static str,
}

impl Signature {
    pub(super) fn new(parameters: &[&'static str], result: &'static str) -> Self {
        Self { parameters: parameters.into(), result }
    }

    fn ty<'a>(&self, ir: &'a Ir) -> Type<'a> {
        let text = format!("!llvm.func<{} ({})>", self.result, self.parameters.join(", "));
        ir.context().parse_type(&text)
    }
}

fn find(name: &str) -> Option<(Action, Signature)> {
    let (action, parameters, result): (_, &[_], _) = match name {
        LAUNCH => (Action::Launch, &["i64", "!llvm.ptr"], "void"),
        ALLOCATED => (Action::Allocated, &["i64"], "void"),
        ACCESSES => (Action::Accesses, &["i64"], "void"),
        ASSERTION => (Action::Assertion, &["i64"], "void"),
        "malloc" => (Action::Malloc, &["i64"], "!llvm.ptr"),
        "free" => (Action::Free, &["!llvm.ptr"], "void"),
        "exit" => (Action::Exit, &["i32"], "void"),
        _ => return library::find(name).map(|(it, signature)| (Action::Library(it), signature)),
    };
    Some((action, Signature::new(parameters, result)))
}

/// Defines each declared function that the runtime has, as a call to [`call_out`] with its position
/// in the result. Any other symbol must be in the C library.
pub(super) fn bind(ir: &Ir) -> Result<Vec<Action>, Failed> {
    let (mut symbols, mut actions) = (Symbols::of(ir.root()), Vec::new());
    let used = References::of(ir.root()).referenced();
    let is_declared = |op: &Op<'_>| op.body().is_none() && op.attribute("value").is_none();
    for op in ir.body().ops().into_iter().filter(|op| used.contains(op) && is_declared(op)) {
        let name = op.symbol_name().unwrap_or_default();
        match (op.cast::<llvm::Func>(), find(name)) {
            (Some(function), Some((action, signature))) => {
                if function.function_type() != Some(signature.ty(ir)) {
                    let fault = format!("'{name}' must be lowered to {}", signature.ty(ir));
                    return Err(op.location().error(fault));
                }
                // LLVM knows what the C library's names mean.
                ir.rename_symbol(op, &symbols.fresh(&format!("import.{name}")));
                define(function, &signature, actions.len());
                actions.push(action);
            }
            _ if is_in_c_library(name) || name.starts_with("llvm.") || is_internal(op) => {}
            _ => {
                let fault =
                    format!("'{name}' is defined neither here nor in a library that Oven has");
                return Err(op.location().error(fault));
            }
        }
    }
    for (name, from) in TO_BF16.into_iter().filter(|(name, _)| symbols.fresh(name) == *name) {
        let (b, signature) =
            (Builder::at_end(ir.body(), ir.root().location()), Signature::new(&[from], "f16"));
        define(llvm::Func::build(b, name, signature.ty(ir)), &signature, actions.len());
        actions.push(Action::Library(library::Function::ToBF16 { is_double: from == "f64" }));
    }
    Ok(actions)
}

/// A variable of the module's own that has no initial value.
fn is_internal(op: Op<'_>) -> bool {
    let external = op.context().parse_attribute("#llvm.linkage<external>");
    op.cast::<llvm::Global>().is_some_and(|global| global.linkage() != Some(external))
}

fn is_in_c_library(name: &str) -> bool {
    // SAFETY: both strings end in a null. The library is the system's own, and a search of it goes on
    // in libc, which it depends on.
    CString::new(name).is_ok_and(|name| unsafe {
        let math = libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
        !math.is_null() && !libc::dlsym(math, name.as_ptr()).is_null()
    })
}

/// Each argument is passed in the low bytes of a word, and the result comes back in the first.
fn define(function: llvm::Func<'_>, signature: &Signature, number: usize) {
    let (context, entry) = (function.context(), function.regions()[0].add_block());
    let b = Builder::at_end(entry, function.location());
    let (word, pointer) = (context.integer_type(64), context.pointer_type(0));
    let constant =
        |value: usize| llvm::Constant::build(b, context.integer(64, value as i64), word).result();
    let count = constant(signature.parameters.len().max(1));
    let words = llvm::Alloca::build(b, count, word, pointer).result();
    b.llvm_store(constant(0), words, 8);
    for (position, ty) in signature.parameters.iter().enumerate() {
        let place = b.byte_offset(words, constant(8 * position));
        b.llvm_store(constant(0), place, 8);
        b.llvm_store(entry.add_argument(context.parse_type(ty), b.location()), place, 8);
    }
    let callee = llvm::IntToPtr::build(b, constant(call_out as *const () as usize), pointer);
    llvm::Call::build(b, [callee.result(), constant(number), words], None);
    let result = (signature.result != "void").then(|| context.parse_type(signature.result));
    llvm::Return::build(b, result.map(|ty| b.llvm_load(words, ty, 8)));
}
