"""Read and write users' files. Start at `reader`, which calls each stage in order.

The playground bundles `options`, `source`, `layout` and `number_parsing`, so these four must run on
Python 3.14 with numpy alone.
"""
