// c = max(a @ b + c0, 0) in tiles that overhang the matrices, of which b and c lie in columns.

!rows = memref<?x?xf32>
!columns = memref<?x?xf32, strided<[1, ?]>>
!buffer = memref<16x16xf32, #gpu.address_space<workgroup>>
!tile = tensor<16x16xf32>

func.func private @positive_part(%x: !tile) -> !tile {
  %zero = arith.constant dense<0.0> : !tile
  %is_positive = arith.cmpf ogt, %x, %zero : !tile
  %y = arith.select %is_positive, %x, %zero : tensor<16x16xi1>, !tile
  return %y : !tile
}

func.func @product(%a: !rows, %b: !columns, %start: memref<2x?x?xf32>, %c: !columns)
    attributes {oven.kernel, oven.block = array<i32: 32, 1, 1>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %block = gpu.block_id x
  %row = arith.muli %block, %c16 : index
  %depth = memref.dim %a, %c1 : !rows
  %left = memref.alloca() : !buffer
  %right = memref.alloca() : !buffer
  %first = oven.load_tile %start, %c1, %row, %c0 : (memref<2x?x?xf32>, index, index, index) -> !tile
  %sum = scf.for %k = %c0 to %depth step %c16 iter_args(%so_far = %first) -> !tile {
    oven.copy_tile %left, %a, %row, %k : (!buffer, !rows, index, index)
    oven.copy_tile %right, %b, %k, %c0 : (!buffer, !columns, index, index)
    oven.commit_copies
    oven.wait_copies {pending = 0 : i32}
    oven.barrier
    %next = oven.mma %so_far, %left, %right : (!tile, !buffer, !buffer) -> !tile
    oven.barrier
    scf.yield %next : !tile
  }
  %result = func.call @positive_part(%sum) : (!tile) -> !tile
  oven.store_tile %result, %c, %row, %c0 : (!tile, !columns, index, index)
  return
}
