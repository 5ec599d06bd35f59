use std::collections::{HashMap, HashSet};

use oven_bridge::ir::Op;
use oven_stock::{builtin, func, gpu};

use crate::ops::ReduceBy;

/// Which ops directly inside a module refer to which others: its call graph, with globals.
pub struct References<'a> {
    definitions: HashMap<&'a str, Op<'a>>,
    /// For each op of the module: the ops inside it that name a symbol, and that symbol's op.
    uses: HashMap<Op<'a>, Vec<(Op<'a>, Op<'a>)>>,
}

impl<'a> References<'a> {
    /// Reads a module or a `gpu.module`. The symbols inside a nested one are that one's own.
    pub fn of(scope: Op<'a>) -> Self {
        let members = scope.children();
        let definitions: HashMap<_, _> =
            members.iter().filter_map(|&op| Some((op.symbol_name()?, op))).collect();
        let uses_in = |member: Op<'a>| {
            let is_scope = matches!(member.name(), gpu::Module | builtin::Module);
            let mut uses = Vec::new();
            for user in if is_scope { Vec::new() } else { member.descendants() } {
                let mut names = user.referenced_symbols();
                names.extend(user.cast().map(|op: ReduceBy<'_>| op.combiner().to_owned()));
                let known = names.iter().filter_map(|name| definitions.get(name.as_str()));
                uses.extend(known.map(|&definition| (user, definition)));
            }
            uses
        };
        let uses = members.iter().map(|&member| (member, uses_in(member))).collect();
        Self { definitions, uses }
    }

    /// The function that a call names.
    pub fn callee(&self, call: Op<'a>) -> Option<Op<'a>> {
        self.definitions.get(call.attribute("callee")?.as_symbol()?).copied()
    }

    /// The ops inside `member` that name a symbol, each with that symbol's op.
    pub fn uses_in(&self, member: Op<'a>) -> &[(Op<'a>, Op<'a>)] {
        self.uses.get(&member).map_or(&[], Vec::as_slice)
    }

    /// Everything that something refers to.
    pub fn referenced(&self) -> HashSet<Op<'a>> {
        self.uses.values().flatten().map(|&(_, definition)| definition).collect()
    }

    /// The roots, then all that they refer to directly or not, in a stable order.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Op<'a>>) -> Vec<Op<'a>> {
        let mut seen = HashSet::new();
        let mut found: Vec<_> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
        let mut next = 0;
        while let Some(&member) = found.get(next) {
            let definitions = self.uses_in(member).iter().map(|&(_, definition)| definition);
            found.extend(definitions.filter(|&definition| seen.insert(definition)));
            next += 1;
        }
        found
    }

    /// Every op that a call of `function` may execute.
    pub fn executed_by(&self, function: Op<'a>) -> impl Iterator<Item = Op<'a>> {
        self.reachable([function]).into_iter().flat_map(Op::descendants)
    }

    /// The sum of `weight` over each copy of a function that inlining these ops would make, without
    /// making any. A call that has no weight stays.
    pub fn inlined_weight(
        &self,
        ops: impl IntoIterator<Item = Op<'a>>,
        weight: &impl Fn(Op<'a>, Op<'a>) -> Option<usize>,
        totals: &mut HashMap<Op<'a>, usize>,
    ) -> usize {
        let calls = ops.into_iter().filter(|op| op.is::<func::Call>());
        let total_of = |call| {
            let callee = self.callee(call)?;
            let own = weight(call, callee)?;
            if !totals.contains_key(&callee) {
                // A recursive call finds this.
                totals.insert(callee, usize::MAX);
                let users: Vec<_> = self.uses_in(callee).iter().map(|&(user, _)| user).collect();
                let inner = self.inlined_weight(users, weight, totals);
                totals.insert(callee, inner);
            }
            Some(own.saturating_add(totals[&callee]))
        };
        calls.filter_map(total_of).fold(0, usize::saturating_add)
    }

    /// The members that hold an op which satisfies `test`, or that refer to such a member.
    pub fn reaching(&self, test: impl Fn(Op<'a>) -> bool) -> HashSet<Op<'a>> {
        let mut users: HashMap<_, Vec<_>> = HashMap::new();
        for (&member, uses) in &self.uses {
            for &(_, definition) in uses {
                users.entry(definition).or_default().push(member);
            }
        }
        let holds = |member: &Op<'a>| {
            !member.is::<gpu::Module>() && member.descendants().into_iter().any(&test)
        };
        let mut pending: Vec<_> = self.uses.keys().copied().filter(holds).collect();
        let mut found = HashSet::new();
        while let Some(member) = pending.pop() {
            if found.insert(member) {
                pending.extend(users.get(&member).into_iter().flatten());
            }
        }
        found
    }

    /// A use among these members that closes a cycle, if there is one.
    pub fn recursive_use(&self, members: &[Op<'a>]) -> Option<Op<'a>> {
        let (mut entered, mut finished) = (HashSet::new(), HashSet::new());
        for &root in members {
            let mut path = vec![(root, self.uses_in(root).iter())];
            entered.insert(root);
            while let Some((member, uses)) = path.last_mut() {
                match uses.next() {
                    Some(&(_, next)) if entered.insert(next) => {
                        path.push((next, self.uses_in(next).iter()));
                    }
                    Some(&(user, next)) if !finished.contains(&next) => return Some(user),
                    Some(_) => {}
                    None => {
                        finished.insert(*member);
                        path.pop();
                    }
                }
            }
        }
        None
    }
}
