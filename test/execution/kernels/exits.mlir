!line = !oven.array<96xi32, shared>

func.func @before_a_barrier(%n: i32, %out: !llvm.ptr) {
  %one = arith.constant 1 : i32
  %t = oven.thread_id x : i32
  %outside = arith.cmpi sge, %t, %n : i32
  scf.if %outside {
    oven.exit
  }
  %line = oven.smem "line" : !line
  oven.store %t, %line, %t : (i32, !line, i32)
  oven.barrier
  %last = arith.subi %n, %one : i32
  %mirror = arith.subi %last, %t : i32
  %x = oven.load %line, %mirror : (!line, i32) -> i32
  oven.store %x, %out, %t : (i32, !llvm.ptr, i32)
  return
}

// Each thread records the round that it is in, and leaves in the round that it is given.
func.func @in_a_loop(%rounds: i32, %leave_in: !llvm.ptr, %out: !llvm.ptr) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %t = oven.thread_id x : i32
  %own = oven.load %leave_in, %t : (!llvm.ptr, i32) -> i32
  scf.for %round = %zero to %rounds step %one : i32 {
    oven.store %round, %out, %t : (i32, !llvm.ptr, i32)
    %done = arith.cmpi eq, %round, %own : i32
    scf.if %done {
      oven.exit
    }
    oven.barrier
  }
  oven.store %rounds, %out, %t : (i32, !llvm.ptr, i32)
  return
}

func.func private @thread_below(%n: i32) -> i32 {
  %t = oven.thread_id x : i32
  %outside = arith.cmpi sge, %t, %n : i32
  scf.if %outside {
    oven.exit
  }
  return %t : i32
}

func.func @in_a_helper(%n: i32, %out: !llvm.ptr) {
  %t = call @thread_below(%n) : (i32) -> i32
  oven.store %t, %out, %t : (i32, !llvm.ptr, i32)
  return
}

// The second store makes the first one dead only for the threads that stay.
func.func @after_a_store(%n: i32, %out: !llvm.ptr) {
  %t = oven.thread_id x : i32
  oven.store %t, %out, %t : (i32, !llvm.ptr, i32)
  %outside = arith.cmpi sge, %t, %n : i32
  scf.if %outside {
    oven.exit
  }
  oven.store %n, %out, %t : (i32, !llvm.ptr, i32)
  oven.barrier
  return
}
