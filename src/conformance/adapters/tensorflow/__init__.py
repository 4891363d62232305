from conformance.adapters import Dialect, Framework

FRAMEWORK = Framework("tensorflow", [], lambda options: Dialect("import tensorflow"), module="tensorflow")
