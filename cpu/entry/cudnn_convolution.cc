#include <algorithm>
#include <chrono>
#include <vector>

#include "cpu/entry/cudnn_declarations.h"
#include "cpu/entry/cudnn_operands.h"

// The engine chooses its own way to convolve. So every algorithm that a caller may name is that
// one way: it takes every problem, needs no workspace, and is deterministic.
namespace ferrule::cpu::entry {
namespace {

// A checked convolution from x to y, whichever of the three a pass computes.
struct Convolution {
  ConvolutionGeometry geometry;
  cudnnMathType_t math_type;
  Shape x;
  Shape w;
  Shape y;
};

Convolution checked(cudnnConvolutionDescriptor_t descriptor, const Shape& x, const Shape& w,
                    const Shape& y) {
  const ConvolutionDescriptor& given = ConvolutionDescriptors::get(descriptor, "convDesc");
  const Shape expected = convolution_output(given, x, w);
  require(std::ranges::equal(y.dims(), expected.dims()), y.name, " has dims ", y.dims(),
          ", but the convolution gives ", expected.dims());
  require(w.dims()[0] % given.groups == 0, w.name, " has ", w.dims()[0],
          " output channels, which do not divide into ", given.groups, " groups");
  require_computable(x, {&w, &y});
  if (given.compute_type != x.type) {
    refuse(Fault::not_supported, "convDesc computes in ", name_of(given.compute_type), ", but ",
           x.name, " is of ", name_of(x.type));
  }
  return {.geometry = {.padding = as_volume(given.padding, given.rank, 0),
                       .stride = as_volume(given.stride, given.rank, 1),
                       .dilation = as_volume(given.dilation, given.rank, 1),
                       .groups = given.groups,
                       .mirror_filter = given.mode == CUDNN_CONVOLUTION},
          .math_type = given.math_type,
          .x = as_volume(x),
          .w = as_volume(w),
          .y = as_volume(y)};
}

// The arguments of a pass, whose two inputs are in the order of cuDNN's call.
struct Data {
  const void* alpha;
  const void* first;
  const void* second;
  const void* beta;
  void* output;
};

struct ForwardPass : Convolution {
  static constexpr int kAlgorithms = CUDNN_CONVOLUTION_FWD_ALGO_COUNT;

  ForwardPass(cudnnTensorDescriptor_t xDesc, cudnnFilterDescriptor_t wDesc,
              cudnnConvolutionDescriptor_t convDesc, cudnnTensorDescriptor_t yDesc)
      : Convolution(checked(convDesc, shape_of(xDesc, "xDesc"), shape_of(wDesc, "wDesc"),
                            shape_of(yDesc, "yDesc"))) {
    require_distinct_elements(y);
  }

  std::array<Shape, 3> shapes_in_order() const { return {x, w, y}; }

  template <class T>
  ConvolutionForward<T> pose(Operands<T> operands, const Data& data) const {
    return {geometry, operands.input(x, data.first, "x"), operands.input(w, data.second, "w"),
            operands.output(y, data.output, "y"), operands.blend(data.alpha, data.beta)};
  }
};

struct BackwardDataPass : Convolution {
  static constexpr int kAlgorithms = CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT;

  BackwardDataPass(cudnnFilterDescriptor_t wDesc, cudnnTensorDescriptor_t dyDesc,
                   cudnnConvolutionDescriptor_t convDesc, cudnnTensorDescriptor_t dxDesc)
      : Convolution(checked(convDesc, shape_of(dxDesc, "dxDesc"), shape_of(wDesc, "wDesc"),
                            shape_of(dyDesc, "dyDesc"))) {
    require_distinct_elements(x);
  }

  std::array<Shape, 3> shapes_in_order() const { return {w, y, x}; }

  template <class T>
  ConvolutionBackwardData<T> pose(Operands<T> operands, const Data& data) const {
    return {geometry, operands.input(w, data.first, "w"), operands.input(y, data.second, "dy"),
            operands.output(x, data.output, "dx"), operands.blend(data.alpha, data.beta)};
  }
};

struct BackwardFilterPass : Convolution {
  static constexpr int kAlgorithms = CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT;

