module {
  func.func @kernel(%arg0: !llvm.ptr {oven.element = f32, oven.name = "data"}, %arg1: i32 {oven.name = "count", oven.unsigned}) attributes {oven.block = array<i32: 8, 2, 1>, oven.kernel, oven.restrict} {
    %0 = oven.thread_id x : i32
    %1 = oven.block_id y : i32
    %2 = oven.block_size z : i32
    %3 = oven.grid_size x : i32
    %4 = oven.smem : !llvm.ptr<3>
    %5 = oven.smem "tile" : !oven.array<4x8xf32, shared>
    %6 = oven.local : !oven.array<4xf32, private>
    %7 = oven.table dense<[2, 3, 5]> : vector<3xi32> : !oven.array<3xi32, constant>
    %8 = oven.load %7, %2 : (!oven.array<3xi32, constant>, i32) -> i32
    %9 = oven.advance %arg0, %3 by f32 : (!llvm.ptr, i32) -> !llvm.ptr
    %10 = oven.load %9, %8 : (!llvm.ptr, i32) -> f32
    %11 = oven.sigmoid %10 : f32
    oven.store %11, %4, %0 : (f32, !llvm.ptr<3>, i32)
    oven.store %11, %5, %1, %0 : (f32, !oven.array<4x8xf32, shared>, i32, i32)
    oven.store %11, %6, %1 : (f32, !oven.array<4xf32, private>, i32)
    oven.barrier
    %12 = oven.slice %5, %1 : (!oven.array<4x8xf32, shared>, i32) -> !oven.array<8xf32, shared>
    %13 = oven.address %12 : (!oven.array<8xf32, shared>) -> !llvm.ptr<3>
    %14 = oven.vload %13, %0 : (!llvm.ptr<3>, i32) -> vector<4xf32>
    %15 = oven.vload %arg0, %0 limit %arg1 : (!llvm.ptr, i32, i32) -> vector<4xf32>
    oven.vstore %15, %13, %0 : (vector<4xf32>, !llvm.ptr<3>, i32)
    oven.vstore %14, %arg0, %0 limit %arg1 : (vector<4xf32>, !llvm.ptr, i32, i32)
    oven.exit
    return
  }
  func.func @exported(%arg0: vector<2xf16>) -> vector<2xf16> attributes {oven.device} {
    %0 = oven.sigmoid %arg0 : vector<2xf16>
    return %0 : vector<2xf16>
  }
}
