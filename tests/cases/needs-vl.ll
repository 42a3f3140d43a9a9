; The 256-bit reciprocal has a pattern, but only with AVX512VL.
; wisel: cpu=knl phases=legalized expect=cannot-select

define <8 x float> @estimate(<8 x float> %x) {
  %r = call <8 x float> @llvm.x86.avx512.rcp14.ps.256(<8 x float> %x, <8 x float> zeroinitializer, i8 -1)
  ret <8 x float> %r
}
