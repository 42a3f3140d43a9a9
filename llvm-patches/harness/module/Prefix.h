//===-- Prefix.h - The module's precompiled header --------------*- C++ -*-===//

#define GET_INSTRINFO_SCHED_ENUM
#include "MCTargetDesc/X86ATTInstPrinter.h"
#include "MCTargetDesc/X86IntelInstPrinter.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrInfo.h"

// The selector's class, with its stock table declared but not defined.
#define WISEL_MODULE
#define GET_DAGISEL_DECL
#include "X86ISelDAGToDAG.cpp"

// To instantiate a standard template, clang first loads every instance of it
// that this header has. So those that the module needs are made here.
inline std::unique_ptr<SelectionDAGISel> ownSelector(SelectionDAGISel *ISel) {
  return std::unique_ptr<SelectionDAGISel>(ISel);
}
inline std::pair<const char *, uint64_t> likeGetMnemonic(uint32_t Bits) {
  if (Bits == 0)
    return {nullptr, Bits};
  return {"" + Bits, Bits};
}
