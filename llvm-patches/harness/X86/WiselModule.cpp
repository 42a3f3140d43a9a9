//===-- WiselModule.cpp - Load the wide ISA -------------------------------===//
//
// Stands in for X86WideISA.cpp and X86WideCustom.cpp, which are in the module.
//
//===----------------------------------------------------------------------===//

#include "WiselModule.h"
#include "X86WideISA.h"
#include "llvm/MC/MCInstrInfo.h"
#include <dlfcn.h>

using namespace llvm;

const wisel::Module &wisel::getModule() {
  static const Module *Loaded = [] {
    const char *Path = getenv("WISEL_MODULE");
    if (!Path)
      report_fatal_error("WISEL_MODULE is not set; run this as `wisel llc`",
                         /*gen_crash_diag=*/false);
    void *Library = dlopen(Path, RTLD_NOW);
    void *Entry = Library ? dlsym(Library, "wiselModule") : nullptr;
    if (!Entry)
      report_fatal_error(Twine("cannot load the wide ISA: ") + dlerror(),
                         /*gen_crash_diag=*/false);
    return reinterpret_cast<decltype(&wiselModule)>(Entry)();
  }();
  return *Loaded;
}

const X86Wide::ISA &X86Wide::getISA() { return wisel::getModule().ISA; }

namespace {
/// X86's instruction table and the module's, as one.
///
/// An MCInstrDesc finds its operands by its own address: the descriptions lie
/// in falling order of opcode, and the pool of operands begins where the one
/// for opcode 0 ends. So the table has to be copied whole to be extended.
class JoinedTable {
public:
  JoinedTable(const MCInstrInfo &Stock, const wisel::Module &Module);

  void install(MCInstrInfo &Info) const {
    Info.InitMCInstrInfo(Storage.data(), NameIndices.data(), Names.data(),
                         nullptr, nullptr, NameIndices.size());
  }

private:
  /// The descriptions, and then the pool.
  std::vector<MCInstrDesc> Storage;
  std::vector<unsigned> NameIndices;
  std::string Names;
};
} // namespace

/// Returns the operand descriptions and implicit registers of a table.
static StringRef getPool(const MCInstrInfo &Info) {
  const void *Begin = &Info.get(0) + 1;
  const void *End = Begin;
  for (unsigned Opcode = 0; Opcode != Info.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = Info.get(Opcode);
    End = std::max<const void *>(
        {End, Desc.operands().end(), Desc.implicit_defs().end()});
  }
  auto *Bytes = static_cast<const char *>(Begin);
  return StringRef(Bytes, static_cast<const char *>(End) - Bytes);
}

JoinedTable::JoinedTable(const MCInstrInfo &Stock,
                         const wisel::Module &Module) {
  std::string Pool = getPool(Stock).str();
  Pool.resize(alignTo(Pool.size(), sizeof(MCOperandInfo)));
  size_t ModulePool = Pool.size();
  Pool += getPool(Module.Descriptions);

  size_t Count = Stock.getNumOpcodes() + Module.Instructions.size();
  Storage.resize(Count + divideCeil(Pool.size(), sizeof(MCInstrDesc)));
  memcpy(&Storage[Count], Pool.data(), Pool.size());

  auto Add = [&](const MCInstrInfo &From, unsigned Opcode) -> MCInstrDesc & {
    MCInstrDesc &Desc = Storage[Count - 1 - NameIndices.size()];
    Desc = From.get(Opcode);
    Desc.Opcode = NameIndices.size();
    NameIndices.push_back(Names.size());
    Names.append(From.getName(Opcode)).push_back('\0');
    return Desc;
  };
  for (unsigned Opcode = 0; Opcode != Stock.getNumOpcodes(); ++Opcode)
    Add(Stock, Opcode);
  for (const wisel::Instruction &Wide : Module.Instructions) {
    MCInstrDesc &Desc = Add(Module.Descriptions, Wide.ModuleOpcode);
    Desc.SchedClass = Wide.SchedClass;
    Desc.OpInfoOffset += ModulePool / sizeof(MCOperandInfo);
    Desc.ImplicitOffset += ModulePool / sizeof(MCPhysReg);
  }
}

void wisel::appendInstructions(MCInstrInfo &Info) {
  static const JoinedTable Table(Info, getModule());
  Table.install(Info);
}
