//===-- X86WideSplit.cpp - Split wide nodes into quarters -----------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Splits the wide nodes that combines and expansions make once the type
// legalizer has run. Halves would be illegal by then, so these go straight to
// quarters.
//
//===----------------------------------------------------------------------===//

#include "MCTargetDesc/X86MCTargetDesc.h"
#include "X86Wide.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/CodeGen/SelectionDAG.h"

using namespace llvm;
using namespace llvm::X86Wide;

static EVT getQuarterType(SelectionDAG &DAG, EVT VT) {
  return EVT::getVectorVT(*DAG.getContext(), VT.getVectorElementType(),
                          VT.getVectorNumElements() / NumQuarters);
}

static SDValue extract(SelectionDAG &DAG, const SDLoc &DL, EVT VT, SDValue V,
                       unsigned FirstLane) {
  return DAG.getNode(ISD::EXTRACT_SUBVECTOR, DL, VT, V,
                     DAG.getVectorIdxConstant(FirstLane, DL));
}

SDValue X86Wide::getQuarter(SelectionDAG &DAG, const SDLoc &DL, SDValue V,
                            unsigned Q) {
  EVT VT = getQuarterType(DAG, V.getValueType());
  unsigned Lanes = VT.getVectorNumElements();
  if (V.getOpcode() == ISD::BUILD_VECTOR)
    return DAG.getBuildVector(VT, DL, V->ops().slice(Q * Lanes, Lanes));
  return extract(DAG, DL, VT, V, Q * Lanes);
}

SDValue X86Wide::joinInRegister(SelectionDAG &DAG, const SDLoc &DL, EVT VT,
                                ArrayRef<SDValue> Quarters) {
  SmallVector<SDValue, 9> Ops = {
      DAG.getTargetConstant(X86::VR2048RegClassID, DL, MVT::i32)};
  for (auto [Q, Quarter] : enumerate(Quarters))
    Ops.append(
        {Quarter, DAG.getTargetConstant(getSubRegIndex(Q), DL, MVT::i32)});
  return SDValue(DAG.getMachineNode(TargetOpcode::REG_SEQUENCE, DL, VT, Ops),
                 0);
}

bool X86Wide::isLaneWise(const SDNode *N) {
  switch (N->getOpcode()) {
  case ISD::BUILD_VECTOR:
  case ISD::CONCAT_VECTORS:
  case ISD::EXTRACT_SUBVECTOR:
  case ISD::INSERT_SUBVECTOR:
  case ISD::INSERT_VECTOR_ELT:
  case ISD::SCALAR_TO_VECTOR:
  case ISD::UNDEF:
  case ISD::VECTOR_COMPRESS:
  case ISD::VECTOR_REVERSE:
  case ISD::VECTOR_SHUFFLE:
  case ISD::VECTOR_SPLICE:
    return false;
  }
  EVT VT = N->getValueType(0);
  if (N->isMachineOpcode() || N->getNumValues() != 1 || !VT.isVector())
    return false;
  return all_of(N->op_values(), [&](SDValue Op) {
    return !Op.getValueType().isVector() ||
           Op.getValueType().getVectorNumElements() ==
               VT.getVectorNumElements();
  });
}

namespace {
class Splitter {
public:
  Splitter(SDValue Op, SelectionDAG &DAG) : Op(Op), DAG(DAG), DL(Op) {}
  SDValue run();

private:
  using Quarters = SmallVector<SDValue, NumQuarters>;

  static Quarters each(function_ref<SDValue(unsigned)> Make) {
    return map_to_vector<NumQuarters>(seq(NumQuarters), Make);
  }
  SDValue join(ArrayRef<SDValue> Parts) {
    return DAG.getNode(ISD::CONCAT_VECTORS, DL, Op.getValueType(), Parts);
  }
  SDValue quarter(unsigned OpNo, unsigned Q) {
    return getQuarter(DAG, DL, Op.getOperand(OpNo), Q);
  }
  EVT quarterType() { return getQuarterType(DAG, Op.getValueType()); }

  SDValue laneWise(unsigned Q);
  SDValue concatenation(unsigned Q);
  SDValue shuffle(unsigned Q);
  SDValue extraction();
  SDValue insertion();
  SDValue access(LSBaseSDNode *Access);

  SDValue Op;
  SelectionDAG &DAG;
  SDLoc DL;
};
} // namespace

SDValue Splitter::laneWise(unsigned Q) {
  SmallVector<SDValue, 4> Ops;
  for (auto [OpNo, Operand] : enumerate(Op->op_values())) {
    auto *Type = dyn_cast<VTSDNode>(Operand);
    if (Type && Type->getVT().isVector())
      Ops.push_back(DAG.getValueType(getQuarterType(DAG, Type->getVT())));
    else
      Ops.push_back(Operand.getValueType().isVector() ? quarter(OpNo, Q)
                                                      : Operand);
  }
  return DAG.getNode(Op.getOpcode(), DL, quarterType(), Ops, Op->getFlags());
}

SDValue Splitter::concatenation(unsigned Q) {
  EVT VT = quarterType();
  if (Op.getNumOperands() == 2)
    return extract(DAG, DL, VT, Op.getOperand(Q / 2),
                   Q % 2 * VT.getVectorNumElements());
  unsigned Count = Op.getNumOperands() / NumQuarters;
  return DAG.getNode(ISD::CONCAT_VECTORS, DL, VT,
                     Op->ops().slice(Q * Count, Count));
}

