/* version.h: the product's version. The Makefile reads it from here. */
#ifndef SP_BASE_VERSION_H
#define SP_BASE_VERSION_H

#define AFL_SP_VERSION "0.1.0"

#endif
