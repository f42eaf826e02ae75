"""One module for each command, named for it. The module `x` defines `x_command`."""
