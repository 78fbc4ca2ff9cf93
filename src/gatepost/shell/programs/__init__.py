"""Programs whose arguments are a language of their own. The tables in `knowledge` say which model reads which."""
