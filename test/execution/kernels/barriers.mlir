!line = !oven.array<64xi32, shared>

func.func private @next_thread() -> i32 {
  %one = arith.constant 1 : i32
  %t = oven.thread_id x : i32
  %threads = oven.block_size x : i32
  %after = arith.addi %t, %one : i32
  %next = arith.remui %after, %threads : i32
  return %next : i32
}

func.func private @from_next_thread(%x: i32) -> i32 {
  %t = oven.thread_id x : i32
  %next = call @next_thread() : () -> i32
  %line = oven.smem "line" : !line
  oven.store %x, %line, %t : (i32, !line, i32)
  oven.barrier
  %y = oven.load %line, %next : (!line, i32) -> i32
  oven.barrier
  return %y : i32
}

func.func @rotate_in_a_loop(%rounds: i32, %out: !llvm.ptr) attributes {oven.kernel} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %t = oven.thread_id x : i32
  %last = scf.for %round = %zero to %rounds step %one iter_args(%x = %t) -> i32 : i32 {
    %y = func.call @from_next_thread(%x) : (i32) -> i32
    scf.yield %y : i32
  }
  oven.store %last, %out, %t : (i32, !llvm.ptr, i32)
  return
}

// With `noalias`, the last load would give what this thread stored first.
func.func @restrict_sees_other_threads(%in: !llvm.ptr, %slots: !llvm.ptr, %out: !llvm.ptr)
    attributes {oven.kernel, oven.restrict} {
  %t = oven.thread_id x : i32
  %next = call @next_thread() : () -> i32
  %slot = oven.advance %slots, %t by i32 : (!llvm.ptr, i32) -> !llvm.ptr
  %zero = arith.constant 0 : i32
  oven.store %zero, %slot, %zero : (i32, !llvm.ptr, i32)
  oven.barrier
  %x = oven.load %in, %t : (!llvm.ptr, i32) -> i32
  oven.store %x, %slots, %next : (i32, !llvm.ptr, i32)
  oven.barrier
  %y = oven.load %slot, %zero : (!llvm.ptr, i32) -> i32
  oven.store %y, %out, %t : (i32, !llvm.ptr, i32)
  return
}

// Only thread 0 writes the flag, so for the others nothing but the barrier parts the two loads.
func.func @restrict_loads_again(%flag: !llvm.ptr, %out: !llvm.ptr)
    attributes {oven.kernel, oven.restrict} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %t = oven.thread_id x : i32
  %before = oven.load %flag, %zero : (!llvm.ptr, i32) -> i32
  oven.barrier
  %first = arith.cmpi eq, %t, %zero : i32
  scf.if %first {
    %raised = arith.addi %before, %one : i32
    oven.store %raised, %flag, %zero : (i32, !llvm.ptr, i32)
  }
  oven.barrier
  %after = oven.load %flag, %zero : (!llvm.ptr, i32) -> i32
  %change = arith.subi %after, %before : i32
  oven.store %change, %out, %t : (i32, !llvm.ptr, i32)
  return
}
