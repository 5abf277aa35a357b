#ifndef PUZZLES_LIBRARY_H
#define PUZZLES_LIBRARY_H

void modem_reset(void);
void modem_receive(unsigned tone);

#endif
