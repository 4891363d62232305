"""Worker hooks for TVM."""
