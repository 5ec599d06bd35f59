// Each kernel copies 8 elements of one type singly, then 32 more as vectors of four.

func.func private @offsets() -> (i32, i32) {
  %four = arith.constant 4 : i32
  %eight = arith.constant 8 : i32
  %t = oven.thread_id x : i32
  %scaled = arith.muli %t, %four : i32
  %i = arith.addi %scaled, %eight : i32
  return %t, %i : i32, i32
}

func.func @copy_i1(%in: !llvm.ptr, %out: !llvm.ptr) {
  %t, %i = call @offsets() : () -> (i32, i32)
  %x = oven.load %in, %t : (!llvm.ptr, i32) -> i1
  oven.store %x, %out, %t : (i1, !llvm.ptr, i32)
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<4xi1>
  oven.vstore %v, %out, %i : (vector<4xi1>, !llvm.ptr, i32)
  return
}

func.func @copy_i8(%in: !llvm.ptr, %out: !llvm.ptr) {
  %t, %i = call @offsets() : () -> (i32, i32)
  %x = oven.load %in, %t : (!llvm.ptr, i32) -> i8
  oven.store %x, %out, %t : (i8, !llvm.ptr, i32)
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<4xi8>
  oven.vstore %v, %out, %i : (vector<4xi8>, !llvm.ptr, i32)
  return
}

func.func @copy_i16(%in: !llvm.ptr, %out: !llvm.ptr) {
  %t, %i = call @offsets() : () -> (i32, i32)
  %x = oven.load %in, %t : (!llvm.ptr, i32) -> i16
  oven.store %x, %out, %t : (i16, !llvm.ptr, i32)
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<4xi16>
  oven.vstore %v, %out, %i : (vector<4xi16>, !llvm.ptr, i32)
  return
}

func.func @copy_i64(%in: !llvm.ptr, %out: !llvm.ptr) {
  %t, %i = call @offsets() : () -> (i32, i32)
  %x = oven.load %in, %t : (!llvm.ptr, i32) -> i64
  oven.store %x, %out, %t : (i64, !llvm.ptr, i32)
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<4xi64>
  oven.vstore %v, %out, %i : (vector<4xi64>, !llvm.ptr, i32)
  return
}

func.func @copy_f16(%in: !llvm.ptr, %out: !llvm.ptr) {
  %t, %i = call @offsets() : () -> (i32, i32)
  %x = oven.load %in, %t : (!llvm.ptr, i32) -> f16
  oven.store %x, %out, %t : (f16, !llvm.ptr, i32)
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<4xf16>
  oven.vstore %v, %out, %i : (vector<4xf16>, !llvm.ptr, i32)
  return
}

func.func @copy_bf16(%in: !llvm.ptr, %out: !llvm.ptr) {
  %t, %i = call @offsets() : () -> (i32, i32)
  %x = oven.load %in, %t : (!llvm.ptr, i32) -> bf16
  oven.store %x, %out, %t : (bf16, !llvm.ptr, i32)
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<4xbf16>
  oven.vstore %v, %out, %i : (vector<4xbf16>, !llvm.ptr, i32)
  return
}

func.func @copy_f64(%in: !llvm.ptr, %out: !llvm.ptr) {
  %t, %i = call @offsets() : () -> (i32, i32)
  %x = oven.load %in, %t : (!llvm.ptr, i32) -> f64
  oven.store %x, %out, %t : (f64, !llvm.ptr, i32)
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<4xf64>
  oven.vstore %v, %out, %i : (vector<4xf64>, !llvm.ptr, i32)
  return
}

func.func @copy_e4m3(%in: !llvm.ptr, %out: !llvm.ptr) {
  %t, %i = call @offsets() : () -> (i32, i32)
  %x = oven.load %in, %t : (!llvm.ptr, i32) -> f8E4M3FN
  oven.store %x, %out, %t : (f8E4M3FN, !llvm.ptr, i32)
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<4xf8E4M3FN>
  oven.vstore %v, %out, %i : (vector<4xf8E4M3FN>, !llvm.ptr, i32)
  return
}

func.func @copy_e5m2(%in: !llvm.ptr, %out: !llvm.ptr) {
  %t, %i = call @offsets() : () -> (i32, i32)
  %x = oven.load %in, %t : (!llvm.ptr, i32) -> f8E5M2
  oven.store %x, %out, %t : (f8E5M2, !llvm.ptr, i32)
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<4xf8E5M2>
  oven.vstore %v, %out, %i : (vector<4xf8E5M2>, !llvm.ptr, i32)
  return
}

func.func @copy_index(%in: !llvm.ptr, %out: !llvm.ptr) {
  %t, %i = call @offsets() : () -> (i32, i32)
  %x = oven.load %in, %t : (!llvm.ptr, i32) -> index
  oven.store %x, %out, %t : (index, !llvm.ptr, i32)
  %v = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<4xindex>
  oven.vstore %v, %out, %i : (vector<4xindex>, !llvm.ptr, i32)
  return
}
