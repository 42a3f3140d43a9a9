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
