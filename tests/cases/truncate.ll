; A legal result from an illegal operand, which can send the type legalizer round in a circle.
; wisel: cpu=knl phases=selected

define void @narrow(ptr %to, ptr %from) {
  %wide = load <64 x i64>, ptr %from, align 8
  %r = trunc <64 x i64> %wide to <64 x i32>
  store <64 x i32> %r, ptr %to, align 4
  ret void
}
