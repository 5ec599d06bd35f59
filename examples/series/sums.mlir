func.func @sums(%n: i32, %x: i32) -> (i32, i32) {
  %spread = series.sum %n : i32 (%i: i32) {
    %d = series.distance %i, %x : i32
    series.yield %d : i32
  }
  %product = series.sum %n : i32 (%i: i32) {
    series.yield %x : i32
  }
  return %spread, %product : i32, i32
}
