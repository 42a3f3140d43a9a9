; Longer vectors split into wide pieces. Shorter ones use no more quarters than they fill.
; wisel: phases=selected

define void @v128(ptr %p, ptr %q) {
  %a = load <128 x i32>, ptr %p, align 4
  %b = load <128 x i32>, ptr %q, align 4
  %r = add <128 x i32> %a, %b
  store <128 x i32> %r, ptr %p, align 4
  ret void
}

define void @v48(ptr %p, ptr %q) {
  %a = load <48 x i32>, ptr %p, align 4
  %b = load <48 x i32>, ptr %q, align 4
  %r = add <48 x i32> %a, %b
  store <48 x i32> %r, ptr %p, align 4
  ret void
}
