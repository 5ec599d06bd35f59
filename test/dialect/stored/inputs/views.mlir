module {
  func.func private @larger(%arg0: f32, %arg1: f32) -> f32 {
    %0 = oven.hypot %arg0, %arg1 : f32
    return %0 : f32
  }
  func.func @views(%arg0: !llvm.ptr, %arg1: memref<?x?xf32>, %arg2: i64, %arg3: i64) attributes {oven.kernel} {
    %0 = oven.view %arg0, %arg3, %arg2 : (!llvm.ptr, i64, i64) -> memref<?xf32, strided<[?]>>
    %1 = oven.in_bounds %arg2, %arg3 : (i64, i64) -> i1
    oven.assume %1 : (i1)
    oven.check_bounds %arg2, %arg3 {message = "outside"} : (i64, i64)
    %2 = oven.load %0, %arg2 {oven.unchecked} : (memref<?xf32, strided<[?]>>, i64) -> f32
    %3 = oven.lgamma %2 : f32
    %4 = oven.reduce_by warp @larger %3 {cluster = 4 : i32} : f32
    %5 = oven.atomic_update add %arg1, %arg2, %arg3, %4 : (memref<?x?xf32>, i64, i64, f32) -> f32
    %6 = oven.vload %arg1, %arg2, %arg2 {oven.unaligned} : (memref<?x?xf32>, i64, i64) -> vector<4xf32>
    oven.vstore %6, %arg1, %arg3, %arg2 limit %arg3 : (vector<4xf32>, memref<?x?xf32>, i64, i64, i64)
    return
  }
}
