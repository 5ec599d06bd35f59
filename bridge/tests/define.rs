//! What `examples/series` does not show: the other kinds of op, and patterns that go wrong.

use oven_bridge::define::{Action, Constraint, DialectDefinition, PassDefinition, Rewriter};
use oven_bridge::ir::{Builder, Context, Module, Type};
use oven_bridge::{Extension, Failed, ops};

/// Every type.
pub struct Any;

impl Constraint for Any {
    const SUMMARY: &str = "any type";

    fn accepts(_: Type<'_>) -> bool {
        true
    }
}

ops! {
    static OPS;

    /// Holds any ops.
    Scope = "toy.scope" {
        regions: { contents },
        traits: [NoTerminator, IsolatedFromAbove],
        syntax: [Region, Attributes],
        effects: [Write(Anything)],
    }

    /// Has two regions, and any number of values in each place.
    Either = "toy.either" {
        operands: { inputs: Vec<Any> },
        results: { outputs: Vec<Any> },
        regions: { first(head: Any, tail: Vec<Any>), second },
        traits: [NoTerminator],
        syntax: [Operands, Signature, Region, Token("or"), Region],
        effects: [],
    }

    /// Branches.
    Jump = "toy.jump" {
        successors: { target },
        traits: [Terminator],
        syntax: [Successor, Attributes],
        effects: [],
    }

    /// Returns.
    Return = "toy.return" {
        operands: { values: Vec<Any> },
        traits: [ReturnLike],
        syntax: [TypedOperands],
        effects: [],
    }

    /// Its pattern does what `action` says.
    Act = "toy.act" {
        attributes: { action: String },
        results: { value: Any },
        syntax: [Keyword("action"), ResultType],
        effects: [Write(Anything)],
        patterns: [act],
    }
}

fn act<'a>(op: Act<'a>, rewriter: &mut Rewriter<'a>) -> Option<()> {
    let insert = |action: &str| Act::build(Builder::before(*op), action.into(), op.value().ty());
    match op.action().as_str() {
        "modify" => op.set_attribute("action", op.context().string("insert")),
        "insert" => rewriter.replace(*op, [insert("done").value()]),
        "erase" => rewriter.erase(*op),
        "erase_parent" => {
            [op.parent()?, *op, op.parent()?].into_iter().for_each(|op| rewriter.erase(op));
            assert_eq!(op.action(), "erase_parent");
        }
        "panic" => panic!("on purpose"),
        _ => {}
    }
    Some(())
}

static DIALECT: DialectDefinition = DialectDefinition {
    name: "toy",
    doc: "",
    dependencies: &[],
    constants: "arith",
    ops: &[OPS],
    types: &[],
    attributes: &[],
};

static SPOIL: PassDefinition = PassDefinition {
    name: "toy-spoil",
    summary: "Leave a terminator in the middle of a block",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(|pass| {
        Return::build(Builder::before(pass.ir().body().ops()[0]), Vec::new());
        Ok(())
    }),
};

static NEST: PassDefinition = PassDefinition {
    name: "toy-nest",
    summary: "Spoil the inner module for the length of one pass",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(|pass| pass.run_nested("toy-spoil,toy-mend", |ir| ir.body().ops())),
};

static MEND: PassDefinition = PassDefinition {
    name: "toy-mend",
    summary: "Erase the first op",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(|pass| {
        pass.ir().erase(pass.ir().body().ops()[0]);
        Ok(())
    }),
};

static EXTENSION: Extension =
    Extension { dialects: &[&DIALECT], passes: &[&SPOIL, &NEST, &MEND], wrappers: &[] };

