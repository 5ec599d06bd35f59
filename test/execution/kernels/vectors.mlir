func.func private @offset(%lanes: i32) -> i32 {
  %t = oven.thread_id x : i32
  %i = arith.muli %t, %lanes : i32
  return %i : i32
}

func.func @square_2(%in: !llvm.ptr, %out: !llvm.ptr) {
  %lanes = arith.constant 2 : i32
  %i = call @offset(%lanes) : (i32) -> i32
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %square = arith.mulf %v, %v : vector<2xf32>
  oven.vstore %square, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @square_3(%in: !llvm.ptr, %out: !llvm.ptr) {
  %lanes = arith.constant 3 : i32
  %i = call @offset(%lanes) : (i32) -> i32
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<3xf32>
  %square = arith.mulf %v, %v : vector<3xf32>
  oven.vstore %square, %out, %i : (vector<3xf32>, !llvm.ptr, i32)
  return
}

func.func @square_8(%in: !llvm.ptr, %out: !llvm.ptr) {
  %lanes = arith.constant 8 : i32
  %i = call @offset(%lanes) : (i32) -> i32
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<8xf32>
  %square = arith.mulf %v, %v : vector<8xf32>
  oven.vstore %square, %out, %i : (vector<8xf32>, !llvm.ptr, i32)
  return
}

func.func @square_16(%in: !llvm.ptr, %out: !llvm.ptr) {
  %lanes = arith.constant 16 : i32
  %i = call @offset(%lanes) : (i32) -> i32
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<16xf32>
  %square = arith.mulf %v, %v : vector<16xf32>
  oven.vstore %square, %out, %i : (vector<16xf32>, !llvm.ptr, i32)
  return
}

func.func @limits(%in: !llvm.ptr, %n: i32, %padded: !llvm.ptr, %cut: !llvm.ptr) {
  %lanes = arith.constant 4 : i32
  %i = call @offset(%lanes) : (i32) -> i32
  %v = oven.vload %in, %i limit %n : (!llvm.ptr, i32, i32) -> vector<4xf32>
  oven.vstore %v, %padded, %i : (vector<4xf32>, !llvm.ptr, i32)
  oven.vstore %v, %cut, %i limit %n : (vector<4xf32>, !llvm.ptr, i32, i32)
  return
}
