// 56 KiB of static arrays beside the launch-sized region. Each thread fills its share of all three
// and then reads another warp's, so an overlap or a missing byte changes the result.

func.func @mirror(%out: !llvm.ptr) {
  %first = oven.smem "first" : !oven.array<7168xi32, shared>
  %second = oven.smem "second" : !oven.array<7168xi32, shared>
  %region = oven.smem : !llvm.ptr<3>
  %thread = oven.thread_id x : i32
  %threads = oven.block_size x : i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %length = arith.constant 7168 : i32
  %last = arith.constant 7167 : i32

  scf.for %i = %thread to %length step %threads : i32 {
    %square = arith.muli %i, %i : i32
    oven.store %i, %first, %i : (i32, !oven.array<7168xi32, shared>, i32)
    oven.store %square, %second, %i : (i32, !oven.array<7168xi32, shared>, i32)
  }
  %negated = arith.subi %zero, %thread : i32
  oven.store %negated, %region, %thread : (i32, !llvm.ptr<3>, i32)
  oven.barrier

  %last_thread = arith.subi %threads, %one : i32
  %opposite = arith.subi %last_thread, %thread : i32
  %start = oven.load %region, %opposite : (!llvm.ptr<3>, i32) -> i32
  %total = scf.for %i = %thread to %length step %threads iter_args(%sum = %start) -> i32 : i32 {
    %j = arith.subi %last, %i : i32
    %a = oven.load %first, %j : (!oven.array<7168xi32, shared>, i32) -> i32
    %b = oven.load %second, %j : (!oven.array<7168xi32, shared>, i32) -> i32
    %both = arith.addi %a, %b : i32
    %next = arith.addi %sum, %both : i32
    scf.yield %next : i32
  }
  oven.store %total, %out, %thread : (i32, !llvm.ptr, i32)
  return
}
