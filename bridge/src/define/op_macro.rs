/// Declares a group of ops: a typed handle for each, and a list of their definitions.
///
/// A handle has an accessor for each field, `build`, and the methods of [`Op`](crate::ir::Op).
/// `build` takes operands, attributes, result types, the types of the regions' arguments, and
/// successors. It gives each region an empty block, which the region's accessor returns.
///
/// The keys are those of [`OpDefinition`](crate::define::OpDefinition), in the order of the rule
/// below. An effect is `Allocate`, `Read` or `Write` of an operand, a result or `Anything`. The
/// verifiers, `fold` and the patterns take the typed handle. `docs/dialects.md` teaches them all.
///
/// ```
/// use oven_bridge::define::Constraint;
/// use oven_bridge::{ensure, ir::Type, ops};
///
/// pub struct Integer;
///
/// impl Constraint for Integer {
///     const SUMMARY: &str = "an integer";
///     fn accepts(ty: Type<'_>) -> bool {
///         ty.integer_bits().is_some()
///     }
/// }
///
/// ops! {
///     pub static OPS;
///
///     /// Doubles an integer.
///     Twice = "toy.twice" {
///         operands: { input: Integer },
///         results: { output: Integer },
///         syntax: [Operands, SameType],
///         effects: [],
///         verify: |op| {
///             ensure!(op.input().ty() == op.output().ty(), "must keep its type");
///             Ok(())
///         },
///     }
/// }
///
/// assert_eq!(OPS[0].name, "toy.twice");
/// ```
#[macro_export]
macro_rules! ops {
    (
        $visibility:vis static $group:ident;
        $(
            $(#[doc = $doc:literal])+
            $op:ident = $name:literal {
                $(operands: { $($operand:ident: $operand_kind:ty),+ $(,)? },)?
                $(attributes: { $($attribute:ident: $attribute_kind:ty),+ $(,)? },)?
                $(results: { $($result:ident: $result_kind:ty),+ $(,)? },)?
                $(regions: {
                    $($region:ident $(($($argument:ident: $argument_kind:ty),+ $(,)?))?),+ $(,)?
                },)?
                $(successors: { $($successor:ident),+ $(,)? },)?
                $(traits: [$($trait:ident),+ $(,)?],)?
                $(parents: [$($parent:literal),+ $(,)?],)?
                syntax: [$($directive:expr),* $(,)?],
                effects: [$($effect:ident($subject:ident)),* $(,)?],
                $(verify: $verify:expr,)?
                $(verify_regions: $verify_regions:expr,)?
                $(fold: $fold:expr,)?
                $(patterns: [$($pattern:expr),+ $(,)?],)?
            }
        )+
    ) => {
        /// The definitions of this group of ops.
        $visibility static $group: &[&$crate::define::OpDefinition] = &[$($op::definition()),+];

        $(
            $crate::typed_op!($(#[doc = $doc])+ $op, $name, |op| $op::definition().defines(op));

            #[allow(unused, non_camel_case_types, non_upper_case_globals)]
            const _: () = {
                use $crate::define::{
                    AttributeField, AttributeKind, Effect, EffectKind, Folded, OpDefinition,
                    RegionField, Rewriter, Subject, SubjectKind, ValueField, ValueKind, Verdict,
                };
                use $crate::ir;

                // These number the fields.
                enum OperandAt { $($($operand,)+)? }
                enum ResultAt { $($($result,)+)? }
                enum RegionAt { $($($region,)+)? }
                enum SuccessorAt { $($($successor,)+)? }

                static DEFINITION: OpDefinition = OpDefinition {
                    name: $name,
                    doc: concat!($($doc, "\n"),+),
                    operands: &[$($(ValueField::of::<$operand_kind>(stringify!($operand))),+)?],
                    attributes: &[
                        $($(AttributeField::of::<$attribute_kind>(stringify!($attribute))),+)?
                    ],
                    results: &[$($(ValueField::of::<$result_kind>(stringify!($result))),+)?],
                    regions: &[$($(RegionField {
                        name: stringify!($region),
                        arguments: &[
                            $($(ValueField::of::<$argument_kind>(stringify!($argument))),+)?
                        ],
                    }),+)?],
                    successors: &[$($(stringify!($successor)),+)?],
                    traits: &[$($($crate::define::Trait::$trait),+)?],
                    parents: &[$($($parent),+)?],
                    syntax: {
                        use $crate::define::Directive::*;
                        &[$($directive),*]
                    },
                    effects: {
                        const Anything: Subject = Subject { kind: SubjectKind::Anything, index: 0 };
                        $($(const $operand: Subject = Subject {
                            kind: SubjectKind::Operand,
                            index: OperandAt::$operand as usize,
                        };)+)?
                        $($(const $result: Subject = Subject {
                            kind: SubjectKind::Result,
                            index: ResultAt::$result as usize,
                        };)+)?
                        &[$(Effect { kind: EffectKind::$effect, on: $subject }),*]
                    },
                    verify: |op| {
                        let verify: &[fn($op<'_>) -> Verdict] = &[$($verify)?];
                        verify.first().map_or(Ok(()), |verify| verify($op { op }))
                    },
                    verify_regions: |op| {
                        let verify: &[fn($op<'_>) -> Verdict] = &[$($verify_regions)?];
                        verify.first().map_or(Ok(()), |verify| verify($op { op }))
                    },
                    fold: |op| {
                        let fold: &[fn($op<'_>) -> Option<Folded<'_>>] = &[$($fold)?];
                        fold.first()?($op { op })
                    },
                    patterns: &[$($(|op, rewriter| {
                        let pattern: for<'a> fn($op<'a>, &mut Rewriter<'a>) -> Option<()> =
                            $pattern;
                        pattern($op { op }, rewriter)
                    }),+)?],
                };

                impl<'a> $op<'a> {
                    /// What the declaration of the op says.
                    pub const fn definition() -> &'static OpDefinition {
                        &DEFINITION
                    }

                    /// Inserts the op.
                    #[allow(clippy::too_many_arguments, reason = "there is one for each field")]
                    pub fn build(
                        builder: ir::Builder<'a>,
                        $($($operand: <$operand_kind as ValueKind>::Each<ir::Value<'a>>,)+)?
                        $($($attribute: <$attribute_kind as AttributeKind>::Value<'a>,)+)?
                        $($($result: <$result_kind as ValueKind>::Each<ir::Type<'a>>,)+)?
                        $($($($(
                            $argument: <$argument_kind as ValueKind>::Each<ir::Type<'a>>,
                        )+)?)+)?
                        $($($successor: ir::Block<'a>,)+)?
                    ) -> Self {
                        let op = builder.op($name)
                            $($(.operands(<$operand_kind as ValueKind>::flatten($operand)))+)?
                            $($(.attributes(
                                <$attribute_kind>::encode(builder.context(), $attribute)
                                    .map(|value| (stringify!($attribute), value)),
                            ))+)?
                            $($(.results(<$result_kind as ValueKind>::flatten($result)))+)?
                            $(.successors([$($successor),+]))?
                            .regions(DEFINITION.regions.len())
                            .build();
                        $($(
                            let block = op.regions()[RegionAt::$region as usize].add_block();
                            $($(for ty in <$argument_kind as ValueKind>::flatten($argument) {
                                block.add_argument(ty, builder.location());
                            })+)?
                        )+)?
                        Self { op }
                    }

                    $($(
                        #[doc = concat!("The operand `", stringify!($operand), "`.")]
                        pub fn $operand(self) -> <$operand_kind as ValueKind>::Each<ir::Value<'a>> {
                            let (count, at) = (self.op.operand_count(), OperandAt::$operand as usize);
                            let rest = ValueField::span(DEFINITION.operands, count, at);
                            <$operand_kind as ValueKind>::take(rest.map(|i| self.op.operand(i)))
                        }
                    )+)?

                    $($(
                        #[doc = concat!("The attribute `", stringify!($attribute), "`.")]
                        pub fn $attribute(self) -> <$attribute_kind as AttributeKind>::Value<'a> {
                            <$attribute_kind>::decode(self.op.attribute(stringify!($attribute)))
                                .expect("the verifier checks the attribute")
                        }
                    )+)?

                    $($(
                        #[doc = concat!("The result `", stringify!($result), "`.")]
                        pub fn $result(self) -> <$result_kind as ValueKind>::Each<ir::Value<'a>> {
                            let (count, at) = (self.op.result_count(), ResultAt::$result as usize);
                            let rest = ValueField::span(DEFINITION.results, count, at);
                            <$result_kind as ValueKind>::take(rest.map(|i| self.op.result(i)))
                        }
                    )+)?

                    $($(
                        #[doc = concat!("The successor `", stringify!($successor), "`.")]
                        pub fn $successor(self) -> ir::Block<'a> {
                            self.op.successors()[SuccessorAt::$successor as usize]
                        }
                    )+)?
                }

                $($(const _: () = {
                    enum ArgumentAt { $($($argument,)+)? }

                    impl<'a> $op<'a> {
                        #[doc = concat!("The first block of `", stringify!($region), "`.")]
                        pub fn $region(self) -> ir::Block<'a> {
                            let region = self.op.regions()[RegionAt::$region as usize];
                            region.entry().expect("the verifier checks the region")
                        }

                        $($(
                            #[doc = concat!("The argument `", stringify!($argument), "`.")]
                            pub fn $argument(
                                self,
                            ) -> <$argument_kind as ValueKind>::Each<ir::Value<'a>> {
                                let all = self.$region().arguments();
                                let fields = DEFINITION.regions[RegionAt::$region as usize].arguments;
                                let own = ValueField::span(fields, all.len(), ArgumentAt::$argument as usize);
                                <$argument_kind as ValueKind>::take(all[own].iter().copied())
                            }
                        )+)?
                    }
                };)+)?
            };
        )+
    };
}

/// Declares a handle to ops of one name, and that name as a constant which is spelt like the handle.
#[doc(hidden)]
#[macro_export]
macro_rules! typed_op {
    ($op:ident, $name:literal) => {
        $crate::typed_op!(#[doc = concat!("`", $name, "`")] $op, $name, |op| op.name() == $name);
    };
    ($(#[$doc:meta])+ $op:ident, $name:literal, |$any:ident| $test:expr) => {
        $(#[$doc])+
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $op<'a> {
            op: $crate::ir::Op<'a>,
        }

        /// The op's name.
        #[allow(non_upper_case_globals, dead_code)]
        pub const $op: &str = $name;

        impl<'a> $crate::define::TypedOp<'a> for $op<'a> {
            #[inline]
            fn cast($any: $crate::ir::Op<'a>) -> Option<Self> {
                $test.then_some(Self { op: $any })
            }
        }

        impl<'a> std::ops::Deref for $op<'a> {
            type Target = $crate::ir::Op<'a>;

            #[inline]
            fn deref(&self) -> &Self::Target {
                &self.op
            }
        }
    };
}
