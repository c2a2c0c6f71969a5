#include "comm/agree.hpp"

#include <new>

#include "kinfill/error.hpp"

namespace kinfill::comm {

AgreedFailure describe(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const AgreedFailure& failure) {
    return failure;
  } catch (const InputError& error) {
    return {Cause::bad_input, error.what()};
  } catch (const Stopped& stopped) {
    return {Cause::stopped, stopped.what()};
  } catch (const std::bad_alloc&) {
    return {Cause::failure, "out of memory; give each rank more, or use more ranks"};
  } catch (const std::exception& error) {
    return {Cause::failure, error.what()};
  }
}

void agree(const Communicator& comm, const std::exception_ptr& own) {
  constexpr std::uint64_t kNone = ~std::uint64_t{0};
  std::uint64_t precedence = kNone;
  Writer writer;
  if (own) {
    const AgreedFailure failure = describe(own);
    precedence = static_cast<std::uint64_t>(failure.cause()) * comm.size() + comm.rank();
    writer.put_array(std::string(failure.what()));
  }
  precedence = comm.min(precedence);
  if (precedence == kNone) return;

  Bytes message = writer.finish();
  comm.broadcast(message, precedence % comm.size());
  const auto text = Reader(message).get_array<char>();
  throw AgreedFailure(static_cast<Cause>(precedence / comm.size()), {text.begin(), text.end()});
}

}  // namespace kinfill::comm
