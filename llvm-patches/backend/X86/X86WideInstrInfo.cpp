//===-- X86WideInstrInfo.cpp - Wide machine instructions ------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// What X86InstrInfo needs to know to spill, reload and fold wide registers.
//
//===----------------------------------------------------------------------===//

#include "X86InstrBuilder.h"
#include "X86InstrInfo.h"
#include "X86Wide.h"

using namespace llvm;
using namespace llvm::X86Wide;

unsigned X86Wide::getSubRegIndex(unsigned Q) {
  static constexpr unsigned Indices[] = {X86::sub_zmm0, X86::sub_zmm1,
                                         X86::sub_zmm2, X86::sub_zmm3};
  return Indices[Q];
}

const ExpansionRow *X86Wide::getExpansion(unsigned Opcode) {
  static const auto Rows = [] {
    DenseMap<unsigned, const ExpansionRow *> ByOpcode;
    for (const ExpansionRow &Row : getISA().Expansions)
      if (Row.Opcode != X86::PHI)
        ByOpcode[Row.Opcode] = &Row;
    return ByOpcode;
  }();
  return Rows.lookup(Opcode);
}

bool X86Wide::hasRole(unsigned Opcode, Role R) {
  const ExpansionRow *Row = getExpansion(Opcode);
  return Row && Row->Use == R;
}

unsigned X86Wide::getOpcodeFor(Role R) {
  for (const ExpansionRow &Row : getISA().Expansions)
    if (Row.Use == R)
      return Row.Opcode;
  StringRef Name = R == Role::Copy    ? "Copy"
                   : R == Role::Spill ? "Spill"
                                      : "Reload";
  report_fatal_error("the register allocator needs a wide instruction with "
                     "`let Role = WideRole" +
                         Name + "`, and X86Wide.td has none",
                     /*gen_crash_diag=*/false);
}

MachineInstr *X86Wide::foldReload(MachineInstr &MI, ArrayRef<unsigned> Ops,
                                  MachineBasicBlock::iterator InsertPt,
                                  int FrameIndex, const X86InstrInfo &TII) {
  unsigned Last = MI.getNumExplicitOperands() - 1;
  if (Ops.size() != 1 || MI.getOperand(Ops[0]).isDef() ||
      MI.getOperand(Ops[0]).isTied())
    return nullptr;
  bool Commuted = MI.isCommutable() && Ops[0] + 1 == Last;
  if (Ops[0] != Last && !Commuted)
    return nullptr;

  ArrayRef<ExpansionRow> Rows = getISA().Expansions;
  const ExpansionRow *Folded = find_if(Rows, [&](const ExpansionRow &Row) {
    return Row.RegisterOpcode == MI.getOpcode();
  });
  if (Folded == Rows.end())
    return nullptr;

  MachineInstrBuilder New = BuildMI(*InsertPt->getParent(), InsertPt,
                                    MI.getDebugLoc(), TII.get(Folded->Opcode));
  for (unsigned OpNo = 0; OpNo <= Last; ++OpNo)
    if (OpNo != Ops[0])
      New.add(MI.getOperand(OpNo));
  addOffset(New.addFrameIndex(FrameIndex), 0);
  return New.setMIFlags(MI.getFlags());
}
