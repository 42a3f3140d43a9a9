//===-- X86WideLowering.cpp - Legality of wide operations -----------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The parts of X86TargetLowering that decide which wide nodes stay whole.
//
// An operation that is to be split has the action Expand, which is how the
// combiner sees any operation on an illegal type, so the combiner does not form
// it. getVectorSplitSize() then has the type legalizer split it as it would
// without wide registers. A node made after that is split by X86WideSplit.cpp.
//
//===----------------------------------------------------------------------===//

#include "X86ISelLowering.h"
#include "X86Subtarget.h"
#include "X86Wide.h"
#include "llvm/IR/Constants.h"

using namespace llvm;
using namespace llvm::X86Wide;

/// Nodes that carry a value without computing anything.
static constexpr unsigned Carriers[] = {
    ISD::ARITH_FENCE, ISD::AssertSext, ISD::AssertZext,   ISD::CopyFromReg,
    ISD::CopyToReg,   ISD::FREEZE,     ISD::HANDLENODE,   ISD::INLINEASM,
    ISD::Register,    ISD::UNDEF,      ISD::MERGE_VALUES, ISD::INLINEASM_BR};

void X86TargetLowering::initWideActions() {
  for (const TypeRow &Row : getISA().Types) {
    MVT VT = Row.VT;
    if (!VT.isVector() || !Row.Holds(&Subtarget))
      continue;
    HasWideTypes = true;
    addRegisterClass(VT, &X86::VR2048RegClass);
    for (unsigned Opcode = 0; Opcode != ISD::BUILTIN_OP_END; ++Opcode)
      setOperationAction(Opcode, VT, Expand);
    setOperationAction(Carriers, VT, Legal);
    setOperationAction({ISD::BITCAST, ISD::CONCAT_VECTORS}, VT, Legal);
    // By default, joining two illegal halves goes through scalars, and taking
    // a quarter through the stack.
    MVT Half = VT.getHalfNumVectorElementsVT();
    setOperationAction(ISD::CONCAT_VECTORS, Half, Custom);
    setOperationAction(ISD::EXTRACT_SUBVECTOR,
                       Half.getHalfNumVectorElementsVT(), Legal);
  }

  for (bool Explicit : {false, true})
    for (const ActionRow &Row : getISA().Actions)
      if (Row.IsExplicit == Explicit && isWideType(Row.VT) &&
          Row.Holds(&Subtarget))
        WideActions[{Row.Opcode, Row.VT}] = &Row;

  for (const ActionRow *Row : make_second_range(WideActions)) {
    if (Row->Opcode >= ISD::BUILTIN_OP_END)
      continue;
    if (Row->Kind == Action::Promote)
      setOperationPromotedToType(Row->Opcode, Row->VT, Row->PromotedVT);
    else if (Row->Kind == Action::Legal)
      setOperationAction(Row->Opcode, Row->VT, Legal);
    else if (Row->Kind == Action::Custom)
      setOperationAction(Row->Opcode, Row->VT, Custom);
  }

  for (const TypeRow &Row : getISA().Types)
    if (isWideType(Row.VT))
      setOperationAction(ISD::BUILD_VECTOR, Row.VT, Custom);

  // combineCustom() sees every node; X86's combines see those they asked for.
  for (unsigned Opcode = 0; Opcode != ISD::BUILTIN_OP_END; ++Opcode) {
    auto Node = static_cast<ISD::NodeType>(Opcode);
    OnlyWideCombine[Opcode] = !hasTargetDAGCombine(Node);
    setTargetDAGCombine(Node);
  }
}

bool X86TargetLowering::isWideType(EVT VT) const {
  return HasWideTypes && VT.isFixedLengthVector() && isTypeLegal(VT) &&
         VT.getFixedSizeInBits() == RegisterBits;
}

