// RUN: oven-opt %s --split-input-file --oven-outline-kernels --oven-lower-memory \
// RUN:   | FileCheck %s --check-prefixes=CHECK,PORTABLE
// RUN: oven-opt %s --split-input-file --oven-outline-kernels --oven-lower-memory=chip=sm_90 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NVIDIA
// RUN: oven-opt %s --split-input-file --oven-outline-kernels --oven-lower-memory=chip=gfx942 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,AMD

// CHECK-LABEL: func @local_is_allocated_once_and_zeroed_each_time
// PORTABLE:    memref.alloca() {alignment = 16 : i64} : memref<6xf32, #gpu.address_space<private>>
// PORTABLE:    memref.memory_space_cast
// NVIDIA:      llvm.alloca {{.*}} x !llvm.array<6 x f32> {alignment = 16 : i64} : (i32) -> !llvm.ptr{{$}}
// AMD:         llvm.alloca {{.*}} x !llvm.array<6 x f32> {alignment = 16 : i64} : (i32) -> !llvm.ptr<5>
// AMD-NEXT:    llvm.addrspacecast {{.*}} : !llvm.ptr<5> to !llvm.ptr
// CHECK:       scf.for
// CHECK-NEXT:    %[[ZERO:.+]] = arith.constant 0 : i8
// CHECK-NEXT:    %[[BYTES:.+]] = arith.constant 24 : i32
// CHECK-NEXT:    "llvm.intr.memset"(%{{.+}}, %[[ZERO]], %[[BYTES]])
func.func @local_is_allocated_once_and_zeroed_each_time(%n: index) {
  scf.for %i = %n to %n step %n {
    %a = oven.local : !oven.array<2x3xf32, private>
  }
  return
}

// -----

// CHECK-LABEL: gpu.module
// CHECK-NEXT:  llvm.mlir.global internal constant @[[PRIMES:.+]](dense<[2, 3]>
// CHECK-SAME:    {addr_space = 1 : i32, alignment = 16 : i64} : !llvm.array<2 x i32>
// CHECK-NEXT:  llvm.mlir.global internal constant @[[SQUARES:.+]](dense<[1, 4]>
// CHECK-NEXT:  func @equal_tables_share_a_global
// CHECK:       llvm.mlir.addressof @[[PRIMES]] :
// CHECK:       llvm.mlir.addressof @[[SQUARES]] :
// CHECK:       llvm.mlir.addressof @[[PRIMES]] :
func.func @equal_tables_share_a_global() {
  %a = oven.table dense<[2, 3]> : vector<2xi32> : !oven.array<2xi32, constant>
  %b = oven.table dense<[1, 4]> : vector<2xi32> : !oven.array<2xi32, constant>
  %c = oven.table dense<[2, 3]> : vector<2xi32> : !oven.array<2x1xi32, constant>
  return
}
