"""All computation: bytes to Dataset to Result to Report."""

__version__ = "0.2.0"
