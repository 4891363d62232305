from absent_lib import load  # noqa: F401
