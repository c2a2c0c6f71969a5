#pragma once

/// Marks what the shared libraries offer. Everything else in them is hidden.
#define KINFILL_EXPORT __attribute__((visibility("default")))
