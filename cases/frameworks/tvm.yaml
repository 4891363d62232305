# Every TVM API with its optional arguments left out, so that its defaults are measured.
version: 1
defaults: {tags: [defaults, tvm]}
cases:
  - id: defaults-tvm-relax-max_pool1d
    call: "tvm.relax.op.nn.max_pool1d(x, [2])"
    input: {shape: [1, 2, 7]}
  - id: defaults-tvm-relax-max_pool2d
    call: "tvm.relax.op.nn.max_pool2d(x, [2, 3])"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-tvm-relax-max_pool3d
    call: "tvm.relax.op.nn.max_pool3d(x, [2, 3, 2])"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-tvm-relax-avg_pool1d
    call: "tvm.relax.op.nn.avg_pool1d(x, [2], padding=1)"
    input: {shape: [1, 2, 7]}
    note: The kernel and padding are given, as the default divisor only shows with them.
  - id: defaults-tvm-relax-avg_pool2d
    call: "tvm.relax.op.nn.avg_pool2d(x, [2, 3], padding=1)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-tvm-relax-avg_pool3d
    call: "tvm.relax.op.nn.avg_pool3d(x, [2, 3, 2], padding=1)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-tvm-relax-adaptive_avg_pool1d
    call: "tvm.relax.op.nn.adaptive_avg_pool1d(x)"
    input: {shape: [1, 2, 7]}
  - id: defaults-tvm-relax-adaptive_avg_pool2d
    call: "tvm.relax.op.nn.adaptive_avg_pool2d(x)"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-tvm-relax-adaptive_avg_pool3d
    call: "tvm.relax.op.nn.adaptive_avg_pool3d(x)"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-tvm-relax-pad
    call: "tvm.relax.op.nn.pad(x, [0, 0, 1, 2, 3, 0])"
    input: {shape: [2, 4, 5]}
  - id: defaults-tvm-topi-pool1d
    call: "tvm.topi.nn.pool1d(x, [2], [2], [1], [1, 1], 'avg')"
    input: {shape: [1, 2, 7]}
  - id: defaults-tvm-topi-pool2d
    call: "tvm.topi.nn.pool2d(x, [2, 3], [2, 2], [1, 1], [1, 1, 0, 0], 'avg')"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-tvm-topi-pool3d
    call: "tvm.topi.nn.pool3d(x, [2, 3, 2], [2, 2, 2], [1, 1, 1], [1, 1, 1, 0, 0, 0], 'avg')"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-tvm-topi-adaptive_pool1d
    call: "tvm.topi.nn.adaptive_pool1d(x, [2], 'max')"
    input: {shape: [1, 2, 7]}
  - id: defaults-tvm-topi-adaptive_pool
    call: "tvm.topi.nn.adaptive_pool(x, [2, 3], 'max')"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-tvm-topi-adaptive_pool3d
    call: "tvm.topi.nn.adaptive_pool3d(x, [2, 3, 2], 'max')"
    input: {shape: [1, 2, 4, 5, 7]}
  - id: defaults-tvm-topi-global_pool
    call: "tvm.topi.nn.global_pool(x, 'avg')"
    input: {shape: [1, 2, 5, 7]}
  - id: defaults-tvm-topi-pad
    call: "tvm.topi.nn.pad(x, [0, 1, 2])"
    input: {shape: [2, 4, 5]}
  - id: defaults-tvm-topi-reflect_pad
    call: "tvm.topi.nn.reflect_pad(x, [0, 1, 2])"
    input: {shape: [2, 4, 5]}
  - id: defaults-tvm-topi-replicate_pad
    call: "tvm.topi.nn.replicate_pad(x, [0, 1, 2])"
    input: {shape: [2, 4, 5]}
  - id: defaults-tvm-topi-circular_pad
    call: "tvm.topi.nn.circular_pad(x, [0, 1, 2])"
    input: {shape: [2, 4, 5]}
  - id: defaults-tvm-topi-mirror_pad
    call: "tvm.topi.nn.mirror_pad(x, [0, 1, 2])"
    input: {shape: [2, 4, 5]}
