import sys

from plagls.cli import main

if __name__ == "__main__":
    sys.exit(main())
