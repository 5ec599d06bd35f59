//! Matrix products: `@`, `ol.dot` and `ol.mma`.

use oven_dialect::builder::{DType, NO_AXIS, Product, Space, Subscript, Type, Value, ViewType};
use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{Expr, ExprBinOp, Operator};

use super::Frame;
use super::arguments::{Argument, Arguments};
use super::memory::given;
use super::operators::Term;
use super::tiles::{shape_from, tile};
use crate::fault::{Fault, Result, refuse};
use crate::object::Object;
use crate::precision::{Origin, Typed};
use crate::typing::{common_type, in_arithmetic, own_type, promote};

/// An operand of a product.
#[derive(Clone, Copy)]
struct Factor {
    /// A tile or a shared array, of two dimensions.
    matrix: Value,
    /// Its rows and columns, after any transposing.
    shape: [u32; 2],
    is_transposed: bool,
    /// Whether it was given with one dimension, so that the product lacks the other.
    is_vector: bool,
}

fn as_product(expression: &Expr) -> Option<&ExprBinOp> {
    expression.as_bin_op_expr().filter(|it| it.op == Operator::MatMult)
}

fn may_be_factor(argument: &Argument) -> bool {
    argument.object.as_tile().or(argument.object.as_memory()).is_some()
}

/// The type in which products of this one are summed.
fn sum_type(element: DType) -> DType {
    match element.bits() {
        32.. => element,
        _ if element.is_float() => DType::F32,
        _ => DType::I32,
    }
}

impl Frame<'_, '_> {
    /// `addend + a @ b`, if the operation is spelled so.
    pub(super) fn plus_product(
        &mut self,
        op: Operator,
        addend: &Argument,
        right: &Expr,
    ) -> Result<Option<Object>> {
        let Some(product) = as_product(right).filter(|_| op == Operator::Add) else {
            return Ok(None);
        };
        let factors = [self.argument(&product.left)?, self.argument(&product.right)?];
        self.sum_with(right, factors, addend, false).map(Some)
    }

    /// `a @ b + addend`, if it is spelled so and no call in the addend can change a factor.
    pub(super) fn product_plus(&mut self, sum: &ExprBinOp) -> Result<Option<Object>> {
        let is_plain =
            || as_product(&sum.right).is_none() && !any_over_expr(&sum.right, &Expr::is_call_expr);
        let Some(product) = as_product(&sum.left).filter(|_| sum.op == Operator::Add && is_plain())
        else {
            return Ok(None);
        };
        let factors = [self.argument(&product.left)?, self.argument(&product.right)?];
        let addend = self.argument(&sum.right)?;
        self.sum_with(&sum.left, factors, &addend, true).map(Some)
    }

    fn sum_with(
        &mut self,
        product: &Expr,
        [left, right]: [Argument; 2],
        addend: &Argument,
        is_product_first: bool,
    ) -> Result<Object> {
        let term = |argument: Argument| Term::plain(argument.object, argument.span);
        let (object, has_addend) = self.located(product, |frame| {
            if may_be_factor(&left) && may_be_factor(&right) {
                return frame.multiplied([&left, &right], Some(&addend.object), false);
            }
            Ok((frame.operator(Operator::MatMult, term(left), term(right))?, false))
        })?;
        if has_addend {
            return Ok(object);
        }
        let (product, addend) = (Term::plain(object, self.span(product)), term(addend.clone()));
        match is_product_first {
            true => self.operator(Operator::Add, product, addend),
            false => self.operator(Operator::Add, addend, product),
        }
    }

    /// `a @ b`.
    pub(super) fn matrix_product(&self, factors: [&Argument; 2]) -> Result<Object> {
        Ok(self.multiplied(factors, None, false)?.0)
    }

    pub(super) fn dot(&mut self, arguments: Arguments) -> Result<Object> {
        let ([left, right], [addend, tf32]) = arguments.take(["a", "b"], ["acc", "tf32"])?;
        let (addend, tf32) = (given(addend), self.is_set(tf32)?);
        match (
            self.multiplied([&left, &right], addend.as_ref().map(|it| &it.object), tf32)?,
            addend,
        ) {
            ((product, false), Some(addend)) => {
                let product = Term::plain(product, self.span(self.current));
                self.operator(Operator::Add, Term::plain(addend.object, addend.span), product)
            }
            ((sum, _), _) => Ok(sum),
        }
    }

    /// The product, and whether it has taken in the addend, which it does if that fits its sum.
    fn multiplied(
        &self,
        factors: [&Argument; 2],
        addend: Option<&Object>,
        tf32: bool,
    ) -> Result<(Object, bool)> {
        let [left, right] =
            [self.factor(factors[0], 0, false)?, self.factor(factors[1], 1, false)?];
        let [first, second] = [left, right].map(|it| own_type(it.matrix.into()).dtype());
        let element = match in_arithmetic(promote(first, second)?) {
            narrow if narrow.is_storage_only() && first != second => DType::F32,
            common => common,
        };
        let own = Type::Tile(sum_type(element), [left.shape[0], right.shape[1]]);
        let zeros = self.b.constant(own, 0)?;
        let addend =
            addend.and_then(Object::as_number).filter(|_| !left.is_vector && !right.is_vector);
        let fitting = addend.and_then(|addend| {
            let ty = common_type(&[zeros.into(), addend]).ok()?;
            let fits =
                ty.with_dtype(own.dtype()) == own && ty.dtype().is_float() == element.is_float();
            fits.then_some((addend, ty))
        });
        let start = fitting.map_or(Ok(zeros), |(addend, ty)| self.coerce(addend, ty))?;
        let options = Product {
            transpose_left: left.is_transposed,
            transpose_right: right.is_transposed,
            tf32,
        };
        let [a, b] = [self.in_type(left.matrix, element)?, self.in_type(right.matrix, element)?];
        let mut sum = self.b.mma(start, a, b, options)?;
        if left.is_vector || right.is_vector {
            let kept =
                |it: Factor| if it.is_vector { Subscript::Index(0.into()) } else { Subscript::ALL };
            sum = self.b.subtile(sum, &[left, right].map(kept))?;
        }
        Ok((sum.into(), fitting.is_some()))
    }

