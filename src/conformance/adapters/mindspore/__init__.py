from conformance.adapters import Dialect, Framework

FRAMEWORK = Framework("mindspore", [], lambda options: Dialect("import mindspore"), module="mindspore")
