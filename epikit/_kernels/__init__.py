"""The vector code behind the named steps of `solvers`. Nothing here is public, and nothing checks bounds."""
