#pragma once

#include <cudnn.h>

#include <string>

#include "runtime/internal/explanations.h"

namespace ferrule::detail {

std::string describe(const Call& call, Handle<cudnnTensorDescriptor_t> descriptor);
std::string describe(const Call& call, Handle<cudnnFilterDescriptor_t> descriptor);
std::string describe(const Call& call, Handle<cudnnConvolutionDescriptor_t> descriptor);
std::string describe(const Call& call, Handle<cudnnPoolingDescriptor_t> descriptor);
std::string describe(const Call& call, Handle<cudnnActivationDescriptor_t> descriptor);
std::string describe(const Call& call, Handle<cudnnLRNDescriptor_t> descriptor);

namespace explanations {

using Tensor = Named<Handle<cudnnTensorDescriptor_t>>;
using Filter = Named<Handle<cudnnFilterDescriptor_t>>;
using Convolution = Named<Handle<cudnnConvolutionDescriptor_t>>;
using Pooling = Named<Handle<cudnnPoolingDescriptor_t>>;

Explanation unlike(const Call& call, Tensor model, Tensor other);

template <class... Others>
Explanation same_dims(const Call& call, Tensor model, Others... others) {
  return first_of({unlike(call, model, others)...});
}

Explanation broadcast(const Call& call, Tensor a, Tensor c);
Explanation one_per_channel(const Call& call, Tensor bias, Tensor y);
Explanation convolution_input(const Call& call, Tensor x, Filter w, Convolution conv);
Explanation convolution(const Call& call, Tensor x, Filter w, Convolution conv, Tensor y);
Explanation pooling_input(const Call& call, Tensor x, Pooling window);
Explanation pooling(const Call& call, Tensor x, Pooling window, Tensor y);
Explanation lrn_limits(const Call& call, Named<unsigned> size, Named<double> beta, Named<double> k);

}  // namespace explanations
}  // namespace ferrule::detail
