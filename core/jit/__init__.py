"""The building blocks of compiled code. Nothing here is specific to robots.

Python allocates `arrays` and groups them in `structs`. A kernel, compiled by a decorator from
`compile`, takes a struct by pointer, and may use scalar `intrinsics`, `simd` vectors, `random`
streams and a `trie`. A `thread_pool` runs a kernel on every CPU that `cgroups` allows. Only
`numba_internals` uses numba's private API.
"""
