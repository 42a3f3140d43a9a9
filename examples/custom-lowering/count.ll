define <64 x i32> @three_times_the_bits(<64 x i32> %x) {
  %bits = call <64 x i32> @llvm.ctpop.v64i32(<64 x i32> %x)
  %r = mul <64 x i32> %bits, splat (i32 3)
  ret <64 x i32> %r
}