bool X86TargetLowering::isWideNode(const SDNode *N) const {
  if (!HasWideTypes)
    return false;
  return any_of(N->values(), [&](EVT VT) { return isWideType(VT); }) ||
         any_of(N->op_values(),
                [&](SDValue Op) { return isWideType(Op.getValueType()); });
}

Action X86TargetLowering::getWideAction(unsigned Opcode, EVT VT) const {
  if (!isWideType(VT))
    return Action::Split;
  const ActionRow *Row =
      WideActions.lookup({Opcode, VT.getSimpleVT().SimpleTy});
  return Row ? Row->Kind : Action::Split;
}

/// Returns the type under which LLVM looks up N's action.
static EVT getActionType(const SDNode *N) {
  switch (N->getOpcode()) {
  case ISD::STORE:
  case ISD::MSTORE:
    return N->getOperand(1).getValueType();
  case ISD::SINT_TO_FP:
  case ISD::UINT_TO_FP:
    return N->getOperand(0).getValueType();
  default:
    return N->getValueType(0).isVector() ? N->getValueType(0)
                                         : N->getOperand(0).getValueType();
  }
}

bool X86TargetLowering::mustSplitWideNode(const SDNode *N) const {
  unsigned Opcode = N->getOpcode();
  if (N->isMachineOpcode() || is_contained(Carriers, Opcode))
    return false;

  switch (Opcode) {
  case ISD::BITCAST:
    return !isWideType(N->getValueType(0)) ||
           !isWideType(N->getOperand(0).getValueType());
  case ISD::CONCAT_VECTORS:
    return N->getOperand(0).getValueSizeInBits() < QuarterBits;
  case ISD::EXTRACT_SUBVECTOR:
    return N->getValueSizeInBits(0) < QuarterBits;
  case ISD::BUILD_VECTOR:
    // Combines look for constants and splats, and getNode() would join the
    // halves of any other again. So it stays whole until it is lowered.
    return false;
  case ISD::LOAD:
  case ISD::STORE:
    if (cast<MemSDNode>(N)->isNonTemporal() ||
        !(ISD::isNormalLoad(N) || ISD::isNormalStore(N)))
      return true;
    break;
  }

  // An action speaks for nodes that are wide throughout: converting v64i32 to
  // v64f32 is not the instruction for converting v64i32 to v64f16.
  auto IsOtherVector = [&](EVT VT) { return VT.isVector() && !isWideType(VT); };
  if (any_of(N->values(), IsOtherVector) ||
      any_of(N->op_values(),
             [&](SDValue Op) { return IsOtherVector(Op.getValueType()); }))
    return true;
  return getWideAction(Opcode, getActionType(N)) == Action::Split;
}

unsigned X86TargetLowering::getVectorSplitSize(const SDNode *N) const {
  return isWideNode(N) && mustSplitWideNode(N) ? RegisterBits : 0;
}

SDValue X86TargetLowering::lowerWideBuildVector(SDValue Op,
                                                SelectionDAG &DAG) const {
  auto *Vector = cast<BuildVectorSDNode>(Op);
  MVT VT = Op.getSimpleValueType();
  SDLoc DL(Op);

  // As at other widths, zeros and ones have one type, so that they are shared.
  bool Zeros = ISD::isBuildVectorAllZeros(Vector);
  if ((Zeros || ISD::isBuildVectorAllOnes(Vector)) &&
      getWideAction(ISD::BUILD_VECTOR, MVT::v64i32) == Action::Legal) {
    if (VT == MVT::v64i32)
      return Op;
    return DAG.getBitcast(VT, Zeros ? DAG.getConstant(0, DL, MVT::v64i32)
                                    : DAG.getAllOnesConstant(DL, MVT::v64i32));
  }

  if (Vector->getSplatValue() &&
      getWideAction(X86ISD::VBROADCAST, VT) == Action::Legal)
    return Op;

  // LLVM expands a constant to a load from the constant pool.
  if (Vector->isConstant() && !Vector->getSplatValue() &&
      getWideAction(ISD::LOAD, VT) == Action::Legal)
    return SDValue();
  return splitIntoQuarters(Op, DAG);
}

