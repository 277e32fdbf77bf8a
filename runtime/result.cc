#include <ferrule/runtime/result.h>

namespace ferrule {

Status::Status(ErrorDetails details) : error_(std::make_unique<const Error>(std::move(details))) {}

void Status::raise() const { throw Error(*error_); }

}  // namespace ferrule
