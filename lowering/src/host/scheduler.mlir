// Runs a launch on one thread, block after block, with only the C library. It keeps the contract of
// `oven_abi::cpu`, whose offsets `standalone.rs` puts in place of the names in braces.
//
// Each gang is a `ucontext_t`, which gives way at a barrier. A gang's state is 8,192 bytes: that
// context, a copy of `Context` at 6,144, and at 7,168 three `i32`: whether it waits, at which barrier,
// and its lanes that have skipped one. The scheduler's own context has the first such place.

llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
llvm.func @dprintf(i32, !llvm.ptr, ...) -> i32
llvm.func @exit(i32)
llvm.func @fflush(!llvm.ptr) -> i32
llvm.func @free(!llvm.ptr)
llvm.func @getcontext(!llvm.ptr) -> i32
llvm.func @makecontext(!llvm.ptr, !llvm.ptr, i32, ...)
llvm.func @strlen(!llvm.ptr) -> i64
llvm.func @swapcontext(!llvm.ptr, !llvm.ptr) -> i32

llvm.mlir.global private constant @never(0 : i8) : i8
llvm.mlir.global private constant @error_format("error: %s: %s\0A\00")
llvm.mlir.global private constant @assertion_format("error: %s: assertion failed: %s\0A\00")
llvm.mlir.global private constant @bounds_format("error: %s: an access to `%s` is out of bounds\0A\00")
llvm.mlir.global private constant @launch_text("a launch has failed\00")
llvm.mlir.global private constant @shape_text("its grid or its block has a shape that is not allowed\00")
llvm.mlir.global private constant @memory_text("there is not enough memory\00")
llvm.mlir.global private constant @barrier_text("the threads of a block do not all reach the same barrier\00")
llvm.mlir.global private constant @print_text("cannot print\00")

