#pragma once

#include <ferrule/ferrule.h>

#include <vector>

// A convolution and then a GEMM: ten scores for each of eight images.
// The images are 8 x 3 x 32 x 32, the filters 16 x 3 x 3 x 3, and the weights 16384 x 10.
std::vector<float> scores_of(ferrule::Backend backend, const std::vector<float>& images,
                             const std::vector<float>& filters, const std::vector<float>& weights);
