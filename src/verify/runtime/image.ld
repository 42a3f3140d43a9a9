/* Tested code and its callers. image.rs adds a line for each global, which puts
   it beside a guard page. */
SECTIONS {
  . = 0x10000000;
  .text : { KEEP(*(.text.wisel.call)) *(.text*) *(.iplt) }
  .data : { *(.rodata*) *(.data*) *(.got*) *(.bss*) *(COMMON) }
  /* GLOBALS */
  /DISCARD/ : { *(.eh_frame*) *(.wisel.unused*) *(.init_array*) *(.ctors*) }
}
