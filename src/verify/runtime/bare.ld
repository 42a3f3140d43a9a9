/* The bare runtime takes one megabyte, and the tape follows. boot.S and
   executor.rs know both addresses. */
SECTIONS {
  . = 0x100000;
  .image : { *(.text.start) *(.text*) *(.rodata*) *(.data*) *(.bss*) }
  ASSERT(. <= 0x200000, "the runtime overlaps its tape")
  TapeImage = 0x200000;
  /DISCARD/ : { *(.eh_frame) *(.comment) *(.note*) }
}
