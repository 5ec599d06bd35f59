//! In Python, `ol.mma` changes a tile under every name that it has. Here it gives one variable a new
//! value, which is the same only while nothing else holds the tile. So a tile that gets a second
//! holder becomes [`Object::Aliased`], and cannot be changed.

use std::collections::HashSet;

use oven_dialect::builder::Value;
use ruff_python_ast::Expr;
use ruff_python_ast::name::Name;
use ruff_text_size::Ranged;

use super::Frame;
use crate::fault::{Result, refuse};
use crate::object::Object;
use crate::sequence::Sequence;

/// The tiles in an object, in order.
pub(super) fn tile_objects(object: &Object) -> Vec<Object> {
    match object {
        _ if !object.holds_tile() => Vec::new(),
        Object::Tuple(items) | Object::Compound(items) => {
            items.iter().flat_map(tile_objects).collect()
        }
        tile => vec![tile.clone()],
    }
}

pub(super) fn tiles_in(object: &Object) -> Vec<Value> {
    tile_objects(object).iter().filter_map(Object::as_tile).collect()
}

pub(super) fn aliased_in(object: &Object) -> Vec<Value> {
    let aliased = |tile| if let Object::Aliased(tile) = tile { Some(tile) } else { None };
    tile_objects(object).into_iter().filter_map(aliased).collect()
}

/// `change` is also told whether the tile is aliased.
fn replace(object: &mut Object, change: &impl Fn(Value, bool) -> Option<Object>) {
    let is_aliased = matches!(object, Object::Aliased(_));
    if let Some(new) = object.as_tile().and_then(|tile| change(tile, is_aliased)) {
        *object = new;
    } else if let Some(items) = object.parts().filter(|_| object.holds_tile()) {
        let mut changed = items.to_vec();
        changed.iter_mut().for_each(|item| replace(item, change));
        *object = Sequence::new(items.kind(), changed).into();
    }
}

pub(super) fn mark_aliased(object: &mut Object, is_chosen: impl Fn(Value) -> bool) {
    replace(object, &|tile, _| is_chosen(tile).then_some(Object::Aliased(tile)));
}

pub(super) fn rename_tile(object: &mut Object, old: Value, new: Value) {
    replace(object, &|tile, is_aliased| {
        (tile == old).then_some(if is_aliased { Object::Aliased(new) } else { new.into() })
    });
}

/// The tiles that these objects hold more than once.
pub(super) fn repeated<'o>(objects: impl IntoIterator<Item = &'o Object>) -> HashSet<Value> {
    let mut seen = HashSet::new();
    objects.into_iter().flat_map(tiles_in).filter(|&tile| !seen.insert(tile)).collect()
}

impl Frame<'_, '_> {
    pub(super) fn holds_tile(&self, name: &Name) -> bool {
        matches!(self.bindings.get(name), Some(Ok(object)) if object.holds_tile())
    }

    /// Before an object is kept, marks its tiles that would have two holders. The variables that
    /// `is_replaced` names are about to let go of theirs.
    pub(super) fn keep(&mut self, object: &mut Object, is_replaced: impl Fn(&Name) -> bool) {
        if object.holds_tile() {
            let others = self.bindings.iter().filter(|(name, _)| !is_replaced(name));
            let mut tiles = repeated(others.flat_map(|(_, binding)| binding).chain([&*object]));
            tiles.extend(self.aliased());
            mark_aliased(object, |tile| tiles.contains(&tile));
            self.alias(|tile| tiles.contains(&tile));
        }
    }

    /// A tile may have become aliased since an expression read it from its variable.
    pub(super) fn aliased(&self) -> impl Iterator<Item = Value> {
        self.bindings.values().flatten().flat_map(aliased_in)
    }

    /// Marks tiles in the variables that hold them.
    pub(super) fn alias(&mut self, is_aliased: impl Fn(Value) -> bool) {
        self.bindings.values_mut().flatten().for_each(|object| mark_aliased(object, &is_aliased));
    }

    /// Evaluates an expression that is all of a statement's value.
    pub(super) fn whole_value(&mut self, expression: &Expr) -> Result<Object> {
        self.outermost = expression.range();
        self.expression(expression)
    }

    /// For the current call. Returns whether a variable held the tile.
    pub(super) fn change_tile(&mut self, old: Value, new: &Object) -> Result<bool> {
        let is_held = self.bindings.values().flatten().any(|it| tiles_in(it).contains(&old));
        if is_held && self.current != self.outermost {
            refuse!(
                "this call changes a tile, so it cannot be part of an expression or a condition";
                "make the call in a statement before this"
            );
        }
        for object in self.bindings.values_mut().flatten() {
            replace(object, &|tile, _| (tile == old).then(|| new.clone()));
        }
        Ok(is_held)
    }
}
