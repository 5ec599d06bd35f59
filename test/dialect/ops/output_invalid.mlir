// RUN: oven-opt %s --split-input-file --verify-diagnostics

func.func @format_comes_first(%i: i32) {
  // expected-error @below {{expected a format}}
  oven.print %i : (i32)
  return
}

// -----

func.func @format_has_no_nul() {
  // expected-error @below {{cannot print a NUL character}}
  oven.print "\00" : ()
  return
}

// -----

func.func @conversion_is_known(%i: i32) {
  // expected-error @below {{has the unknown conversion '%5s'}}
  oven.print "%5s" %i : (i32)
  return
}

// -----

func.func @each_conversion_has_a_value(%i: i32) {
  // expected-error @below {{has 2 conversions for 1 values}}
  oven.print "%d %d" %i : (i32)
  return
}

// -----

func.func @conversion_fits_its_value(%i: i32) {
  // expected-error @below {{cannot show value 0 as '%.2f'}}
  oven.print "%.2f" %i : (i32)
  return
}

// -----

func.func @halves_are_not_printed(%h: f16) {
  // expected-error @below {{an f32 or an f64}}
  oven.print "%f" %h : (f16)
  return
}

// -----

func.func @values_are_few(%i: i32) {
  // expected-error @below {{takes at most 32 values, not 33}}
  oven.print "" %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i,
    %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i,
    %i, %i, %i, %i, %i, %i, %i, %i, %i, %i, %i
    : (i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32,
       i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32,
       i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32)
  return
}
