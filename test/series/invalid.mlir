// RUN: mlir-opt %load-series %s --split-input-file --verify-diagnostics

func.func @f(%n: i32) {
  // expected-error @below {{'series.sum' op needs 1 region, but has 0}}
  %s = "series.sum"(%n) : (i32) -> i32
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @below {{region 'body' needs a block}}
  %s = "series.sum"(%n) ({}) : (i32) -> i32
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @below {{region 'body' needs 1 argument, but has 0}}
  %s = series.sum %n : i32 {
    series.yield %n : i32
  }
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @below {{region 'body' argument 'index' must be an integer, not f32}}
  %s = series.sum %n : i32 (%i: f32) {
    series.yield %n : i32
  }
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @below {{needs an index of the count's type}}
  %s = series.sum %n : i32 (%i: i64) {
    series.yield %n : i32
  }
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @below {{expects region #0 to have 1 block}}
  %s = series.sum %n : i32 (%i: i32) {
    series.yield %n : i32
  ^other:
    series.yield %n : i32
  }
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @below {{must end in 'series.yield'}}
  %s = series.sum %n : i32 (%i: i32) {
    llvm.unreachable
  }
  return
}

// -----

func.func @f(%n: i32, %wide: i64) {
  // expected-error @below {{needs a term of the total's type}}
  %s = series.sum %n : i32 (%i: i32) {
    series.yield %wide : i64
  }
  return
}

// -----

func.func @f(%n: i32) {
  %s = series.sum %n : i32 (%i: i32) {
    // expected-error @below {{block with no terminator}}
    %d = series.distance %i, %n : i32
  }
  return
}

// -----

func.func @f(%n: i32) {
  %s = series.sum %n : i32 (%i: i32) {
    // expected-error @below {{'series.yield' op must be the last operation in the parent block}}
    series.yield %n : i32
    series.yield %n : i32
  }
  return
}

// -----

func.func @f(%n: i32) {
  %s = series.sum %n : i32 (%i: i32) {
    // expected-error @below {{'series.yield' op needs 1 operand, but has 0}}
    series.yield
  }
  return
}

// -----

func.func @f(%n: i32) {
  %s = series.sum %n : i32 (%i: i32) {
    // expected-error @below {{number of operands and types do not match}}
    series.yield %i, %i : i32
  }
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @below {{'series.yield' op expects parent op 'series.sum'}}
  series.yield %n : i32
}

// -----

func.func @f(%n: i32) {
  // expected-error @below {{requires the same type for all operands and results}}
  %d = series.distance %n, %n : i32 -> i64
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{operand 'left' must be an integer, or a vector or a matrix of them, not f32}}
  %d = series.distance %x, %x : f32
  return
}
