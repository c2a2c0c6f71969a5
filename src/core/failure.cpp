#include "core/failure.hpp"

#include <new>

#include "kinfill/error.hpp"

namespace kinfill {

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

}  // namespace kinfill