    /// `side` is 0 on the left and 1 on the right.
    fn factor(&self, argument: &Argument, side: usize, mut is_transposed: bool) -> Result<Factor> {
        argument.apply(|object| {
            let mut matrix = object.as_tile().or(object.as_memory());
            while let Some(source) = matrix.and_then(|it| self.b.transpose_source(it)) {
                (matrix, is_transposed) = (Some(source), !is_transposed);
            }
            let Some((mut matrix, lengths)) = matrix.and_then(|it| Some((it, fixed_lengths(it)?)))
            else {
                let fault = object.is_not("a tile or a shared array of one or two dimensions");
                return Err(fault.help(
                    "a product takes the parts that `ol.load_tile` or `ol.copy_tile` reads",
                ));
            };
            let is_vector = lengths.len() == 1;
            if is_vector && matrix.ty().tile_shape().is_none()
                || matches!(matrix.ty(), Type::View(..))
            {
                matrix = self.b.load_tile(shape_from(&lengths)?, self.b.window_at(matrix, &[])?)?;
            }
            let mut shape = shape_from(&lengths)?;
            if shape[0] == NO_AXIS {
                (shape, is_transposed) =
                    (if side == 0 { [1, shape[1]] } else { [shape[1], 1] }, false);
                matrix = self.b.reshaped_tile(matrix, shape)?;
            } else if is_transposed {
                shape.reverse();
            }
            Ok(Factor { matrix, shape, is_transposed, is_vector })
        })
    }

    /// A shared array of another type is read as a tile, to be converted.
    fn in_type(&self, mut matrix: Value, element: DType) -> Result<Value> {
        if let Type::Array(own, lengths, _) = matrix.ty() {
            if own == element {
                return Ok(matrix);
            }
            matrix = self.b.load_tile(shape_from(&lengths)?, self.b.window_at(matrix, &[])?)?;
        }
        self.coerce(matrix.into(), matrix.ty().with_dtype(element))
    }

    pub(super) fn mma(&mut self, arguments: Arguments) -> Result<()> {
        let ([sum, a, b], [trans_a, trans_b, tf32]) =
            arguments.take(["acc", "a", "b"], ["trans_a", "trans_b", "tf32"])?;
        let (trans_a, trans_b, tf32) =
            (self.is_set(trans_a)?, self.is_set(trans_b)?, self.is_set(tf32)?);
        let [left, right] = [self.factor(&a, 0, trans_a)?, self.factor(&b, 1, trans_b)?];
        let options = Product {
            transpose_left: left.is_transposed,
            transpose_right: right.is_transposed,
            tf32,
        };
        let element = own_type(right.matrix.into()).dtype();
        let right = self.in_type(right.matrix, element)?;
        let left = match left.matrix.ty() {
            ty @ Type::Tile(..) => {
                self.stored(&Argument { object: left.matrix.into(), ..a }, ty.with_dtype(element))?
            }
            _ => left.matrix,
        };
        let (addend, shape) = sum.apply(tile)?;
        if let Object::Aliased(_) = sum.object {
            let fault = Fault::new("`mma` cannot change a tile that may also have another name");
            let help = "reach it by one name only, as in `ol.mma(tiles[i], ...)`, or copy it with `t * 1`; \
                        a helper that assigns to its parameter cannot also change the caller's tile";
            return Err(fault.help(help).at(sum.span));
        }
        // A sum that nobody gave a width takes it from the factors.
        let dtype = match Typed::of(addend).origin {
            Origin::Spelled => addend.dtype(),
            _ if element == DType::F64 => DType::F64,
            _ => DType::F32,
        };
        let start = sum.apply(|_| self.coerce(addend.into(), Type::Tile(dtype, shape)))?;
        let total = self.b.mma(start, left, right, options)?;
        self.note_product(addend, &[total]);
        if !self.change_tile(addend, &total.into())? {
            return sum.apply(|_| {
                refuse!(
                    "`mma` adds to its first argument, which must be a variable or an item of one"
                )
            });
        }
        Ok(())
    }
}

/// The shape of a tile, a shared array or a view, if it is constant and has one or two dimensions.
fn fixed_lengths(matrix: Value) -> Option<Vec<u32>> {
    let lengths = match matrix.ty() {
        Type::Array(_, _, space) if space != Space::Shared => return None,
        ty @ Type::Tile(..) => ty.tile_lengths()?,
        ty => ViewType::of(ty)?.axes().iter().map(|axis| axis.length).collect::<Option<_>>()?,
    };
    matches!(lengths.len(), 1 | 2).then_some(lengths)
}
