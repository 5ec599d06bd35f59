// Blocks that take turns on the CPU each have their own shared memory.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %threads = arith.constant 32 : index
  %blocks = arith.constant 512 : index
  %n = arith.constant 40000 : index
  %zero = arith.constant 0 : i32
  %x = memref.alloc(%n) : memref<?xi32>
  %total = memref.alloc() : memref<i32>
  memref.store %zero, %total[] : memref<i32>
  scf.for %i = %c0 to %n step %c1 {
    %value = arith.index_cast %i : index to i32
    memref.store %value, %x[%i] : memref<?xi32>
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1)
             workgroup(%sums : memref<32x128xi32, #gpu.address_space<workgroup>>) {
    %start = arith.muli %bx, %sx : index
    %first = arith.addi %start, %tx : index
    %step = arith.muli %gx, %sx : index
    %end = memref.dim %x, %c0 : memref<?xi32>
    %sum = scf.for %i = %first to %end step %step iter_args(%before = %zero) -> i32 {
      %term = memref.load %x[%i] : memref<?xi32>
      %after = arith.addi %before, %term : i32
      scf.yield %after : i32
    }
    memref.store %sum, %sums[%tx, %c0] : memref<32x128xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %neighbour = arith.xori %tx, %c1 : index
    %other = memref.load %sums[%neighbour, %c0] : memref<32x128xi32, #gpu.address_space<workgroup>>
    %old = memref.atomic_rmw addi %other, %total[] : (i32, memref<i32>) -> i32
    gpu.terminator
  }
  %result = memref.load %total[] : memref<i32>
  // CHECK: 799980000
  vector.print %result : i32
  return
}
