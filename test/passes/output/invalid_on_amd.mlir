// RUN: oven-opt %s --lower-oven=chip=gfx942 --verify-diagnostics

func.func @print_needs_a_buffer() {
  // expected-error @below {{needs ROCm's device library on gfx942, or the oven command}}
  oven.print "hello" : ()
  return
}
