"""What each release stored, in a folder named for its version. `make.py` makes one."""
