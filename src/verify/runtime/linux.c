// The runtime as a static Linux executable. A runner has its tape appended;
// otherwise the tape is standard input, which has to be a file.

#include "runtime.h"

enum {
  SysWrite = 1,
  SysOpen = 2,
  SysSeek = 8,
  SysMap = 9,
  SysUnmap = 11,
  SysSigaction = 13,
  SysSetTimer = 38,
  SysAltStack = 131,
  SysExit = 231
};
enum { SigIll = 4, SigTrap, SigBus = 7, SigFpe, SigSegv = 11, SigProf = 27 };
// A runner ends with the offset of its tape, and then this: "wiselrun".
static const u64 RunnerMagic = 0x6e75726c65736977;

static int64_t sys(u64 Number, u64 A, u64 B, u64 C, u64 D, u64 E) {
  register u64 R10 __asm__("r10") = D, R8 __asm__("r8") = E;
  register u64 R9 __asm__("r9") = 0;
  __asm__ volatile("syscall"
                   : "+a"(Number)
                   : "D"(A), "S"(B), "d"(C), "r"(R10), "r"(R8), "r"(R9)
                   : "rcx", "r11", "memory");
  return Number;
}

static _Noreturn void leave(int Status) {
  for (;;)
    sys(SysExit, Status, 0, 0, 0, 0);
}

#define DIE(Text) (sys(SysWrite, 2, (u64)Text, sizeof Text - 1, 0, 0), leave(3))

void mapPages(u64 Address, u64 Size) {
  enum { ReadWriteExecute = 7, FixedPrivateAnonymous = 0x32 };
  if (Size && sys(SysMap, Address, Size, ReadWriteExecute,
                  FixedPrivateAnonymous, -1) < 0)
    DIE("cannot map executable memory\n");
}

void unmapPages(u64 Address, u64 Size) {
  sys(SysUnmap, Address, Size, 0, 0, 0);
}

void writeOutput(const char *Text, u64 Length) {
  for (int64_t Done; Length; Text += Done, Length -= Done)
    if ((Done = sys(SysWrite, 1, (u64)Text, Length, 0, 0)) <= 0)
      DIE("cannot write the result\n");
}

// It counts processor time, so a busy machine does not fake an endless loop.
void setTimer(u64 Ticks) {
  enum { ProcessorTime = 2 };
  u64 Interval[4] = {0, 0, Ticks / 1000000000, Ticks / 1000 % 1000000};
  Interval[2] += Ticks != 0;
  sys(SysSetTimer, ProcessorTime, (u64)Interval, 0, 0, 0);
}

static void onSignal(int Signal, void *Info, const u64 *Context) {
  // The places of these in ucontext_t, in words.
  enum { Rip = 21, Error = 24, Trap = 25, Cr2 = 27 };
  (void)Info;
  LastFault = (struct Fault){Signal == SigProf ? Timer : Context[Trap],
                             Context[Error], Context[Cr2], Context[Rip]};
  abandonCall();
}

static void catchSignals(void) {
  // With SA_SIGINFO, SA_RESTORER, SA_ONSTACK and SA_NODEFER, since the handler
  // never returns and the tested code's stack may be what failed.
  static u8 Stack[1 << 17];
  u64 AltStack[3] = {(u64)Stack, 0, sizeof Stack};
  u64 Action[4] = {(u64)onSignal, 0x4c000004, (u64)abandonCall, 0};
  static const int Signals[] = {SigIll, SigTrap, SigBus,
                                SigFpe, SigSegv, SigProf};
  sys(SysAltStack, (u64)AltStack, 0, 0, 0, 0);
  for (u64 I = 0; I != sizeof Signals / sizeof *Signals; ++I)
    sys(SysSigaction, Signals[I], (u64)Action, 0, sizeof(u64), 0);
}

// Returns the start of a file, and its length in words.
static const u64 *mapFile(int64_t File, u64 *Words) {
  enum { FromEnd = 2, Read = 1, Private = 2 };
  int64_t Size = sys(SysSeek, File, 0, FromEnd, 0, 0);
  int64_t Address = sys(SysMap, 0, Size, Read, Private, File);
  *Words = Size / sizeof(u64);
  return Size < 16 || Address < 0 ? 0 : (const u64 *)Address;
}

static const u64 *findTape(void) {
  u64 Words;
  const u64 *Self =
      mapFile(sys(SysOpen, (u64) "/proc/self/exe", 0, 0, 0, 0), &Words);
  if (Self && Self[Words - 1] == RunnerMagic)
    return Self + Self[Words - 2] / sizeof(u64);
  return mapFile(0, &Words);
}

__attribute__((force_align_arg_pointer)) _Noreturn void _start(void) {
  const u64 *Tape = findTape();
  if (!Tape)
    DIE("cannot find the test data: is /proc mounted, and this file whole?\n");
  catchSignals();
  leave(runTape(Tape));
}
