//===-- X86Wide.h - 2048-bit vector registers -------------------*- C++ -*-===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A wide register is four consecutive ZMM registers, its quarters. An operation
// on a wide type either stays whole until after register allocation, or is
// split into quarters by the type legalizer. X86Wide.td says which.
//
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_X86_X86WIDE_H
#define LLVM_LIB_TARGET_X86_X86WIDE_H

#include "X86WideISA.h"

namespace llvm {
class FunctionPass;
class PassRegistry;
class X86InstrInfo;

FunctionPass *createX86WideExpandPass();
void initializeX86WideExpandPass(PassRegistry &);

namespace X86Wide {

// X86WideSplit.cpp

/// Returns quarter Q of a vector's lanes.
SDValue getQuarter(SelectionDAG &DAG, const SDLoc &DL, SDValue V, unsigned Q);

/// Joins four quarters in a form that no combine takes apart again.
SDValue joinInRegister(SelectionDAG &DAG, const SDLoc &DL, EVT VT,
                       ArrayRef<SDValue> Quarters);

/// Whether each lane of N's result depends on that lane of its operands alone.
bool isLaneWise(const SDNode *N);

/// Rewrites Op as operations on quarters, using legal types only. Returns
/// SDValue() if Op has to be expanded instead.
SDValue splitIntoQuarters(SDValue Op, SelectionDAG &DAG);

// X86WideISel.cpp

/// Turns splats and shifts by a constant into the nodes that patterns match.
void preprocessDAG(SelectionDAG &DAG);

/// Selects a node that only renames registers: a bitcast, or taking or joining
/// quarters. Returns SDValue() for any other node.
SDValue selectRenaming(SDNode *N, SelectionDAG &DAG);

/// Returns the most that expansion adds to the displacement of Access, which
/// may be null. The sum has to fit in 32 bits.
unsigned getAccessExtent(const SDNode *Access);

// X86WideInstrInfo.cpp

/// Returns the subregister index of quarter Q.
unsigned getSubRegIndex(unsigned Q);

/// Returns how Opcode expands, or null if it is not a wide instruction.
const ExpansionRow *getExpansion(unsigned Opcode);

bool hasRole(unsigned Opcode, Role R);

/// Returns the instruction that has role R. It is a fatal error if none does.
unsigned getOpcodeFor(Role R);

/// Folds a reload from FrameIndex into the wide instruction MI, if the ISA has
/// a form of it that reads those operands from memory.
MachineInstr *foldReload(MachineInstr &MI, ArrayRef<unsigned> Ops,
                         MachineBasicBlock::iterator InsertPt, int FrameIndex,
                         const X86InstrInfo &TII);

} // namespace X86Wide
} // namespace llvm

#endif
