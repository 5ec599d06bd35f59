// Measures IR without writing it out. Aliases and bytecode share parts, so a short input can stand
// for a huge attribute.
#include "ir.h"

#include "oven-bridge/src/ffi/ir.rs.h"

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

namespace bridge {
namespace {

Extent larger(Extent a, Extent b) {
  return {std::max(a.depth, b.depth), std::max(a.parts, b.parts), std::max(a.elements, b.elements),
          std::max(a.copies, b.copies)};
}

Extent alone(Type) { return {1, 1, 0, 0}; }

Extent alone(Attribute attribute) {
  Extent own{1, 1, 0, 0};
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute))
    if (llvm::any_of(dense.getRawData(), [](char byte) { return byte != 0; }))
      own.elements = dense.getNumElements();
  if (auto unroll = dyn_cast<LLVM::LoopUnrollAttr>(attribute); unroll && unroll.getCount())
    own.copies = unroll.getCount().getValue().getLimitedValue();
  return own;
}

// A value of such a type becomes a value for each element.
size_t scalars(Type type) {
  size_t count = 1;
  while (auto array = dyn_cast<LLVM::LLVMArrayType>(type)) {
    count = llvm::SaturatingMultiply<size_t>(count, array.getNumElements());
    type = array.getElementType();
  }
  if (auto vector = dyn_cast<VectorType>(type))
    for (int64_t length : vector.getShape())
      count = llvm::SaturatingMultiply<size_t>(count, length);
  return count;
}

struct Ruler {
  Extent most;
  DenseMap<const void *, Extent> known;

  bool isPast(Extent it) const {
    return it.depth > most.depth || it.parts > most.parts || it.elements > most.elements ||
           it.copies > most.copies;
  }

  template <typename Part> Extent measure(Part part, size_t depth) {
    // A type that contains itself finds the empty entry.
    if (auto [entry, isNew] = known.try_emplace(part.getAsOpaquePointer()); !isNew)
      return entry->second;
    Extent own = alone(part);
    auto add = [&](auto inner) {
      if (!inner || depth + own.depth > most.depth || own.parts > most.parts)
        return;
      Extent other = measure(inner, depth + 1);
      other.depth += 1;
      other.parts += own.parts;
      own = larger(own, other);
    };
    part.walkImmediateSubElements(add, add);
    return known[part.getAsOpaquePointer()] = own;
  }

  Extent measure(Operation *op, size_t depth) {
    Extent reached{depth, 0, 0, 0};
    auto add = [&](auto part) { reached = larger(reached, measure(part, 0)); };
    // The value that initialises a global is never in registers.
    Operation *parent = op->getParentOp();
    bool isData = parent && parent->getName().getStringRef() == "llvm.mlir.global";
    auto addValue = [&](Value value) {
      add(value.getType());
      add(Attribute(value.getLoc()));
      reached.parts = std::max(reached.parts, isData ? 0 : scalars(value.getType()));
    };
    add(Attribute(op->getLoc()));
    add(Attribute(op->getAttrDictionary()));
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
