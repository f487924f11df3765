import sys

from cortexsim.cli import script

if __name__ == "__main__":
    sys.exit(script())
