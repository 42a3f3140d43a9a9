// Calls tested code in a way that a fault handler can give up on.

        .text
        .globl callOnStack, abandonCall

callOnStack:                            // (Entry, StackTop)
        .irp reg, rbx, rbp, r12, r13, r14, r15
        push %\reg
        .endr
        mov %rsp, SavedStack(%rip)
        mov %rsi, %rsp
        fninit
        ldmxcsr DefaultMxcsr(%rip)
        call *%rdi
        mov $1, %eax
        jmp 1f
abandonCall:
        cld
        xor %eax, %eax
1:      mov SavedStack(%rip), %rsp
        .irp reg, r15, r14, r13, r12, rbp, rbx
        pop %\reg
        .endr
        ret

        .data
        .balign 8
SavedStack:     .quad 0
DefaultMxcsr:   .long 0x1f80

        .section .note.GNU-stack, "", @progbits
