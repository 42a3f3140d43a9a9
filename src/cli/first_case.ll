; a[i] = b[i] + c[i], for 64 elements.
; wisel: phases=types-legalized,selected

define void @sum(ptr %a, ptr %b, ptr %c) {
entry:
  %x = load <64 x i32>, ptr %b, align 4
  %y = load <64 x i32>, ptr %c, align 4
  %sum = add <64 x i32> %x, %y
  store <64 x i32> %sum, ptr %a, align 4
  ret void
}
