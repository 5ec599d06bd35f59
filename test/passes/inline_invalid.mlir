// RUN: oven-opt %s --lower-oven --verify-diagnostics

// Each level calls the next seven times, which comes to 137,257 calls.

// expected-error @below {{the kernel needs over 100000 calls inlined}}
func.func @kernel() {
  call @level0() : () -> ()
  return
}

func.func private @level0() {
  call @level1() : () -> ()
  call @level1() : () -> ()
  call @level1() : () -> ()
  call @level1() : () -> ()
  call @level1() : () -> ()
  call @level1() : () -> ()
  call @level1() : () -> ()
  return
}

func.func private @level1() {
  call @level2() : () -> ()
  call @level2() : () -> ()
  call @level2() : () -> ()
  call @level2() : () -> ()
  call @level2() : () -> ()
  call @level2() : () -> ()
  call @level2() : () -> ()
  return
}

func.func private @level2() {
  call @level3() : () -> ()
  call @level3() : () -> ()
  call @level3() : () -> ()
  call @level3() : () -> ()
  call @level3() : () -> ()
  call @level3() : () -> ()
  call @level3() : () -> ()
  return
}

func.func private @level3() {
  call @level4() : () -> ()
  call @level4() : () -> ()
  call @level4() : () -> ()
  call @level4() : () -> ()
  call @level4() : () -> ()
  call @level4() : () -> ()
  call @level4() : () -> ()
  return
}

func.func private @level4() {
  call @level5() : () -> ()
  call @level5() : () -> ()
  call @level5() : () -> ()
  call @level5() : () -> ()
  call @level5() : () -> ()
  call @level5() : () -> ()
  call @level5() : () -> ()
  return
}

func.func private @level5() {
  call @level6() : () -> ()
  call @level6() : () -> ()
  call @level6() : () -> ()
  call @level6() : () -> ()
  call @level6() : () -> ()
  call @level6() : () -> ()
  call @level6() : () -> ()
  return
}

func.func private @level6() {
  oven.exit
  return
}
