"""What `conformance compare` costs on a trained ResNet-50, against a bare script and against PyTorch's own verifier.

Prints ratios from one run, and exits 1 if one misses its goal. It takes about five minutes, and downloads the weights.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

import psutil
from jobs import PROGRAMS

COMPARE = [sys.executable, "-m", "conformance", "compare", "--format=json", "real_nets:resnet50"]
PLANTED = "layer3.2.conv2"

BARE = """
import json, sys
import numpy as np, onnxruntime, torch, real_nets

model, (first, *others) = real_nets.resnet50(), json.loads(sys.argv[1])
sizes = [dict.fromkeys((0, 2, 3), torch.export.Dim.AUTO)]
program = torch.onnx.export(model, (torch.randn(first),), dynamic_shapes=sizes, verbose=False)
session = onnxruntime.InferenceSession(program.model_proto.SerializeToString())
for x in map(torch.randn, (first, first, *others)):
    with torch.no_grad():
        np.testing.assert_allclose(session.run(None, {session.get_inputs()[0].name: x.numpy()})[0], model(x), atol=1e-3)
"""
EXPORTING = f"""
import torch, real_nets

model, x = real_nets.resnet50(), torch.randn(1, 3, 224, 224)
program = torch.onnx.export(model, (x,), verbose=False, optimize=False)
node = next(one for one in program.model.graph if one.op_type == "Conv" and one.inputs[1].name == "{PLANTED}.weight")
node.attributes.add(type(node.attributes["pads"])("pads", node.attributes["pads"].type, [0, 0, 2, 2]))
program.save("planted.onnx")
"""
VERIFYING = f"""{EXPORTING}
import time, torch.onnx.verification

start = time.perf_counter()
torch.onnx.verification.verify_onnx_program(program, (x,), compare_intermediates=True)
print(time.perf_counter() - start)
"""
SIZES = """
import torch, real_nets

model, total = real_nets.resnet50(), []
for layer in model.modules():
    if not any(True for _ in layer.children()):
        layer.register_forward_hook(lambda layer, x, y: total.append(y.nbytes))
with torch.no_grad():
    model(torch.randn(1, 3, 224, 224))
print(sum(one.nbytes for one in model.parameters()), sum(total))
"""


def measured(command, folder):
    """Its seconds, its output, and the most resident memory that its processes held at once, in bytes."""
    environment = {**os.environ, "PYTHONPATH": str(PROGRAMS), "ORT_DISABLE_TELEMETRY": "1"}
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            try:
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
            except psutil.Error:
                continue
            time.sleep(0.1)
        output.seek(0)
        return time.perf_counter() - start, output.read(), peak


def main():
    route = ["-t", "torch:route=onnx+onnxruntime"]
    with tempfile.TemporaryDirectory() as folder:
        weights, activations = map(int, measured([sys.executable, "-c", SIZES], folder)[1].split())
        seconds, output, peak = measured([*COMPARE, "--shape=1,3,224,224", *route], folder)
        [agreeing] = json.loads(output)["comparisons"]
        assert agreeing["agrees"]
        bare, _, bare_peak = measured([sys.executable, "-c", BARE, json.dumps(agreeing["shapes"])], folder)
        verifier = float(measured([sys.executable, "-c", VERIFYING], folder)[1].split()[-1])
        finding, output, _ = measured([*COMPARE, "planted.onnx"], folder)
        assert PLANTED in json.loads(output)["comparisons"][0]["first"]["source_layers"]
        large, output, large_peak = measured([*COMPARE, "--shape=1,3,704,704", *route], folder)
        assert json.loads(output)["comparisons"][0]["agrees"]
    times = (704 / 224) ** 2
    print(f"Agreeing:      {seconds:5.1f} s, {seconds / bare:.2f} times a bare script's {bare:.1f} s (goal: 1.5)")
    print(f"Finding:       {finding:5.1f} s, {finding / verifier:.2f} of the verifier's {verifier:.1f} s (goal: 0.25)")
    print(f"Ten times the input: {large:.1f} s")
    print(f"Memory: {peak / 1e9:.1f} GB, and {large_peak / 1e9:.1f} GB at ten times the input")
    print(f"The bare script's: {bare_peak / 1e9:.1f} GB. The weights are {weights / 1e9:.2f} GB")
    print(f"One pass's activations are {activations / 1e9:.2f} and {activations * times / 1e9:.2f} GB")
    return int(seconds / bare > 1.5 or finding / verifier > 0.25)


if __name__ == "__main__":
    sys.exit(main())
