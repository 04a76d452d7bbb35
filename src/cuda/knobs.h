#pragma once
#include <stdlib.h>
static inline unsigned knob_(const char* n, unsigned d){const char* s=getenv(n);return s?atoi(s):d;}
#define KNOB(name, value) knob_("K_" #name, value)
#ifndef UNARY_BLOCKS
#define UNARY_BLOCKS 4
#define OTHER_BLOCKS 3
#endif
