// Custom lowering and a DAG combine. Copy this into an experiment's td/, and
// add to X86Wide.td:
//
//   def : WideAction<ctpop, v64i32, Custom>;

#include "X86WideISA.h"
#include "llvm/CodeGen/SelectionDAG.h"

using namespace llvm;

// Counts bits in pairs, then nibbles, then bytes, all in wide instructions.
SDValue X86Wide::lowerCustom(SDValue Op, SelectionDAG &DAG,
                             const X86Subtarget &) {
  if (Op.getOpcode() != ISD::CTPOP)
    return SDValue();

  SDLoc DL(Op);
  EVT VT = Op.getValueType();
  auto With = [&](unsigned Opcode, SDValue V, uint32_t Constant) {
    return DAG.getNode(Opcode, DL, VT, V, DAG.getConstant(Constant, DL, VT));
  };
  SDValue V = Op.getOperand(0);
  for (auto [Width, Mask] :
       {std::pair(1, 0x55555555), {2, 0x33333333}, {4, 0x0f0f0f0f}})
    V = DAG.getNode(ISD::ADD, DL, VT, With(ISD::AND, V, Mask),
                    With(ISD::AND, With(ISD::SRL, V, Width), Mask));
  return With(ISD::SRL, With(ISD::MUL, V, 0x01010101), 24);
}

// x * 3 becomes x + x + x: two quick instructions for one slow one.
SDValue X86Wide::combineCustom(SDNode *N, TargetLowering::DAGCombinerInfo &DCI,
                               const X86Subtarget &) {
  if (N->getOpcode() != ISD::MUL || N->getValueType(0) != MVT::v64i32)
    return SDValue();
  ConstantSDNode *Factor = isConstOrConstSplat(N->getOperand(1));
  if (!Factor || Factor->getAPIntValue() != 3)
    return SDValue();

  SDLoc DL(N);
  SDValue X = N->getOperand(0);
  SDValue Twice = DCI.DAG.getNode(ISD::ADD, DL, MVT::v64i32, X, X);
  return DCI.DAG.getNode(ISD::ADD, DL, MVT::v64i32, Twice, X);
}
