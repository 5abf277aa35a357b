"""One module to a program. Each defines STATEFUL, and the function that fetches its source."""
