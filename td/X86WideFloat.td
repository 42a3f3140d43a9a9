//===-- X86WideFloat.td - Wide floating point --------------*- tablegen -*-===//
//
// Strict (constrained) operations have other nodes, and are split.
//
//===----------------------------------------------------------------------===//

let Uses = [MXCSR], mayRaiseFPException = 1 in {
  defm VADDPS_256B : WideBinOps<"vaddps_256B", v64f32, fadd, "VADDPSZ">;
  defm VSUBPS_256B : WideBinOps<"vsubps_256B", v64f32, fsub, "VSUBPSZ">;
  defm VMULPS_256B : WideBinOps<"vmulps_256B", v64f32, fmul, "VMULPSZ">;
  defm VDIVPS_256B : WideBinOps<"vdivps_256B", v64f32, fdiv, "VDIVPSZ">;
  defm VSQRTPS_256B : WideUnOps<"vsqrtps_256B", v64f32, fsqrt, "VSQRTPSZ">;
  defm VFMAPS_256B : WideFMAs<"vfmaps_256B", v64f32, "VFMADD231PSZ">;

  defm VADDPD_256B : WideBinOps<"vaddpd_256B", v32f64, fadd, "VADDPDZ">;
  defm VSUBPD_256B : WideBinOps<"vsubpd_256B", v32f64, fsub, "VSUBPDZ">;
  defm VMULPD_256B : WideBinOps<"vmulpd_256B", v32f64, fmul, "VMULPDZ">;
  defm VDIVPD_256B : WideBinOps<"vdivpd_256B", v32f64, fdiv, "VDIVPDZ">;
  defm VSQRTPD_256B : WideUnOps<"vsqrtpd_256B", v32f64, fsqrt, "VSQRTPDZ">;
  defm VFMAPD_256B : WideFMAs<"vfmapd_256B", v32f64, "VFMADD231PDZ">;

  // Conversions: the result's type comes first, the operand's last.
  defm VCVTDQ2PS_256B   : WideUnOps<"vcvtdq2ps_256B",   v64f32, sint_to_fp, "VCVTDQ2PSZr",   v64i32>;
  defm VCVTUDQ2PS_256B  : WideUnOps<"vcvtudq2ps_256B",  v64f32, uint_to_fp, "VCVTUDQ2PSZr",  v64i32>;
  defm VCVTTPS2DQ_256B  : WideUnOps<"vcvttps2dq_256B",  v64i32, fp_to_sint, "VCVTTPS2DQZr",  v64f32>;
  defm VCVTTPS2UDQ_256B : WideUnOps<"vcvttps2udq_256B", v64i32, fp_to_uint, "VCVTTPS2UDQZr", v64f32>;

  let Predicates = [HasDQI] in {
    defm VCVTQQ2PD_256B   : WideUnOps<"vcvtqq2pd_256B",   v32f64, sint_to_fp, "VCVTQQ2PDZr",   v32i64>;
    defm VCVTUQQ2PD_256B  : WideUnOps<"vcvtuqq2pd_256B",  v32f64, uint_to_fp, "VCVTUQQ2PDZr",  v32i64>;
    defm VCVTTPD2QQ_256B  : WideUnOps<"vcvttpd2qq_256B",  v32i64, fp_to_sint, "VCVTTPD2QQZr",  v32f64>;
    defm VCVTTPD2UQQ_256B : WideUnOps<"vcvttpd2uqq_256B", v32i64, fp_to_uint, "VCVTTPD2UQQZr", v32f64>;
  }
}
