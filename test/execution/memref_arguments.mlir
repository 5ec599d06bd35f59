// Kernels with each kind of memref parameter. A block takes a row, and a thread a column.

!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
!fixed = memref<?x3xf32, strided<[8, 2], offset: 5>>
!columns = memref<?x?xf32, strided<[1, ?]>>

// y = a * x
func.func @scale(%x: !any {oven.name = "x"}, %y: !any {oven.name = "y"}, %a: f32 {oven.name = "a"})
    attributes {oven.kernel} {
  %block = oven.block_id x : i32
  %i = arith.index_cast %block : i32 to index
  %thread = oven.thread_id x : i32
  %j = arith.index_cast %thread : i32 to index
  %value = memref.load %x[%i, %j] : !any
  %product = arith.mulf %a, %value : f32
  memref.store %product, %y[%i, %j] : !any
  return
}

func.func @transpose(%x: memref<?x?xf32>, %y: memref<3x2xf32>) attributes {oven.kernel} {
  %block = oven.block_id x : i32
  %i = arith.index_cast %block : i32 to index
  %thread = oven.thread_id x : i32
  %j = arith.index_cast %thread : i32 to index
  %value = memref.load %x[%i, %j] : memref<?x?xf32>
  memref.store %value, %y[%j, %i] : memref<3x2xf32>
  return
}

// arg1 = arg0 + arg2 * arg3
func.func @laid_out(%x: !columns, %y: !fixed, %a: f32, %b: memref<f32>) attributes {oven.kernel} {
  %block = oven.block_id x : i32
  %i = arith.index_cast %block : i32 to index
  %thread = oven.thread_id x : i32
  %j = arith.index_cast %thread : i32 to index
  %value = memref.load %x[%i, %j] : !columns
  %factor = memref.load %b[] : memref<f32>
  %product = arith.mulf %a, %factor : f32
  %sum = arith.addf %value, %product : f32
  memref.store %sum, %y[%i, %j] : !fixed
  return
}

func.func @copy_vectors(%x: memref<?xvector<3xi16>>, %y: memref<?xvector<3xi16>, strided<[?]>>)
    attributes {oven.kernel} {
  %thread = oven.thread_id x : i32
  %j = arith.index_cast %thread : i32 to index
  %value = memref.load %x[%j] : memref<?xvector<3xi16>>
  memref.store %value, %y[%j] : memref<?xvector<3xi16>, strided<[?]>>
  return
}

func.func @swap_parts(%x: memref<?xcomplex<f64>, strided<[?]>>, %y: memref<?xcomplex<f64>>)
    attributes {oven.kernel} {
  %thread = oven.thread_id x : i32
  %j = arith.index_cast %thread : i32 to index
  %value = memref.load %x[%j] : memref<?xcomplex<f64>, strided<[?]>>
  %re = complex.re %value : complex<f64>
  %im = complex.im %value : complex<f64>
  %swapped = complex.create %im, %re : complex<f64>
  memref.store %swapped, %y[%j] : memref<?xcomplex<f64>>
  return
}

// Every thread writes its number to one element.
func.func @racy(%y: memref<?x?xi32, strided<[?, ?]>> {oven.name = "y"}) attributes {oven.kernel} {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %thread = oven.thread_id x : i32
  memref.store %thread, %y[%one, %two] : memref<?x?xi32, strided<[?, ?]>>
  return
}
