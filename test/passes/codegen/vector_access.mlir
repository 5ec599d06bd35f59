// RUN: oven-opt %s --lower-oven-to-nvvm=chip=sm_90 --gpu-module-to-binary=format=isa \
// RUN:   | %{assembly} | FileCheck %s --check-prefix=PTX
// RUN: oven-opt %s --lower-oven-to-rocdl=chip=gfx942 --gpu-module-to-binary=format=isa \
// RUN:   | %{assembly} | FileCheck %s --check-prefix=CDNA
// RUN: oven-opt %s --lower-oven-to-rocdl=chip=gfx1100 --gpu-module-to-binary=format=isa \
// RUN:   | %{assembly} | FileCheck %s --check-prefix=RDNA

// PTX-LABEL: .entry four_floats_are_one_access({{$}}
// PTX:       ld.global.{{v4.b32|v2.b64}}
// PTX-NOT:   ld.global
// PTX:       st.shared.{{v4.b32|v2.b64}}
// PTX:       ld.shared.{{v4.b32|v2.b64}}
// PTX:       st.global.{{v4.b32|v2.b64}}
// CDNA:      global_load_dwordx4
// CDNA:      ds_write_b128
// CDNA:      ds_read_b128
// CDNA:      global_store_dwordx4
// RDNA:      global_load_b128
// RDNA:      ds_store_b128
// RDNA:      ds_load_b128
// RDNA:      global_store_b128
func.func @four_floats_are_one_access(%p: !llvm.ptr, %i: i32) attributes {oven.kernel} {
  %t = oven.thread_id x : i32
  %s = oven.smem : !llvm.ptr<3>
  %v = oven.vload %p, %t : (!llvm.ptr, i32) -> vector<4xf32>
  oven.vstore %v, %s, %t : (vector<4xf32>, !llvm.ptr<3>, i32)
  oven.barrier
  %w = oven.vload %s, %i : (!llvm.ptr<3>, i32) -> vector<4xf32>
  oven.vstore %w, %p, %t : (vector<4xf32>, !llvm.ptr, i32)
  return
}

// PTX-LABEL: .entry restricted_input_with_a_limit_is_one_read_only_load(
// PTX:       ld.global.nc.{{v4.b32|v2.b64}}
// CDNA:      global_load_dwordx4
// RDNA:      global_load_b128
func.func @restricted_input_with_a_limit_is_one_read_only_load(
    %in: !llvm.ptr, %out: !llvm.ptr, %n: i32) attributes {oven.kernel, oven.restrict} {
  %t = oven.thread_id x : i32
  %v = oven.vload %in, %t limit %n : (!llvm.ptr, i32, i32) -> vector<4xf32>
  oven.vstore %v, %out, %t : (vector<4xf32>, !llvm.ptr, i32)
  return
}
