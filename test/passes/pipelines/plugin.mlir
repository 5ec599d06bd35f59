// The plugin gives the stock mlir-opt each pipeline, with the same output as oven-opt.

// DEFINE: %{pipeline} =
// DEFINE: %{run} = %S/inputs/every_op.mlir --pass-pipeline='builtin.module(%{pipeline})'
// DEFINE: %{compare} = oven-opt %{run} -o %t && mlir-opt %load-plugin %{run} | diff %t -

// REDEFINE: %{pipeline} = lower-oven
// RUN: %{compare}
// REDEFINE: %{pipeline} = lower-oven-to-nvvm{chip=sm_90}
// RUN: %{compare}
// REDEFINE: %{pipeline} = lower-oven-to-rocdl{chip=gfx942}
// RUN: %{compare}
// REDEFINE: %{pipeline} = oven-to-llvm
// RUN: %{compare}

// RUN: mlir-opt %load-plugin %s --verify-diagnostics

func.func @plugin_verifies_too() {
  // expected-error @below {{result 'value' must be an i32, not i64}}
  %i = oven.thread_id x : i64
  return
}
