"""The SymbolTree. Import its public names from `msrewrite.rewrite`; the modules here are private.

Each folder imports only those before it: `model`, `building`, `edit`, `emit`, `live`, `api`.
"""
