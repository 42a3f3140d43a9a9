// Follows a tape, whose format tape.rs defines.

#include "runtime.h"
#include <cpuid.h>

enum { End, Require, Load, Trial, Say };
// Runner speaks to a person. The others speak to wisel, in lines that events.rs
// reads.
enum { Record, Check, Runner, Survey };
enum { MaxAreas = 4096, MaxLanesShown = 4 };
enum { Passed, Failed, Lacking = 3 };
// Fills the rest of each page that an area is on.
enum { Canary = 0xA5 };

struct Bytes {
  const u8 *Data;
  u64 Size;
};

struct Area {
  u64 Address, LaneSize;
  struct Bytes Name, Input, Expected, Ignored;
};

struct Fault LastFault;
static const u64 *Cursor;
static u64 Mode;
static struct Area Areas[MaxAreas];
static u64 NumAreas;

static u64 readWord(void) { return *Cursor++; }

static struct Bytes readBytes(void) {
  u64 Size = readWord();
  const u8 *Data = (const u8 *)Cursor;
  Cursor += (Size + 7) / 8;
  return (struct Bytes){Data, Size};
}

//===----------------------------------------------------------------------===//
// Output
//===----------------------------------------------------------------------===//

static char Pending[1 << 16];
static u64 NumPending;

static void put(char C) {
  Pending[NumPending++] = C;
  if (C == '\n' || NumPending == sizeof Pending) {
    writeOutput(Pending, NumPending);
    NumPending = 0;
  }
}

static void putText(const char *Text) {
  while (*Text)
    put(*Text++);
}

static void putBytes(struct Bytes Text) {
  for (u64 I = 0; I != Text.Size; ++I)
    put(Text.Data[I]);
}

static void putNumber(u64 N) {
  if (N >= 10)
    putNumber(N / 10);
  put('0' + N % 10);
}

static void putHexByte(u8 Byte) {
  put("0123456789abcdef"[Byte >> 4]);
  put("0123456789abcdef"[Byte & 15]);
}

static void putLane(const u8 *Data, const struct Area *A, u64 Lane) {
  putText("0x");
  for (u64 I = A->LaneSize; I-- != 0;)
    putHexByte(Data[Lane * A->LaneSize + I]);
}

static void putEvent(const char *Name, const u64 *Numbers, u64 Count) {
  putText("@wisel ");
  putText(Name);
  for (u64 I = 0; I != Count; ++I) {
    put(' ');
    putNumber(Numbers[I]);
  }
}

#define EVENT(Name, ...)                                                       \
  putEvent(Name, (u64[]){__VA_ARGS__}, sizeof(u64[]){__VA_ARGS__} / sizeof(u64))

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static u64 pageDown(u64 Address) { return Address & -(u64)PageSize; }
static u64 pageUp(u64 Address) { return pageDown(Address + PageSize - 1); }
static u64 endOf(const struct Area *A) { return A->Address + A->Input.Size; }

static void fill(u64 Address, u64 Size, u8 Byte) {
  __asm__ volatile("rep stosb"
                   : "+D"(Address), "+c"(Size)
                   : "a"(Byte)
                   : "memory");
}

static void place(u64 Address, u64 Size, struct Bytes Contents, u8 Padding) {
  u64 Start = pageDown(Address), Length = pageUp(Address + Size) - Start;
  mapPages(Start, Length);
  fill(Start, Length, Padding);
  __asm__ volatile("rep movsb"
                   : "+D"(Address), "+S"(Contents.Data), "+c"(Contents.Size)
                   :
                   : "memory");
}

typedef u64 __attribute__((aligned(1), may_alias)) UnalignedWord;

// Returns the first address from From to To that lost its canary, or 0.
static u64 findDamage(u64 From, u64 To) {
  while (From + 8 <= To && *(UnalignedWord *)From == Canary * (~0ull / 255))
    From += 8;
  for (; From != To; ++From)
    if (*(u8 *)From != Canary)
      return From;
  return 0;
}