  BackwardFilterPass(cudnnTensorDescriptor_t xDesc, cudnnTensorDescriptor_t dyDesc,
                     cudnnConvolutionDescriptor_t convDesc, cudnnFilterDescriptor_t dwDesc)
      : Convolution(checked(convDesc, shape_of(xDesc, "xDesc"), shape_of(dwDesc, "dwDesc"),
                            shape_of(dyDesc, "dyDesc"))) {}

  std::array<Shape, 3> shapes_in_order() const { return {x, y, w}; }

  template <class T>
  ConvolutionBackwardFilter<T> pose(Operands<T> operands, const Data& data) const {
    return {geometry, operands.input(x, data.first, "x"), operands.input(y, data.second, "dy"),
            operands.output(w, data.output, "dw"), operands.blend(data.alpha, data.beta)};
  }
};

template <class Pass>
void run(cudnnHandle_t handle, const Pass& pass, int algo, const void* workspace,
         std::size_t workspace_bytes, const Data& data) {
  require_enum(algo, Pass::kAlgorithms - 1, "algo");
  require(workspace != nullptr || workspace_bytes == 0,
          "workSpace is null, but workSpaceSizeInBytes is ", workspace_bytes);
  require_out_of_place(data.output, {data.first, data.second});
  submit(handle, pass.x.type, [&](auto operands) { return pass.pose(operands, data); });
}

template <class Pass>
void count_algorithms(cudnnHandle_t handle, int* count) {
  state_of(handle);
  non_null(count, "count") = Pass::kAlgorithms;
}

template <class Pass>
void size_workspace(cudnnHandle_t handle, const Pass& /*pass*/, int algo, std::size_t* bytes) {
  state_of(handle);
  require_enum(algo, Pass::kAlgorithms - 1, "algo");
  non_null(bytes, "sizeInBytes") = 0;
}

// Runs the pass once, on zeros.
template <class Pass>
float measure_milliseconds(const Device& device, const Pass& pass) {
  std::chrono::duration<float, std::milli> time{};
  with_operands(device, pass.x.type, [&]<class T>(Operands<T> operands) {
    std::vector<std::vector<T>> storage;
    std::vector<T*> tensors;
    for (const Shape& shape : pass.shapes_in_order()) {
      const auto count = static_cast<std::size_t>(span_of(shape.layout));
      if (count > device.capacity() / sizeof(T)) throw std::bad_alloc();
      tensors.push_back(storage.emplace_back(count).data() - lowest_offset(shape.layout));
    }
    const Blend<T> blend;
    const auto problem =
        pass.pose(operands, {&blend.alpha, tensors[0], tensors[1], &blend.beta, tensors[2]});
    const auto start = std::chrono::steady_clock::now();
    device.solve(problem);
    time = std::chrono::steady_clock::now() - start;
  });
  return time.count();
}

enum class Search { heuristic, measured };

template <class Pass, class Result>
void list_algorithms(Search search, cudnnHandle_t handle, const Pass& pass, int requested,
                     int* returned, Result* results) {
  const Device& device = *state_of(handle).device;
  require_at_least(requested, 1, "requestedAlgoCount");
  int& count = non_null(returned, "returnedAlgoCount");
  require(results != nullptr, "perfResults is null");
  const float time = search == Search::measured ? measure_milliseconds(device, pass) : -1;
  count = std::min(requested, Pass::kAlgorithms);
  for (int i = 0; i < count; ++i) {
    results[i] = {.algo = static_cast<decltype(Result::algo)>(i),
                  .status = CUDNN_STATUS_SUCCESS,
                  .time = time,
                  .memory = 0,
                  .determinism = CUDNN_DETERMINISTIC,
                  .mathType = pass.math_type};
  }
}

}  // namespace

void cudnnGetConvolutionForwardAlgorithmMaxCount(cudnnHandle_t handle, int* count) {
  count_algorithms<ForwardPass>(handle, count);
}

void cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t handle, cudnnTensorDescriptor_t srcDesc,
                                            cudnnFilterDescriptor_t filterDesc,
                                            cudnnConvolutionDescriptor_t convDesc,
                                            cudnnTensorDescriptor_t destDesc,
                                            int requestedAlgoCount, int* returnedAlgoCount,
                                            cudnnConvolutionFwdAlgoPerf_t* perfResults) {
  list_algorithms(Search::heuristic, handle, ForwardPass(srcDesc, filterDesc, convDesc, destDesc),
                  requestedAlgoCount, returnedAlgoCount, perfResults);
}

