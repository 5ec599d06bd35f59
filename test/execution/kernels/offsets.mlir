// Each kernel gathers from the middle of `in`, at offsets of one type.

func.func @gather_i1(%in: !llvm.ptr, %middle: i32, %offsets: !llvm.ptr, %out: !llvm.ptr) {
  %t = oven.thread_id x : i32
  %base = oven.advance %in, %middle by f32 : (!llvm.ptr, i32) -> !llvm.ptr
  %i = oven.load %offsets, %t : (!llvm.ptr, i32) -> i1
  %x = oven.load %base, %i : (!llvm.ptr, i1) -> f32
  oven.store %x, %out, %t : (f32, !llvm.ptr, i32)
  return
}

func.func @gather_i8(%in: !llvm.ptr, %middle: i32, %offsets: !llvm.ptr, %out: !llvm.ptr) {
  %t = oven.thread_id x : i32
  %base = oven.advance %in, %middle by f32 : (!llvm.ptr, i32) -> !llvm.ptr
  %i = oven.load %offsets, %t : (!llvm.ptr, i32) -> i8
  %x = oven.load %base, %i : (!llvm.ptr, i8) -> f32
  oven.store %x, %out, %t : (f32, !llvm.ptr, i32)
  return
}

func.func @gather_i16(%in: !llvm.ptr, %middle: i32, %offsets: !llvm.ptr, %out: !llvm.ptr) {
  %t = oven.thread_id x : i32
  %base = oven.advance %in, %middle by f32 : (!llvm.ptr, i32) -> !llvm.ptr
  %i = oven.load %offsets, %t : (!llvm.ptr, i32) -> i16
  %x = oven.load %base, %i : (!llvm.ptr, i16) -> f32
  oven.store %x, %out, %t : (f32, !llvm.ptr, i32)
  return
}

func.func @gather_i32(%in: !llvm.ptr, %middle: i32, %offsets: !llvm.ptr, %out: !llvm.ptr) {
  %t = oven.thread_id x : i32
  %base = oven.advance %in, %middle by f32 : (!llvm.ptr, i32) -> !llvm.ptr
  %i = oven.load %offsets, %t : (!llvm.ptr, i32) -> i32
  %x = oven.load %base, %i : (!llvm.ptr, i32) -> f32
  oven.store %x, %out, %t : (f32, !llvm.ptr, i32)
  return
}

func.func @gather_i64(%in: !llvm.ptr, %middle: i32, %offsets: !llvm.ptr, %out: !llvm.ptr) {
  %t = oven.thread_id x : i32
  %base = oven.advance %in, %middle by f32 : (!llvm.ptr, i32) -> !llvm.ptr
  %i = oven.load %offsets, %t : (!llvm.ptr, i32) -> i64
  %x = oven.load %base, %i : (!llvm.ptr, i64) -> f32
  oven.store %x, %out, %t : (f32, !llvm.ptr, i32)
  return
}

func.func @gather_index(%in: !llvm.ptr, %middle: i32, %offsets: !llvm.ptr, %out: !llvm.ptr) {
  %t = oven.thread_id x : i32
  %base = oven.advance %in, %middle by f32 : (!llvm.ptr, i32) -> !llvm.ptr
  %i = oven.load %offsets, %t : (!llvm.ptr, i32) -> index
  %x = oven.load %base, %i : (!llvm.ptr, index) -> f32
  oven.store %x, %out, %t : (f32, !llvm.ptr, i32)
  return
}

// The pointer leaves the allocation, and the access comes back into it.
func.func @there_and_back(%in: !llvm.ptr, %there: i64, %back: i64, %out: !llvm.ptr) {
  %t = oven.thread_id x : i32
  %far = oven.advance %in, %there by f64 : (!llvm.ptr, i64) -> !llvm.ptr
  %own = oven.advance %far, %t by f32 : (!llvm.ptr, i32) -> !llvm.ptr
  %x = oven.load %own, %back : (!llvm.ptr, i64) -> f32
  oven.store %x, %out, %t : (f32, !llvm.ptr, i32)
  return
}
