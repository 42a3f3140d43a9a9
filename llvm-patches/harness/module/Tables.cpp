//===-- Tables.cpp - The module's instructions, and its entry point -------===//

#include "Module.h"

#include "X86WideISA.cpp"

// TableGen names these after the target, as it did llc's own.
#define X86Descs ModuleDescs
#define X86InstrNameData ModuleInstrNameData
#define X86InstrNameIndices ModuleInstrNameIndices
#define X86InstrTable ModuleInstrTable
#define GET_INSTRINFO_MC_DESC
#include "X86GenWideInstrInfo.inc"

namespace {
const wisel::Instruction Instructions[] = {
#define WIDE_INSTRUCTION(Name, ModuleOpcode, SchedClass)                       \
  {ModuleOpcode, X86::Sched::SchedClass},
#include "WideInstructions.def"
    {} // An array may not be empty.
};

/// A copy of a stock printer, with the module's generated members.
#define MODULE_PRINTER(Name, Stock)                                            \
  struct Name : Stock {                                                        \
    Name(const Stock &Printer) : Stock(Printer) {}                             \
    std::pair<const char *, uint64_t> getMnemonic(const MCInst *) override;    \
    void printInstruction(const MCInst *, uint64_t, raw_ostream &);            \
    static const char *getRegisterName(MCRegister);                            \
  }
MODULE_PRINTER(ATTPrinter, X86ATTInstPrinter);
MODULE_PRINTER(IntelPrinter, X86IntelInstPrinter);

template <typename Printer, typename Stock>
void print(const Stock &Settings, const MCInst &Inst, raw_ostream &OS) {
  MCInst Renumbered = Inst;
  Renumbered.setOpcode(
      Instructions[Inst.getOpcode() - X86::INSTRUCTION_LIST_END].ModuleOpcode);
  Printer(Settings).printInstruction(&Renumbered, 0, OS);
}
} // namespace

#define X86ATTInstPrinter ATTPrinter
#define X86IntelInstPrinter IntelPrinter
#include "X86GenWideAsmWriter.inc"
#include "X86GenWideAsmWriter1.inc"

const wisel::Module *wiselModule() {
  static MCInstrInfo Descriptions;
  InitX86MCInstrInfo(&Descriptions);
  static const wisel::Module Module = {X86Wide::getISA(),
                                       Descriptions,
                                       ArrayRef(Instructions).drop_back(),
                                       wisel::createSelector,
                                       print<ATTPrinter>,
                                       print<IntelPrinter>};
  return &Module;
}
