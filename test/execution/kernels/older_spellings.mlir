// Releases of oven-language before 0.1.8 wrote a vector's width and sigmoid's result type.

func.func @copy(%x: !llvm.ptr, %out: !llvm.ptr) {
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %width = arith.constant 4 : i32
  %i = arith.muli %thread, %width : i32
  %v = oven.vload %x, %i, 4 : (!llvm.ptr, i32) -> vector<4xf32>
  oven.vstore %v, %out, %i, 4 : (vector<4xf32>, !llvm.ptr, i32)
  return
}

func.func @logistic(%x: !llvm.ptr, %out: !llvm.ptr) {
  %i = nvvm.read.ptx.sreg.tid.x : i32
  %v = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %s = oven.sigmoid %v : f32 -> f32
  oven.store %s, %out, %i : (f32, !llvm.ptr, i32)
  return
}
