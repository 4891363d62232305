from conformance.adapters import Dialect, Framework

FRAMEWORK = Framework("jax", [], lambda options: Dialect("import jax"), module="jax")
