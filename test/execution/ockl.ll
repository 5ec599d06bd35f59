; Stands in for ROCm's device library on the stock ROCDL route, which lowers gpu.block_dim and
; gpu.grid_dim to these two calls. Both read the hidden kernel arguments of code object v5 and later.
target triple = "amdgcn-amd-amdhsa"

define i64 @__ockl_get_num_groups(i32 %axis) {
  %block_counts = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %address = getelementptr i32, ptr addrspace(4) %block_counts, i32 %axis
  %count = load i32, ptr addrspace(4) %address
  %wide = zext i32 %count to i64
  ret i64 %wide
}

define i64 @__ockl_get_local_size(i32 %axis) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %group_sizes = getelementptr i8, ptr addrspace(4) %hidden, i32 12
  %address = getelementptr i16, ptr addrspace(4) %group_sizes, i32 %axis
  %size = load i16, ptr addrspace(4) %address
  %wide = zext i16 %size to i64
  ret i64 %wide
}
