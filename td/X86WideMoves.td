//===-- X86WideMoves.td - Wide moves and constants ---------*- tablegen -*-===//

//===----------------------------------------------------------------------===//
// Loads, stores and copies
//===----------------------------------------------------------------------===//

// The moves are unaligned: a 256-byte access is often aligned to 16 or 4 only.

let mayLoad = 1, isReMaterializable = 1, Role = WideRoleReload in
def VMOV_256B_RM : WideInst<"vmov_256B", ["$dst", "$src"],
                            (outs VR2048:$dst), (ins i2048mem:$src),
                            [(set VR2048:$dst, (v64i32 (load addr:$src)))],
                            "VMOVDQU64Zrm">,
                   WideImpliesLegal<ld, v64i32>;

let mayStore = 1, Role = WideRoleSpill in
def VMOV_256B_MR : WideInst<"vmov_256B", ["$dst", "$src"],
                            (outs), (ins i2048mem:$dst, VR2048:$src),
                            [(store (v64i32 VR2048:$src), addr:$dst)],
                            "VMOVDQU64Zmr">,
                   WideImpliesLegal<st, v64i32>;

let Role = WideRoleCopy in
def VMOV_256B_RR : WideInst<"vmov_256B", ["$dst", "$src"],
                            (outs VR2048:$dst), (ins VR2048:$src), [],
                            "VMOVDQA64Zrr">;

foreach vt = [v32i64, v64f32, v32f64, v128i16, v256i8] in {
  def : Pat<(vt (load addr:$src)), (VMOV_256B_RM addr:$src)>,
        WideImpliesLegal<ld, vt>;
  def : Pat<(store (vt VR2048:$src), addr:$dst),
            (VMOV_256B_MR addr:$dst, VR2048:$src)>,
        WideImpliesLegal<st, vt>;
}

//===----------------------------------------------------------------------===//
// Constants and splats
//===----------------------------------------------------------------------===//

// A legal build_vector means these two. Every type's zeros and ones are bitcast
// from v64i32; other constants are splats, or loads from the constant pool.
let isReMaterializable = 1, isAsCheapAsAMove = 1 in {
  def VZERO_256B : WideInst<"vzero_256B", ["$dst"], (outs VR2048:$dst), (ins),
                            [(set VR2048:$dst, (v64i32 immAllZerosV))],
                            "AVX512_512_SET0">,
                   WideImpliesLegal<build_vector, v64i32>;
  def VONES_256B : WideInst<"vones_256B", ["$dst"], (outs VR2048:$dst), (ins),
                            [(set VR2048:$dst, (v64i32 immAllOnesV))],
                            "AVX512_512_SETALLONES">;
}

defm VSPLAT_256B   : WideSplats<"vsplat_256B",   v64i32, GR32,   i32mem, "VPBROADCASTDrZrr", "VPBROADCASTDZrm">;
defm VSPLATQ_256B  : WideSplats<"vsplatq_256B",  v32i64, GR64,   i64mem, "VPBROADCASTQrZrr", "VPBROADCASTQZrm">;
defm VSPLATPS_256B : WideSplats<"vsplatps_256B", v64f32, VR128X, f32mem, "VBROADCASTSSZrr",  "VBROADCASTSSZrm">;
defm VSPLATPD_256B : WideSplats<"vsplatpd_256B", v32f64, VR128X, f64mem, "VBROADCASTSDZrr",  "VBROADCASTSDZrm">;

def : Pat<(v64i32 (X86VBroadcast GR32:$src)), (VSPLAT_256B GR32:$src)>;
def : Pat<(v32i64 (X86VBroadcast GR64:$src)), (VSPLATQ_256B GR64:$src)>;
def : Pat<(v64f32 (X86VBroadcast FR32X:$src)),
          (VSPLATPS_256B (v4f32 (COPY_TO_REGCLASS FR32X:$src, VR128X)))>;
def : Pat<(v32f64 (X86VBroadcast FR64X:$src)),
          (VSPLATPD_256B (v2f64 (COPY_TO_REGCLASS FR64X:$src, VR128X)))>;

let Predicates = [HasBWI] in {
  defm VSPLATW_256B : WideSplats<"vsplatw_256B", v128i16, GR32, i16mem, "VPBROADCASTWrZrr", "VPBROADCASTWZrm">;
  defm VSPLATB_256B : WideSplats<"vsplatb_256B", v256i8,  GR32, i8mem,  "VPBROADCASTBrZrr", "VPBROADCASTBZrm">;

  def : Pat<(v128i16 (X86VBroadcast GR16:$src)),
            (VSPLATW_256B (INSERT_SUBREG (i32 (IMPLICIT_DEF)), GR16:$src, sub_16bit))>;
  def : Pat<(v256i8 (X86VBroadcast GR8:$src)),
            (VSPLATB_256B (INSERT_SUBREG (i32 (IMPLICIT_DEF)), GR8:$src, sub_8bit))>;
}
