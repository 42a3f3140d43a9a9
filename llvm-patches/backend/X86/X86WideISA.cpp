//===-- X86WideISA.cpp - The wide ISA, as data ----------------------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "X86WideISA.h"
#include "X86Subtarget.h"

namespace llvm::X86Wide {

#define GET_X86WideTypes_IMPL
#define GET_X86WideActions_IMPL
#define GET_X86WideExpansions_IMPL
#include "X86GenWideTables.inc"

const ISA &getISA() {
  static const ISA Tables = {X86WideTypes, X86WideActions, X86WideExpansions,
                             lowerCustom, combineCustom};
  return Tables;
}

} // namespace llvm::X86Wide