/// The diagnostics, or if there are none the module, on one line.
fn outcome(source: &str, edit: impl FnOnce(&mut Module<'_>) -> Result<(), Failed>) -> String {
    let context = Context::new(&EXTENSION);
    let module = Module::parse(&context, source.as_bytes(), "toy.mlir");
    let text = module.and_then(|mut module| edit(&mut module).map(|()| module.root().to_string()));
    match (text, context.take_reports()) {
        (Ok(text), reports) if reports.is_empty() => {
            Vec::from_iter(text.split_whitespace()).join(" ")
        }
        (_, reports) => format!("{reports:?}"),
    }
}

#[track_caller]
fn check(source: &str, pipeline: &str, expected: &str) {
    let found = outcome(source, |module| module.run(pipeline));
    assert!(found.contains(expected), "{found}");
}

#[test]
fn text_is_printed_as_it_was_read() {
    for source in [
        "toy.scope { } {note}",
        "func.func @f() { toy.jump ^bb1 ^bb1: // pred: ^bb0 toy.return }",
        "func.func @f(%arg0: i1) { %0:2 = toy.either %arg0, %arg0 : (i1, i1) -> (i8, f32) \
         (%arg1: i1, %arg2: i8) { } or { } toy.return %0#0, %0#1 : i8, f32 }",
    ] {
        let found = outcome(&source.replace("// pred: ^bb0", ""), |_| Ok(()));
        assert_eq!(found, format!("module {{ {source} }}"));
    }
}

#[test]
fn builders_and_accessors_agree() {
    let found = outcome("func.func @f(%x: i1) { return }", |module| {
        let entry = module.body().ops()[0].body().unwrap();
        let (end, inputs) = (entry.ops()[0], entry.arguments());
        let [a, b] = [8, 16].map(|bits| module.context().integer_type(bits));
        let op = Either::build(Builder::before(end), inputs.clone(), vec![a, b], a, vec![b, b]);
        assert_eq!((op.inputs(), op.outputs()), (inputs, op.results()));
        assert_eq!([vec![op.head()], op.tail()].concat(), op.first().arguments());
        assert!(op.second().arguments().is_empty());
        let rest = module.split_block_before(end);
        assert!(Jump::build(Builder::at_end(entry, end.location()), rest).target() == rest);
        module.verify()
    });
    assert!(found.contains("-> (i8, i16) (%arg1: i8, %arg2: i16, %arg3: i16) { } or"), "{found}");
}

#[test]
fn traits_and_successors_are_verified() {
    for (body, message) in [
        ("toy.scope { %y = arith.addi %x, %x : i1 } return", "defined outside the region"),
        ("toy.jump ^next ^next(%y: i1): return", "must take no arguments"),
        (r#""toy.jump"() : () -> ()"#, "needs 1 successor, but has 0"),
    ] {
        check(&format!("func.func @f(%x: i1) {{ {body} }}"), "cse", message);
    }
}

#[test]
fn a_pipeline_nests_on_an_isolated_op() {
    check("toy.scope { toy.act erase : i1 }", "toy.scope(canonicalize)", "toy.scope { }");
}

#[test]
fn mlir_hears_of_an_edit_in_place() {
    check(
        "toy.act modify : i1",
        "canonicalize{max-iterations=1}",
        "module { %0 = toy.act done : i1 }",
    );
}

#[test]
fn erased_ops_outlive_the_pattern() {
    let source = "func.func @f(%x: i1) { scf.if %x { toy.act erase_parent : i1 } return }";
    check(source, "canonicalize", "{ return }");
}

#[test]
fn a_faulty_pattern_is_reported() {
    for (body, message) in [
        ("%x = toy.act panic : i1", "internal compiler error: on purpose"),
        ("%x = toy.act erase : i1", "is still in use"),
        ("%x = toy.act erase_parent : i1", "func.func is not inside"),
    ] {
        check(
            &format!("func.func @f() -> i1 {{ {body} return %x : i1 }}"),
            "canonicalize",
            message,
        );
    }
}

#[test]
fn the_verifier_can_follow_each_pass() {
    for pipeline in ["toy-spoil,toy-mend", "toy-nest"] {
        for verify_each in [false, true] {
            let found = outcome("module { module { toy.scope { } } }", |module| {
                module.set_verify_each(verify_each);
                module.run(pipeline)
            });
            assert_eq!(found.contains("must be the last operation"), verify_each, "{found}");
        }
    }
}
