// The twins of memrefs.mlir, which compute in `i32`.
func.func @vector_add(%a: !llvm.ptr {oven.element = f32}, %b: !llvm.ptr {oven.element = f32}, %c: !llvm.ptr {oven.element = f32})
    attributes {oven.kernel} {
  %tx = oven.thread_id x : i32
  %bx = oven.block_id x : i32
  %nx = oven.block_size x : i32
  %x0 = arith.muli %bx, %nx : i32
  %x = arith.addi %x0, %tx : i32
  %count = arith.constant COUNT : i32
  %inside = arith.cmpi ult, %x, %count : i32
  scf.if %inside {
    %p = oven.load %a, %x : (!llvm.ptr, i32) -> f32
    %q = oven.load %b, %x : (!llvm.ptr, i32) -> f32
    %sum = arith.addf %p, %q : f32
    oven.store %sum, %c, %x : (f32, !llvm.ptr, i32)
  }
  return
}

func.func @transpose(%a: !llvm.ptr {oven.element = f32}, %b: !llvm.ptr {oven.element = f32}, %c: !llvm.ptr {oven.element = f32})
    attributes {oven.kernel} {
  %tx = oven.thread_id x : i32
  %bx = oven.block_id x : i32
  %nx = oven.block_size x : i32
  %x0 = arith.muli %bx, %nx : i32
  %x = arith.addi %x0, %tx : i32
  %ty = oven.thread_id y : i32
  %by = oven.block_id y : i32
  %ny = oven.block_size y : i32
  %y0 = arith.muli %by, %ny : i32
  %y = arith.addi %y0, %ty : i32
  %side = arith.constant SIDE : i32
  %tile = oven.smem "tile" : !oven.array<16x17xf32, shared>
  %from_row = arith.muli %y, %side overflow<nsw> : i32
  %from = arith.addi %from_row, %x overflow<nsw> : i32
  %in = oven.load %a, %from : (!llvm.ptr, i32) -> f32
  oven.store %in, %tile, %ty, %tx : (f32, !oven.array<16x17xf32, shared>, i32, i32)
  oven.barrier
  %out = oven.load %tile, %tx, %ty : (!oven.array<16x17xf32, shared>, i32, i32) -> f32
  %row = arith.addi %x0, %ty : i32
  %column = arith.addi %y0, %tx : i32
  %to_row = arith.muli %row, %side overflow<nsw> : i32
  %to = arith.addi %to_row, %column overflow<nsw> : i32
  oven.store %out, %c, %to : (f32, !llvm.ptr, i32)
  return
}

func.func @matmul(%a: !llvm.ptr {oven.element = f32}, %b: !llvm.ptr {oven.element = f32}, %c: !llvm.ptr {oven.element = f32})
    attributes {oven.kernel} {
  %tx = oven.thread_id x : i32
  %bx = oven.block_id x : i32
  %nx = oven.block_size x : i32
  %x0 = arith.muli %bx, %nx : i32
  %x = arith.addi %x0, %tx : i32
  %ty = oven.thread_id y : i32
  %by = oven.block_id y : i32
  %ny = oven.block_size y : i32
  %y0 = arith.muli %by, %ny : i32
  %y = arith.addi %y0, %ty : i32
  %first = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %side = arith.constant SIDE : i32
  %zero = arith.constant 0.0 : f32
  %total = scf.for %k = %first to %side step %one iter_args(%sum = %zero) -> f32 : i32 {
    %left_row = arith.muli %y, %side overflow<nsw> : i32
    %left = arith.addi %left_row, %k overflow<nsw> : i32
    %right_row = arith.muli %k, %side overflow<nsw> : i32
    %right = arith.addi %right_row, %x overflow<nsw> : i32
    %p = oven.load %a, %left : (!llvm.ptr, i32) -> f32
    %q = oven.load %b, %right : (!llvm.ptr, i32) -> f32
    %next = math.fma %p, %q, %sum : f32
    scf.yield %next : f32
  }
  %to_row = arith.muli %y, %side overflow<nsw> : i32
  %to = arith.addi %to_row, %x overflow<nsw> : i32
  oven.store %total, %c, %to : (f32, !llvm.ptr, i32)
  return
}
