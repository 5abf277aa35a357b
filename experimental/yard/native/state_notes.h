/* state_notes.h: what a program calls where its state changes. In the plain build that is the
 * meter alone; with -DHINTED it is the annotation of state_hint.c as well. */
#pragma once

#include "state_meter.h"

#ifdef __cplusplus
extern "C" {
#endif

void hint_state(unsigned which, unsigned value);
void hint_command(unsigned value);

#ifdef __cplusplus
}
#endif

#ifdef HINTED
#define NOTE_STATE hint_state
#define NOTE_COMMAND hint_command
#define IF_HINTED(...) (__VA_ARGS__)
#else
#define NOTE_STATE meter_state
#define NOTE_COMMAND meter_command
#define IF_HINTED(...) ((void)0)
#endif
