// c = a + b, four floats to a thread. Launch with ceil(n / 1024) blocks of 256 threads.
func.func @vector_add(
    %a: !llvm.ptr {oven.name = "a", oven.element = f32},
    %b: !llvm.ptr {oven.name = "b", oven.element = f32},
    %c: !llvm.ptr {oven.name = "c", oven.element = f32},
    %n: i32 {oven.name = "n"})
    attributes {oven.kernel, oven.restrict} {
  %four = arith.constant 4 : i32
  %block = oven.block_id x : i32
  %threads = oven.block_size x : i32
  %thread = oven.thread_id x : i32
  %first = arith.muli %block, %threads : i32
  %id = arith.addi %first, %thread : i32
  %i = arith.muli %id, %four : i32

  %x = oven.vload %a, %i limit %n : (!llvm.ptr, i32, i32) -> vector<4xf32>
  %y = oven.vload %b, %i limit %n : (!llvm.ptr, i32, i32) -> vector<4xf32>
  %sum = arith.addf %x, %y : vector<4xf32>
  oven.vstore %sum, %c, %i limit %n : (vector<4xf32>, !llvm.ptr, i32, i32)
  return
}
