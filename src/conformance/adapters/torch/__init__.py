from conformance.adapters import Dialect, Framework

FRAMEWORK = Framework("torch", [], lambda options: Dialect("import torch"), module="torch")
