//===-- X86WideTables.td - Wide ISA tables -----------------*- tablegen -*-===//
//
// Part of the LLVM Project, under the Apache License v2.0 with LLVM Exceptions.
// See https://llvm.org/LICENSE.txt for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The records through which X86Wide.td speaks to the C++ backend: which types
// are wide, what to do with each operation, and how each instruction expands.
// Each class here is one row type of X86WideISA.h.
//
//===----------------------------------------------------------------------===//

include "llvm/TableGen/SearchableTable.td"

def HasVR2048 : Predicate<"Subtarget->hasVR2048()">;

// A row that holds on the subtargets where its Predicates do. Legality is fixed
// for a subtarget, so predicates that vary by function are left to patterns.
class WideConditional {
  list<Predicate> Predicates = [];
  code Holds = "[](const X86Subtarget *Subtarget) { return true" #
    !foldl("", Predicates, text, p,
           !if(p.RecomputePerFunction, text,
               text # " && (" # p.CondString # ")")) # "; }";
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

// Makes a type legal, in VR2048.
class WideType<ValueType vt> : WideConditional {
  ValueType LegalType = vt;
  code LegalMVT = "MVT::" # vt.LLVMName;
}

def X86WideTypes : GenericTable {
  let FilterClass = "WideType";
  let CppTypeName = "TypeRow";
  let Fields = ["LegalMVT", "Holds"];
  string TypeOf_LegalMVT = "code";
  string TypeOf_Holds = "code";
}

//===----------------------------------------------------------------------===//
// Actions
//===----------------------------------------------------------------------===//

class WideActionKind { code Enum = "Action::" # NAME; }

def Legal   : WideActionKind; // A pattern selects it.
def Split   : WideActionKind; // It becomes four ZMM operations. The default.
def Expand  : WideActionKind; // LLVM rewrites it with other operations.
def Promote : WideActionKind; // It is done on another type: see WidePromote.
def Custom  : WideActionKind; // X86WideCustom.cpp lowers it.

class WideActionRow<SDPatternOperator op, ValueType vt, WideActionKind kind,
                    bit explicit> : WideConditional {
  SDPatternOperator ActionOperator = op;
  ValueType ActionType = vt;
  WideActionKind ActionKind = kind;
  ValueType PromotedType = vt;
  bit IsExplicit = explicit;

  // A fragment spans several nodes, so it says nothing about any one of them.
  bit IsAction = !isa<SDNode>(op);
  code ActionNode = !if(IsAction, !cast<SDNode>(op).Opcode, "");
  code ActionMVT = "MVT::" # vt.LLVMName;
  code ActionEnum = kind.Enum;
  code PromotedMVT = "MVT::" # PromotedType.LLVMName;
}

// Mixed into an instruction or a pattern: its operation is legal.
class WideImpliesLegal<SDPatternOperator op, ValueType vt>
    : WideActionRow<op, vt, Legal, /*explicit=*/0>;

// Sets an operation's action, over any that an instruction implies.
class WideAction<SDNode op, ValueType vt, WideActionKind kind>
    : WideActionRow<op, vt, kind, /*explicit=*/1>;

class WidePromote<SDNode op, ValueType vt, ValueType to>
    : WideAction<op, vt, Promote> {
  let PromotedType = to;
}

def X86WideActions : GenericTable {
  let FilterClass = "WideActionRow";
  let FilterClassField = "IsAction";
  let CppTypeName = "ActionRow";
  let Fields = ["ActionNode", "ActionMVT", "ActionEnum", "PromotedMVT",
                "IsExplicit", "Holds"];
  string TypeOf_ActionNode = "code";
  string TypeOf_ActionMVT = "code";
  string TypeOf_ActionEnum = "code";
  string TypeOf_PromotedMVT = "code";
  string TypeOf_Holds = "code";
}

//===----------------------------------------------------------------------===//
// Expansions
//===----------------------------------------------------------------------===//

// What the register allocator uses an instruction for.
class WideRole { code Enum = "Role::" # !substr(NAME, !size("WideRole")); }

def WideRoleNone   : WideRole;
def WideRoleCopy   : WideRole;
def WideRoleSpill  : WideRole;
def WideRoleReload : WideRole;

// Mixed into a wide instruction: after register allocation it becomes four of
// the instruction named, which takes the same operands at a quarter the width.
class WideExpansion<string quarter> {
  string Expansion = quarter;
  // What each quarter adds to the address of a memory operand.
  list<int> QuarterOffsets = [0, 64, 128, 192];
  WideRole Role = WideRoleNone;
  // The instruction that has a register where this one has its last operand,
  // in memory. A reload is folded by turning that one into this one.
  string RegisterForm = "PHI";

  code WideOpcode = "X86::" # NAME;
  code QuarterOpcode = "X86::" # Expansion;
  code RegisterOpcode = "X86::" # RegisterForm;
  code OffsetList = "{" # !interleave(QuarterOffsets, ", ") # "}";
  code RoleEnum = Role.Enum;
}

def X86WideExpansions : GenericTable {
  let FilterClass = "WideExpansion";
  let CppTypeName = "ExpansionRow";
  let Fields = ["WideOpcode", "QuarterOpcode", "RegisterOpcode", "OffsetList",
                "RoleEnum"];
  string TypeOf_WideOpcode = "code";
  string TypeOf_QuarterOpcode = "code";
  string TypeOf_RegisterOpcode = "code";
  string TypeOf_OffsetList = "code";
  string TypeOf_RoleEnum = "code";
}

// TableGen refuses an empty table, but an ISA may start out with no types,
// actions or instructions. The backend skips these rows.
def NoWideType : WideType<OtherVT>;
def NoWideAction : WideAction<undef, OtherVT, Legal>;
def NoWideExpansion : WideExpansion<"PHI"> { let WideOpcode = "X86::PHI"; }
