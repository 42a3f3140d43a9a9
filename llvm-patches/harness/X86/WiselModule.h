//===-- WiselModule.h - The wide ISA, loaded at run time --------*- C++ -*-===//
//
// Everything that depends on the wide instructions and patterns is compiled
// into a small shared object, the module, which $WISEL_MODULE names. Its
// instructions are numbered after X86's own, so adding one renumbers nothing.
//
//===----------------------------------------------------------------------===//

#ifndef WISEL_MODULE_H
#define WISEL_MODULE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/CodeGen.h"
#include <memory>

namespace llvm {
class MCInst;
class MCInstrInfo;
class SelectionDAGISel;
class X86ATTInstPrinter;
class X86IntelInstPrinter;
class X86TargetMachine;
class raw_ostream;
namespace X86Wide {
struct ISA;
}

namespace wisel {

/// An instruction of the module, in the order of their opcodes.
struct Instruction {
  /// Its opcode in the tables that TableGen made for the module.
  unsigned ModuleOpcode;
  /// Its scheduling class in llc's tables.
  unsigned SchedClass;
};

struct Module {
  const X86Wide::ISA &ISA;
  const MCInstrInfo &Descriptions;
  ArrayRef<Instruction> Instructions;
  std::unique_ptr<SelectionDAGISel> (*CreateSelector)(X86TargetMachine &,
                                                      CodeGenOptLevel);
  void (*PrintATT)(const X86ATTInstPrinter &, const MCInst &, raw_ostream &);
  void (*PrintIntel)(const X86IntelInstPrinter &, const MCInst &,
                     raw_ostream &);
};

const Module &getModule();

/// Adds the module's instructions to Info, which holds X86's own.
void appendInstructions(MCInstrInfo &Info);

} // namespace wisel
} // namespace llvm

extern "C" const llvm::wisel::Module *wiselModule();

#endif
