// What the twins use of CUDA, from Clang's built-ins, so that they compile for AMD without ROCm.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline __attribute__((always_inline))
#define BUILT_IN static __device__ __forceinline__

using size_t = __SIZE_TYPE__;
using float4 = float __attribute__((ext_vector_type(4)));

struct Position {
    unsigned x, y;
};
#define threadIdx (Position{__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y()})
#define blockIdx (Position{__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y()})
#define blockDim (Position{__builtin_amdgcn_workgroup_size_x(), __builtin_amdgcn_workgroup_size_y()})
#define gridDim (*(const Position*)__builtin_amdgcn_implicitarg_ptr())

BUILT_IN float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
BUILT_IN float fmaxf(float x, float y) { return __builtin_fmaxf(x, y); }
BUILT_IN float expf(float x) { return __builtin_expf(x); }
BUILT_IN float rsqrtf(float x) { return __builtin_amdgcn_rsqf(x); }
// LLVM has no tanh for AMD. This one is less accurate than ROCm's, and so favours Clang.
BUILT_IN float tanhf(float x) { return 1.0f - 2.0f / (expf(2.0f * x) + 1.0f); }

template <typename T> BUILT_IN T atomicAdd(T* address, T value) {
    return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

BUILT_IN void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

BUILT_IN float __shfl_xor_sync(unsigned, float value, int mask) {
    int lane = __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
    int bits = __builtin_amdgcn_ds_bpermute((lane ^ mask) * 4, __builtin_bit_cast(int, value));
    return __builtin_bit_cast(float, bits);
}