//===----------------------------------------------------------------------===//
// Trials
//===----------------------------------------------------------------------===//

static void reportFault(u64 Id, struct Bytes Title) {
  struct Fault *F = &LastFault;
  if (Mode != Runner) {
    EVENT("fault", Id, F->Vector, F->Error, F->Address, F->Instruction);
    return put('\n');
  }
  putBytes(Title);
  if (F->Vector == Timer)
    return putText("does not end\n");
  if (F->Vector == GeneralProtection)
    return putText("general protection fault, as from a misaligned access\n");
  if (F->Vector != PageFault) {
    putText("CPU exception ");
    putNumber(F->Vector);
    return put('\n');
  }
  putText(F->Error & 2 ? "writes" : "reads");
  for (struct Area *A = Areas; A != Areas + NumAreas; ++A)
    if (F->Address - endOf(A) < 16 * PageSize) {
      putText(" past the end of ");
      putBytes(A->Name);
      return put('\n');
    }
  putText(" outside its memory\n");
}

static bool checkCanaries(u64 Id, struct Bytes Title, const struct Area *A) {
  u64 Damage = findDamage(endOf(A), pageUp(endOf(A)));
  Damage = Damage ? Damage : findDamage(pageDown(A->Address), A->Address);
  if (!Damage)
    return true;
  LastFault = (struct Fault){PageFault, /*a write*/ 2, Damage, 0};
  reportFault(Id, Title);
  return false;
}

static void describeLane(struct Bytes Title, const struct Area *A, u64 Lane) {
  putBytes(Title);
  putBytes(A->Name);
  put('[');
  putNumber(Lane);
  putText("] is ");
  putLane((const u8 *)A->Address, A, Lane);
  putText(", expected ");
  putLane(A->Expected.Data, A, Lane);
  putText("; inputs at that lane:");
  for (struct Area *In = Areas; In != Areas + NumAreas; ++In) {
    u64 Lanes = In->Input.Size / In->LaneSize;
    if (!In->Name.Size || (Lanes != 1 && Lane >= Lanes))
      continue;
    put(' ');
    putBytes(In->Name);
    put('=');
    putLane(In->Input.Data, In, Lanes == 1 ? 0 : Lane);
  }
  put('\n');
}

static bool checkLanes(u64 Id, struct Bytes Title, const struct Area *A) {
  const u8 *Actual = (const u8 *)A->Address, *Expected = A->Expected.Data;
  u64 Wrong = 0;
  for (u64 I = 0; I < A->Expected.Size;) {
    if (I + 8 <= A->Expected.Size &&
        *(UnalignedWord *)(Actual + I) == *(UnalignedWord *)(Expected + I)) {
      I += 8;
      continue;
    }
    u8 Ignored = A->Ignored.Size ? A->Ignored.Data[I] : 0;
    if (!((Actual[I] ^ Expected[I]) & ~Ignored)) {
      ++I;
      continue;
    }
    u64 Lane = I / A->LaneSize;
    I = (Lane + 1) * A->LaneSize;
    if (++Wrong > MaxLanesShown)
      continue;
    if (Mode == Runner) {
      describeLane(Title, A, Lane);
      continue;
    }
    EVENT("lane", Id, A - Areas, Lane);
    put(' ');
    putLane(Actual, A, Lane);
    put('\n');
  }
  if (Wrong && Mode != Runner) {
    EVENT("wrong", Id, Wrong);
    put('\n');
  }
  return !Wrong;
}

static void recordAreas(u64 Id) {
  for (struct Area *A = Areas; A != Areas + NumAreas; ++A) {
    EVENT("area", Id);
    put(' ');
    for (u64 Address = A->Address; Address != endOf(A); ++Address)
      putHexByte(*(u8 *)Address);
    put('\n');
  }
}

