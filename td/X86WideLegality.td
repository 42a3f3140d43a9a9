//===-- X86WideLegality.td - Wide types and actions --------*- tablegen -*-===//
//
// An operation on a wide type is split into four ZMM operations unless an
// instruction makes it legal or a line like these says otherwise:
//
//   def : WideAction<mul, v64i32, Split>;  // or Legal, Expand, Custom
//   def : WidePromote<and, v32i64, v64i32>;
//
// Such a line overrides what an instruction implies. A legal operation needs a
// pattern. Compares, selects and masked operations are always split, because
// no register holds a wide mask.
//
//===----------------------------------------------------------------------===//

def : WideType<v64i32>;
def : WideType<v32i64>;
def : WideType<v64f32>;
def : WideType<v32f64>;

let Predicates = [HasBWI] in {
  def : WideType<v128i16>;
  def : WideType<v256i8>;
}

// Bitwise logic has no lanes, so one type's instructions serve all.
foreach op = [and, or, xor] in
foreach vt = [v32i64, v128i16, v256i8] in
  def : WidePromote<op, vt, v64i32>;
