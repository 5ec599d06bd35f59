// Several launches in one function, with attributions, barriers, a helper, and prints on both sides.

func.func private @mirror(%position: index) -> index {
  %size = oven.block_size x : i32
  %last = affine.apply affine_map<(position) -> (-position - 1)>(%position)
  %wide = arith.index_cast %size : i32 to index
  %result = arith.addi %wide, %last : index
  return %result : index
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c70 = arith.constant 70 : index
  %data = memref.alloc() : memref<2x70xi32>

  // Each block reverses its row through shared memory.
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c2, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c70, %sy = %c1, %sz = %c1)
             workgroup(%tile : memref<70xi32, #gpu.address_space<workgroup>>)
             private(%own : memref<1xindex, #gpu.address_space<private>>) {
    %start = arith.muli %by, %sx : index
    %number = arith.addi %start, %tx : index
    memref.store %number, %own[%c0] : memref<1xindex, #gpu.address_space<private>>
    %kept = memref.load %own[%c0] : memref<1xindex, #gpu.address_space<private>>
    %narrow = arith.index_cast %kept : index to i32
    memref.store %narrow, %tile[%tx] : memref<70xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %other = func.call @mirror(%tx) : (index) -> index
    %value = memref.load %tile[%other] : memref<70xi32, #gpu.address_space<workgroup>>
    memref.store %value, %data[%by, %tx] : memref<2x70xi32>
    gpu.terminator
  }
  // CHECK: ( ( 69, 68, 67 ), ( 139, 138, 137 ) )
  %none = arith.constant 0 : i32
  %corner = vector.transfer_read %data[%c0, %c0], %none : memref<2x70xi32>, vector<2x3xi32>
  vector.print %corner : vector<2x3xi32>

  // The block's shape and the shared memory's size are known only at run time.
  // CHECK-NEXT: host
  // CHECK-NEXT: device 1 69
  // CHECK-NEXT: host
  // CHECK-NEXT: device 2 68
  scf.for %threads = %c1 to %c3 step %c1 {
    vector.print str "host\n"
    %count = arith.index_cast %threads : index to i32
    %four = arith.constant 4 : i32
    %bytes = arith.muli %count, %four : i32
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1)
               dynamic_shared_memory_size %bytes {
      %raw = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %tile = memref.view %raw[%c0][%sx]
          : memref<?xi8, #gpu.address_space<workgroup>> to memref<?xi32, #gpu.address_space<workgroup>>
      %value = memref.load %data[%c0, %tx] : memref<2x70xi32>
      memref.store %value, %tile[%tx] : memref<?xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %is_first = arith.cmpi eq, %tx, %c0 : index
      scf.if %is_first {
        %other = func.call @mirror(%tx) : (index) -> index
        %last = memref.load %tile[%other] : memref<?xi32, #gpu.address_space<workgroup>>
        gpu.printf "device %d %d\n", %count, %last : i32, i32
      }
      gpu.terminator
    }
  }
  return
}
