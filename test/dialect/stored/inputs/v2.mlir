module {
  func.func @arithmetic(%arg0: f32) -> (i32, f32) attributes {oven.device} {
    %0 = oven.to_integer %arg0 : (f32) -> i32
    %1 = oven.to_integer %arg0 {unsigned} : (f32) -> i32
    %2 = oven.floor_divide %0, %1 : i32
    %3 = oven.floor_divide %2, %1 {unsigned} : i32
    %4 = oven.modulo %3, %1 {unsigned} : i32
    %5 = oven.power %4, %0 : i32
    %6 = oven.power %5, %0 {unsigned} : i32
    %7 = oven.modulo %arg0, %arg0 : f32
    return %6, %7 : i32, f32
  }
}
