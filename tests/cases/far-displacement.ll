; The last quarter's displacement would not fit in 32 bits, so the offset is not folded.
; wisel: phases=selected execute=no

define <64 x i32> @far(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 2147483600
  %r = load <64 x i32>, ptr %q, align 4
  ret <64 x i32> %r
}