static bool runTrial(u64 StackTop) {
  // One failure of a function is enough, and an endless loop is slow to find.
  static u64 FailedFunction = -1;
  u64 Id = readWord(), Function = readWord();
  u64 Entry = readWord(), Ticks = readWord();
  struct Bytes Title = readBytes();
  NumAreas = readWord();
  for (struct Area *A = Areas; A != Areas + NumAreas; ++A) {
    A->Address = readWord();
    A->LaneSize = readWord();
    A->Name = readBytes();
    A->Input = readBytes();
    A->Expected = readBytes();
    A->Ignored = readBytes();
  }
  if (Function == FailedFunction)
    return false;

  for (struct Area *A = Areas; A != Areas + NumAreas; ++A)
    place(A->Address, A->Input.Size, A->Input, Canary);
  LastFault.Vector = 0;
  setTimer(Ticks);
  u64 Started = __builtin_ia32_rdtsc();
  bool Good = callOnStack(Entry, StackTop);
  u64 Cycles = __builtin_ia32_rdtsc() - Started;
  setTimer(0);

  if (!Good)
    reportFault(Id, Title);
  for (struct Area *A = Areas; Good && A != Areas + NumAreas; ++A)
    Good = checkCanaries(Id, Title, A);
  for (struct Area *A = Areas; Good && A != Areas + NumAreas; ++A)
    Good = checkLanes(Id, Title, A);
  if (Good && Mode == Record)
    recordAreas(Id);
  if (Good && Mode != Runner) {
    EVENT("ok", Id, Cycles);
    put('\n');
  }

  for (struct Area *A = Areas; A != Areas + NumAreas; ++A)
    unmapPages(pageDown(A->Address), pageUp(endOf(A)) - pageDown(A->Address));
  // The reference may fail on one input and still be defined on the next.
  bool Conclusive = Mode == Check || Mode == Runner;
  if (!Good && (Conclusive || LastFault.Vector == Timer))
    FailedFunction = Function;
  return Good;
}

// Whether the CPU has a feature, and the OS saves the registers that it uses.
static bool checkFeature(void) {
  u64 Leaf = readWord(), Subleaf = readWord(), Register = readWord();
  u64 Bit = readWord(), State = readWord();
  struct Bytes Name = readBytes();

  u32 R[4] = {0}, Basic[4] = {0}, Enabled = 0, High;
  __get_cpuid_count(Leaf, Subleaf, &R[0], &R[1], &R[2], &R[3]);
  __get_cpuid(1, &Basic[0], &Basic[1], &Basic[2], &Basic[3]);
  if (Basic[2] & bit_OSXSAVE)
    __asm__("xgetbv" : "=a"(Enabled), "=d"(High) : "c"(0));
  if ((R[Register] >> Bit & 1) && (Enabled & State) == State)
    return true;
  putText(Mode == Runner ? "not checked: this machine lacks "
                         : "@wisel lacks ");
  putBytes(Name);
  put('\n');
  return false;
}

int runTape(const u64 *Tape) {
  Cursor = Tape;
  Mode = readWord();
  u64 Stack = readWord(), StackSize = readWord(), ShadowOffset = readWord();
  mapPages(Stack, StackSize);
  if (Mode == Record)
    mapPages(Stack + ShadowOffset, StackSize);

  int Status = Passed;
  for (u64 Command; (Command = readWord()) != End;) {
    if (Command == Require) {
      Status = checkFeature() ? Status : Lacking;
    } else if (Status == Lacking) {
      break;
    } else if (Command == Load) {
      u64 Address = readWord(), Size = readWord();
      place(Address, Size, readBytes(), 0);
    } else if (Command == Trial) {
      Status = runTrial(Stack + StackSize) ? Status : Failed;
    } else if (Command == Say) {
      struct Bytes Text = readBytes();
      if (Status == Passed)
        putBytes(Text);
    }
  }
  if (Mode != Runner)
    putText("@wisel end\n");
  return Status;
}
