from conformance.adapters import Dialect, Framework

FRAMEWORK = Framework("onnxruntime", [], lambda options: Dialect("import onnxruntime"), module="onnxruntime")
