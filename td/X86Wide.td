//===-- X86Wide.td - 2048-bit vectors for X86 --------------*- tablegen -*-===//
//
// The wide ISA. A new instruction or pattern may go in any of these files, or
// at the end of this one:
//
//   def VROL_256B : WideBinOp<"vrol_256B", v64i32, rotl, "VPROLVDZrr">;
//
//===----------------------------------------------------------------------===//

include "X86WideRegisters.td"
include "X86WideFormats.td"
include "X86WideLegality.td"
include "X86WideMoves.td"
include "X86WideInteger.td"
include "X86WideFloat.td"
