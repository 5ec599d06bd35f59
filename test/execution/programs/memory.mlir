// The device's memory and the host's, and views of them that overlap.

!view = memref<?xi32, strided<[?], offset: ?>>
!device = memref<8xi32, #gpu.address_space<global>>

memref.global "private" constant @digits : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>

func.func @add(%from: !view, %to: !view) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = memref.dim %to, %c0 : !view
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %count, %sy = %c1, %sz = %c1) {
    %x = memref.load %from[%tx] : !view
    %y = memref.load %to[%tx] : !view
    %sum = arith.addi %x, %y : i32
    gpu.barrier
    memref.store %sum, %to[%tx] : !view
    // Both are written, so a copy of one must not undo the other's writes.
    gpu.barrier
    %again = memref.load %from[%tx] : !view
    memref.store %again, %from[%tx] : !view
    gpu.terminator
  }
  return
}

func.func @show(%data: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %all = vector.load %data[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %all : vector<8xi32>
  return
}

func.func @part(%data: memref<8xi32>, %offset: index, %stride: index) -> !view {
  %c4 = arith.constant 4 : index
  %part = memref.reinterpret_cast %data to offset: [%offset], sizes: [%c4], strides: [%stride]
      : memref<8xi32> to !view
  return %part : !view
}

func.func @main() {
  %back = arith.constant -1 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %c8 = arith.constant 8 : index
  %digits = memref.get_global @digits : memref<8xi32>
  %host = memref.alloca() : memref<8xi32>
  memref.copy %digits, %host : memref<8xi32> to memref<8xi32>

  // CHECK: ( 1, 3, 3, 7, 5, 11, 7, 15 )
  %even = call @part(%host, %c0, %c2) : (memref<8xi32>, index, index) -> !view
  %odd = call @part(%host, %c1, %c2) : (memref<8xi32>, index, index) -> !view
  call @add(%even, %odd) : (!view, !view) -> ()
  call @show(%host) : (memref<8xi32>) -> ()
  // CHECK-NEXT: ( 1, 3, 3, 7, 12, 16, 10, 16 )
  %reversed = call @part(%host, %c7, %back) : (memref<8xi32>, index, index) -> !view
  call @add(%even, %reversed) : (!view, !view) -> ()
  call @show(%host) : (memref<8xi32>) -> ()

  // The device's memory keeps its contents from launch to launch.
  %ten = arith.constant 10 : i32
  %t0 = gpu.wait async
  %sums, %t1 = gpu.alloc async [%t0] () : !device
  %t2 = gpu.memset async [%t1] %sums, %ten : !device, i32
  %t3 = scf.for %round = %c0 to %c2 step %c1 iter_args(%t = %t2) -> !gpu.async.token {
    %next = gpu.launch async [%t] blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c1, %gz = %c1)
                                  threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      %x = memref.load %digits[%bx] : memref<8xi32>
      %y = memref.load %sums[%bx] : !device
      %sum = arith.addi %x, %y : i32
      memref.store %sum, %sums[%bx] : !device
      gpu.terminator
    }
    scf.yield %next : !gpu.async.token
  }
  %shared = gpu.alloc host_shared () : memref<8xi32>
  %t4 = gpu.memcpy async [%t3] %shared, %sums : memref<8xi32>, !device
  %t5 = gpu.dealloc async [%t4] %sums : !device
  gpu.wait [%t5]
  // CHECK-NEXT: ( 12, 14, 16, 18, 20, 22, 24, 26 )
  call @show(%shared) : (memref<8xi32>) -> ()

  // CHECK-NEXT: ( 24, 14, 32, 18, 40, 22, 48, 26 )
  %same = call @part(%shared, %c0, %c2) : (memref<8xi32>, index, index) -> !view
  call @add(%same, %same) : (!view, !view) -> ()
  call @show(%shared) : (memref<8xi32>) -> ()

  // CHECK-NEXT: ( 10, 10, 10, 10, 10, 10, 10, 10 )
  %numbered = gpu.alloc () : memref<8xi32, 1>
  gpu.memset %numbered, %ten : memref<8xi32, 1>, i32
  gpu.memcpy %shared, %numbered : memref<8xi32>, memref<8xi32, 1>
  call @show(%shared) : (memref<8xi32>) -> ()
  gpu.dealloc %numbered : memref<8xi32, 1>
  gpu.dealloc %shared : memref<8xi32>
  return
}
