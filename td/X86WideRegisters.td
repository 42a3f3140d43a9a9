//===-- X86WideRegisters.td - Wide registers ---------------*- tablegen -*-===//
//
// Every X86 source file depends on the registers, so changing them recompiles
// the target. Keep everything else out of this file.
//
//===----------------------------------------------------------------------===//

let Namespace = "X86" in
foreach q = 0...3 in
  def sub_zmm#q : SubRegIndex<512, !mul(q, 512)>;

// WMM<n> is ZMM<4n> to ZMM<4n+3>. PositionOrder numbers it among the AVX-512
// registers, which X86RegisterInfo::getNumSupportedRegs relies on.
let SubRegIndices = [sub_zmm0, sub_zmm1, sub_zmm2, sub_zmm3],
    CoveredBySubRegs = 1, PositionOrder = 2 in
foreach n = 0...7 in
  def WMM#n : X86Reg<"wmm"#n, !mul(n, 4),
                     !foreach(q, [0, 1, 2, 3],
                              !cast<Register>("ZMM" # !add(!mul(n, 4), q)))>;

// The types that it can hold. X86WideLegality.td says which of them are legal.
def VR2048 : RegisterClass<"X86",
                           [v64i32, v32i64, v64f32, v32f64, v128i16, v256i8],
                           512, (sequence "WMM%u", 0, 7)>;
