// memrefs.py fills in the sizes. These compute in `index`, as the code of MLIR's own passes does.
func.func @vector_add(%a: memref<COUNTxf32>, %b: memref<COUNTxf32>, %c: memref<COUNTxf32>)
    attributes {oven.kernel} {
  %tx_word = oven.thread_id x : i32
  %tx = arith.index_cast %tx_word : i32 to index
  %bx_word = oven.block_id x : i32
  %bx = arith.index_cast %bx_word : i32 to index
  %nx_word = oven.block_size x : i32
  %nx = arith.index_cast %nx_word : i32 to index
  %x0 = arith.muli %bx, %nx : index
  %x = arith.addi %x0, %tx : index
  %count = arith.constant COUNT : index
  %inside = arith.cmpi ult, %x, %count : index
  scf.if %inside {
    %p = memref.load %a[%x] : memref<COUNTxf32>
    %q = memref.load %b[%x] : memref<COUNTxf32>
    %sum = arith.addf %p, %q : f32
    memref.store %sum, %c[%x] : memref<COUNTxf32>
  }
  return
}

func.func @transpose(%a: memref<SIDExSIDExf32>, %b: memref<SIDExSIDExf32>, %c: memref<SIDExSIDExf32>)
    attributes {oven.kernel} {
  %tx_word = oven.thread_id x : i32
  %tx = arith.index_cast %tx_word : i32 to index
  %bx_word = oven.block_id x : i32
  %bx = arith.index_cast %bx_word : i32 to index
  %nx_word = oven.block_size x : i32
  %nx = arith.index_cast %nx_word : i32 to index
  %x0 = arith.muli %bx, %nx : index
  %x = arith.addi %x0, %tx : index
  %ty_word = oven.thread_id y : i32
  %ty = arith.index_cast %ty_word : i32 to index
  %by_word = oven.block_id y : i32
  %by = arith.index_cast %by_word : i32 to index
  %ny_word = oven.block_size y : i32
  %ny = arith.index_cast %ny_word : i32 to index
  %y0 = arith.muli %by, %ny : index
  %y = arith.addi %y0, %ty : index
  %tile = memref.alloca() : memref<16x17xf32, #gpu.address_space<workgroup>>
  %in = memref.load %a[%y, %x] : memref<SIDExSIDExf32>
  memref.store %in, %tile[%ty, %tx] : memref<16x17xf32, #gpu.address_space<workgroup>>
  oven.barrier
  %out = memref.load %tile[%tx, %ty] : memref<16x17xf32, #gpu.address_space<workgroup>>
  %row = arith.addi %x0, %ty : index
  %column = arith.addi %y0, %tx : index
  memref.store %out, %c[%row, %column] : memref<SIDExSIDExf32>
  return
}

func.func @matmul(%a: memref<SIDExSIDExf32>, %b: memref<SIDExSIDExf32>, %c: memref<SIDExSIDExf32>)
    attributes {oven.kernel} {
  %tx_word = oven.thread_id x : i32
  %tx = arith.index_cast %tx_word : i32 to index
  %bx_word = oven.block_id x : i32
  %bx = arith.index_cast %bx_word : i32 to index
  %nx_word = oven.block_size x : i32
  %nx = arith.index_cast %nx_word : i32 to index
  %x0 = arith.muli %bx, %nx : index
  %x = arith.addi %x0, %tx : index
  %ty_word = oven.thread_id y : i32
  %ty = arith.index_cast %ty_word : i32 to index
  %by_word = oven.block_id y : i32
  %by = arith.index_cast %by_word : i32 to index
  %ny_word = oven.block_size y : i32
  %ny = arith.index_cast %ny_word : i32 to index
  %y0 = arith.muli %by, %ny : index
  %y = arith.addi %y0, %ty : index
  %first = arith.constant 0 : index
  %one = arith.constant 1 : index
  %side = arith.constant SIDE : index
  %zero = arith.constant 0.0 : f32
  %total = scf.for %k = %first to %side step %one iter_args(%sum = %zero) -> f32 {
    %p = memref.load %a[%y, %k] : memref<SIDExSIDExf32>
    %q = memref.load %b[%k, %x] : memref<SIDExSIDExf32>
    %next = math.fma %p, %q, %sum : f32
    scf.yield %next : f32
  }
  memref.store %total, %c[%y, %x] : memref<SIDExSIDExf32>
  return
}
