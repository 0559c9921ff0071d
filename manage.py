#!/usr/bin/env python
"""Django's own commands, such as makemigrations. To run the site, use `occam serve`."""

import os
import sys

if __name__ == "__main__":
    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "occamweb.settings")
    execute_from_command_line(sys.argv)
