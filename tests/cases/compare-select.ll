; No register holds a wide mask, so the compare and the select are split.
; wisel: cpu=skylake-avx512,knl phases=types-legalized,selected

define <64 x i32> @pick(<64 x i32> %a, <64 x i32> %b) {
  %difference = sub <64 x i32> %a, %b
  %less = icmp slt <64 x i32> %a, %b
  %r = select <64 x i1> %less, <64 x i32> %difference, <64 x i32> %b
  ret <64 x i32> %r
}
