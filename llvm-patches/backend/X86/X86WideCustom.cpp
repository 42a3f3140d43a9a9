//===-- X86WideCustom.cpp - Custom wide lowering and combines -------------===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The place for what X86Wide.td cannot say. The standard ISA needs nothing.
//
//===----------------------------------------------------------------------===//

#include "X86WideISA.h"

using namespace llvm;

SDValue X86Wide::lowerCustom(SDValue, SelectionDAG &, const X86Subtarget &) {
  return SDValue();
}

SDValue X86Wide::combineCustom(SDNode *, TargetLowering::DAGCombinerInfo &,
                               const X86Subtarget &) {
  return SDValue();
}
