// What host code may use around a launch.

func.func @square(%a: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x2xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
  %product = linalg.matmul ins(%a, %a : tensor<2x2xf32>, tensor<2x2xf32>)
      outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %product : tensor<2x2xf32>
}

async.func @twice(%x: !async.value<f32>) -> (!async.token, !async.value<f32>) {
  %0 = async.await %x : !async.value<f32>
  %1 = arith.addf %0, %0 : f32
  return %1 : f32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %a = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %product = call @square(%a) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %sum = arith.addf %product, %a : tensor<2x2xf32>
  %row = tensor.extract_slice %sum[1, 0] [1, 2] [1, 1] : tensor<2x2xf32> to tensor<2xf32>
  %padded = tensor.pad %row low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<2xf32> to tensor<3xf32>
  %buffer = bufferization.to_buffer %padded : tensor<3xf32> to memref<3xf32>

  %token, %value = async.execute -> !async.value<f32> {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      %x = memref.load %buffer[%c1] : memref<3xf32>
      %y = memref.load %buffer[%c2] : memref<3xf32>
      %z = arith.addf %x, %y : f32
      memref.store %z, %buffer[%c0] : memref<3xf32>
      gpu.terminator
    }
    %first = memref.load %buffer[%c0] : memref<3xf32>
    async.yield %first : f32
  }
  %called, %doubled = async.call @twice(%value) : (!async.value<f32>) -> (!async.token, !async.value<f32>)
  %group = async.create_group %c1 : !async.group
  %printed = async.execute [%token, %called] (%doubled as %x : !async.value<f32>) {
    // CHECK: 88
    vector.print %x : f32
    async.yield
  }
  async.add_to_group %printed, %group : !async.token
  async.await_all %group

  // CHECK-NEXT: 44
  // CHECK-NEXT: 18
  // CHECK-NEXT: 26
  affine.for %i = 0 to 3 {
    %x = affine.load %buffer[%i] : memref<3xf32>
    vector.print %x : f32
  }
  // CHECK-NEXT: 88
  %total = scf.parallel (%i) = (%c0) to (%c2) step (%c1) init (%zero) -> f32 {
    %x = memref.load %buffer[%c0] : memref<3xf32>
    scf.reduce(%x : f32) {
    ^bb0(%left: f32, %right: f32):
      %both = arith.addf %left, %right : f32
      scf.reduce.return %both : f32
    }
  }
  vector.print %total : f32

  // CHECK-NEXT: 1.34708
  // CHECK-NEXT: 47.5395
  %re = memref.load %buffer[%c0] : memref<3xf32>
  %im = memref.load %buffer[%c1] : memref<3xf32>
  %ratio = arith.divf %re, %im : f32
  %root = math.cbrt %ratio : f32
  %number = complex.create %re, %im : complex<f32>
  %length = complex.abs %number : complex<f32>
  vector.print %root : f32
  vector.print %length : f32

  // CHECK-NEXT: 2.4375
  %narrow = arith.truncf %ratio : f32 to bf16
  vector.print %narrow : bf16

  // CHECK-NEXT: ( 28, 56 )
  %matrix = vector.transfer_read %sum[%c0, %c0], %zero : tensor<2x2xf32>, vector<2x2xf32>
  %start = arith.constant dense<[8.0, 12.0]> : vector<2xf32>
  %rows = vector.multi_reduction <add>, %matrix, %start [1] : vector<2x2xf32> to vector<2xf32>
  vector.print %rows : vector<2xf32>
  return
}
