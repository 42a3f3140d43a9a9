//===-- X86WideISel.cpp - Selection of wide nodes -------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The little that selecting wide nodes needs besides patterns.
//
//===----------------------------------------------------------------------===//

#include "X86ISelLowering.h"
#include "X86Wide.h"

using namespace llvm;
using namespace llvm::X86Wide;

static const X86TargetLowering &getLowering(const SelectionDAG &DAG) {
  return static_cast<const X86TargetLowering &>(DAG.getTargetLoweringInfo());
}

static SDValue makeImmediateShift(SDNode *N, SelectionDAG &DAG) {
  unsigned Opcode = N->getOpcode() == ISD::SHL   ? X86ISD::VSHLI
                    : N->getOpcode() == ISD::SRL ? X86ISD::VSRLI
                    : N->getOpcode() == ISD::SRA ? X86ISD::VSRAI
                                                 : 0;
  EVT VT = N->getValueType(0);
  if (!Opcode || getLowering(DAG).getWideAction(Opcode, VT) != Action::Legal)
    return SDValue();
  ConstantSDNode *Amount =
      isConstOrConstSplat(N->getOperand(1), /*AllowUndefs=*/true);
  if (!Amount)
    return SDValue();
  SDLoc DL(N);
  return DAG.getNode(
      Opcode, DL, VT, N->getOperand(0),
      DAG.getTargetConstant(Amount->getLimitedValue(UINT8_MAX), DL, MVT::i8));
}

static SDValue makeBroadcast(SDNode *N, SelectionDAG &DAG) {
  auto *Vector = dyn_cast<BuildVectorSDNode>(N);
  if (!Vector)
    return SDValue();
  EVT VT = N->getValueType(0);
  if ((ISD::isBuildVectorAllZeros(N) || ISD::isBuildVectorAllOnes(N)) &&
      getLowering(DAG).getWideAction(ISD::BUILD_VECTOR, VT) == Action::Legal)
    return SDValue();
  SDLoc DL(N);
  SDValue Scalar = Vector->getSplatValue();
  assert(Scalar && "Lowering leaves no other wide BUILD_VECTOR");
  if (VT.isInteger())
    Scalar = DAG.getAnyExtOrTrunc(Scalar, DL, VT.getScalarType());
  return DAG.getNode(X86ISD::VBROADCAST, DL, VT, Scalar);
}

// X86's combines never see these target nodes, because they are made so late.
void X86Wide::preprocessDAG(SelectionDAG &DAG) {
  if (!getLowering(DAG).hasWideTypes())
    return;
  // Shifts go first, while their amounts are still BUILD_VECTORs.
  for (auto *Rewrite : {makeImmediateShift, makeBroadcast}) {
    for (auto I = DAG.allnodes_begin(); I != DAG.allnodes_end(); ++I) {
      SDNode *N = &*I;
      if (N->use_empty() || !getLowering(DAG).isWideType(N->getValueType(0)))
        continue;
      if (SDValue Replacement = Rewrite(N, DAG))
        DAG.ReplaceAllUsesOfValueWith(SDValue(N, 0), Replacement);
    }
    DAG.RemoveDeadNodes();
  }
}

SDValue X86Wide::selectRenaming(SDNode *N, SelectionDAG &DAG) {
  SDLoc DL(N);
  EVT VT = N->getValueType(0);
  switch (N->getOpcode()) {
  case ISD::BITCAST:
    return N->getOperand(0);
  case ISD::CONCAT_VECTORS:
    return joinInRegister(DAG, DL, VT, to_vector<NumQuarters>(N->op_values()));
  case ISD::EXTRACT_SUBVECTOR:
    return DAG.getTargetExtractSubreg(
        getSubRegIndex(N->getConstantOperandVal(1) / VT.getVectorNumElements()),
        DL, VT, N->getOperand(0));
  default:
    return SDValue();
  }
}

unsigned X86Wide::getAccessExtent(const SDNode *Access) {
  auto *Memory = dyn_cast_or_null<LSBaseSDNode>(Access);
  bool IsWide = Memory && Memory->getMemoryVT().getSizeInBits() == RegisterBits;
  return IsWide ? (RegisterBits - QuarterBits) / 8 : 0;
}
