// Where the bare runtime starts, and where exceptions and the timer arrive.

        .section .text.start, "ax"
        .globl _start
_start:
        lea StackTop(%rip), %rsp
        call start

        .text
        .balign 16
        .globl TrapEntries
TrapEntries:
        .set vector, 0
        .rept 33
        .balign 16
        mov $vector, %edi
        mov %rsp, %rsi
        call onTrap
        .set vector, vector + 1
        .endr

        .bss
        .balign 16
        .skip 16384
StackTop:
