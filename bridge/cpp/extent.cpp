// Measures IR without writing it out. Aliases and bytecode share parts, so a short input can stand
// for a huge attribute.
#include "ir.h"

#include "oven-bridge/src/ffi/ir.rs.h"

#include "mlir/CAPI/IR.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

namespace bridge {
namespace {

struct Ruler {
  Extent most;
  DenseMap<const void *, Extent> known;

  bool isPast(Extent extent) const { return extent.depth > most.depth || extent.parts > most.parts; }

  template <typename Part> Extent measure(Part part, size_t depth) {
    // A type that contains itself finds the empty entry.
    if (auto [entry, isNew] = known.try_emplace(part.getAsOpaquePointer()); !isNew)
      return entry->second;
    Extent own{1, 1};
    auto add = [&](auto inner) {
      if (!inner || isPast({depth + own.depth, own.parts}))
        return;
      Extent other = measure(inner, depth + 1);
      own = {std::max(own.depth, other.depth + 1), own.parts + other.parts};
    };
    part.walkImmediateSubElements(add, add);
    return known[part.getAsOpaquePointer()] = own;
  }

  // A value of a vector type becomes a value for each lane.
  static size_t lanes(Type type) {
    size_t count = 1;
    if (auto vector = dyn_cast<VectorType>(type))
      for (int64_t length : vector.getShape())
        count = llvm::SaturatingMultiply<size_t>(count, length);
    return count;
  }

  Extent measure(Operation *op, size_t depth) {
    Extent reached{depth, 0};
    auto add = [&](Extent other) {
      reached = {std::max(reached.depth, other.depth), std::max(reached.parts, other.parts)};
    };
    auto addValue = [&](Value value) {
      add(measure(value.getType(), 0));
      add(measure(Attribute(value.getLoc()), 0));
      add({0, lanes(value.getType())});
    };
    add(measure(Attribute(op->getLoc()), 0));
    add(measure(Attribute(op->getAttrDictionary()), 0));
    llvm::for_each(op->getResults(), addValue);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::for_each(block.getArguments(), addValue);
    return reached;
  }
};

} // namespace

MlirOperation first_op_past(MlirOperation root, Extent most, Extent &reached) {
  Ruler ruler{most, {}};
  SmallVector<std::pair<Operation *, size_t>> pending{{unwrap(root), 0}};
  while (!pending.empty()) {
    auto [op, depth] = pending.pop_back_val();
    reached = ruler.measure(op, depth);
    if (ruler.isPast(reached)) {
      // Showing such a location would take as long.
      if (ruler.isPast(ruler.measure(Attribute(op->getLoc()), 0)))
        op->setLoc(UnknownLoc::get(op->getContext()));
      return wrap(op);
    }
    for (Region &region : llvm::reverse(op->getRegions()))
      for (Block &block : llvm::reverse(region))
        for (Operation &inner : llvm::reverse(block))
          pending.push_back({&inner, depth + 1});
  }
  return {nullptr};
}

} // namespace bridge
