"""Read a transition matrix from CSV, TSV or xlsx, and write one to CSV."""

from courselib.files.reading import read_chain
from courselib.files.writing import write_chain

__all__ = ["read_chain", "write_chain"]
