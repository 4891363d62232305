"""The built-in frameworks, a folder each. They use only `conformance.adapters`, as a plug-in does; start at `torch`."""
