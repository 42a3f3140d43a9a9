; Ordinary vectors select as they always did.
; wisel: wide=yes,no phases=selected

define <16 x i32> @add(<16 x i32> %a, <16 x i32> %b) {
  %r = add <16 x i32> %a, %b
  ret <16 x i32> %r
}
