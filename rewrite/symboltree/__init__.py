"""The SymbolTree. Import its public names from `msrewrite.rewrite`; the modules here are private.

Each folder imports only those before it: `model`, `build`, `edit`, `emit`, `live`, `api`.
"""
