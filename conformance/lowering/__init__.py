"""From an operation to native calls and back (`translation`), and from calls to source text (`code`)."""
