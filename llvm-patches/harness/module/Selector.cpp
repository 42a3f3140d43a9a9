//===-- Selector.cpp - Select with the module's matcher table -------------===//
//
// No stock pattern matches a node that has a wide result or operand. If every
// wide pattern is rooted at such a node, the two sets never compete, and two
// tables choose exactly what one would. Otherwise wisel generates the module's
// table from all patterns, and defines WISEL_ONE_TABLE.
//
//===----------------------------------------------------------------------===//

#include "Module.h"

namespace {
class ModuleTable : public X86DAGToDAGISel {
public:
  using X86DAGToDAGISel::X86DAGToDAGISel;
#include "X86GenWideDAGISel.inc"
};

/// Sends each node to one table, and the matcher's callbacks to the same one.
class TwoTables final : public ModuleTable {
  using Stock = X86DAGToDAGISel;

public:
  using ModuleTable::ModuleTable;

  void SelectCode(SDNode *N) override {
    if (!Subtarget->getTargetLowering()->isWideNode(N))
      return Stock::SelectCode(N);
    swapTables();
    ModuleTable::SelectCode(N);
    swapTables();
  }

#define FORWARD(Call) return InModule ? ModuleTable::Call : Stock::Call
  bool CheckPatternPredicate(unsigned No) const override {
    FORWARD(CheckPatternPredicate(No));
  }
  bool CheckNodePredicate(SDNode *N, unsigned No) const override {
    FORWARD(CheckNodePredicate(N, No));
  }
  bool CheckNodePredicateWithOperands(
      SDNode *N, unsigned No,
      const SmallVectorImpl<SDValue> &Operands) const override {
    FORWARD(CheckNodePredicateWithOperands(N, No, Operands));
  }
  bool CheckComplexPattern(
      SDNode *Root, SDNode *Parent, SDValue N, unsigned No,
      SmallVectorImpl<std::pair<SDValue, SDNode *>> &Result) override {
    FORWARD(CheckComplexPattern(Root, Parent, N, No, Result));
  }
  SDValue RunSDNodeXForm(SDValue V, unsigned No) override {
    FORWARD(RunSDNodeXForm(V, No));
  }
#undef FORWARD

private:
  /// SelectionDAGISel caches where each opcode starts, for one table only.
  void swapTables() {
    InModule = !InModule;
    OpcodeOffset.swap(OtherOpcodeOffset);
  }

  bool InModule = false;
  std::vector<unsigned> OtherOpcodeOffset;
};
} // namespace

std::unique_ptr<SelectionDAGISel> wisel::createSelector(X86TargetMachine &TM,
                                                        CodeGenOptLevel Level) {
#ifdef WISEL_ONE_TABLE
  return ownSelector(new ModuleTable(TM, Level));
#else
  return ownSelector(new TwoTables(TM, Level));
#endif
}
