"""The command line, for those who would rather run a file: python run_pipeline.py annotate IN OUT."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parent / "pipeline"))
    from rebotica.cli import main

    main()
