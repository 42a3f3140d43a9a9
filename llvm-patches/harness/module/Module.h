//===-- Module.h - What the module's files share ----------------*- C++ -*-===//

#ifndef WISEL_MODULE_MODULE_H
#define WISEL_MODULE_MODULE_H

#include "MCTargetDesc/X86MCTargetDesc.h"
#include "WiselModule.h"

namespace llvm::X86 {
enum : unsigned {
  WISEL_PLACEHOLDER, // See Prelude.td.
  LastStockOpcode = INSTRUCTION_LIST_END - 1,
#define WIDE_INSTRUCTION(Name, ModuleOpcode, SchedClass) Name,
#include "WideInstructions.def"
#undef WIDE_INSTRUCTION
};
} // namespace llvm::X86

namespace llvm::wisel {
std::unique_ptr<SelectionDAGISel> createSelector(X86TargetMachine &TM,
                                                 CodeGenOptLevel Level);
}

#endif
