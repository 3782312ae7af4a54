"""The entry point of `python -m antlab.app.cli` and of the desktop bundle."""

import sys

from antlab.app.cli import main

sys.exit(main())
