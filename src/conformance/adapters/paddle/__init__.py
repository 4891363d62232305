from conformance.adapters import Dialect, Framework

FRAMEWORK = Framework("paddle", [], lambda options: Dialect("import paddle"), module="paddle")
