!tile = !oven.array<8x9xi32, shared>
!cube = !oven.array<2x8x4xi32, shared>
!plane = !oven.array<8x4xi32, shared>
!quad = !oven.array<4xi32, shared>
!line = !oven.array<64xi32, shared>
!counts = !oven.array<2x3xi32, private>

func.func @transpose(%in: !llvm.ptr, %out: !llvm.ptr) {
  %x = oven.thread_id x : i32
  %y = oven.thread_id y : i32
  %width = oven.block_size x : i32
  %row = arith.muli %y, %width : i32
  %i = arith.addi %row, %x : i32
  %tile = oven.smem "tile" : !tile
  %value = oven.load %in, %i : (!llvm.ptr, i32) -> i32
  oven.store %value, %tile, %y, %x : (i32, !tile, i32, i32)
  oven.barrier
  %turned = oven.load %tile, %x, %y : (!tile, i32, i32) -> i32
  oven.store %turned, %out, %i : (i32, !llvm.ptr, i32)
  return
}

// Fills a cube through its flat address, and writes one plane's rows from slices of slices.
func.func @slices(%in: !llvm.ptr, %chosen: i32, %out: !llvm.ptr) {
  %zero = arith.constant 0 : i32
  %four = arith.constant 4 : i32
  %eight = arith.constant 8 : i32
  %t = oven.thread_id x : i32
  %cube = oven.smem "cube" : !cube
  %flat = oven.address %cube : (!cube) -> !llvm.ptr<3>
  %i = arith.muli %t, %eight : i32
  %values = oven.vload %in, %i : (!llvm.ptr, i32) -> vector<8xi32>
  oven.vstore %values, %flat, %i : (vector<8xi32>, !llvm.ptr<3>, i32)
  oven.barrier
  %plane = oven.slice %cube, %chosen : (!cube, i32) -> !plane
  %row = oven.slice %plane, %t : (!plane, i32) -> !quad
  %start = oven.address %row : (!quad) -> !llvm.ptr<3>
  %v = oven.vload %start, %zero : (!llvm.ptr<3>, i32) -> vector<4xi32>
  %j = arith.muli %t, %four : i32
  oven.vstore %v, %out, %j : (vector<4xi32>, !llvm.ptr, i32)
  return
}

// Names the caller's array without being passed it.
func.func private @read_second(%i: i32) -> i32 {
  %second = oven.smem "second" : !line
  %x = oven.load %second, %i : (!line, i32) -> i32
  return %x : i32
}

func.func @no_overlap(%from_first: !llvm.ptr, %from_second: !llvm.ptr, %from_region: !llvm.ptr) {
  %last = arith.constant 63 : i32
  %hundred = arith.constant 100 : i32
  %a = oven.thread_id x : i32
  %b = arith.addi %a, %hundred : i32
  %c = arith.addi %b, %hundred : i32
  %first = oven.smem "first" : !line
  %second = oven.smem "second" : !line
  %region = oven.smem : !llvm.ptr<3>
  oven.store %a, %first, %a : (i32, !line, i32)
  oven.store %b, %second, %a : (i32, !line, i32)
  oven.store %c, %region, %a : (i32, !llvm.ptr<3>, i32)
  oven.barrier
  %mirror = arith.subi %last, %a : i32
  %x = oven.load %first, %mirror : (!line, i32) -> i32
  %y = call @read_second(%mirror) : (i32) -> i32
  %z = oven.load %region, %mirror : (!llvm.ptr<3>, i32) -> i32
  oven.store %x, %from_first, %a : (i32, !llvm.ptr, i32)
  oven.store %y, %from_second, %a : (i32, !llvm.ptr, i32)
  oven.store %z, %from_region, %a : (i32, !llvm.ptr, i32)
  return
}

func.func private @count(%counts: !counts, %row: i32, %column: i32) {
  %one = arith.constant 1 : i32
  %old = oven.load %counts, %row, %column : (!counts, i32, i32) -> i32
  %new = arith.addi %old, %one : i32
  oven.store %new, %counts, %row, %column : (i32, !counts, i32, i32)
  return
}

// Thread t counts each round in row t. `fresh` starts again in every round, and `kept` does not.
func.func @locals(%rounds: i32, %last_fresh: !llvm.ptr, %last_kept: !llvm.ptr) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %six = arith.constant 6 : i32
  %t = oven.thread_id x : i32
  %i = arith.muli %t, %six : i32
  %kept = oven.local : !counts
  scf.for %round = %zero to %rounds step %one : i32 {
    %fresh = oven.local : !counts
    %column = arith.remsi %round, %three : i32
    func.call @count(%fresh, %t, %column) : (!counts, i32, i32) -> ()
    func.call @count(%kept, %t, %column) : (!counts, i32, i32) -> ()
    %flat = oven.address %fresh : (!counts) -> !llvm.ptr
    %v = oven.vload %flat, %zero : (!llvm.ptr, i32) -> vector<6xi32>
    oven.vstore %v, %last_fresh, %i : (vector<6xi32>, !llvm.ptr, i32)
  }
  %flat = oven.address %kept : (!counts) -> !llvm.ptr
  %v = oven.vload %flat, %zero : (!llvm.ptr, i32) -> vector<6xi32>
  oven.vstore %v, %last_kept, %i : (vector<6xi32>, !llvm.ptr, i32)
  return
}

func.func @tables(%row: i32, %primes: !llvm.ptr, %halves: !llvm.ptr, %flags: !llvm.ptr) {
  %t = oven.thread_id x : i32
  %a = oven.table dense<[2, 3, 5, 7, 11, 13]> : vector<6xi16> : !oven.array<2x3xi16, constant>
  %b = oven.table dense<[0.5, -0.0, 1.5]> : vector<3xf16> : !oven.array<3xf16, constant>
  %c = oven.table dense<[true, false, true]> : vector<3xi1> : !oven.array<3xi1, constant>
  %prime = oven.load %a, %row, %t : (!oven.array<2x3xi16, constant>, i32, i32) -> i16
  %half = oven.load %b, %t : (!oven.array<3xf16, constant>, i32) -> f16
  %flag = oven.load %c, %t : (!oven.array<3xi1, constant>, i32) -> i1
  oven.store %prime, %primes, %t : (i16, !llvm.ptr, i32)
  oven.store %half, %halves, %t : (f16, !llvm.ptr, i32)
  oven.store %flag, %flags, %t : (i1, !llvm.ptr, i32)
  return
}
