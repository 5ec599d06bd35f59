//! The bodies of a function under construction, and where each of its values can be used.

use super::error::{refuse, require};
use super::statement::{Body, Slot, Statement};
use super::{Label, Result};

pub(super) struct Scopes {
    /// Where each slot is defined; parameters and constants are visible everywhere.
    points: Vec<Option<Point>>,
    blocks: Vec<Block>,
    current: usize,
}

/// A point in a block: before the entry with this number.
#[derive(Clone, Copy)]
struct Point {
    block: usize,
    entry: usize,
    /// The block's generation when the point was made.
    generation: u32,
}

#[derive(Default)]
struct Block {
    entries: Vec<Entry>,
    parent: Option<Point>,
    purpose: Purpose,
    /// How often it has been cleared, alone or with a place around it.
    generation: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Purpose {
    #[default]
    Body,
    /// Its definitions count as its parent's.
    Place,
    /// A loop's condition, which no jump can leave.
    Condition,
    /// A loop's body, with where `break` and `continue` go.
    Iteration([Label; 2]),
}

enum Entry {
    /// A statement whose bodies are still these blocks.
    Statement(Statement, Vec<usize>),
    Place(usize),
}

impl Scopes {
    pub(super) fn new() -> Self {
        Self { points: Vec::new(), blocks: vec![Block::default()], current: 0 }
    }

    pub(super) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Notes the next slot, as defined by the next statement or as visible everywhere.
    pub(super) fn add_slot(&mut self, is_local: bool) {
        self.points.push(is_local.then(|| self.here()));
    }

    pub(super) fn check_visible(&self, slot: Slot) -> Result<()> {
        let Some(point) = self.points[slot] else { return Ok(()) };
        require!(self.is_live(point), "the value was made at a place that has been cleared");
        self.check_reaches_here(point)
    }

    /// Makes a block the current one, and returns the one that was.
    pub(super) fn enter(&mut self, block: usize) -> usize {
        std::mem::replace(&mut self.current, block)
    }

    /// Adds a statement whose bodies are these blocks.
    pub(super) fn push(&mut self, statement: Statement, blocks: Vec<usize>) {
        self.blocks[self.current].entries.push(Entry::Statement(statement, blocks));
    }

    pub(super) fn add_place(&mut self) -> usize {
        let block = self.add_block(Purpose::Place);
        self.blocks[self.current].entries.push(Entry::Place(block));
        block
    }

    pub(super) fn has_place(&self, place: usize) -> bool {
        self.blocks[place].parent.is_some_and(|point| self.is_live(point))
    }

    pub(super) fn is_inside(&self, block: usize) -> bool {
        self.outwards(self.here()).any(|at| at.block == block)
    }

    /// Says what the current block is for.
    pub(super) fn set_purpose(&mut self, purpose: Purpose) {
        self.blocks[self.current].purpose = purpose;
    }

    /// Where `break` and `continue` go from here.
    pub(super) fn innermost_loop(&self) -> Option<[Label; 2]> {
        self.outwards(self.here()).find_map(|at| match self.blocks[at.block].purpose {
            Purpose::Iteration(labels) => Some(labels),
            _ => None,
        })
    }

    /// Whether a jump from here to a visible label would leave a loop's condition.
    pub(super) fn leaves_condition(&self, label: Slot) -> bool {
        let home = self.points[label].map(|point| point.block);
        let mut left = self.outwards(self.here()).take_while(|at| Some(at.block) != home);
        left.any(|at| matches!(self.blocks[at.block].purpose, Purpose::Condition))
    }

    fn here(&self) -> Point {
        let Block { entries, generation, .. } = &self.blocks[self.current];
        Point { block: self.current, entry: entries.len(), generation: *generation }
    }

    /// A point, and then that of each block around it.
    fn outwards(&self, from: Point) -> impl Iterator<Item = Point> {
        std::iter::successors(Some(from), |at| self.blocks[at.block].parent)
    }

    fn is_live(&self, point: Point) -> bool {
        self.blocks[point.block].generation == point.generation
    }

    /// What is defined at the point must come earlier, in a body that has not ended.
    fn check_reaches_here(&self, point: Point) -> Result<()> {
        for point in self.outwards(point) {
            if let Some(at) = self.outwards(self.here()).find(|at| at.block == point.block) {
                require!(point.entry <= at.entry, "the value is made only after this place");
                return Ok(());
            }
            if !matches!(self.blocks[point.block].purpose, Purpose::Place) {
                break;
            }
        }
        refuse!(
            "the value was made inside a branch or a loop that has ended; carry it out in a variable"
        )
    }

    pub(super) fn clear(&mut self, block: usize) {
        self.blocks[block].generation += 1;
        for entry in std::mem::take(&mut self.blocks[block].entries) {
            match entry {
                Entry::Place(place) => self.clear(place),
                Entry::Statement(_, bodies) => bodies.into_iter().for_each(|body| self.clear(body)),
            }
        }
    }

    pub(super) fn add_block(&mut self, purpose: Purpose) -> usize {
        self.blocks.push(Block { parent: Some(self.here()), purpose, ..Block::default() });
        self.blocks.len() - 1
    }

    /// Turns a block, with the blocks and places inside it, into a tree.
    pub(super) fn take_body(&mut self, block: usize) -> Body {
        let mut body = Body::new();
        for entry in std::mem::take(&mut self.blocks[block].entries) {
            match entry {
                Entry::Place(place) => body.extend(self.take_body(place)),
                Entry::Statement(mut statement, blocks) => {
                    for (inner, block) in statement.bodies_mut().into_iter().zip(blocks) {
                        *inner = self.take_body(block);
                    }
                    body.push(statement);
                }
            }
        }
        body
    }
}