void cudnnFindConvolutionForwardAlgorithm(cudnnHandle_t handle, cudnnTensorDescriptor_t xDesc,
                                          cudnnFilterDescriptor_t wDesc,
                                          cudnnConvolutionDescriptor_t convDesc,
                                          cudnnTensorDescriptor_t yDesc, int requestedAlgoCount,
                                          int* returnedAlgoCount,
                                          cudnnConvolutionFwdAlgoPerf_t* perfResults) {
  list_algorithms(Search::measured, handle, ForwardPass(xDesc, wDesc, convDesc, yDesc),
                  requestedAlgoCount, returnedAlgoCount, perfResults);
}

void cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t handle, cudnnTensorDescriptor_t xDesc,
                                             cudnnFilterDescriptor_t wDesc,
                                             cudnnConvolutionDescriptor_t convDesc,
                                             cudnnTensorDescriptor_t yDesc,
                                             cudnnConvolutionFwdAlgo_t algo, size_t* sizeInBytes) {
  size_workspace(handle, ForwardPass(xDesc, wDesc, convDesc, yDesc), algo, sizeInBytes);
}

void cudnnConvolutionForward(cudnnHandle_t handle, const void* alpha, cudnnTensorDescriptor_t xDesc,
                             const void* x, cudnnFilterDescriptor_t wDesc, const void* w,
                             cudnnConvolutionDescriptor_t convDesc, cudnnConvolutionFwdAlgo_t algo,
                             void* workSpace, size_t workSpaceSizeInBytes, const void* beta,
                             cudnnTensorDescriptor_t yDesc, void* y) {
  run(handle, ForwardPass(xDesc, wDesc, convDesc, yDesc), algo, workSpace, workSpaceSizeInBytes,
      {alpha, x, w, beta, y});
}

void cudnnGetConvolutionBackwardDataAlgorithmMaxCount(cudnnHandle_t handle, int* count) {
  count_algorithms<BackwardDataPass>(handle, count);
}

void cudnnGetConvolutionBackwardDataAlgorithm_v7(
    cudnnHandle_t handle, cudnnFilterDescriptor_t filterDesc, cudnnTensorDescriptor_t diffDesc,
    cudnnConvolutionDescriptor_t convDesc, cudnnTensorDescriptor_t gradDesc, int requestedAlgoCount,
    int* returnedAlgoCount, cudnnConvolutionBwdDataAlgoPerf_t* perfResults) {
  list_algorithms(Search::heuristic, handle,
                  BackwardDataPass(filterDesc, diffDesc, convDesc, gradDesc), requestedAlgoCount,
                  returnedAlgoCount, perfResults);
}

void cudnnFindConvolutionBackwardDataAlgorithm(cudnnHandle_t handle, cudnnFilterDescriptor_t wDesc,
                                               cudnnTensorDescriptor_t dyDesc,
                                               cudnnConvolutionDescriptor_t convDesc,
                                               cudnnTensorDescriptor_t dxDesc,
                                               int requestedAlgoCount, int* returnedAlgoCount,
                                               cudnnConvolutionBwdDataAlgoPerf_t* perfResults) {
  list_algorithms(Search::measured, handle, BackwardDataPass(wDesc, dyDesc, convDesc, dxDesc),
                  requestedAlgoCount, returnedAlgoCount, perfResults);
}

void cudnnGetConvolutionBackwardDataWorkspaceSize(
    cudnnHandle_t handle, cudnnFilterDescriptor_t wDesc, cudnnTensorDescriptor_t dyDesc,
    cudnnConvolutionDescriptor_t convDesc, cudnnTensorDescriptor_t dxDesc,
    cudnnConvolutionBwdDataAlgo_t algo, size_t* sizeInBytes) {
  size_workspace(handle, BackwardDataPass(wDesc, dyDesc, convDesc, dxDesc), algo, sizeInBytes);
}

