//===-- X86WideInteger.td - Wide integer instructions ------*- tablegen -*-===//
//
// A name with no letter before _256B works on 32-bit lanes; Q, W and B mark
// 64, 16 and 8 bits. Each `defm` also defines the _RM form.
//
//===----------------------------------------------------------------------===//

def andn : PatFrag<(ops node:$a, node:$b), (and (vnot node:$a), node:$b)>;

//===----------------------------------------------------------------------===//
// v64i32
//===----------------------------------------------------------------------===//

def VADD_256B    : WideBinOp<"vadd_256B", v64i32, add, "VPADDDZrr">;
def VADD_256B_RM : WideBinOpLoad<"vadd_256B", v64i32, add, "VPADDDZrm", "VADD_256B">;

defm VSUB_256B  : WideBinOps<"vsub_256B",  v64i32, sub,  "VPSUBDZ">;
defm VSMIN_256B : WideBinOps<"vsmin_256B", v64i32, smin, "VPMINSDZ">;
defm VSMAX_256B : WideBinOps<"vsmax_256B", v64i32, smax, "VPMAXSDZ">;
defm VUMIN_256B : WideBinOps<"vumin_256B", v64i32, umin, "VPMINUDZ">;
defm VUMAX_256B : WideBinOps<"vumax_256B", v64i32, umax, "VPMAXUDZ">;
defm VMUL_256B  : WideBinOps<"vmul_256B",  v64i32, mul,  "VPMULLDZ">;
defm VAND_256B  : WideBinOps<"vand_256B",  v64i32, and,  "VPANDDZ">;
defm VANDN_256B : WideBinOps<"vandn_256B", v64i32, andn, "VPANDNDZ">;
defm VOR_256B   : WideBinOps<"vor_256B",   v64i32, or,   "VPORDZ">;
defm VXOR_256B  : WideBinOps<"vxor_256B",  v64i32, xor,  "VPXORDZ">;
defm VSHL_256B  : WideBinOps<"vshl_256B",  v64i32, shl,  "VPSLLVDZ">;
defm VSRL_256B  : WideBinOps<"vsrl_256B",  v64i32, srl,  "VPSRLVDZ">;
defm VSRA_256B  : WideBinOps<"vsra_256B",  v64i32, sra,  "VPSRAVDZ">;
defm VABS_256B : WideUnOps<"vabs_256B", v64i32, abs, "VPABSDZr">;

// A shift by a constant splat becomes one of these just before selection.
def VSHLI_256B : WideShiftImm<"vshli_256B", v64i32, X86vshli, "VPSLLDZri">;
def VSRLI_256B : WideShiftImm<"vsrli_256B", v64i32, X86vsrli, "VPSRLDZri">;
def VSRAI_256B : WideShiftImm<"vsrai_256B", v64i32, X86vsrai, "VPSRADZri">;

//===----------------------------------------------------------------------===//
// v32i64
//===----------------------------------------------------------------------===//

defm VADDQ_256B  : WideBinOps<"vaddq_256B",  v32i64, add,  "VPADDQZ">;
defm VSUBQ_256B  : WideBinOps<"vsubq_256B",  v32i64, sub,  "VPSUBQZ">;
defm VSMINQ_256B : WideBinOps<"vsminq_256B", v32i64, smin, "VPMINSQZ">;
defm VSMAXQ_256B : WideBinOps<"vsmaxq_256B", v32i64, smax, "VPMAXSQZ">;
defm VUMINQ_256B : WideBinOps<"vuminq_256B", v32i64, umin, "VPMINUQZ">;
defm VUMAXQ_256B : WideBinOps<"vumaxq_256B", v32i64, umax, "VPMAXUQZ">;
defm VSHLQ_256B  : WideBinOps<"vshlq_256B",  v32i64, shl,  "VPSLLVQZ">;
defm VSRLQ_256B  : WideBinOps<"vsrlq_256B",  v32i64, srl,  "VPSRLVQZ">;
defm VSRAQ_256B  : WideBinOps<"vsraq_256B",  v32i64, sra,  "VPSRAVQZ">;
defm VABSQ_256B : WideUnOps<"vabsq_256B", v32i64, abs, "VPABSQZr">;

def VSHLIQ_256B : WideShiftImm<"vshliq_256B", v32i64, X86vshli, "VPSLLQZri">;
def VSRLIQ_256B : WideShiftImm<"vsrliq_256B", v32i64, X86vsrli, "VPSRLQZri">;
def VSRAIQ_256B : WideShiftImm<"vsraiq_256B", v32i64, X86vsrai, "VPSRAQZri">;

let Predicates = [HasDQI] in
defm VMULQ_256B : WideBinOps<"vmulq_256B", v32i64, mul, "VPMULLQZ">;

