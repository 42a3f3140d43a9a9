// The program that runs tested code. It has no C library, and runs either as a
// Linux process (linux.c) or on a bare machine (bare.c). tape.c is the same on
// both: it follows a tape that says what to load, call and compare.

#ifndef WISEL_RUNTIME_H
#define WISEL_RUNTIME_H

#include <stdbool.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint32_t u32;
typedef uint64_t u64;

enum { PageSize = 4096 };
// x86's exception vectors, and the one that we give the timer.
enum { GeneralProtection = 13, PageFault = 14, Timer = 32 };

struct Fault {
  u64 Vector, Error, Address, Instruction;
};

// tape.c. Returns the exit status.
int runTape(const u64 *Tape);
extern struct Fault LastFault;

// What each platform provides. Addresses and sizes are whole pages.
void mapPages(u64 Address, u64 Size);
void unmapPages(u64 Address, u64 Size);
void writeOutput(const char *Text, u64 Length);
// A tick is an emulated instruction, or a nanosecond. Zero stops the timer.
void setTimer(u64 Ticks);

// call.S. Returns false if a fault handler gave up on the call.
bool callOnStack(u64 Entry, u64 StackTop);
_Noreturn void abandonCall(void);

#endif
