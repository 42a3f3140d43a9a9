//===-- X86WideFormats.td - Wide instruction classes -------*- tablegen -*-===//
//
// One class for each shape of instruction. All take a mnemonic, a type, an
// operator and the AVX-512 instruction that does one quarter of the work.
//
//===----------------------------------------------------------------------===//

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

def i2048mem : X86MemOperand<"printMemReference", X86MemAsmOperand, 2048>;

//===----------------------------------------------------------------------===//
// Base classes
//===----------------------------------------------------------------------===//

// A wide instruction is a pseudo: it has assembly text but no encoding.
// `operands` lists the names in Intel order, the destination first.
class WideInst<string mnemonic, list<string> operands, dag outs, dag ins,
               list<dag> pattern, string quarter>
    : PseudoI<outs, ins, pattern>, WideExpansion<quarter> {
  defvar att = !foldl([]<string>, operands, all, op, !listconcat([op], all));
  let AsmString = mnemonic # "\t{" # !interleave(att, ", ") # "|" #
                  !interleave(operands, ", ") # "}";
  let isPseudo = 1;
  let hasNoSchedulingInfo = 1;
  let hasSideEffects = 0;
  let mayLoad = 0;
  let mayStore = 0;
}

//===----------------------------------------------------------------------===//
// Lane-wise operations
//===----------------------------------------------------------------------===//

// If `op` is a plain node, these also make it legal for `vt`. If it is a
// PatFrag, each node in it has to be legal already.

class WideBinOp<string mnemonic, ValueType vt, SDPatternOperator op,
                string quarter>
    : WideInst<mnemonic, ["$dst", "$src1", "$src2"],
               (outs VR2048:$dst), (ins VR2048:$src1, VR2048:$src2),
               [(set VR2048:$dst,
                     (vt (op (vt VR2048:$src1), (vt VR2048:$src2))))],
               quarter>,
      WideImpliesLegal<op, vt> {
  let isCommutable =
      !not(!empty(!filter(p, op.Properties, !eq(p, SDNPCommutative))));
}

class WideBinOpLoad<string mnemonic, ValueType vt, SDPatternOperator op,
                    string quarter, string registerForm>
    : WideInst<mnemonic, ["$dst", "$src1", "$src2"],
               (outs VR2048:$dst), (ins VR2048:$src1, i2048mem:$src2),
               [(set VR2048:$dst,
                     (vt (op (vt VR2048:$src1), (vt (load addr:$src2)))))],
               quarter> {
  let mayLoad = 1;
  let RegisterForm = registerForm;
}

// LLVM files a conversion from integers under the type that it converts from.
class WideUnOp<string mnemonic, ValueType vt, SDPatternOperator op,
               string quarter, ValueType from = vt>
    : WideInst<mnemonic, ["$dst", "$src"],
               (outs VR2048:$dst), (ins VR2048:$src),
               [(set VR2048:$dst, (vt (op (from VR2048:$src))))], quarter>,
      WideImpliesLegal<op, !if(from.isInteger, from, vt)>;

class WideUnOpLoad<string mnemonic, ValueType vt, SDPatternOperator op,
                   string quarter, string registerForm, ValueType from = vt>
    : WideInst<mnemonic, ["$dst", "$src"],
               (outs VR2048:$dst), (ins i2048mem:$src),
               [(set VR2048:$dst, (vt (op (from (load addr:$src)))))],
               quarter> {
  let mayLoad = 1;
  let RegisterForm = registerForm;
}

class WideShiftImm<string mnemonic, ValueType vt, SDNode op, string quarter>
    : WideInst<mnemonic, ["$dst", "$src", "$count"],
               (outs VR2048:$dst), (ins VR2048:$src, u8imm:$count),
               [(set VR2048:$dst, (vt (op VR2048:$src, (i8 timm:$count))))],
               quarter>,
      WideImpliesLegal<op, vt>;

//===----------------------------------------------------------------------===//
// An instruction together with its _RM form, which folds a load
//===----------------------------------------------------------------------===//

// `stem` is the quarter's name less the letters that tell the two forms apart:
// `rr` and `rm` for a binary operation, `r` and `m` for the others.

multiclass WideBinOps<string mnemonic, ValueType vt, SDPatternOperator op,
                      string stem> {
  def NAME : WideBinOp<mnemonic, vt, op, stem # "rr">;
  def _RM  : WideBinOpLoad<mnemonic, vt, op, stem # "rm", NAME>;
}

multiclass WideUnOps<string mnemonic, ValueType vt, SDPatternOperator op,
                     string stem, ValueType from = vt> {
  def NAME : WideUnOp<mnemonic, vt, op, stem # "r", from>;
  def _RM  : WideUnOpLoad<mnemonic, vt, op, stem # "m", NAME, from>;
}

// $acc += $src1 * $src2. The accumulator is the one that a loop carries.
multiclass WideFMAs<string mnemonic, ValueType vt, string stem> {
  let Constraints = "$acc = $dst" in {
    def NAME : WideInst<mnemonic, ["$dst", "$src1", "$src2"],
                        (outs VR2048:$dst),
                        (ins VR2048:$acc, VR2048:$src1, VR2048:$src2),
                        [(set VR2048:$dst,
                              (vt (fma VR2048:$src1, VR2048:$src2,
                                       VR2048:$acc)))], stem # "r">,
               WideImpliesLegal<fma, vt>;
    let mayLoad = 1, RegisterForm = NAME in
    def _RM  : WideInst<mnemonic, ["$dst", "$src1", "$src2"],
                        (outs VR2048:$dst),
                        (ins VR2048:$acc, VR2048:$src1, i2048mem:$src2),
                        [(set VR2048:$dst,
                              (vt (fma VR2048:$src1, (load addr:$src2),
                                       VR2048:$acc)))], stem # "m">;
  }
}

// The scalar comes from `rc` or from memory. The register form has no pattern
// of its own, because most scalars have to change register class first.
multiclass WideSplats<string mnemonic, ValueType vt, RegisterClass rc,
                      X86MemOperand mem, string fromRegister,
                      string fromMemory> {
  defvar scalar = vt.ElementType;
  def NAME : WideInst<mnemonic, ["$dst", "$src"],
                      (outs VR2048:$dst), (ins rc:$src), [], fromRegister>,
             WideImpliesLegal<X86VBroadcast, vt>;
  let mayLoad = 1, QuarterOffsets = [0, 0, 0, 0] in
  def _RM  : WideInst<mnemonic, ["$dst", "$src"],
                      (outs VR2048:$dst), (ins mem:$src),
                      [(set VR2048:$dst,
                            (vt (X86VBroadcast (scalar (load addr:$src)))))],
                      fromMemory>;
}
