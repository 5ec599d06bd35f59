func.func private @stage(%x: f32, %i: i32) -> !llvm.ptr<3> {
  %tile = oven.smem "tile" : !oven.array<4x8xf32, shared>
  oven.store %x, %tile, %i, %i : (f32, !oven.array<4x8xf32, shared>, i32, i32)
  nvvm.barrier0
  %row = oven.slice %tile, %i : (!oven.array<4x8xf32, shared>, i32) -> !oven.array<8xf32, shared>
  %flat = oven.address %row : (!oven.array<8xf32, shared>) -> !llvm.ptr<3>
  return %flat : !llvm.ptr<3>
}

func.func @kernel(%p: !llvm.ptr {oven.name = "p", oven.element = f32}, %n: i32 {oven.unsigned})
    attributes {oven.kernel, oven.restrict} {
  %thread = oven.thread_id x : i32
  %older = nvvm.read.ptx.sreg.tid.y : i32
  %block = oven.block_id x : i32
  %threads = oven.block_size x : i32
  %blocks = oven.grid_size x : i32
  %done = arith.cmpi sge, %thread, %n : i32
  scf.if %done {
    oven.exit
  }
  %table = oven.table dense<[1.0, 2.0]> : vector<2xf32> : !oven.array<2xf32, constant>
  %x = oven.load %table, %older : (!oven.array<2xf32, constant>, i32) -> f32
  %local = oven.local : !oven.array<4xf32, private>
  oven.store %x, %local, %block : (f32, !oven.array<4xf32, private>, i32)
  %y = oven.load %local, %thread : (!oven.array<4xf32, private>, i32) -> f32
  %z = oven.sigmoid %y : f32
  %row = call @stage(%z, %thread) : (f32, i32) -> !llvm.ptr<3>
  %v = oven.vload %row, %threads : (!llvm.ptr<3>, i32) -> vector<4xf32>
  %region = oven.smem : !llvm.ptr<3>
  oven.vstore %v, %region, %thread : (vector<4xf32>, !llvm.ptr<3>, i32)
  oven.barrier
  %out = oven.advance %p, %blocks by f32 : (!llvm.ptr, i32) -> !llvm.ptr
  oven.vstore %v, %out, %thread limit %n : (vector<4xf32>, !llvm.ptr, i32, i32)
  return
}

func.func @host(%x: f32) -> f32 {
  %y = math.erf %x : f32
  return %y : f32
}
