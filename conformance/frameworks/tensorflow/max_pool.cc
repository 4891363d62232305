// Builds a graph of one tensorflow::ops::MaxPool and runs it. ClientSession would be shorter, but the wheel does not
// export it.
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "tensorflow/cc/framework/scope.h"
#include "tensorflow/cc/ops/array_ops.h"
#include "tensorflow/cc/ops/nn_ops.h"
#include "tensorflow/core/public/session.h"

namespace tf = tensorflow;

struct Integers {
  const int64_t* data;
  int64_t size;

  template <typename T>
  std::vector<T> as() const { return std::vector<T>(data, data + size); }
};

using Receive = void (*)(Integers shape, const char* bytes, int64_t size);

// Hands the output to `receive` and returns null, or returns TensorFlow's error, valid until the next call.
extern "C" const char* max_pool(int dtype, Integers shape, const char* bytes, Integers ksize, Integers strides,
                                const char* padding, Integers explicit_paddings, const char* data_format,
                                Receive receive) {
  static thread_local std::string error;
  const auto failed = [](const auto& status) {
    error = status.ToString();
    return !status.ok();
  };

  tf::Tensor input(static_cast<tf::DataType>(dtype), tf::TensorShape(shape.as<int64_t>()));
  if (input.TotalBytes() > 0) std::memcpy(input.data(), bytes, input.TotalBytes());

  // Attrs only points at the widths.
  const std::vector<int> widths = explicit_paddings.as<int>();
  tf::ops::MaxPool::Attrs attrs;
  if (widths.size() > 0) attrs = attrs.ExplicitPaddings(widths);
  if (data_format != nullptr) attrs = attrs.DataFormat(data_format);

  tf::Scope scope = tf::Scope::NewRootScope();
  tf::ops::Placeholder x(scope.WithOpName("x"), input.dtype(), tf::ops::Placeholder::Shape(input.shape()));
  tf::ops::MaxPool(scope.WithOpName("pooled"), x, ksize.as<int>(), strides.as<int>(), padding, attrs);

  tf::GraphDef graph;
  if (failed(scope.ToGraphDef(&graph))) return error.c_str();
  tf::SessionOptions options;
  (*options.config.mutable_device_count())["GPU"] = 0;
  tf::Session* created = nullptr;
  if (failed(tf::NewSession(options, &created))) return error.c_str();
  const std::unique_ptr<tf::Session> session(created);
  std::vector<tf::Tensor> outputs;
  if (failed(session->Create(graph)) || failed(session->Run({{"x", input}}, {"pooled"}, {}, &outputs))) {
    return error.c_str();
  }

  const auto sizes = outputs[0].shape().dim_sizes();
  receive({sizes.data(), outputs[0].dims()}, outputs[0].tensor_data().data(), outputs[0].TotalBytes());
  return nullptr;
}
