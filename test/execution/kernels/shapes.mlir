func.func private @write(%out: !llvm.ptr, %x: i32, %y: i32, %z: i32) {
  %zero = arith.constant 0 : i32
  %v = vector.from_elements %x, %y, %z : vector<3xi32>
  oven.vstore %v, %out, %zero : (vector<3xi32>, !llvm.ptr, i32)
  return
}

func.func @grid_size(%out: !llvm.ptr) attributes {oven.kernel} {
  %x = oven.grid_size x : i32
  %y = oven.grid_size y : i32
  %z = oven.grid_size z : i32
  call @write(%out, %x, %y, %z) : (!llvm.ptr, i32, i32, i32) -> ()
  return
}

func.func @fixed_block(%sizes: !llvm.ptr, %ids: !llvm.ptr)
    attributes {oven.kernel, oven.block = array<i32: 5, 1, 3>} {
  %width = oven.block_size x : i32
  %height = oven.block_size y : i32
  %depth = oven.block_size z : i32
  call @write(%sizes, %width, %height, %depth) : (!llvm.ptr, i32, i32, i32) -> ()

  %three = arith.constant 3 : i32
  %x = oven.thread_id x : i32
  %y = oven.thread_id y : i32
  %z = oven.thread_id z : i32
  %row = arith.muli %z, %width : i32
  %thread = arith.addi %row, %x : i32
  %i = arith.muli %thread, %three : i32
  %own = oven.advance %ids, %i by i32 : (!llvm.ptr, i32) -> !llvm.ptr
  call @write(%own, %x, %y, %z) : (!llvm.ptr, i32, i32, i32) -> ()
  return
}
