//===-- X86WideExpand.cpp - Expand wide instructions ----------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Replaces each wide instruction with four AVX-512 instructions, one for each
// quarter. It runs straight after register allocation, so that copy propagation
// and frame lowering see ordinary instructions.
//
//===----------------------------------------------------------------------===//

#include "X86InstrInfo.h"
#include "X86Subtarget.h"
#include "X86Wide.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace llvm::X86Wide;

#define DEBUG_TYPE "x86-wide-expand"
#define PASS_NAME "X86 wide instruction expansion"

static cl::opt<bool>
    KeepWide("x86-wide-asm",
             cl::desc("Leave wide instructions unexpanded. They have no "
                      "encoding, so this is for assembly output only"));

namespace {
class X86WideExpand : public MachineFunctionPass {
public:
  static char ID;
  X86WideExpand() : MachineFunctionPass(ID) {}

  StringRef getPassName() const override { return PASS_NAME; }
  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }
  MachineFunctionProperties getRequiredProperties() const override {
    return MachineFunctionProperties().set(
        MachineFunctionProperties::Property::NoVRegs);
  }
  bool runOnMachineFunction(MachineFunction &MF) override;

private:
  void lowerCopy(MachineInstr &MI) const;
  SmallVector<unsigned, NumQuarters> orderQuarters(MachineInstr &MI) const;
  void emitQuarter(MachineInstr &MI, const ExpansionRow &Row, unsigned Q) const;

  const X86InstrInfo *TII = nullptr;
  const X86RegisterInfo *TRI = nullptr;
};
} // namespace

char X86WideExpand::ID = 0;
INITIALIZE_PASS(X86WideExpand, DEBUG_TYPE, PASS_NAME, false, false)

FunctionPass *llvm::createX86WideExpandPass() { return new X86WideExpand(); }

static bool isWideRegister(const MachineOperand &MO) {
  return MO.isReg() && X86::VR2048RegClass.contains(MO.getReg());
}

void X86WideExpand::lowerCopy(MachineInstr &MI) const {
  bool MovesNothing = MI.isIdentityCopy() || MI.getOperand(1).isUndef();
  MI.setDesc(TII->get(MovesNothing ? X86::KILL : getOpcodeFor(Role::Copy)));
}

/// A narrow source, such as a broadcast's, may share a register with one
/// quarter of the result. That quarter has to be written last.
SmallVector<unsigned, NumQuarters>
X86WideExpand::orderQuarters(MachineInstr &MI) const {
  auto Order = to_vector<NumQuarters>(seq(NumQuarters));
  if (MI.getNumExplicitDefs() == 0 || !isWideRegister(MI.getOperand(0)))
    return Order;
  std::stable_partition(Order.begin(), Order.end(), [&](unsigned Q) {
    Register Written =
        TRI->getSubReg(MI.getOperand(0).getReg(), getSubRegIndex(Q));
    return none_of(MI.explicit_uses(), [&](const MachineOperand &MO) {
      return MO.isReg() && MO.getReg() && !isWideRegister(MO) &&
             TRI->regsOverlap(MO.getReg(), Written);
    });
  });
  return Order;
}

void X86WideExpand::emitQuarter(MachineInstr &MI, const ExpansionRow &Row,
                                unsigned Q) const {
  MachineFunction &MF = *MI.getMF();
  MachineInstrBuilder Quarter =
      BuildMI(*MI.getParent(), MI, MIMetadata(MI), TII->get(Row.QuarterOpcode));
  Quarter.setMIFlags(MI.getFlags());

  ArrayRef<MCOperandInfo> Info = MI.getDesc().operands();
  size_t Address = find_if(Info,
                           [](const MCOperandInfo &Operand) {
                             return Operand.OperandType == MCOI::OPERAND_MEMORY;
                           }) -
                   Info.begin();

  for (auto [OpNo, MO] : enumerate(MI.explicit_operands())) {
    if (isWideRegister(MO))
      Quarter.addReg(TRI->getSubReg(MO.getReg(), getSubRegIndex(Q)),
                     getRegState(MO));
    else if (MO.isReg()) // The other quarters read it too.
      Quarter.addReg(MO.getReg(), getRegState(MO) & ~RegState::Kill);
    else if (OpNo == Address + X86::AddrDisp)
      Quarter.addDisp(MO, Row.Offsets[Q]);
    else
      Quarter.add(MO);
  }

  for (MachineMemOperand *Memory : MI.memoperands()) {
    bool IsWide = Memory->getSizeInBits() == RegisterBits;
    Quarter.addMemOperand(IsWide ? MF.getMachineMemOperand(
                                       Memory, Row.Offsets[Q], QuarterBits / 8)
                                 : Memory);
  }
}

bool X86WideExpand::runOnMachineFunction(MachineFunction &MF) {
  const auto &Subtarget = MF.getSubtarget<X86Subtarget>();
  if (!Subtarget.useVR2048Regs())
    return false;
  TII = Subtarget.getInstrInfo();
  TRI = Subtarget.getRegisterInfo();

  for (MachineBasicBlock &MBB : MF) {
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      if (MI.isCopy() && isWideRegister(MI.getOperand(0)))
        lowerCopy(MI);
      // CodeView has no way to name four registers as one.
      if (MI.isDebugValue() && Subtarget.isOSWindows() &&
          any_of(MI.debug_operands(), isWideRegister))
        MI.setDebugValueUndef();

      const ExpansionRow *Row = getExpansion(MI.getOpcode());
      if (KeepWide)
        continue;
      if (!Row) {
        // The encoder would drop it without a word.
        if (isTargetSpecificOpcode(MI.getOpcode()) &&
            any_of(MI.explicit_operands(), isWideRegister))
          report_fatal_error(TII->getName(MI.getOpcode()) +
                                 " has no expansion: derive it from WideInst",
                             /*gen_crash_diag=*/false);
        continue;
      }
      for (unsigned Q : orderQuarters(MI))
        emitQuarter(MI, *Row, Q);
      MI.eraseFromParent();
    }
  }
  return true;
}
