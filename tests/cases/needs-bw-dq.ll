; knl has neither word lanes nor a 64-bit multiply.
; wisel: cpu=skylake-avx512,knl phases=selected

define <128 x i16> @words(<128 x i16> %a, <128 x i16> %b) {
  %r = add <128 x i16> %a, %b
  ret <128 x i16> %r
}

define <32 x i64> @product(<32 x i64> %a, <32 x i64> %b) {
  %r = mul <32 x i64> %a, %b
  ret <32 x i64> %r
}
