// Modules that name targets and have names in common, and each kind of argument.

module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  gpu.module @first [#nvvm.target<chip = "sm_80">] {
    func.func private @helper(%x: f64) -> f64 {
      %y = arith.addf %x, %x : f64
      return %y : f64
    }
    gpu.func @kernel(%out: memref<?xf64>, %at: index, %flag: i1, %byte: i8, %half: f16, %wide: f64) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
      %0 = arith.sitofp %byte : i8 to f64
      %1 = arith.extf %half : f16 to f64
      %2 = arith.addf %0, %1 : f64
      %3 = arith.select %flag, %2, %wide : f64
      %4 = func.call @helper(%3) : (f64) -> f64
      memref.store %4, %out[%at] : memref<?xf64>
      gpu.return
    }
  }
  gpu.module @second [#rocdl.target<chip = "gfx90a">] {
    func.func private @helper(%x: f64) -> f64 {
      %y = arith.negf %x : f64
      return %y : f64
    }
    gpu.func @kernel(%out: !llvm.ptr) kernel {
      %back = arith.constant 0 : i32
      %0 = oven.load %out, %back : (!llvm.ptr, i32) -> f64
      %1 = func.call @helper(%0) : (f64) -> f64
      oven.store %1, %out, %back : (f64, !llvm.ptr, i32)
      gpu.return
    }
  }

  func.func private @fillResource1DDouble(memref<?xf64>, f64)
  func.func private @mgpuMemGetDeviceMemRef1dDouble(memref<?xf64>) -> memref<?xf64>

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %yes = arith.constant true
    %no = arith.constant false
    %byte = arith.constant -3 : i8
    %half = arith.constant 0.25 : f16
    %wide = arith.constant 7.0 : f64
    %host = memref.alloc(%c3) : memref<?xf64>
    call @fillResource1DDouble(%host, %wide) : (memref<?xf64>, f64) -> ()
    %out = call @mgpuMemGetDeviceMemRef1dDouble(%host) : (memref<?xf64>) -> memref<?xf64>
    gpu.launch_func @first::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%out : memref<?xf64>, %c0 : index, %yes : i1, %byte : i8, %half : f16, %wide : f64)
    gpu.launch_func @first::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%out : memref<?xf64>, %c1 : index, %no : i1, %byte : i8, %half : f16, %wide : f64)

    %address = memref.extract_aligned_pointer_as_index %host : memref<?xf64> -> index
    %bits = arith.index_cast %address : index to i64
    %start = llvm.inttoptr %bits : i64 to !llvm.ptr
    %second = llvm.getelementptr %start[1] : (!llvm.ptr) -> !llvm.ptr, f64
    gpu.launch_func @second::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%second : !llvm.ptr)

    // CHECK: ( -5.5, -14, 7 )
    %all = vector.load %host[%c0] : memref<?xf64>, vector<3xf64>
    vector.print %all : vector<3xf64>
    return
  }
}
