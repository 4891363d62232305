from conformance.adapters import Dialect, Framework

FRAMEWORK = Framework("tvm", [], lambda options: Dialect("import tvm"), module="tvm")
