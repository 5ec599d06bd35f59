; The twins of kernels.ptx for the HIP stand-in, which reads only their metadata.
target triple = "amdgcn-amd-amdhsa"

@fixed = addrspace(3) global [40960 x i8] poison

define amdgpu_kernel void @record(i8 %a, ptr addrspace(1) %out, i16 %b, float %c, i64 %d) {
  ret void
}

define amdgpu_kernel void @touch_shared(i64 %offset) {
  store volatile i8 1, ptr addrspace(3) @fixed
  ret void
}

define amdgpu_kernel void @trap() {
  ret void
}

define amdgpu_kernel void @fixed_block() "amdgpu-flat-work-group-size"="32,32" !reqd_work_group_size !0 {
  ret void
}

!0 = !{i32 8, i32 4, i32 1}
