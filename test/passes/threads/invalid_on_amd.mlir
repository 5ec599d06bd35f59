// RUN: oven-opt %s --lower-oven=chip=gfx942 --split-input-file --verify-diagnostics

func.func @assertion(%ok: i1) {
  // expected-error @below {{'cf.assert' op needs ROCm's device library on gfx942}}
  cf.assert %ok, "failed"
  return
}

// -----

func.func @printing() {
  // expected-error @below {{'oven.print' op needs ROCm's device library on gfx942}}
  gpu.printf "hello"
  return
}
