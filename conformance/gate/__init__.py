"""The upgrade gate: a `baseline` of what frameworks do, and the changes since (`compare`)."""
