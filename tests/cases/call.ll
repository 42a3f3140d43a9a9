; A wide value is spilled across a call, whose arguments go in ZMM registers and on the stack.
; wisel: opt=0,2 phases=selected

define internal <64 x i32> @callee(<64 x i32> %a, <64 x i32> %b, <64 x i32> %c) noinline {
  %ab = xor <64 x i32> %a, %b
  %r = sub <64 x i32> %ab, %c
  ret <64 x i32> %r
}

define <64 x i32> @caller(<64 x i32> %a, <64 x i32> %b) {
  %kept = mul <64 x i32> %a, %b
  %got = call <64 x i32> @callee(<64 x i32> %b, <64 x i32> %kept, <64 x i32> %a)
  %r = add <64 x i32> %got, %kept
  ret <64 x i32> %r
}
