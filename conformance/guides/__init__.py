"""Mapping pages and migration guides: what to write in one API for a call to another, and why.

Start at `builder.py`. A page runs the source's usual `calls` on both sides (`comparison`), finds the `reasons` why the
two calls are not alike, and asks `porting` what to write (`advice`). `examples` and `gradients` follow
from that, `page` puts it all together, and `page_blocks` turns the result into a document.
"""
