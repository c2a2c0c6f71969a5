#pragma once

namespace kinfill::mpi {

/// Every tag in use, so that no two conversations share one.
enum Tag : int { kExchangeTag, kRequestTag, kReplyTag, kRowRequestTag, kRowReplyTag };

}  // namespace kinfill::mpi
