// A 64 KiB ROM in place of the BIOS. It goes from reset straight to long mode,
// turns AVX-512 on, and jumps to the runtime, which Bochs has put in RAM.

#define ROM(label) (0xf0000 + label - Rom)
#define RUNTIME 0x100000
#define TAPE 0x200000
#define TABLES 0x1000

        .text
        .code16
Rom:
        cli
        lgdtl %cs:(GdtRegister - Rom)
        mov $0x11, %eax                 // Protected mode, caches on.
        mov %eax, %cr0
        ljmpl $16, $ROM(Protected)

        .code32
Protected:
        mov $24, %eax
        mov %eax, %ds
        mov %eax, %es
        mov %eax, %ss

        // Bochs hands out host memory in blocks, as the guest first touches
        // them, but loads a RAM image into consecutive blocks. Touching the
        // image in order, before anything else, makes the two agree.
        mov $RUNTIME, %esi
        mov $TAPE, %ecx
1:      mov (%esi), %eax
        cmp $TAPE, %esi
        jne 2f
        lea 8(%ecx,%eax), %ecx
2:      add $0x1000, %esi
        cmp %ecx, %esi
        jbe 1b

        // Four tables: the root, one for gigabytes, and two of 2 MiB pages. The
        // first 4 MiB are mapped where they are, and all RAM at 4 GiB.
        mov $TABLES, %edi
        xor %eax, %eax
        mov $0x1000, %ecx
        rep stosl
        movl $TABLES + 0x1003, TABLES
        movl $TABLES + 0x2003, TABLES + 0x1000
        movl $TABLES + 0x3003, TABLES + 0x1000 + 4 * 8
        movl $0x000083, TABLES + 0x2000
        movl $0x200083, TABLES + 0x2008
        mov $0x83, %eax
3:      mov %eax, TABLES + 0x3000(,%ecx,8)
        add $0x200000, %eax
        inc %ecx
        cmp $512, %ecx
        jne 3b

        mov $TABLES, %eax
        mov %eax, %cr3
        mov $0x40620, %eax              // OSXSAVE, OSXMMEXCPT, OSFXSR, PAE.
        mov %eax, %cr4
        mov $0xc0000080, %ecx           // EFER.LME.
        rdmsr
        or $0x100, %eax
        wrmsr
        xor %ecx, %ecx                  // XCR0: x87, SSE, AVX and AVX-512.
        xor %edx, %edx
        mov $0xe7, %eax
        xsetbv
        mov $0x80000033, %eax           // Paging, and native FPU errors.
        mov %eax, %cr0
        ljmp $8, $RUNTIME

        .balign 8
Gdt:    .quad 0
        .quad 0x00209b0000000000        // 64-bit code.
        .quad 0x00cf9b000000ffff        // 32-bit code.
        .quad 0x00cf93000000ffff        // Data.
GdtRegister:
        .word GdtRegister - Gdt - 1
        .long ROM(Gdt)

        .code16
        .org 0xfff0                     // Where the CPU starts.
        ljmp $0xf000, $0
        .org 0x10000
