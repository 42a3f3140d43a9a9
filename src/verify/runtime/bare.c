// The runtime on a bare machine: Bochs. boot.S has entered long mode, with the
// first gigabyte of RAM mapped at Window and the runtime's own at its place.

#include "runtime.h"

enum { Present = 1, Writable = 2 };
static const u64 Window = 1ull << 32;
static volatile u32 *const Apic = (u32 *)0xfee00000;
enum {
  ApicEnd = 0xb0 / 4,
  ApicEnable = 0xf0 / 4,
  ApicTimer = 0x320 / 4,
  ApicCount = 0x380 / 4,
  ApicDivide = 0x3e0 / 4
};

// bare.ld: the tape's length in bytes, and then the tape.
extern const u64 TapeImage[];
// traps.S: one entry point a vector, 16 bytes apart.
extern const u8 TrapEntries[];

static void out(uint16_t Port, const char *Text, u64 Length) {
  __asm__ volatile("rep outsb"
                   : "+S"(Text), "+c"(Length)
                   : "d"(Port)
                   : "memory");
}

void writeOutput(const char *Text, u64 Length) { out(0xe9, Text, Length); }

void setTimer(u64 Ticks) {
  Apic[ApicCount] = Ticks / 16 > UINT32_MAX ? UINT32_MAX : Ticks / 16;
  if (Ticks)
    __asm__ volatile("sti");
  else
    __asm__ volatile("cli");
}

//===----------------------------------------------------------------------===//
// Paging
//===----------------------------------------------------------------------===//

static u64 NextFrame;
// Each free frame starts with the address of the next.
static u64 FreeFrames;

static u64 takeFrame(void) {
  u64 Frame = FreeFrames;
  if (!Frame)
    return (NextFrame += PageSize) - PageSize;
  FreeFrames = *(u64 *)(Window + Frame);
  return Frame;
}

static u64 *pageEntry(u64 Address) {
  u64 Table;
  __asm__("mov %%cr3, %0" : "=r"(Table));
  for (int Shift = 39;; Shift -= 9) {
    u64 *Entry = (u64 *)(Window + Table) + (Address >> Shift & 511);
    if (Shift == 12)
      return Entry;
    if (!*Entry) {
      u64 Frame = takeFrame();
      for (int I = 0; I != 512; ++I)
        ((volatile u64 *)(Window + Frame))[I] = 0;
      *Entry = Frame | Present | Writable;
    }
    Table = *Entry & -(u64)PageSize;
  }
}

void mapPages(u64 Address, u64 Size) {
  for (u64 Page = Address; Page != Address + Size; Page += PageSize) {
    u64 *Entry = pageEntry(Page);
    *Entry = *Entry ? *Entry : takeFrame() | Present | Writable;
  }
}

void unmapPages(u64 Address, u64 Size) {
  for (u64 Page = Address; Page != Address + Size; Page += PageSize) {
    u64 *Entry = pageEntry(Page), Frame = *Entry & -(u64)PageSize;
    *(u64 *)(Window + Frame) = FreeFrames;
    FreeFrames = Frame;
    *Entry = 0;
    __asm__ volatile("invlpg (%0)" : : "r"(Page) : "memory");
  }
}

//===----------------------------------------------------------------------===//
// Traps
//===----------------------------------------------------------------------===//

// Called from traps.S. Some exceptions push an error code first.
_Noreturn void onTrap(u64 Vector, const u64 *Frame) {
  bool HasError = Vector == 8 || (Vector >= 10 && Vector <= 14) || Vector == 17;
  LastFault =
      (struct Fault){Vector, HasError ? Frame[0] : 0, 0, Frame[HasError]};
  __asm__("mov %%cr2, %0" : "=r"(LastFault.Address));
  if (Vector == Timer)
    Apic[ApicEnd] = 0;
  abandonCall();
}

struct __attribute__((packed)) TableRegister {
  uint16_t Limit;
  const void *Base;
};

// Handlers get a stack of their own: the tested code's may be what failed.
static void catchTraps(void) {
  enum { CodeSegment = 8, TaskSegment = 16, InterruptGate = 0x8e };
  static u64 Stack[512], Segments[4], Gates[2 * (Timer + 1)];
  static u32 Task[26];

  Task[9] = (u64)(Stack + 512);
  u64 Base = (u64)Task;
  Segments[1] = 0x00209a0000000000;
  Segments[2] = (sizeof Task - 1) | Base << 16 | 0x89ull << 40;
  for (u64 Vector = 0; Vector <= Timer; ++Vector) {
    u64 Entry = (u64)TrapEntries + 16 * Vector;
    Gates[2 * Vector] = (Entry & 0xffff) | CodeSegment << 16 | 1ull << 32 |
                        (u64)InterruptGate << 40 | Entry >> 16 << 48;
  }
  struct TableRegister Gdt = {sizeof Segments - 1, Segments};
  struct TableRegister Idt = {sizeof Gates - 1, Gates};
  __asm__ volatile("lgdt %0; lidt %1; ltr %w2"
                   :
                   : "m"(Gdt), "m"(Idt), "r"(TaskSegment)
                   : "memory");
}

_Noreturn void start(void) {
  NextFrame = ((u64)TapeImage + TapeImage[0] + 2 * PageSize) & -(u64)PageSize;
  catchTraps();

  *pageEntry((u64)Apic) = (u64)Apic | Present | Writable;
  Apic[ApicEnable] = 0x1ff;
  Apic[ApicDivide] = 3; // By 16.
  Apic[ApicTimer] = Timer;
  out(0x21, "\xff", 1); // Mask the legacy interrupt controller.

  writeOutput("\n", 1);
  runTape((const u64 *)(Window + (u64)(TapeImage + 1)));
  for (;;)
    out(0x8900, "Shutdown", 8);
}
