//! Where the compiled file may mean to mark a kernel, so that none is left out in silence.

use std::collections::HashSet;

use ruff_text_size::{Ranged, TextRange};

use super::flows::Scoped;
use super::origins::{Origin, Origins};
use crate::files::Files;

#[derive(Default)]
pub(crate) struct Marks {
    /// The decorators of top-level functions that are undefined, or may come from `oven`.
    pub(crate) possible: HashSet<TextRange>,
    /// Where `ol.kernel` is applied to anything else, or in any other way.
    pub(crate) misplaced: Vec<TextRange>,
}

impl Marks {
    pub(super) fn of(origins: &mut Origins<'_>) -> Self {
        let mut marks = Self::default();
        for ((scope, decorator), is_top_level) in origins.flows.decorators.clone() {
            let scoped = (scope, &decorator.expression);
            let is_possible = |origin: &Origin| origin.is_of_oven() || *origin == Origin::Undefined;
            if !is_top_level {
                marks.misplaced.extend(is_mark(origins, scoped).then_some(decorator.range));
            } else if scope == Files::MAIN && origins.of(scoped).iter().any(is_possible) {
                marks.possible.insert(decorator.range);
            }
        }
        for (scope, call) in origins.flows.calls.clone() {
            let arguments = &call.arguments.args;
            let mut parts = arguments.iter().chain([&*call.func]);
            if !arguments.is_empty() && parts.any(|part| is_mark(origins, (scope, part))) {
                marks.misplaced.push(call.range());
            }
        }
        marks.misplaced.sort_by_key(Ranged::start);
        marks
    }
}

fn is_mark<'a>(origins: &mut Origins<'a>, scoped: Scoped<'a>) -> bool {
    origins.flows.scopes[scoped.0].file == Files::MAIN
        && origins.of(scoped).contains(&Origin::Dotted("oven.language.kernel".into()))
}
