; A model of VDPBF16PS, from its entry in Intel's Software Developer's Manual. Each sum takes the
; product of the odd elements and then that of the even ones, each by a fused multiply-add. Subnormal
; inputs count as zero, and so do subnormal results. It leaves out which NaN is passed on.

define private <16 x float> @flush(<16 x float> %x) alwaysinline {
  %bits = bitcast <16 x float> %x to <16 x i32>
  %exponent = and <16 x i32> %bits, splat (i32 u0x7F800000)
  %sign = and <16 x i32> %bits, splat (i32 u0x80000000)
  %is_tiny = icmp eq <16 x i32> %exponent, zeroinitializer
  %kept = select <16 x i1> %is_tiny, <16 x i32> %sign, <16 x i32> %bits
  %flushed = bitcast <16 x i32> %kept to <16 x float>
  ret <16 x float> %flushed
}

define private <16 x float> @element(<32 x bfloat> %pairs, <16 x i32> %shift) alwaysinline {
  %words = bitcast <32 x bfloat> %pairs to <16 x i32>
  %shifted = shl <16 x i32> %words, %shift
  %bits = and <16 x i32> %shifted, splat (i32 u0xFFFF0000)
  %wide = bitcast <16 x i32> %bits to <16 x float>
  %flushed = call <16 x float> @flush(<16 x float> %wide)
  ret <16 x float> %flushed
}

define private <16 x float> @term(<16 x float> %sum, <32 x bfloat> %a, <32 x bfloat> %b, <16 x i32> %shift) alwaysinline {
  %x = call <16 x float> @element(<32 x bfloat> %a, <16 x i32> %shift)
  %y = call <16 x float> @element(<32 x bfloat> %b, <16 x i32> %shift)
  %z = call <16 x float> @flush(<16 x float> %sum)
  %fused = call <16 x float> @llvm.fma.v16f32(<16 x float> %x, <16 x float> %y, <16 x float> %z)
  %flushed = call <16 x float> @flush(<16 x float> %fused)
  ret <16 x float> %flushed
}

define private <16 x float> @vdpbf16ps(<16 x float> %sum, <32 x bfloat> %a, <32 x bfloat> %b) alwaysinline {
  %odd = call <16 x float> @term(<16 x float> %sum, <32 x bfloat> %a, <32 x bfloat> %b, <16 x i32> zeroinitializer)
  %both = call <16 x float> @term(<16 x float> %odd, <32 x bfloat> %a, <32 x bfloat> %b, <16 x i32> splat (i32 16))
  ret <16 x float> %both
}