SDValue X86TargetLowering::lowerWideOperation(SDValue Op,
                                              SelectionDAG &DAG) const {
  if (Op.getOpcode() == ISD::CONCAT_VECTORS || mustSplitWideNode(Op.getNode()))
    return splitIntoQuarters(Op, DAG);
  if (Op.getOpcode() == ISD::BUILD_VECTOR)
    return lowerWideBuildVector(Op, DAG);
  return getISA().Lower(Op, DAG, Subtarget);
}

bool X86TargetLowering::replaceWideResults(SDNode *N,
                                           SmallVectorImpl<SDValue> &Results,
                                           SelectionDAG &DAG) const {
  if (!HasWideTypes)
    return false;
  // Custom on a half type is there for its uses, not for its definition.
  if (N->getOpcode() == ISD::CONCAT_VECTORS &&
      N->getValueSizeInBits(0) > QuarterBits)
    return true;
  if (!isWideNode(N) || !isWideType(N->getValueType(0)))
    return false;
  // LLVM's type legalizer splits every node but the target's own.
  if (N->isTargetOpcode())
    if (SDValue Joined = splitIntoQuarters(SDValue(N, 0), DAG))
      Results.push_back(Joined);
  return true;
}

/// Splits the source of Extract if some quarter of it is never read. This keeps
/// v48i32, which is widened to v64i32, at three instructions an operation.
static SDValue splitPartlyUsedSource(SDNode *Extract,
                                     TargetLowering::DAGCombinerInfo &DCI) {
  SDValue Source = Extract->getOperand(0);
  if (!DCI.isBeforeLegalizeOps() || !isLaneWise(Source.getNode()))
    return SDValue();

  unsigned Lanes = Source.getValueType().getVectorNumElements() / NumQuarters;
  std::bitset<NumQuarters> Read;
  for (const SDNode *User : Source->uses()) {
    if (User->getOpcode() != ISD::EXTRACT_SUBVECTOR ||
        User->getValueSizeInBits(0) > QuarterBits ||
        !User->getValueType(0).isPow2VectorType())
      return SDValue();
    Read.set(User->getConstantOperandVal(1) / Lanes);
  }
  if (Read.all())
    return SDValue();

  // Users take their quarters directly. Given a concatenation of conversions,
  // the combiner would make the wide one again.
  SelectionDAG &DAG = DCI.DAG;
  SDLoc DL(Source);
  HandleSDNode Joined(splitIntoQuarters(Source, DAG));
  for (SDNode *User : to_vector(Source->uses())) {
    unsigned Lane = User->getConstantOperandVal(1);
    SDValue Quarter = getQuarter(DAG, DL, Joined.getValue(), Lane / Lanes);
    DCI.CombineTo(
        User, DAG.getNode(ISD::EXTRACT_SUBVECTOR, DL, User->getValueType(0),
                          Quarter, DAG.getVectorIdxConstant(Lane % Lanes, DL)));
  }
  return SDValue(Extract, 0);
}

std::optional<SDValue>
X86TargetLowering::combineWideNode(SDNode *N, DAGCombinerInfo &DCI) const {
  if (!HasWideTypes)
    return std::nullopt;
  if (SDValue Combined = getISA().Combine(N, DCI, Subtarget))
    return Combined;
  if (N->getOpcode() == ISD::EXTRACT_SUBVECTOR &&
      isWideType(N->getOperand(0).getValueType()))
    return splitPartlyUsedSource(N, DCI);
  // X86's combines take a legal vector to have at most 512 bits.
  if (isWideNode(N) ||
      (N->getOpcode() < ISD::BUILTIN_OP_END && OnlyWideCombine[N->getOpcode()]))
    return SDValue();
  return std::nullopt;
}