/// Blends in, one after another, each source quarter that quarter Q reads.
SDValue Splitter::shuffle(unsigned Q) {
  EVT VT = quarterType();
  int Lanes = VT.getVectorNumElements();
  ArrayRef<int> Wanted =
      cast<ShuffleVectorSDNode>(Op)->getMask().slice(Q * Lanes, Lanes);

  SDValue Result = DAG.getUNDEF(VT);
  for (int Source = 0; Source != 2 * NumQuarters; ++Source) {
    SmallVector<int, 64> Mask(Lanes, -1);
    for (auto [Lane, From] : enumerate(Wanted))
      if (From >= 0 && From / Lanes <= Source)
        Mask[Lane] = From / Lanes == Source ? Lanes + From % Lanes : Lane;
    Result = DAG.getVectorShuffle(
        VT, DL, Result, quarter(Source / NumQuarters, Source % NumQuarters),
        Mask);
  }
  return Result;
}

SDValue Splitter::extraction() {
  auto *Index = dyn_cast<ConstantSDNode>(Op.getOperand(1));
  if (!Index)
    return SDValue();
  unsigned Lanes =
      Op.getOperand(0).getValueType().getVectorNumElements() / NumQuarters;
  uint64_t Lane = Index->getZExtValue();
  return DAG.getNode(Op.getOpcode(), DL, Op.getValueType(),
                     quarter(0, Lane / Lanes),
                     DAG.getVectorIdxConstant(Lane % Lanes, DL));
}

SDValue Splitter::insertion() {
  auto *Index = dyn_cast<ConstantSDNode>(Op.getOperand(2));
  if (!Index)
    return SDValue();
  unsigned Lanes = quarterType().getVectorNumElements();
  uint64_t Lane = Index->getZExtValue();
  return join(each([&](unsigned Q) {
    if (Q != Lane / Lanes)
      return quarter(0, Q);
    return DAG.getNode(Op.getOpcode(), DL, quarterType(), quarter(0, Q),
                       Op.getOperand(1),
                       DAG.getVectorIdxConstant(Lane % Lanes, DL));
  }));
}

SDValue Splitter::access(LSBaseSDNode *Access) {
  EVT MemVT = getQuarterType(DAG, Access->getMemoryVT());
  auto *Load = dyn_cast<LoadSDNode>(Access);
  Quarters Chains;
  Quarters Parts = each([&](unsigned Q) {
    TypeSize Offset = MemVT.getStoreSize() * Q;
    SDValue Ptr = DAG.getObjectPtrOffset(DL, Access->getBasePtr(), Offset);
    MachineMemOperand *Memory = DAG.getMachineFunction().getMachineMemOperand(
        Access->getMemOperand(), Offset, MemVT.getStoreSize());
    SDValue Part =
        Load ? DAG.getExtLoad(Load->getExtensionType(), DL, quarterType(),
                              Load->getChain(), Ptr, MemVT, Memory)
             : DAG.getTruncStore(Access->getChain(), DL, quarter(1, Q), Ptr,
                                 MemVT, Memory);
    Chains.push_back(Part.getValue(Load ? 1 : 0));
    return Part;
  });
  SDValue Chain = DAG.getTokenFactor(DL, Chains);
  return Load ? DAG.getMergeValues({join(Parts), Chain}, DL) : Chain;
}

SDValue Splitter::run() {
  switch (Op.getOpcode()) {
  case ISD::BUILD_VECTOR:
    // The combiner would fold a concatenation of these back into one.
    return joinInRegister(DAG, DL, Op.getValueType(), each([&](unsigned Q) {
                            return getQuarter(DAG, DL, Op, Q);
                          }));
  case ISD::SCALAR_TO_VECTOR:
    return join(each([&](unsigned Q) {
      return Q == 0 ? laneWise(Q) : DAG.getUNDEF(quarterType());
    }));
  case ISD::CONCAT_VECTORS:
    return join(each([&](unsigned Q) { return concatenation(Q); }));
  case ISD::VECTOR_SHUFFLE:
    return join(each([&](unsigned Q) { return shuffle(Q); }));
  case ISD::EXTRACT_SUBVECTOR:
  case ISD::EXTRACT_VECTOR_ELT:
    return extraction();
  case ISD::INSERT_SUBVECTOR:
  case ISD::INSERT_VECTOR_ELT:
    return insertion();
  case ISD::LOAD:
  case ISD::STORE:
    return access(cast<LSBaseSDNode>(Op));
  default:
    if (!isLaneWise(Op.getNode()))
      return SDValue();
    Quarters Parts = each([&](unsigned Q) { return laneWise(Q); });
    // The combiner would join these conversions again if a conversion from
    // another type is legal.
    bool Converts =
        Op.getOpcode() == ISD::FP_TO_SINT || Op.getOpcode() == ISD::FP_TO_UINT;
    if (Converts && Op.getValueSizeInBits() == RegisterBits)
      return joinInRegister(DAG, DL, Op.getValueType(), Parts);
    return join(Parts);
  }
}

SDValue X86Wide::splitIntoQuarters(SDValue Op, SelectionDAG &DAG) {
  return Splitter(Op, DAG).run();
}
