// Each function of the scalar table, on one element and on a vector of them for each thread.

func.func @exp_scalar(%x: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %r = math.exp %a : f32
  oven.store %r, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func @exp_vector(%x: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %r = math.exp %a : vector<2xf32>
  oven.vstore %r, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @exp2_scalar(%x: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %r = math.exp2 %a : f32
  oven.store %r, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func @exp2_vector(%x: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %r = math.exp2 %a : vector<2xf32>
  oven.vstore %r, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @log_scalar(%x: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %r = math.log %a : f32
  oven.store %r, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func @log_vector(%x: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %r = math.log %a : vector<2xf32>
  oven.vstore %r, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @log2_scalar(%x: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %r = math.log2 %a : f32
  oven.store %r, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func @log2_vector(%x: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %r = math.log2 %a : vector<2xf32>
  oven.vstore %r, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @sin_scalar(%x: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %r = math.sin %a : f32
  oven.store %r, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func @sin_vector(%x: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %r = math.sin %a : vector<2xf32>
  oven.vstore %r, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @cos_scalar(%x: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %r = math.cos %a : f32
  oven.store %r, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func @cos_vector(%x: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %r = math.cos %a : vector<2xf32>
  oven.vstore %r, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @tan_scalar(%x: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %r = math.tan %a : f32
  oven.store %r, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func @tan_vector(%x: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %r = math.tan %a : vector<2xf32>
  oven.vstore %r, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @sqrt_scalar(%x: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %r = math.sqrt %a : f32
  oven.store %r, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func @sqrt_vector(%x: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %r = math.sqrt %a : vector<2xf32>
  oven.vstore %r, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @rsqrt_scalar(%x: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %r = math.rsqrt %a : f32
  oven.store %r, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func @rsqrt_vector(%x: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %r = math.rsqrt %a : vector<2xf32>
  oven.vstore %r, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @sigmoid_scalar(%x: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %r = oven.sigmoid %a : f32
  oven.store %r, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func @sigmoid_vector(%x: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %r = oven.sigmoid %a : vector<2xf32>
  oven.vstore %r, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @remf_f32_scalar(%x: !llvm.ptr, %y: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f32
  %b = oven.load %y, %i : (!llvm.ptr, i32) -> f32
  %r = arith.remf %a, %b : f32
  oven.store %r, %out, %i : (f32, !llvm.ptr, i32)
  return
}

func.func @remf_f32_vector(%x: !llvm.ptr, %y: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %b = oven.vload %y, %i : (!llvm.ptr, i32) -> vector<2xf32>
  %r = arith.remf %a, %b : vector<2xf32>
  oven.vstore %r, %out, %i : (vector<2xf32>, !llvm.ptr, i32)
  return
}

func.func @remf_f64_scalar(%x: !llvm.ptr, %y: !llvm.ptr, %out: !llvm.ptr) {
  %i = oven.thread_id x : i32
  %a = oven.load %x, %i : (!llvm.ptr, i32) -> f64
  %b = oven.load %y, %i : (!llvm.ptr, i32) -> f64
  %r = arith.remf %a, %b : f64
  oven.store %r, %out, %i : (f64, !llvm.ptr, i32)
  return
}

func.func @remf_f64_vector(%x: !llvm.ptr, %y: !llvm.ptr, %out: !llvm.ptr) {
  %thread = oven.thread_id x : i32
  %lanes = arith.constant 2 : i32
  %i = arith.muli %thread, %lanes : i32
  %a = oven.vload %x, %i : (!llvm.ptr, i32) -> vector<2xf64>
  %b = oven.vload %y, %i : (!llvm.ptr, i32) -> vector<2xf64>
  %r = arith.remf %a, %b : vector<2xf64>
  oven.vstore %r, %out, %i : (vector<2xf64>, !llvm.ptr, i32)
  return
}
