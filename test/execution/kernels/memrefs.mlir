// The memref dialect in device code, and the oven ops on memrefs.

!any = memref<?x?xi32, strided<[?, ?], offset: ?>>
!row = memref<?xi32, strided<[?], offset: ?>>
!workgroup = memref<4x8xi32, #gpu.address_space<workgroup>>
!bytes = memref<?xi8, #gpu.address_space<workgroup>>

module attributes {gpu.container_module} {
gpu.module @kernels {
  memref.global "private" constant @primes : memref<2x2xi32> = dense<[[2, 3], [5, 7]]>
  memref.global "private" @mirror : memref<8xi32, 3> = uninitialized

  // Thread i reads x through one view after another, and writes column i of y.
  gpu.func @views(%x: memref<?x8xi32>, %y: memref<8x4xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %c7 = arith.constant 7 : index
    %i = gpu.thread_id x
    %rows = memref.dim %x, %c0 : memref<?x8xi32>

    %stepped = memref.subview %x[%c1, 1] [1, 4] [1, 2] : memref<?x8xi32> to memref<4xi32, strided<[2], offset: ?>>
    %v0 = memref.load %stepped[%i] : memref<4xi32, strided<[2], offset: ?>>
    memref.store %v0, %y[%c0, %i] : memref<8x4xi32>

    %turned = memref.transpose %x (a, b) -> (b, a) : memref<?x8xi32> to memref<8x?xi32, strided<[1, 8]>>
    %v1 = memref.load %turned[%c5, %i] : memref<8x?xi32, strided<[1, 8]>>
    memref.store %v1, %y[%c1, %i] : memref<8x4xi32>

    %cube = memref.expand_shape %x [[0], [1, 2]] output_shape [%rows, 4, 2] : memref<?x8xi32> into memref<?x4x2xi32>
    %v2 = memref.load %cube[%c2, %i, %c1] : memref<?x4x2xi32>
    memref.store %v2, %y[%c2, %i] : memref<8x4xi32>

    %flat = memref.collapse_shape %x [[0, 1]] : memref<?x8xi32> into memref<?xi32>
    %diagonal = memref.reinterpret_cast %flat to offset: [%c1], sizes: [%rows], strides: [9]
        : memref<?xi32> to memref<?xi32, strided<[9], offset: ?>>
    %v3 = memref.load %diagonal[%i] : memref<?xi32, strided<[9], offset: ?>>
    memref.store %v3, %y[%c3, %i] : memref<8x4xi32>

    %shape = memref.alloca() : memref<2xindex>
    memref.store %c4, %shape[%c0] : memref<2xindex>
    memref.store %c3, %shape[%c1] : memref<2xindex>
    %reshaped = memref.reshape %x(%shape) : (memref<?x8xi32>, memref<2xindex>) -> memref<?x?xi32>
    %v4 = memref.load %reshaped[%i, %c2] : memref<?x?xi32>
    memref.store %v4, %y[%c4, %i] : memref<8x4xi32>

    %base, %offset, %size, %stride = memref.extract_strided_metadata %diagonal
        : memref<?xi32, strided<[9], offset: ?>> -> memref<i32>, index, index, index
    %numbers = affine.apply affine_map<()[a, b, c] -> (a * 100 + b * 10 + c)>()[%offset, %size, %stride]
    %v5 = arith.index_cast %numbers : index to i32
    memref.store %v5, %y[%c5, %i] : memref<8x4xi32>

    // Threads take different views through a call, a selection and a loop.
    %whole = memref.cast %x : memref<?x8xi32> to !any
    %other = memref.cast %turned : memref<8x?xi32, strided<[1, 8]>> to !any
    %is_early = arith.cmpi ult, %i, %c2 : index
    %chosen = arith.select %is_early, %whole, %other : !any
    %line = func.call @row_of(%chosen, %c1) : (!any, index) -> !row
    %rest = scf.for %turn = %c0 to %i step %c1 iter_args(%left = %line) -> !row {
      %length = memref.dim %left, %c0 : !row
      %shorter = arith.subi %length, %c1 : index
      %tail = memref.subview %left[1] [%shorter] [1] : !row to !row
      scf.yield %tail : !row
    }
    %v6 = memref.load %rest[%c0] : !row
    memref.store %v6, %y[%c6, %i] : memref<8x4xi32>

    %primes = memref.get_global @primes : memref<2x2xi32>
    %copy = memref.alloca() : memref<2x2xi32>
    memref.copy %primes, %copy : memref<2x2xi32> to memref<2x2xi32>
    %list = memref.collapse_shape %copy [[0, 1]] : memref<2x2xi32> into memref<4xi32>
    %v7 = memref.load %list[%i] : memref<4xi32>
    memref.store %v7, %y[%c7, %i] : memref<8x4xi32>
    gpu.return
  }

  func.func private @row_of(%x: !any, %i: index) -> !row {
    %c1 = arith.constant 1 : index
    %length = memref.dim %x, %c1 : !any
    %row = memref.subview %x[%i, 0] [1, %length] [1, 1] : !any to !row
    return %row : !row
  }

  // Each kind of shared memory reverses x once, and adds a digit.
  gpu.func @storage(%x: memref<8xi32>, %y: memref<8xi32>)
      workgroup(%tile: !workgroup) private(%own: memref<i32, #gpu.address_space<private>>) kernel {
    %c3 = arith.constant 3 : index
    %c7 = arith.constant 7 : index
    %c16 = arith.constant 16 : index
    %ten = arith.constant 10 : i32
    %i = gpu.thread_id x
    %opposite = arith.subi %c7, %i : index
    %value = memref.load %x[%i] : memref<8xi32>
    memref.store %value, %own[] : memref<i32, #gpu.address_space<private>>

    %bytes = gpu.dynamic_shared_memory : !bytes
    %words = memref.view %bytes[%c16][] : !bytes to memref<8xi32, #gpu.address_space<workgroup>>
    %mirror = memref.get_global @mirror : memref<8xi32, 3>
    %tens = arith.muli %value, %ten : i32
    %hundreds = arith.muli %tens, %ten : i32
    memref.store %tens, %tile[%c3, %i] : !workgroup
    memref.store %hundreds, %words[%i] : memref<8xi32, #gpu.address_space<workgroup>>
    %thousands = arith.muli %hundreds, %ten : i32
    memref.store %thousands, %mirror[%i] : memref<8xi32, 3>
    gpu.barrier

    %a = memref.load %own[] : memref<i32, #gpu.address_space<private>>
    %b = memref.load %tile[%c3, %opposite] : !workgroup
    %c = memref.load %words[%opposite] : memref<8xi32, #gpu.address_space<workgroup>>
    %d = memref.load %mirror[%opposite] : memref<8xi32, 3>
    %ab = arith.addi %a, %b : i32
    %cd = arith.addi %c, %d : i32
    %sum = arith.addi %ab, %cd : i32
    memref.store %sum, %y[%i] : memref<8xi32>
    gpu.return
  }

  // Thread 0 sets y to ones. Then each thread combines its element of x with every element of y.
  gpu.func @atomics(%x: memref<?xi32>, %y: memref<2x3xi32, strided<[1, 2]>>, %z: memref<2xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %one = arith.constant 1 : i32
    %real_one = arith.constant 1.0 : f32
    %i = gpu.thread_id x
    %is_first = arith.cmpi eq, %i, %c0 : index
    scf.if %is_first {
      scf.for %row = %c0 to %c2 step %c1 {
        oven.store %real_one, %z, %row : (f32, memref<2xf32>, index)
        scf.for %column = %c0 to %c3 step %c1 {
          memref.store %one, %y[%row, %column] : memref<2x3xi32, strided<[1, 2]>>
        }
      }
    }
    gpu.barrier
    %value = oven.load %x, %i : (memref<?xi32>, index) -> i32
    %real = arith.sitofp %value : i32 to f32
    memref.atomic_rmw addi %value, %y[%c0, %c0] : (i32, memref<2x3xi32, strided<[1, 2]>>) -> i32
    memref.atomic_rmw maxu %value, %y[%c0, %c1] : (i32, memref<2x3xi32, strided<[1, 2]>>) -> i32
    memref.atomic_rmw mins %value, %y[%c0, %c2] : (i32, memref<2x3xi32, strided<[1, 2]>>) -> i32
    memref.atomic_rmw muli %value, %y[%c1, %c0] : (i32, memref<2x3xi32, strided<[1, 2]>>) -> i32
    memref.generic_atomic_rmw %y[%c1, %c1] : memref<2x3xi32, strided<[1, 2]>> {
    ^bb0(%old: i32):
      %new = arith.subi %old, %value : i32
      memref.atomic_yield %new : i32
    }
    %old = oven.atomic_update max %y, %c1, %c2, %value
        : (memref<2x3xi32, strided<[1, 2]>>, index, index, i32) -> i32
    memref.atomic_rmw addf %real, %z[%c0] : (f32, memref<2xf32>) -> f32
    memref.atomic_rmw maxnumf %real, %z[%c1] : (f32, memref<2xf32>) -> f32
    gpu.return
  }

  // Thread i moves four columns of row i, of which two are within the limit, to and fro.
  gpu.func @vectors(%x: memref<?x8xf32>, %turned: memref<?x8xf32, strided<[1, 4]>>, %y: memref<4x4xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %c6 = arith.constant 6 : index
    %i = gpu.thread_id x
    %v = oven.vload %x, %i, %c4 limit %c6 : (memref<?x8xf32>, index, index, index) -> vector<4xf32>
    oven.vstore %v, %turned, %i, %c0 : (vector<4xf32>, memref<?x8xf32, strided<[1, 4]>>, index, index)
    oven.vstore %v, %turned, %i, %c4 limit %c6
        : (vector<4xf32>, memref<?x8xf32, strided<[1, 4]>>, index, index, index)
    %w = oven.vload %turned, %i, %c0 : (memref<?x8xf32, strided<[1, 4]>>, index, index) -> vector<4xf32>
    oven.vstore %w, %y, %i, %c0 : (vector<4xf32>, memref<4x4xf32>, index, index)
    gpu.return
  }
}
}
