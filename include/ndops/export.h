#pragma once

// Marks the public API; the shared library hides every other symbol.
#define NDOPS_API __attribute__((visibility("default")))
