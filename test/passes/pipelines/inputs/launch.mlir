func.func @main(%p: !llvm.ptr, %x: f32, %n: index) {
  gpu.launch_func @kernels::@fill blocks in (%n, %n, %n) threads in (%n, %n, %n)
      args(%p : !llvm.ptr, %x : f32)
  return
}
