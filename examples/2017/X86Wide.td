// Patterns that look right and never match, as a developer had them in 2017.
// Copy this over an experiment's td/X86Wide.td, and run `wisel check`.

include "X86WideRegisters.td"
include "X86WideFormats.td"

def : WideType<v64i32>;
def : WideAction<ld,  v64i32, Legal>;
def : WideAction<st,  v64i32, Legal>;
def : WideAction<add, v64i32, Legal>;

let mayLoad = 1 in
def VMOV_256B_RM : WideInst<"vmov_256B", ["$dst", "$src"],
    (outs VR2048:$dst), (ins i2048mem:$src),
    [(set VR2048:$dst, (v64i32 (scalar_to_vector (loadi32 addr:$src))))],
    "VMOVDQU64Zrm">;

let mayStore = 1 in
def VMOV_256B_MR : WideInst<"vmov_256B", ["$dst", "$src"],
    (outs), (ins i2048mem:$dst, VR2048:$src),
    [(store (i32 (bitconvert (v64i32 VR2048:$src))), addr:$dst)],
    "VMOVDQU64Zmr">;
