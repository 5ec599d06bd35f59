// Three linalg ops, which docs/linalg.md maps to a GPU with MLIR's own passes.

#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

// c += a @ b
func.func @matmul(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}

// x = max(x, 0)
func.func @relu(%x: memref<?x?xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel", "parallel"]}
      outs(%x : memref<?x?xf32>) {
  ^bb0(%value: f32):
    %positive = arith.maximumf %value, %zero : f32
    linalg.yield %positive : f32
  }
  return
}

// sums += x.sum(axis=1)
func.func @row_sums(%x: memref<?x?xf32>, %sums: memref<?xf32>) {
  linalg.generic {indexing_maps = [#each, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : memref<?x?xf32>) outs(%sums : memref<?xf32>) {
  ^bb0(%value: f32, %sum: f32):
    %next = arith.addf %sum, %value : f32
    linalg.yield %next : f32
  }
  return
}

memref.global "private" @a : memref<3x2xf32> = dense<[[1.0, 2.0], [3.0, -4.0], [5.0, 6.0]]>
memref.global "private" @b : memref<2x2xf32> = dense<[[1.0, 0.0], [1.0, 2.0]]>
memref.global "private" @c : memref<3x2xf32> = dense<0.0>
memref.global "private" @sums : memref<3xf32> = dense<0.0>

func.func @main() {
  %a_fixed = memref.get_global @a : memref<3x2xf32>
  %b_fixed = memref.get_global @b : memref<2x2xf32>
  %c_fixed = memref.get_global @c : memref<3x2xf32>
  %sums_fixed = memref.get_global @sums : memref<3xf32>
  %a = memref.cast %a_fixed : memref<3x2xf32> to memref<?x?xf32>
  %b = memref.cast %b_fixed : memref<2x2xf32> to memref<?x?xf32>
  %c = memref.cast %c_fixed : memref<3x2xf32> to memref<?x?xf32>
  %sums = memref.cast %sums_fixed : memref<3xf32> to memref<?xf32>
  call @matmul(%a, %b, %c) : (memref<?x?xf32>, memref<?x?xf32>, memref<?x?xf32>) -> ()
  call @relu(%c) : (memref<?x?xf32>) -> ()
  call @row_sums(%c, %sums) : (memref<?x?xf32>, memref<?xf32>) -> ()
  %c0 = arith.constant 0 : index
  %result = vector.load %sums_fixed[%c0] : memref<3xf32>, vector<3xf32>
  vector.print %result : vector<3xf32>
  return
}
