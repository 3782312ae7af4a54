"""Loading, hashing and transferring users' classes, whether they are tasks or controllers.

Such a class has a `kind`, and comes from a file that the user names, from an imported module, or
from a script or notebook. `store.CODE_STORE` holds all state. It converts a class to a
`user_code.UserCode`, which a run identifies by its hashes, and back to a class in a worker.

- `sources` finds and hashes the user's modules, `importer` imports exactly those sources, and
  `files` executes a file with them. `pickling` serializes a class that has no file.
- `walker` traverses the objects that a class refers to. Its policies are `fingerprint` (the code
  of a class in a script), `value_hashes` (the data of any class) and `cache_key` (the constants
  that numba compiles in). `stable_names` keeps a fingerprint independent of antlab's layout.
- `data_files` hashes the files that the user's code reads.
"""
