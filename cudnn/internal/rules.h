#pragma once

#include <cudnn.h>

#include "cudnn/internal/table.h"
#include "runtime/internal/rules.h"

// The rules that cuDNN's description cites.
namespace ferrule::detail::rules {

Extent tensor(const Call& call, Handle<cudnnTensorDescriptor_t> descriptor);
Extent filter(const Call& call, Handle<cudnnFilterDescriptor_t> descriptor);
// Alpha and beta are double for double tensors, and float for all others.
Extent scaling(const Call& call, Handle<cudnnTensorDescriptor_t> descriptor);

}  // namespace ferrule::detail::rules