llvm.func internal @stop(%format: !llvm.ptr, %first: !llvm.ptr, %second: !llvm.ptr) {
  %one = arith.constant 1 : i32
  %stream = arith.constant 2 : i32
  %0 = llvm.call @dprintf(%stream, %format, %first, %second) vararg(!llvm.func<i32 (i32, ptr, ...)>)
      : (i32, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  llvm.call @exit(%one) : (i32) -> ()
  llvm.unreachable
}

llvm.func internal @stop_if(%has_failed: i1, %cause: !llvm.ptr) {
  scf.if %has_failed {
    %format = llvm.mlir.addressof @error_format : !llvm.ptr
    %launch = llvm.mlir.addressof @launch_text : !llvm.ptr
    llvm.call @stop(%format, %launch, %cause) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  }
  llvm.return
}

// One of the kernel's texts, which `Context.work` holds.
llvm.func internal @text(%context: !llvm.ptr, %number: i32) -> !llvm.ptr {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %field = llvm.getelementptr %context[{Context.work}] : (!llvm.ptr) -> !llvm.ptr, i8
  %texts = llvm.load %field : !llvm.ptr -> !llvm.ptr
  %found = scf.for %i = %zero to %number step %one iter_args(%text = %texts) -> !llvm.ptr : i32 {
    %length = llvm.call @strlen(%text) : (!llvm.ptr) -> i64
    %end = llvm.getelementptr %text[%length] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %next = llvm.getelementptr %end[1] : (!llvm.ptr) -> !llvm.ptr, i8
    scf.yield %next : !llvm.ptr
  }
  llvm.return %found : !llvm.ptr
}

llvm.func internal @on_failure(%context: !llvm.ptr, %place: !llvm.ptr, %message: !llvm.ptr,
                               %x: i32, %y: i32, %z: i32) {
  %format = llvm.mlir.addressof @assertion_format : !llvm.ptr
  llvm.call @stop(%format, %place, %message) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}

llvm.func internal @on_bad_access(%context: !llvm.ptr, %gang: i32, %place: i32, %access: i64,
    %lanes: i32, %name: i32, %length: i64, %element: i64, %stride: i64, %step: i64) {
  %format = llvm.mlir.addressof @bounds_format : !llvm.ptr
  %where = llvm.call @text(%context, %place) : (!llvm.ptr, i32) -> !llvm.ptr
  %what = llvm.call @text(%context, %name) : (!llvm.ptr, i32) -> !llvm.ptr
  llvm.call @stop(%format, %where, %what) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}

llvm.func internal @on_lost_line(%context: !llvm.ptr, %place: i32) {
  %format = llvm.mlir.addressof @error_format : !llvm.ptr
  %cause = llvm.mlir.addressof @print_text : !llvm.ptr
  %where = llvm.call @text(%context, %place) : (!llvm.ptr, i32) -> !llvm.ptr
  llvm.call @stop(%format, %where, %cause) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}

llvm.func internal @on_poll(%context: !llvm.ptr) {
  llvm.return
}

// With one thread, it needs no lock.
llvm.func internal @on_copy(%context: !llvm.ptr, %to: !llvm.ptr, %from: !llvm.ptr, %bytes: i32) {
  "llvm.intr.memcpy"(%to, %from, %bytes) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
  llvm.return
}

llvm.func internal @on_barrier(%context: !llvm.ptr, %barrier: i32, %lanes: i32) {
  %zero = arith.constant 0 : i32
  %all = arith.constant -1 : i32
  %gang = llvm.getelementptr %context[-6144] : (!llvm.ptr) -> !llvm.ptr, i8
  %waits = llvm.getelementptr %gang[7168] : (!llvm.ptr) -> !llvm.ptr, i8
  %at = llvm.getelementptr %gang[7172] : (!llvm.ptr) -> !llvm.ptr, i8
  %absent = llvm.getelementptr %gang[7176] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %all, %waits : i32, !llvm.ptr
  llvm.store %barrier, %at : i32, !llvm.ptr

  %skipped = llvm.load %absent : !llvm.ptr -> i32
  %returned = arith.andi %skipped, %lanes : i32
  %diverges = arith.cmpi ne, %returned, %zero : i32
  %cause = llvm.mlir.addressof @barrier_text : !llvm.ptr
  llvm.call @stop_if(%diverges, %cause) : (i1, !llvm.ptr) -> ()
  %missing = arith.xori %lanes, %all : i32
  llvm.store %missing, %absent : i32, !llvm.ptr

  %field = llvm.getelementptr %context[{Context.waiter}] : (!llvm.ptr) -> !llvm.ptr, i8
  %scheduler = llvm.load %field : !llvm.ptr -> !llvm.ptr
  %0 = llvm.call @swapcontext(%gang, %scheduler) : (!llvm.ptr, !llvm.ptr) -> i32
  llvm.return
}

llvm.func internal @word(%words: !llvm.ptr, %position: i64) -> i64 {
  %at = llvm.getelementptr %words[%position] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %word = llvm.load %at : !llvm.ptr -> i64
  llvm.return %word : i64
}

llvm.func internal @set(%context: !llvm.ptr, %offset: i64, %value: !llvm.ptr) {
  %at = llvm.getelementptr %context[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  llvm.store %value, %at : !llvm.ptr, !llvm.ptr
  llvm.return
}

llvm.func internal @set_triple(%at: !llvm.ptr, %x: i64, %y: i64, %z: i64) {
  %wide = vector.from_elements %x, %y, %z : vector<3xi64>
  %narrow = arith.trunci %wide : vector<3xi64> to vector<3xi32>
  llvm.store %narrow, %at {alignment = 4} : vector<3xi32>, !llvm.ptr
  llvm.return
}

// Fills in what is the same for all blocks.
llvm.func internal @prepare(%context: !llvm.ptr, %shared: !llvm.ptr, %scheduler: !llvm.ptr,
                            %texts: !llvm.ptr) {
  %0 = arith.constant {Context.shared} : i64
  llvm.call @set(%context, %0, %shared) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  %1 = arith.constant {Context.waiter} : i64
  llvm.call @set(%context, %1, %scheduler) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  %2 = arith.constant {Context.work} : i64
  llvm.call @set(%context, %2, %texts) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  %3 = arith.constant {Context.is_stopped} : i64
  %never = llvm.mlir.addressof @never : !llvm.ptr
  llvm.call @set(%context, %3, %never) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  %4 = arith.constant {Context.barrier} : i64
  %barrier = llvm.mlir.addressof @on_barrier : !llvm.ptr
  llvm.call @set(%context, %4, %barrier) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  %5 = arith.constant {Context.fail} : i64
  %failure = llvm.mlir.addressof @on_failure : !llvm.ptr
  llvm.call @set(%context, %5, %failure) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  %6 = arith.constant {Context.out_of_bounds} : i64
  %bad_access = llvm.mlir.addressof @on_bad_access : !llvm.ptr
  llvm.call @set(%context, %6, %bad_access) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  %7 = arith.constant {Context.poll} : i64
  %poll = llvm.mlir.addressof @on_poll : !llvm.ptr
  llvm.call @set(%context, %7, %poll) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  %8 = arith.constant {Context.lost_line} : i64
  %lost_line = llvm.mlir.addressof @on_lost_line : !llvm.ptr
  llvm.call @set(%context, %8, %lost_line) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  %copy = llvm.mlir.addressof @on_copy : !llvm.ptr
  %9 = arith.constant {Context.lock_and_copy} : i64
  llvm.call @set(%context, %9, %copy) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  %10 = arith.constant {Context.copy_and_unlock} : i64
  llvm.call @set(%context, %10, %copy) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  llvm.return
}

// Makes a coroutine that will run the gangs from %first up to %end.
llvm.func internal @start(%gang: !llvm.ptr, %scheduler: !llvm.ptr, %stack: !llvm.ptr, %bytes: i64,
    %kernel: !llvm.ptr, %words: !llvm.ptr, %context: !llvm.ptr, %first: i64, %end: i64) {
  %0 = llvm.call @getcontext(%gang) : (!llvm.ptr) -> i32
  %link = llvm.getelementptr %gang[8] : (!llvm.ptr) -> !llvm.ptr, i8
  %stack_start = llvm.getelementptr %gang[16] : (!llvm.ptr) -> !llvm.ptr, i8
  %stack_size = llvm.getelementptr %gang[32] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %scheduler, %link : !llvm.ptr, !llvm.ptr
  llvm.store %stack, %stack_start : !llvm.ptr, !llvm.ptr
  llvm.store %bytes, %stack_size : i64, !llvm.ptr

  %own = llvm.getelementptr %gang[6144] : (!llvm.ptr) -> !llvm.ptr, i8
  %size = arith.constant {Context} : i64
  "llvm.intr.memcpy"(%own, %context, %size) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %state = llvm.getelementptr %gang[7168] : (!llvm.ptr) -> !llvm.ptr, i8
  %waiting = arith.constant dense<[-1, 0, 0]> : vector<3xi32>
  llvm.store %waiting, %state : vector<3xi32>, !llvm.ptr

  // The GNU C library passes whole registers, so the arguments may be pointers.
  %four = arith.constant 4 : i32
  llvm.call @makecontext(%gang, %kernel, %four, %words, %own, %first, %end)
      vararg(!llvm.func<void (ptr, ptr, i32, ...)>)
      : (!llvm.ptr, !llvm.ptr, i32, !llvm.ptr, !llvm.ptr, i64, i64) -> ()
  llvm.return
}

// Lets each coroutine that waits go on to its next barrier. Returns whether any has reached one.
llvm.func internal @run_round(%scheduler: !llvm.ptr, %count: i64) -> i1 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %zero = arith.constant 0 : i32
  %none = arith.constant -1 : i32
  %cause = llvm.mlir.addressof @barrier_text : !llvm.ptr
  %last = scf.for %i = %c0 to %count step %c1 iter_args(%reached = %none) -> i32 : i64 {
    %gang = llvm.getelementptr %scheduler[%i, 8192] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<8192 x i8>
    %waits = llvm.getelementptr %gang[7168] : (!llvm.ptr) -> !llvm.ptr, i8
    %at = llvm.getelementptr %gang[7172] : (!llvm.ptr) -> !llvm.ptr, i8
    %before = llvm.load %waits : !llvm.ptr -> i32
    %is_live = arith.cmpi ne, %before, %zero : i32
    llvm.store %zero, %waits : i32, !llvm.ptr
    scf.if %is_live {
      %0 = llvm.call @swapcontext(%scheduler, %gang) : (!llvm.ptr, !llvm.ptr) -> i32
    }
    %after = llvm.load %waits : !llvm.ptr -> i32
    %has_paused = arith.cmpi ne, %after, %zero : i32
    %barrier = llvm.load %at : !llvm.ptr -> i32
    %next = arith.select %has_paused, %barrier, %reached : i32
    %follows = arith.cmpi ne, %reached, %none : i32
    %differs = arith.cmpi ne, %reached, %next : i32
    %diverges = arith.andi %follows, %differs : i1
    llvm.call @stop_if(%diverges, %cause) : (i1, !llvm.ptr) -> ()
    scf.yield %next : i32
  }
  %goes_on = arith.cmpi ne, %last, %none : i32
  llvm.return %goes_on : i1
}

// Refuses an empty grid, and a block that is empty, too large, or not the one that the kernel fixes.
llvm.func internal @check_shape(%record: !llvm.ptr, %shape: !llvm.ptr) {
  %zeros = arith.constant dense<0> : vector<3xi64>
  %ones = arith.constant dense<1> : vector<3xi64>
  %most_blocks = arith.constant dense<[2147483647, 65535, 65535]> : vector<3xi64>
  %most_threads = arith.constant dense<{threads}> : vector<3xi64>
  %limit = arith.constant {threads} : i64
  %block_at = llvm.getelementptr %shape[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %fixed_at = llvm.getelementptr %record[{Record.block}] : (!llvm.ptr) -> !llvm.ptr, i8
  %grid = llvm.load %shape {alignment = 8} : !llvm.ptr -> vector<3xi64>
  %block = llvm.load %block_at {alignment = 8} : !llvm.ptr -> vector<3xi64>
  %fixed = llvm.load %fixed_at {alignment = 8} : !llvm.ptr -> vector<3xi64>
  %last_block = arith.subi %grid, %ones : vector<3xi64>
  %last_thread = arith.subi %block, %ones : vector<3xi64>
  %bad_grid = arith.cmpi uge, %last_block, %most_blocks : vector<3xi64>
  %bad_block = arith.cmpi uge, %last_thread, %most_threads : vector<3xi64>
  %is_fixed = arith.cmpi ne, %fixed, %zeros : vector<3xi64>
  %differs = arith.cmpi ne, %fixed, %block : vector<3xi64>
  %mismatch = arith.andi %is_fixed, %differs : vector<3xi1>
  %bad_size = arith.ori %bad_grid, %bad_block : vector<3xi1>
  %bad = arith.ori %bad_size, %mismatch : vector<3xi1>
  %any = vector.reduction <or>, %bad : vector<3xi1> into i1
  %threads = vector.reduction <mul>, %block : vector<3xi64> into i64
  %too_many = arith.cmpi ugt, %threads, %limit : i64
  %is_refused = arith.ori %any, %too_many : i1
  %cause = llvm.mlir.addressof @shape_text : !llvm.ptr
  llvm.call @stop_if(%is_refused, %cause) : (i1, !llvm.ptr) -> ()
  llvm.return
}

// As `Record::gangs_in`.
llvm.func internal @gangs_in(%record: !llvm.ptr, %x: i64, %y: i64, %z: i64) -> i64 {
  %c0 = arith.constant 0 : i64
  %lanes_at = llvm.getelementptr %record[{Record.lanes}] : (!llvm.ptr) -> !llvm.ptr, i8
  %rows_at = llvm.getelementptr %record[{Record.in_rows}] : (!llvm.ptr) -> !llvm.ptr, i8
  %lanes = llvm.load %lanes_at : !llvm.ptr -> i64
  %in_rows = llvm.load %rows_at : !llvm.ptr -> i64
  %rows = arith.muli %y, %z : i64
  %threads = arith.muli %x, %rows : i64
  %per_row = arith.ceildivui %x, %lanes : i64
  %by_rows = arith.muli %per_row, %rows : i64
  %packed = arith.ceildivui %threads, %lanes : i64
  %is_packed = arith.cmpi eq, %in_rows, %c0 : i64
  %gangs = arith.select %is_packed, %packed, %by_rows : i64
  llvm.return %gangs : i64
}

// %shape has the sizes of the grid and of the block, which the kernel's own words follow.
llvm.func @oven_launch(%kernel: !llvm.ptr, %record: !llvm.ptr, %texts: !llvm.ptr, %shape: !llvm.ptr) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c4 = arith.constant 4 : i64
  %c5 = arith.constant 5 : i64
  %context = llvm.alloca %c1 x !llvm.array<{Context} x i8> {alignment = 8} : (i64) -> !llvm.ptr
  // Kernels print without a buffer.
  %null = llvm.mlir.zero : !llvm.ptr
  %0 = llvm.call @fflush(%null) : (!llvm.ptr) -> i32

  llvm.call @check_shape(%record, %shape) : (!llvm.ptr, !llvm.ptr) -> ()
  %grid_x = llvm.call @word(%shape, %c0) : (!llvm.ptr, i64) -> i64
  %grid_y = llvm.call @word(%shape, %c1) : (!llvm.ptr, i64) -> i64
  %grid_z = llvm.call @word(%shape, %c2) : (!llvm.ptr, i64) -> i64
  %block_x = llvm.call @word(%shape, %c3) : (!llvm.ptr, i64) -> i64
  %block_y = llvm.call @word(%shape, %c4) : (!llvm.ptr, i64) -> i64
  %block_z = llvm.call @word(%shape, %c5) : (!llvm.ptr, i64) -> i64
  %words = llvm.getelementptr %shape[6] : (!llvm.ptr) -> !llvm.ptr, i64

  %static_at = llvm.getelementptr %record[{Record.static_shared_bytes}] : (!llvm.ptr) -> !llvm.ptr, i8
  %private_at = llvm.getelementptr %record[{Record.private_bytes}] : (!llvm.ptr) -> !llvm.ptr, i8
  %parameters_at = llvm.getelementptr %record[{Record.parameters}] : (!llvm.ptr) -> !llvm.ptr, i8
  %barriers_at = llvm.getelementptr %record[{Record.barriers}] : (!llvm.ptr) -> !llvm.ptr, i8
  %static_bytes = llvm.load %static_at : !llvm.ptr -> i64
  %private_bytes = llvm.load %private_at : !llvm.ptr -> i64
  %parameters = llvm.load %parameters_at : !llvm.ptr -> i64
  %barriers = llvm.load %barriers_at : !llvm.ptr -> i64
  %last_word = arith.muli %parameters, %c3 : i64
  %launch_bytes = llvm.call @word(%words, %last_word) : (!llvm.ptr, i64) -> i64

  // Where nothing waits, one coroutine does for all gangs.
  %gangs = llvm.call @gangs_in(%record, %block_x, %block_y, %block_z) : (!llvm.ptr, i64, i64, i64) -> i64
  %never_waits = arith.cmpi eq, %barriers, %c0 : i64
  %count = arith.select %never_waits, %c1, %gangs : i64
  %each = arith.select %never_waits, %gangs, %c1 : i64

  // The states, the stacks and the shared memory. Only the pages that are touched cost anything.
  %state_bytes = arith.constant 8192 : i64
  %frame_bytes = arith.constant 8388608 : i64
  %stack_pages = arith.ceildivui %private_bytes, %state_bytes : i64
  %local_bytes = arith.muli %stack_pages, %state_bytes : i64
  %stack_bytes = arith.addi %local_bytes, %frame_bytes : i64
  %states = arith.addi %count, %c1 : i64
  %stacks_offset = arith.muli %states, %state_bytes : i64
  %stacks_bytes = arith.muli %count, %stack_bytes : i64
  %shared_offset = arith.addi %stacks_offset, %stacks_bytes : i64
  %block_bytes = arith.addi %static_bytes, %launch_bytes : i64
  // A call that runs several blocks may use this much for them.
  %group_bytes = arith.constant {shared} : i64
  %shared_bytes = arith.maxui %block_bytes, %group_bytes : i64
  %needed = arith.addi %shared_offset, %shared_bytes : i64
  %pages = arith.ceildivui %needed, %state_bytes : i64
  %total = arith.muli %pages, %state_bytes : i64
  %scheduler = llvm.call @aligned_alloc(%state_bytes, %total) : (i64, i64) -> !llvm.ptr
  %is_refused = llvm.icmp "eq" %scheduler, %null : !llvm.ptr
  %cause = llvm.mlir.addressof @memory_text : !llvm.ptr
  llvm.call @stop_if(%is_refused, %cause) : (i1, !llvm.ptr) -> ()
  %stacks = llvm.getelementptr %scheduler[%stacks_offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %shared = llvm.getelementptr %scheduler[%shared_offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8

  %id_at = llvm.getelementptr %context[{Context.block_id}] : (!llvm.ptr) -> !llvm.ptr, i8
  %block_at = llvm.getelementptr %context[{Context.block_size}] : (!llvm.ptr) -> !llvm.ptr, i8
  %grid_at = llvm.getelementptr %context[{Context.grid_size}] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.call @set_triple(%block_at, %block_x, %block_y, %block_z) : (!llvm.ptr, i64, i64, i64) -> ()
  llvm.call @set_triple(%grid_at, %grid_x, %grid_y, %grid_z) : (!llvm.ptr, i64, i64, i64) -> ()
  %workers = arith.constant 1 : i32
  %workers_at = llvm.getelementptr %context[{Context.workers}] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %workers, %workers_at : i32, !llvm.ptr
  llvm.call @prepare(%context, %shared, %scheduler, %texts) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()

  scf.for %z = %c0 to %grid_z step %c1 : i64 {
    scf.for %y = %c0 to %grid_y step %c1 : i64 {
      scf.for %x = %c0 to %grid_x step %c1 : i64 {
        llvm.call @set_triple(%id_at, %x, %y, %z) : (!llvm.ptr, i64, i64, i64) -> ()
        scf.for %i = %c0 to %count step %c1 : i64 {
          %gang = llvm.getelementptr %scheduler[%i, 8192] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<8192 x i8>
          %offset = arith.muli %i, %stack_bytes : i64
          %stack = llvm.getelementptr %stacks[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
          %end = arith.addi %i, %each : i64
          llvm.call @start(%gang, %scheduler, %stack, %stack_bytes, %kernel, %words, %context, %i, %end)
              : (!llvm.ptr, !llvm.ptr, !llvm.ptr, i64, !llvm.ptr, !llvm.ptr, !llvm.ptr, i64, i64) -> ()
        }
        scf.while : () -> () {
          %goes_on = llvm.call @run_round(%scheduler, %count) : (!llvm.ptr, i64) -> i1
          scf.condition(%goes_on)
        } do {
          scf.yield
        }
      }
    }
  }
  llvm.call @free(%scheduler) : (!llvm.ptr) -> ()
  llvm.return
}