void cudnnConvolutionBackwardData(cudnnHandle_t handle, const void* alpha,
                                  cudnnFilterDescriptor_t wDesc, const void* w,
                                  cudnnTensorDescriptor_t dyDesc, const void* dy,
                                  cudnnConvolutionDescriptor_t convDesc,
                                  cudnnConvolutionBwdDataAlgo_t algo, void* workSpace,
                                  size_t workSpaceSizeInBytes, const void* beta,
                                  cudnnTensorDescriptor_t dxDesc, void* dx) {
  run(handle, BackwardDataPass(wDesc, dyDesc, convDesc, dxDesc), algo, workSpace,
      workSpaceSizeInBytes, {alpha, w, dy, beta, dx});
}

void cudnnGetConvolutionBackwardFilterAlgorithmMaxCount(cudnnHandle_t handle, int* count) {
  count_algorithms<BackwardFilterPass>(handle, count);
}

void cudnnGetConvolutionBackwardFilterAlgorithm_v7(
    cudnnHandle_t handle, cudnnTensorDescriptor_t srcDesc, cudnnTensorDescriptor_t diffDesc,
    cudnnConvolutionDescriptor_t convDesc, cudnnFilterDescriptor_t gradDesc, int requestedAlgoCount,
    int* returnedAlgoCount, cudnnConvolutionBwdFilterAlgoPerf_t* perfResults) {
  list_algorithms(Search::heuristic, handle,
                  BackwardFilterPass(srcDesc, diffDesc, convDesc, gradDesc), requestedAlgoCount,
                  returnedAlgoCount, perfResults);
}

void cudnnFindConvolutionBackwardFilterAlgorithm(
    cudnnHandle_t handle, cudnnTensorDescriptor_t xDesc, cudnnTensorDescriptor_t dyDesc,
    cudnnConvolutionDescriptor_t convDesc, cudnnFilterDescriptor_t dwDesc, int requestedAlgoCount,
    int* returnedAlgoCount, cudnnConvolutionBwdFilterAlgoPerf_t* perfResults) {
  list_algorithms(Search::measured, handle, BackwardFilterPass(xDesc, dyDesc, convDesc, dwDesc),
                  requestedAlgoCount, returnedAlgoCount, perfResults);
}

void cudnnGetConvolutionBackwardFilterWorkspaceSize(
    cudnnHandle_t handle, cudnnTensorDescriptor_t xDesc, cudnnTensorDescriptor_t dyDesc,
    cudnnConvolutionDescriptor_t convDesc, cudnnFilterDescriptor_t gradDesc,
    cudnnConvolutionBwdFilterAlgo_t algo, size_t* sizeInBytes) {
  size_workspace(handle, BackwardFilterPass(xDesc, dyDesc, convDesc, gradDesc), algo, sizeInBytes);
}

void cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void* alpha,
                                    cudnnTensorDescriptor_t xDesc, const void* x,
                                    cudnnTensorDescriptor_t dyDesc, const void* dy,
                                    cudnnConvolutionDescriptor_t convDesc,
                                    cudnnConvolutionBwdFilterAlgo_t algo, void* workSpace,
                                    size_t workSpaceSizeInBytes, const void* beta,
                                    cudnnFilterDescriptor_t dwDesc, void* dw) {
  run(handle, BackwardFilterPass(xDesc, dyDesc, convDesc, dwDesc), algo, workSpace,
      workSpaceSizeInBytes, {alpha, x, dy, beta, dw});
}

void cudnnConvolutionBackwardBias(cudnnHandle_t handle, const void* alpha,
                                  cudnnTensorDescriptor_t dyDesc, const void* dy, const void* beta,
                                  cudnnTensorDescriptor_t dbDesc, void* db) {
  const Shape dy_shape = shape_of(dyDesc, "dyDesc");
  const Shape db_shape = shape_of(dbDesc, "dbDesc");
  Shape expected = dy_shape;
  expected.layout.dims.fill(1);
  expected.layout.dims[1] = dy_shape.dims()[1];
  require(std::ranges::equal(db_shape.dims(), expected.dims()), "dbDesc has dims ", db_shape.dims(),
          ", but one bias for each channel of dyDesc is ", expected.dims());
  require_computable(dy_shape, {&db_shape});
  require_out_of_place(db, {dy});
  submit(handle, dy_shape.type, [&]<class T>(Operands<T> operands) {
    return ConvolutionBackwardBias<T>{operands.input(as_volume(dy_shape), dy, "dy"),
                                      operands.output(as_volume(db_shape), db, "db"),
                                      operands.blend(alpha, beta)};
  });
}

}  // namespace ferrule::cpu::entry
