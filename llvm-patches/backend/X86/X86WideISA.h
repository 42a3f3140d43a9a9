//===-- X86WideISA.h - The wide ISA, as data --------------------*- C++ -*-===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Everything that the backend knows about X86Wide.td and X86WideCustom.cpp
// reaches it through getISA().
//
//===----------------------------------------------------------------------===//

#ifndef LLVM_LIB_TARGET_X86_X86WIDEISA_H
#define LLVM_LIB_TARGET_X86_X86WIDEISA_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/CodeGen/TargetLowering.h"

namespace llvm {
class X86Subtarget;

namespace X86Wide {

constexpr unsigned RegisterBits = 2048;
constexpr unsigned NumQuarters = 4;
constexpr unsigned QuarterBits = RegisterBits / NumQuarters;

enum class Action : uint8_t { Split, Legal, Expand, Promote, Custom };
enum class Role : uint8_t { None, Copy, Spill, Reload };

using Condition = bool (*)(const X86Subtarget *);

struct TypeRow {
  MVT::SimpleValueType VT;
  Condition Holds;
};

struct ActionRow {
  unsigned Opcode;
  MVT::SimpleValueType VT;
  Action Kind;
  MVT::SimpleValueType PromotedVT;
  bool IsExplicit;
  Condition Holds;
};

struct ExpansionRow {
  unsigned Opcode;
  unsigned QuarterOpcode;
  unsigned RegisterOpcode;
  int Offsets[NumQuarters];
  Role Use;
};

/// Lowers an operation whose action is Custom. Returns Op to keep it, or
/// SDValue() to have it expanded. Defined in X86WideCustom.cpp.
SDValue lowerCustom(SDValue Op, SelectionDAG &DAG,
                    const X86Subtarget &Subtarget);

/// Is offered every node that LLVM's generic combines left alone, before X86's
/// own. Returns its replacement, or SDValue(). Defined in X86WideCustom.cpp.
SDValue combineCustom(SDNode *N, TargetLowering::DAGCombinerInfo &DCI,
                      const X86Subtarget &Subtarget);

struct ISA {
  ArrayRef<TypeRow> Types;
  ArrayRef<ActionRow> Actions;
  ArrayRef<ExpansionRow> Expansions;
  decltype(&lowerCustom) Lower;
  decltype(&combineCustom) Combine;
};

const ISA &getISA();

} // namespace X86Wide
} // namespace llvm

#endif