//===----------------------------------------------------------------------===//
// v128i16
//===----------------------------------------------------------------------===//

let Predicates = [HasBWI] in {
  defm VADDW_256B     : WideBinOps<"vaddw_256B",     v128i16, add,      "VPADDWZ">;
  defm VSUBW_256B     : WideBinOps<"vsubw_256B",     v128i16, sub,      "VPSUBWZ">;
  defm VSMINW_256B    : WideBinOps<"vsminw_256B",    v128i16, smin,     "VPMINSWZ">;
  defm VSMAXW_256B    : WideBinOps<"vsmaxw_256B",    v128i16, smax,     "VPMAXSWZ">;
  defm VUMINW_256B    : WideBinOps<"vuminw_256B",    v128i16, umin,     "VPMINUWZ">;
  defm VUMAXW_256B    : WideBinOps<"vumaxw_256B",    v128i16, umax,     "VPMAXUWZ">;
  defm VMULW_256B     : WideBinOps<"vmulw_256B",     v128i16, mul,      "VPMULLWZ">;
  defm VMULHSW_256B   : WideBinOps<"vmulhsw_256B",   v128i16, mulhs,    "VPMULHWZ">;
  defm VMULHUW_256B   : WideBinOps<"vmulhuw_256B",   v128i16, mulhu,    "VPMULHUWZ">;
  defm VSADDSATW_256B : WideBinOps<"vsaddsatw_256B", v128i16, saddsat,  "VPADDSWZ">;
  defm VSSUBSATW_256B : WideBinOps<"vssubsatw_256B", v128i16, ssubsat,  "VPSUBSWZ">;
  defm VUADDSATW_256B : WideBinOps<"vuaddsatw_256B", v128i16, uaddsat,  "VPADDUSWZ">;
  defm VUSUBSATW_256B : WideBinOps<"vusubsatw_256B", v128i16, usubsat,  "VPSUBUSWZ">;
  defm VAVGW_256B     : WideBinOps<"vavgw_256B",     v128i16, avgceilu, "VPAVGWZ">;
  defm VSHLW_256B     : WideBinOps<"vshlw_256B",     v128i16, shl,      "VPSLLVWZ">;
  defm VSRLW_256B     : WideBinOps<"vsrlw_256B",     v128i16, srl,      "VPSRLVWZ">;
  defm VSRAW_256B     : WideBinOps<"vsraw_256B",     v128i16, sra,      "VPSRAVWZ">;
  defm VABSW_256B : WideUnOps<"vabsw_256B", v128i16, abs, "VPABSWZr">;

  def VSHLIW_256B : WideShiftImm<"vshliw_256B", v128i16, X86vshli, "VPSLLWZri">;
  def VSRLIW_256B : WideShiftImm<"vsrliw_256B", v128i16, X86vsrli, "VPSRLWZri">;
  def VSRAIW_256B : WideShiftImm<"vsraiw_256B", v128i16, X86vsrai, "VPSRAWZri">;
}

//===----------------------------------------------------------------------===//
// v256i8. AVX-512 neither multiplies nor shifts bytes.
//===----------------------------------------------------------------------===//

let Predicates = [HasBWI] in {
  defm VADDB_256B     : WideBinOps<"vaddb_256B",     v256i8, add,      "VPADDBZ">;
  defm VSUBB_256B     : WideBinOps<"vsubb_256B",     v256i8, sub,      "VPSUBBZ">;
  defm VSMINB_256B    : WideBinOps<"vsminb_256B",    v256i8, smin,     "VPMINSBZ">;
  defm VSMAXB_256B    : WideBinOps<"vsmaxb_256B",    v256i8, smax,     "VPMAXSBZ">;
  defm VUMINB_256B    : WideBinOps<"vuminb_256B",    v256i8, umin,     "VPMINUBZ">;
  defm VUMAXB_256B    : WideBinOps<"vumaxb_256B",    v256i8, umax,     "VPMAXUBZ">;
  defm VSADDSATB_256B : WideBinOps<"vsaddsatb_256B", v256i8, saddsat,  "VPADDSBZ">;
  defm VSSUBSATB_256B : WideBinOps<"vssubsatb_256B", v256i8, ssubsat,  "VPSUBSBZ">;
  defm VUADDSATB_256B : WideBinOps<"vuaddsatb_256B", v256i8, uaddsat,  "VPADDUSBZ">;
  defm VUSUBSATB_256B : WideBinOps<"vusubsatb_256B", v256i8, usubsat,  "VPSUBUSBZ">;
  defm VAVGB_256B     : WideBinOps<"vavgb_256B",     v256i8, avgceilu, "VPAVGBZ">;
  defm VABSB_256B : WideUnOps<"vabsb_256B", v256i8, abs, "VPABSBZr">;
}
