"""`python -m normlab` is the `normlab` command."""

from normlab.cli import main

if __name__ == "__main__":
    main()
