// As much of X86.td as wide instructions need: a sixtieth of the time to parse.

include "X86Features.td" // X86.td, up to its registers.
include "X86RegisterInfo.td"
include "X86Schedule.td"
include "X86InstrFragments.td"
include "X86InstrFragmentsSIMD.td"
include "X86InstrOperands.td"
include "X86InstrPredicates.td"
include "X86InstrFormats.td"
include "X86InstrUtils.td"
include "StockInstructions.td" // Those that the wide files name.

include "X86WideTables.td"
include "X86Wide.td"

// A folder may have no instruction, which TableGen refuses, or no pattern, for
// which it writes a broken table. No wide node is a trap, so this never matches.
def WISEL_PLACEHOLDER : PseudoI<(outs), (ins), [(trap)]>;

def X86InstrInfo : InstrInfo;
def ATTAsmWriter : AsmWriter { let AsmWriterClassName = "ATTInstPrinter"; }
def IntelAsmWriter : AsmWriter {
  let AsmWriterClassName = "IntelInstPrinter";
  let Variant = 1;
}

def X86 : Target {
  let InstructionSet = X86InstrInfo;
  let AssemblyWriters = [ATTAsmWriter, IntelAsmWriter];
  let AllowRegisterRenaming = 1;
}
