"""The rules of a loop. Nothing here reads a file, runs a program or looks at a clock."""
